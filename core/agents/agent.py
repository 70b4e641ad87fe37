"""The contract of an agent: it values actions and learns from steps. The loop does the rest."""

from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.settings import LearnerSettings
from core.records import Array, Arrays, Floats, Indices
from core.saving import Stateful
from core.tasks import Task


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


class Agent(Stateful):
    policy_arrays: tuple[str, ...] = ()  # the attributes that a policy file holds
    extra_state: tuple[str, ...] = ()  # what else a checkpoint must hold
    learns = True

    def __init__(self, task: Task, settings: LearnerSettings, rng: np.random.Generator) -> None:
        self.task = task
        self.settings = settings
        self.rng = rng
        self.saved = ("rng", *self.policy_arrays, *self.extra_state)

    def values(self, features: Floats) -> Array:
        """A row of action values for each row of features. The highest is played."""
        raise NotImplementedError

    def learn(self, steps: Steps, learning_rate: float) -> None:
        raise NotImplementedError

    def forget(self, arenas: Indices) -> None:
        """These arenas' episodes were lost, so no step will follow their last."""

    def explain_last_update(self) -> str:
        """The update rule with its latest numbers filled in, if it is short enough to read."""
        return ""

    def policy(self) -> Arrays:
        """A copy of all that `values` needs."""
        return {name: np.array(getattr(self, name)) for name in self.policy_arrays}

    def adopt(self, policy: Arrays) -> None:
        """Play, and go on learning, from this policy."""
        for name in self.policy_arrays:
            own = getattr(self, name)
            if name not in policy or policy[name].shape != own.shape:
                raise InputError(f"The policy has no array '{name}' of shape {own.shape}.")
            own[...] = policy[name]
