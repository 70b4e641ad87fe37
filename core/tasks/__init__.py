"""What an agent sees, may do and is paid: the same code above the simulator and the game."""

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.tasks.boss_duel import BossDuel
from core.tasks.horde import Horde
from core.tasks.one_zombie import OneZombie
from core.tasks.scene import Scene
from core.tasks.task import Action, Task
from core.user_code import blaming, load_class

__all__ = ["Action", "BossDuel", "Horde", "OneZombie", "Scene", "Task", "actions_of", "make_task"]

TASKS: dict[str, type[Task]] = {"one-zombie": OneZombie, "boss-duel": BossDuel, "horde": Horde}


def _task_class(experiment: Experiment) -> type[Task]:
    user_task = experiment.user_task
    return load_class(user_task, Task) if user_task else TASKS[experiment.settings.task.name]


def make_task(experiment: Experiment) -> Task:
    with blaming(*experiment.user_code, failure=InputError):
        return _task_class(experiment)(experiment)


def actions_of(experiment: Experiment) -> tuple[Action, ...]:
    return _task_class(experiment).actions
