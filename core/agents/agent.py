"""The contract of an agent: it values actions and learns from steps. The loop does the rest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.settings import LearnerSettings
from core.records import Array, Arrays, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import Task
from core.user_state import load_attributes, save_attributes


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


class Agent:
    policy_arrays: tuple[str, ...] = ()  # the attributes that a policy file holds
    extra_state: tuple[str, ...] = ()  # what else a checkpoint must hold
    learns = True
    reads_bins = True  # so its policy plays only with the bins that it was trained with

    def __init__(self, task: Task, settings: LearnerSettings, rng: np.random.Generator) -> None:
        self.task = task
        self.settings = settings
        self.rng = rng

    def values(self, features: Floats) -> Array:
        """A row of action values for each row of features. The highest is played."""
        raise NotImplementedError

    def learn(self, steps: Steps, learning_rate: float) -> None:
        raise NotImplementedError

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
        return {name: np.array(getattr(self, name)) for name in self.policy_arrays}

    def adopt(self, policy: Arrays) -> None:
        """Play, and go on learning, from this policy."""
        copy_policy_arrays(policy, self, self.policy_arrays)

    def state_dict(self) -> StateDict:
        return {"rng": self.rng, **save_attributes(self, (*self.policy_arrays, *self.extra_state))}

    def load_state_dict(self, saved: SavedState) -> None:
        saved.restore_generator("rng", self.rng)
        for name in self.policy_arrays:
            saved.fill(name, getattr(self, name))
        load_attributes(self, self.extra_state, saved)


def copy_policy_arrays(policy: Arrays, owner: object, names: Iterable[str]) -> None:
    for name in names:
        own = getattr(owner, name)
        if name not in policy or policy[name].shape != own.shape:
            raise InputError(f"The policy has no array '{name}' of shape {own.shape}.")
        own[...] = policy[name]
