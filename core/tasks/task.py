"""The contract of a task. Subclass one of ours to bring your own features and rewards."""

from typing import ClassVar

import numpy as np

from core import checks, rules
from core.compiled import kernel
from core.errors import InputError, RunError
from core.experiment.experiment import Experiment
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import rewards
from core.tasks.reflex import Reflex
from core.tasks.route import Route
from core.tasks.scene import Scene
from core.tasks.spec import REFLEXES, Action, Axis, TaskSpec
from core.user_state import USER_MODULE_PREFIX, load_attributes, save_attributes


@kernel
def _add_axis(features: Floats, column: int, edges: Floats, states: Indices) -> None:
    for row in range(len(states)):
        states[row] *= len(edges) + 1
        for edge in edges:
            states[row] += features[row, column] >= edge


# What `Task.__init__` sets. It follows from the experiment, so no checkpoint may replace it.
_DERIVED = (
    *("experiment", "name", "arenas", "feature_names", "scale", "table_shape", "reflex", "spec"),
    *("_cuts", "_weights", "_walls", "_route", "_briefing", "_pays_progress", "_is_to_scale"),
)


class Task:
    """A subclass declares the first six attributes, or overrides `describe`."""

    actions: tuple[Action, ...]
    # Each feature's name, in order, and its usual size, by which learners may divide it.
    feature_sizes: ClassVar[dict[str, float]]
    axes: tuple[Axis, ...] = ()  # of the Q-table, if the task is small enough to have one
    faces_mob = False
    reflexes: tuple[str, ...] = ("attack",)  # see reflex.py
    # The degrees a second that a `turn` of 1 means, at most. None: the mission's turnSpeedDegs.
    turn_speed: float | None = rules.TURN_DEGREES_PER_SECOND
    # Attributes that the policy cannot play without, such as a normaliser's means. They are saved
    # with it. Every other attribute that a subclass adds is saved in checkpoints only.
    policy_arrays: tuple[str, ...] = ()

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, settings = experiment, experiment.settings
        self.name = str(experiment.user_task or settings.task.name)
        self.arenas = settings.training.arenas  # that this instance serves
        if (chosen := settings.task.reflexes) is not None:
            self.reflexes = tuple(name for name in REFLEXES if name in chosen)
        self.spec = spec = self.describe()
        if contradiction := spec.contradiction():
            raise InputError(f"{self.name}: {contradiction}")

        self.actions, self.axes, self.faces_mob = (
            spec.actions,
            spec.axes or (),
            bool(spec.faces_mob),
        )
        self.feature_names = tuple(spec.features)
        self.scale: Array = 1 / np.array(list(spec.features.values()), np.float32)
        self._is_to_scale = bool((self.scale == 1).all())
        self.table_shape = tuple(len(axis.labels) for axis in self.axes)
        self.reflex = Reflex.of(spec, experiment, self.turn_speed)
        self._route, self._pays_progress = (
            Route.of(experiment.fight),
            experiment.fight.pays_progress,
        )
        self._cuts = [
            (self.feature_names.index(axis.feature), np.array(axis.edges, np.float32))
            for axis in self.axes
        ]
        self._weights = np.array([(spec.rewards or {}).get(term, 0.0) for term in REWARD_TERMS])

    def describe(self) -> TaskSpec:
        return TaskSpec(
            actions=tuple(self.actions),
            features=dict(self.feature_sizes),
            axes=tuple(self.axes),
            faces_mob=self.faces_mob,
            reflexes=tuple(self.reflexes),
            rewards=self.experiment.settings.rewards.model_dump(),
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

    def overrides_inputs(self) -> bool:
        """Whether a user's code computes what an agent sees."""
        methods = (self.features, self.states, self.linear_features)
        is_users = any(method.__module__.startswith(USER_MODULE_PREFIX) for method in methods)
        return is_users or bool(self.policy_arrays)

    def unbinned_features(self) -> list[str]:
        """The features that `states` does not tell apart."""
        if type(self).states is not Task.states:
            return []
        binned = {axis.feature for axis in self.axes}
        return [name for name in self.feature_names if name not in binned]

    def unweighed_features(self) -> list[str]:
        """The features that `linear_features` leaves out."""
        return []

    def scaled(self, features: Floats) -> Floats:
        """Each divided by its usual size."""
        return features if self._is_to_scale else features * self.scale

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
        if self._weights[rewards.OTHER]:
            rewards.score_other_damage(scene, arenas, self._weights, terms)
        if self._weights[rewards.KNOCK_BACK]:
            rewards.score_knock_back(scene, arenas, self.reflex.grid, self._weights, terms)
        if self._pays_progress:
            rewards.score_progress(scene, arenas, self._route, self._weights, terms)
        custom = self.custom_reward(scene, arenas)
        if custom is not None:
            if np.shape(custom) not in ((), arenas.shape):
                raise RunError(
                    f"custom_reward() returned the shape {np.shape(custom)}, not {arenas.shape}."
                )
            acted = scene.action_states["action"][arenas] >= 0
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


def checked_features(task: Task, scene: Scene, arenas: Indices) -> Floats:
    shape = (len(arenas), len(task.feature_names))
    return checks.numbers("features", task.features(scene, arenas), shape, np.float32)
