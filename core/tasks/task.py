"""The contract of a task. Subclass one of ours to bring your own features and rewards."""

import math
import textwrap
from typing import ClassVar

import numpy as np

from core import checks, rules
from core.compiled import brief_kernel
from core.errors import InputError, RunError
from core.experiment.experiment import Experiment
from core.experiment.settings import REWARD_TERMS
from core.pretyped import pretyped
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import rewards
from core.tasks.choices import catalogued, with_choices
from core.tasks.reflex import Reflex
from core.tasks.route import Route
from core.tasks.scene import Scene
from core.tasks.selection import Selection
from core.tasks.spec import Action, Axis, TaskSpec
from core.user_state import USER_MODULE_PREFIX, load_attributes, save_attributes

LARGEST_TABLE = 500_000  # values; the usual budget could try each only eight times


def one_hot(indices: Indices, count: int) -> Floats:
    rows = np.zeros((len(indices), count), np.float32)
    rows[np.arange(len(indices)), indices] = 1
    return rows


@brief_kernel
def _add_axis(features: Floats, column: int, edges: Floats, states: Indices) -> None:
    for row in range(len(states)):
        states[row] *= len(edges) + 1
        for edge in edges:
            states[row] += features[row, column] >= edge


# What `Task.__init__` sets. It follows from the experiment, so no checkpoint may replace it.
_DERIVED = (
    *("experiment", "name", "arenas", "feature_names", "scale", "table_shape", "reflex", "spec"),
    *("_cuts", "_weights", "_walls", "_route", "_briefing", "_pays_progress", "_is_to_scale"),
    *("own_spec", "_selection"),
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
    rescaled_features: tuple[str, ...] = ()  # its own, which the catalogue has in other units

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, settings = experiment, experiment.settings
        self.name = str(experiment.user_task or settings.task.name)
        self.arenas = settings.training.arenas  # that this instance serves
        chosen, own = experiment.task_settings, self.describe()
        if chosen.chooses_features and type(self).states is not Task.states:
            raise InputError(f"{self.name} makes its own states. Leave out task.features and bins.")
        catalogue = catalogued(own, self.rescaled_features)
        self.spec = spec = with_choices(own, experiment, catalogue)
        if contradiction := spec.contradiction():
            raise InputError(f"{self.name}: {contradiction}")

        self.actions, self.axes = spec.actions, spec.axes or ()
        self.faces_mob, self.reflexes = bool(spec.faces_mob), spec.reflexes
        self.feature_names = tuple(spec.features)
        self.scale: Array = 1 / np.array(list(spec.features.values()), np.float32)
        self._is_to_scale = bool((self.scale == 1).all())
        self.table_shape = tuple(len(axis.labels) for axis in self.axes)
        turn_speed = None if chosen.chooses_actions else self.turn_speed
        self.reflex = pretyped(Reflex.of(spec, experiment, turn_speed))
        self._route = Route.of(experiment.fight)
        self._pays_progress = experiment.fight.pays_progress
        self.own_spec, self._selection = own, None
        if chosen.chooses_features:
            sources = (list(own.features), catalogue, experiment, self.reflex, self._route)
            self._selection = Selection(self.feature_names, *sources)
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
        """A row of the features in `feature_sizes` for each of `arenas`."""
        raise NotImplementedError

    def observe(self, scene: Scene, arenas: Indices) -> Floats:
        """What the agent sees: the task's own features, or those that `[task]` has chosen."""

        def own() -> Floats:
            shape = (len(arenas), len(self.own_spec.features))
            return checks.numbers("features", self.features(scene, arenas), shape, np.float32)

        return self._selection.measure(scene, arenas, own) if self._selection else own()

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
        """What a linear learner weighs: each feature, or a slot for each bin in `task.bins`."""
        bins = self.experiment.task_settings.bins
        if not bins:
            return features * self.scale
        columns = zip(self.feature_names, features.T, self.scale, strict=True)
        return np.hstack(
            [
                one_hot(np.digitize(column, np.array(bins[name], np.float32)), len(bins[name]) + 1)
                if name in bins
                else (column * scale)[:, None]
                for name, column, scale in columns
            ]
        )

    def table_size(self) -> int:
        """The states in its Q-table. Refuses a table that is too large to learn."""
        states, actions = math.prod(self.table_shape), len(self.actions)
        if states * actions > LARGEST_TABLE:
            bins = " × ".join(map(str, self.table_shape))
            raise InputError(
                f"The table is too large to learn: {textwrap.shorten(bins, 60, placeholder=' …')} "
                f"bins make {states:,} states, and with {actions:,} actions {states * actions:,} "
                f"values. The limit is {LARGEST_TABLE:,}. Use fewer, or --agent ppo."
            )
        return states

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
        names = dict.fromkeys(name.partition(".")[0] for name in saved.names())
        load_attributes(self, filter(self._is_state, names), saved)

    def _is_state(self, name: str) -> bool:
        """Whether an attribute is one that a subclass has added."""
        is_described = hasattr(Task, name) or name in ("actions", "feature_sizes")
        return name not in _DERIVED and not is_described
