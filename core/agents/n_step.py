"""Joins each arena's single steps into n-step returns, for Sarsa and DQN."""

from typing import NamedTuple

import numpy as np

from core.agents.agent import Steps
from core.compiled import brief_kernel, inner_kernel
from core.records import Array, Floats, Indices
from core.saving import COUNTS, SavedState, StateDict


class Returns(NamedTuple):
    """A row's target is `rewards + discounts * Q(next_features, ...)`."""

    features: Floats
    actions: Indices
    rewards: Array  # the discounted sum over up to n steps
    discounts: Array  # gamma to the number of those steps; 0 where the episode terminated
    next_features: Floats
    next_actions: Indices

    @classmethod
    def blank(cls, rows: int, features: int) -> Returns:
        return cls(
            np.zeros((rows, features), np.float32),
            np.zeros(rows, np.int64),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros((rows, features), np.float32),
            np.zeros(rows, np.int64),
        )

    def head(self, rows: int) -> Returns:
        return Returns._make([column[:rows] for column in self])

    def state_dict(self) -> StateDict:
        return {
            "features": self.features,
            "actions": self.actions,
            "rewards": self.rewards,
            "discounts": self.discounts,
            "next_features": self.next_features,
            "next_actions": self.next_actions,
        }

    def load_state_dict(self, saved: SavedState, actions: int) -> None:
        saved.fill("features", self.features)
        saved.fill("actions", self.actions, (0, actions - 1))
        saved.fill("rewards", self.rewards)
        saved.fill("discounts", self.discounts, (0, 1))
        saved.fill("next_features", self.next_features)
        saved.fill("next_actions", self.next_actions, (0, actions - 1))


class Pending(NamedTuple):
    """Each arena's last n steps, in a ring."""

    features: Floats
    actions: Indices
    rewards: Array
    steps: Indices  # taken so far in the episode


@inner_kernel
def copy_row(source: Floats, target: Floats) -> None:
    for column in range(len(source)):
        target[column] = source[column]


@brief_kernel
def _join(pending: Pending, steps: Steps, gamma: float, out: Returns, written: int) -> int:
    n = pending.actions.shape[1]
    for row, arena in enumerate(steps.arenas):
        newest = pending.steps[arena]
        copy_row(steps.features[row], pending.features[arena, newest % n])
        pending.actions[arena, newest % n] = steps.actions[row]
        pending.rewards[arena, newest % n] = steps.rewards[row]
        pending.steps[arena] = 0 if steps.ended[row] else newest + 1

        # The step n back is now complete. At the episode's end, so are all after it.
        oldest = newest - n + 1
        for tau in range(max(0, oldest), (newest if steps.ended[row] else oldest) + 1):
            total, discount = 0.0, 1.0
            for later in range(tau, newest + 1):
                total += discount * pending.rewards[arena, later % n]
                discount *= gamma
            at = written % len(out.actions)
            copy_row(pending.features[arena, tau % n], out.features[at])
            copy_row(steps.next_features[row], out.next_features[at])
            out.actions[at] = pending.actions[arena, tau % n]
            out.next_actions[at] = steps.next_actions[row]
            out.rewards[at] = total
            out.discounts[at] = 0.0 if steps.terminated[row] else discount
            written += 1
    return written


class NStep:
    def __init__(self, arenas: int, features: int, n: int, gamma: float) -> None:
        self.gamma = gamma
        self.pending = Pending(
            np.zeros((arenas, n, features), np.float32),
            np.zeros((arenas, n), np.int64),
            np.zeros((arenas, n)),
            np.zeros(arenas, np.int64),
        )

    def join(self, steps: Steps, ring: Returns, written: int) -> int:
        """Add what `steps` complete to a ring with `written` rows so far; return the new count."""
        return _join(self.pending, steps, self.gamma, ring, written)

    def forget(self, arenas: Indices) -> None:
        self.pending.steps[arenas] = 0

    def state_dict(self) -> StateDict:
        features, actions, rewards, steps = self.pending
        return {"features": features, "actions": actions, "rewards": rewards, "steps": steps}

    def load_state_dict(self, saved: SavedState, actions: int) -> None:
        saved.fill("features", self.pending.features)
        saved.fill("actions", self.pending.actions, (0, actions - 1))
        saved.fill("rewards", self.pending.rewards)
        saved.fill("steps", self.pending.steps, COUNTS)
