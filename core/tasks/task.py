"""The contract of a task. Subclass one of the three to bring your own features and rewards."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from core import checks
from core.compiled import kernel
from core.errors import InputError, RunError
from core.experiment.experiment import Experiment
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import rewards
from core.tasks.reflex import Reflex
from core.tasks.scene import Scene
from core.tasks.spec import ActionSpec, TaskSpec
from core.user_state import load_attributes, save_attributes


class Action(NamedTuple):
    name: str
    move: float = 0.0
    strafe: float = 0.0
    turn: float = 0.0

    @property
    def symbol(self) -> str:
        """An arrow for the step, as the player faces, and one for the turn."""
        step = ("↙↓↘", "←·→", "↖↑↗")[int(np.sign(self.move)) + 1][int(np.sign(self.strafe)) + 1]
        turn = ("↺", "", "↻")[int(np.sign(self.turn)) + 1]
        return turn if turn and step == "·" else step + turn


class Axis(NamedTuple):
    """Cuts one feature into the bins of a Q-table."""

    feature: str
    title: str
    edges: tuple[float, ...]
    labels: tuple[str, ...]  # one more than `edges`


@kernel
def _add_axis(features: Floats, column: int, edges: Floats, states: Indices) -> None:
    for row in range(len(states)):
        states[row] *= len(edges) + 1
        for edge in edges:
            states[row] += features[row, column] >= edge


# What `Task.__init__` sets. It follows from the experiment, so no checkpoint may replace it.
_DERIVED = (
    *("experiment", "name", "arenas", "feature_names", "scale", "table_shape", "reflex", "spec"),
    *("_cuts", "_weights", "_walls"),
)


class Task:
    actions: tuple[Action, ...]
    # Each feature's name, in order, and its usual size, by which learners may divide it.
    feature_sizes: ClassVar[dict[str, float]]
    axes: tuple[Axis, ...] = ()  # of the Q-table, if the task is small enough to have one
    faces_mob = False
    # Attributes that the policy cannot play without, such as a normaliser's means. They are saved
    # with it. Every other attribute that a subclass adds is saved in checkpoints only.
    policy_arrays: tuple[str, ...] = ()

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        settings = experiment.settings
        self.name = str(experiment.user_task or settings.task.name)
        self.arenas = settings.training.arenas  # that this instance serves
        self.feature_names = tuple(self.feature_sizes)
        self._check_description()
        self.scale: Array = 1 / np.array(list(self.feature_sizes.values()), np.float32)
        self.table_shape = tuple(len(axis.labels) for axis in self.axes)
        self.reflex = Reflex(
            np.array([action[1:] for action in self.actions], np.float64),
            self.faces_mob,
            # Charge is counted from the middle of a tick.
            math.ceil(experiment.fight.weapon_rules.charge_ticks - 0.5),
            settings.task.decision_ticks,
        )
        self._cuts = [
            (self.feature_names.index(axis.feature), np.array(axis.edges, np.float32))
            for axis in self.axes
        ]
        self._weights = np.array(list(settings.rewards.model_dump().values()), np.float64)
        self.spec = TaskSpec(
            actions=[
                ActionSpec(name=name, controls=dict(zip(Action._fields[1:], controls, strict=True)))
                for name, *controls in self.actions
            ],
            features=dict(self.feature_sizes),
            bins={axis.feature: list(axis.edges) for axis in self.axes},
            faces_mob=self.faces_mob,
            rewards=settings.rewards.model_dump(),
        )

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        """A row of features for each of `arenas`."""
        raise NotImplementedError

    def custom_reward(self, scene: Scene, arenas: Indices) -> Array | None:
        """A reward term of your own, for what each arena did since its last decision."""
        return None

    def script(self, features: Floats) -> Indices:
        """The actions of a hand-coded fighter."""
        raise NotImplementedError

    def unbinned_features(self) -> list[str]:
        """The features that `states` does not tell apart."""
        if type(self).states is not Task.states:
            return []
        return [name for name in self.feature_names if name not in (self.spec.bins or {})]

    def unweighed_features(self) -> list[str]:
        """The features that `linear_features` leaves out."""
        return []

    def linear_features(self, features: Floats) -> Floats:
        """What a linear learner weighs."""
        return features * self.scale

    def states(self, features: Floats) -> Indices:
        """Each row's state in the Q-table."""
        states = np.zeros(len(features), np.int64)
        for column, edges in self._cuts:
            _add_axis(features, column, edges, states)
        return states

    def column(self, features: Floats, name: str) -> Floats:
        return features[:, self.feature_names.index(name)]

    def reward_terms(self, scene: Scene, arenas: Indices) -> Array:
        terms = np.zeros((len(arenas), len(REWARD_TERMS)))
        rewards.score(scene, arenas, self._weights, terms)
        custom = self.custom_reward(scene, arenas)
        if custom is not None:
            if np.shape(custom) not in ((), arenas.shape):
                raise RunError(
                    f"custom_reward() returned the shape {np.shape(custom)}, not {arenas.shape}."
                )
            acted = scene.stances["action"][arenas] >= 0
            terms[:, rewards.CUSTOM] = np.where(acted, custom, 0)
        return terms

    def state_dict(self) -> StateDict:
        return save_attributes(self, filter(self._is_state, vars(self)))

    def load_state_dict(self, saved: SavedState) -> None:
        load_attributes(self, filter(self._is_state, saved.names()), saved)

    def _is_state(self, name: str) -> bool:
        """Whether an attribute is one that a subclass has added."""
        is_described = hasattr(Task, name) or name in ("actions", "feature_sizes")
        return name not in _DERIVED and not is_described

    def _check_description(self) -> None:
        name = type(self).__name__
        if not self.actions or not all(abs(x) <= 1 for action in self.actions for x in action[1:]):
            raise InputError(f"{name} needs actions, with every control between -1 and 1.")
        if not all(0 < size < math.inf for size in self.feature_sizes.values()):
            raise InputError(f"{name}: every size in feature_sizes must be above 0.")
        for axis in self.axes:
            if axis.feature not in self.feature_names:
                raise InputError(f"{name} has an axis for '{axis.feature}', but no such feature.")
            if len(axis.labels) != len(axis.edges) + 1 or sorted(axis.edges) != list(axis.edges):
                raise InputError(
                    f"{name}: the axis for '{axis.feature}' needs its edges in rising order, "
                    "and one label more than edges."
                )


def checked_features(task: Task, scene: Scene, arenas: Indices) -> Floats:
    shape = (len(arenas), len(task.feature_names))
    return checks.numbers("features", task.features(scene, arenas), shape, np.float32)
