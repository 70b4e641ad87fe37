"""The contract of a task. Subclass one of the three to bring your own features and rewards."""

import math
from typing import ClassVar, NamedTuple

import numpy as np

from core.compiled import kernel
from core.experiment.experiment import Experiment
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Indices
from core.tasks import rewards
from core.tasks.reflex import Reflex
from core.tasks.scene import Scene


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


class Task:
    actions: tuple[Action, ...]
    # Each feature's name, in order, and its usual size, by which learners may divide it.
    feature_sizes: ClassVar[dict[str, float]]
    axes: tuple[Axis, ...] = ()  # of the Q-table, if the task is small enough to have one
    faces_mob = False

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        settings = experiment.settings
        self.name = str(experiment.user_task or settings.task.name)
        self.feature_names = tuple(self.feature_sizes)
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

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        """A row of features for each of `arenas`."""
        raise NotImplementedError

    def custom_reward(self, scene: Scene, arenas: Indices) -> Array | None:
        """A reward term of your own, for what each arena did since its last decision."""
        return None

    def script(self, features: Floats) -> Indices:
        """The actions of a hand-coded fighter."""
        raise NotImplementedError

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
            acted = scene.stances["action"][arenas] >= 0
            terms[:, rewards.CUSTOM] = np.where(acted, custom, 0)
        return terms
