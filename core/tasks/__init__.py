"""What an agent sees, may do and is paid: the same code above the simulator and the game."""

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.tasks.boss_duel import BossDuel
from core.tasks.combat import Combat
from core.tasks.horde import Horde
from core.tasks.one_zombie import OneZombie
from core.tasks.scene import Scene
from core.tasks.spec import Action, Axis
from core.tasks.task import Task
from core.user_code import blaming, load_class, require_numeric_arrays

__all__ = [
    "Action",
    "Axis",
    "BossDuel",
    "Combat",
    "Horde",
    "OneZombie",
    "Scene",
    "Task",
    "make_task",
]

TASKS: dict[str, type[Task]] = {
    "combat": Combat,
    "one-zombie": OneZombie,
    "boss-duel": BossDuel,
    "horde": Horde,
}


def make_task(experiment: Experiment) -> Task:
    """A new instance. Training, each evaluation and the window all have their own."""
    user_task = experiment.user_task
    with blaming(*experiment.user_code, failure=InputError):
        kind = load_class(user_task, Task) if user_task else TASKS[experiment.settings.task.name]
        task = kind(experiment)
    if not hasattr(task, "spec"):
        raise InputError(f"{kind.__name__} must call super().__init__(experiment).")
    require_numeric_arrays(task, task.policy_arrays)
    return task
