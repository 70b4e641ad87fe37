"""The contract of an agent: it values or chooses actions, and learns from steps."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from core import checks, torch_state
from core.agents.exploration import epsilon_greedy
from core.errors import InputError, RunError
from core.experiment.learners import LearnerSettings
from core.records import Array, Arrays, Floats, Indices, Table, table
from core.rng import Rng
from core.saving import SavedState, StateDict, to_arrays
from core.tasks import Task
from core.threads import ONE_THREAD, Threads
from core.user_state import load_attributes, save_attributes

DIVERGED = "Lower the agent's learning rate."
NO_STATE_VALUES: Floats = np.empty(0, np.float32)


class Steps(NamedTuple):
    """One step from each of several arenas, a row each."""

    arenas: Indices
    features: Floats
    actions: Indices
    rewards: Array
    next_features: Floats  # at a time-out, the true last observation
    next_actions: Indices
    terminated: Array  # a win or a death: nothing follows to bootstrap from
    ended: Array  # that, or a time-out

    @classmethod
    def blank(cls, rows: int, features: int) -> Steps:
        return cls(
            arenas=np.zeros(rows, np.int64),
            features=np.zeros((rows, features), np.float32),
            actions=np.zeros(rows, np.int64),
            rewards=np.zeros(rows),
            next_features=np.zeros((rows, features), np.float32),
            next_actions=np.zeros(rows, np.int64),
            terminated=np.zeros(rows, np.bool_),
            ended=np.zeros(rows, np.bool_),
        )

    def head(self, rows: int) -> Steps:
        return Steps._make([column[:rows] for column in self])


class ActContext(NamedTuple):
    arenas: Indices  # of each row of features
    training: bool  # False in evaluations and demos
    epsilon: float  # 0 unless `training`
    generators: Table[Rng]  # by arena, seeded anew for each episode


class Choices(NamedTuple):
    """A row for each row of features."""

    actions: Indices
    values: Floats  # of every action, for replays and the Decision panel
    explored: Array  # the action was drawn at random
    # From an agent whose `values` are probabilities: the return that it expects of each state.
    state_values: Floats = NO_STATE_VALUES


class Agent:
    policy_arrays: tuple[str, ...] = ()  # the attributes that a policy file holds
    extra_state: tuple[str, ...] = ()  # what else a checkpoint must hold
    learns = True
    threads: Threads = ONE_THREAD  # a built-in learner trains with those of the run

    def __init__(self, task: Task, settings: LearnerSettings, rng: np.random.Generator) -> None:
        self.task = task
        self.settings = settings
        self.rng = rng

    def values(self, features: Floats) -> Array:
        """A row of action values for each row of features.

        For an agent that only has `act`, its greedy action is worth 1 and the others 0.
        """
        context = ActContext(np.arange(len(features)), False, 0.0, table(Rng, len(features)))
        return checked_choices(self, features, context).values

    def state_values(self, features: Floats) -> Array | None:
        """Where `values` gives probabilities, the return that is expected from each row."""
        return None

    def act(self, features: Floats, context: ActContext) -> Choices | Indices:
        """Choose an action for each row of features: by default, epsilon-greedy over `values`."""
        values = checked_values(self, features)
        actions, explored = np.empty(len(features), np.int64), np.empty(len(features), np.bool_)
        epsilon_greedy(
            values, context.epsilon, context.generators, context.arenas, actions, explored
        )
        return Choices(actions, values, explored, checked_state_values(self, features))

    def learn(self, steps: Steps, learning_rate: float) -> None:
        raise NotImplementedError

    def metrics(self) -> dict[str, float]:
        """Diagnostics for `metrics.csv`, such as a loss. Asked now and then, just after `learn`."""
        return {}

    def forget(self, arenas: Indices) -> None:
        """These arenas' episodes were lost, so no step will follow their last."""

    def ignored_features(self) -> list[str]:
        """The task's features that cannot change this agent's values."""
        return []

    def warm_up_left(self) -> int:
        """Decisions until the first update."""
        return 0

    def explain_last_update(self) -> str:
        """The update rule with its latest numbers filled in, if it is short enough to read."""
        return ""

    def policy(self) -> Arrays:
        """A copy of all that `values` needs."""
        return policy_arrays_of(self, self.policy_arrays)

    def load_policy(self, policy: Arrays) -> None:
        """Play, and go on learning, from this policy."""
        copy_policy_arrays(policy, self, self.policy_arrays)

    def state_dict(self) -> StateDict:
        names = (*self.policy_arrays, *self.extra_state)
        return {"rng": self.rng, **save_attributes(self, names, required=True)}

    def load_state_dict(self, saved: SavedState) -> None:
        saved.restore_generator("rng", self.rng)
        of_torch = [
            name for name in self.policy_arrays if torch_state.has_state(getattr(self, name))
        ]
        for name in self.policy_arrays:
            if name not in of_torch:
                saved.fill(name, getattr(self, name))
        load_attributes(self, [*of_torch, *self.extra_state], saved)


