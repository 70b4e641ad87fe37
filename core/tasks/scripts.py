"""Plays a built-in task's hand-coded fighter in a user's subclass of that task."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from core.errors import InputError
from core.records import Floats, Indices
from core.tasks import TASKS, Scene, Task, make_task
from core.worlds.contract import Snapshots

_CURE = "Give it a script(features) of its own, or compare with --agent random."


def script_of(task: Task) -> Callable[[Floats], Indices]:
    """The function from the task's features to its script's actions.

    An inherited script finds its features and actions by name. Without all of them it would play
    badly and pass for a baseline, so it is refused.
    """
    author = next(kind for kind in type(task).__mro__ if "script" in vars(kind))
    if author is Task:
        raise InputError(f"{task.name} has no scripted fighter. {_CURE}")
    if author is type(task) or author not in TASKS.values():
        return task.script

    original = author(replace(task.experiment, user_task=None))
    controls = [action.controls for action in task.spec.actions]
    is_played_alike = (task.faces_mob, task.reflexes) == (original.faces_mob, original.reflexes)
    if not is_played_alike or any(
        action.controls not in controls for action in original.spec.actions
    ):
        raise InputError(f"The scripted fighter needs actions that {task.name} lacks. {_CURE}")
    actions = np.array([controls.index(action.controls) for action in original.spec.actions])

    names = task.feature_names
    columns = [names.index(name) for name in original.feature_names if name in names]
    if not _sees_the_same(original, make_task(task.experiment), columns):
        raise InputError(f"The scripted fighter needs features that {task.name} changes. {_CURE}")
    return lambda features: actions[original.script(features[:, columns])]


def _sees_the_same(original: Task, subclass: Task, columns: list[int]) -> bool:
    """Tried on one scene, as a subclass may keep a feature's name and rescale it."""
    fight, arenas = original.experiment.fight, np.zeros(1, np.int64)
    now = Snapshots.blank(1, fight.columns)
    now.players["x"], now.players["z"], _ = fight.start_area.centre
    now.mobs["x"], now.mobs["z"] = now.players["x"] + 2, now.players["z"] + 3
    now.players["health"], now.mobs["health"], now.mobs["present"] = 15, 10, True
    expected, seen = (
        np.asarray(task.features(Scene.around(now), arenas)) for task in (original, subclass)
    )
    return len(columns) == expected.shape[1] and np.allclose(expected, seen[:, columns])
