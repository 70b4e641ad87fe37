"""What an agent sees, may do and is paid: the same code above the simulator and the game."""

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.tasks.boss_duel import BossDuel
from core.tasks.horde import Horde
from core.tasks.one_zombie import OneZombie
from core.tasks.scene import Scene
from core.tasks.task import Action, Task
from core.user_code import blaming, load_class

__all__ = ["Action", "BossDuel", "Horde", "OneZombie", "Scene", "Task", "make_task"]

TASKS: dict[str, type[Task]] = {"one-zombie": OneZombie, "boss-duel": BossDuel, "horde": Horde}


def make_task(experiment: Experiment) -> Task:
    if experiment.user_task is None:
        return TASKS[experiment.settings.task.name](experiment)
    with blaming(experiment.user_task, failure=InputError):
        return load_class(experiment.user_task, Task)(experiment)