def td_metrics(targets: Array, values: Array) -> dict[str, float]:
    """Of a learner that descends half the squared error."""
    errors = np.abs(targets - values)
    return {"loss": (errors**2).mean() / 2, "td_error": errors.mean(), "mean_value": values.mean()}


def policy_arrays_of(owner: object, names: Iterable[str]) -> Arrays:
    """Copies. A torch module gives one for each of its tensors."""
    own = {name: getattr(owner, name) for name in names}
    return to_arrays(
        {n: torch_state.arrays_of(v) if torch_state.has_state(v) else v for n, v in own.items()}
    )


def copy_policy_arrays(policy: Arrays, owner: object, names: Iterable[str]) -> None:
    for name in names:
        own = getattr(owner, name)
        if torch_state.has_state(own):
            try:
                torch_state.load(own, SavedState(policy).part(name).arrays())
            except ValueError as error:
                raise InputError(f"The policy's '{name}' does not fit. {error!s:.300}") from None
        elif name in policy and policy[name].shape == own.shape:
            own[...] = policy[name]
        else:
            raise InputError(f"The policy has no array '{name}' of shape {own.shape}.")


def checked_values(agent: Agent, features: Floats) -> Floats:
    shape = (len(features), len(agent.task.actions))
    return checks.numbers("values", agent.values(features), shape, np.float32, DIVERGED)


def checked_state_values(agent: Agent, features: Floats) -> Floats:
    """Empty where the agent's values are Q-values."""
    values = agent.state_values(features)
    if values is None:
        return NO_STATE_VALUES
    return checks.numbers("state_values", values, (len(features),), np.float32)


def checked_choices(agent: Agent, features: Floats, context: ActContext) -> Choices:
    chosen, rows, count = agent.act(features, context), len(features), len(agent.task.actions)
    if not isinstance(chosen, Choices):
        actions = checks.indices("act", chosen, rows, count)
        return Choices(actions, np.eye(count, dtype=np.float32)[actions], np.zeros(rows, np.bool_))
    if type(agent).act is Agent.act:
        return chosen
    state_values = chosen.state_values
    return Choices(
        checks.indices("act", chosen.actions, rows, count),
        checks.numbers("act", chosen.values, (rows, count), np.float32),
        checks.indices("act", chosen.explored, rows, 2).astype(np.bool_),
        checks.numbers("act", state_values, (rows if len(state_values) else 0,), np.float32),
    )


def is_metric_name(name: object) -> bool:
    return name != "decisions" and bool(re.fullmatch(r"[^\W\d][\w /.-]{0,59}(?<! )", str(name)))


def checked_scalars(scalars: Mapping[str, Any]) -> dict[str, float]:
    """Without those that are not finite, whose cells stay empty."""
    if not isinstance(scalars, Mapping):
        raise RunError("metrics() must return a dict of numbers.")
    checked = {}
    for name, value in scalars.items():
        if not is_metric_name(name):
            raise RunError(f"A metric cannot be named {name!r:.70}. Use a name such as 'loss'.")
        try:
            checked[name] = float(value.detach() if torch_state.is_tensor(value) else value)
        except TypeError, ValueError, RuntimeError:
            raise RunError(f"The metric '{name}' must be one number, not {value!r:.60}.") from None
    return {name: value for name, value in checked.items() if math.isfinite(value)}
