"""Collects PPO's steps, and estimates their advantages by GAE (Schulman and others, 2016).

δ = r + γ V(s′) − V(s), where V(s′) is 0 after a win or a death
A = δ + γ λ A′, as far as the episode and the collected steps go
"""

from typing import NamedTuple

import numpy as np

from core.agents.agent import Steps
from core.agents.n_step import copy_row
from core.compiled import brief_kernel, kernel
from core.records import Array, Floats, Indices, Struct, Table, grid, table
from core.saving import SavedState, StateDict

CHANCES = (1e-300, 1.001)  # rounding can take a sum of probabilities just past 1


class Decision(Struct):
    chance: float  # with which its action was drawn
    value: float  # V(s)


class Step(Decision):
    arena: int
    action: int
    td_error: float  # δ
    is_last: bool  # no step of its episode follows


class _Store(NamedTuple):
    steps: Table[Step]  # in the order in which they ended
    features: Floats
    decisions: Table[Table[Decision]]  # each arena's last but one, and its last


@brief_kernel
def _note(store: _Store, arenas: Indices, chances: Array, values: Floats) -> None:
    for row, arena in enumerate(arenas):
        last_two = store.decisions[arena]
        last_two[0] = last_two[1]
        last_two[1].chance, last_two[1].value = chances[row], values[row]


@brief_kernel
def _add(store: _Store, count: int, steps: Steps, gamma: float) -> None:
    for row, arena in enumerate(steps.arenas):
        step, last_two = store.steps[count + row], store.decisions[arena]
        taken, following = last_two[0], last_two[1]
        copy_row(steps.features[row], store.features[count + row])
        step.arena, step.action, step.is_last = arena, steps.actions[row], steps.ended[row]
        step.chance, step.value = taken.chance, taken.value
        next_value = 0.0 if steps.terminated[row] else following.value
        step.td_error = steps.rewards[row] + gamma * next_value - taken.value


@kernel
def _estimate(
    steps: Table[Step], values: Array, gamma: float, decay: float, following: Array, out: Array
) -> None:
    for row in range(len(steps) - 1, -1, -1):
        step = steps[row]
        change = values[row] - step.value  # it enters this step's δ, and that of the one before
        out[row] = step.td_error - change + (0.0 if step.is_last else following[step.arena])
        following[step.arena] = gamma * (change + decay * out[row])


class Collected(NamedTuple):
    steps: Table[Step]
    features: Floats

    def advantages(self, values: Array, gamma: float, gae_lambda: float) -> Array:
        """With these `values` in place of those that the steps had."""
        advantages, arenas = np.empty(len(self.steps)), self.steps["arena"].max() + 1
        _estimate(self.steps, values, gamma, gae_lambda, np.zeros(arenas), advantages)
        return advantages

    def load_state_dict(self, saved: SavedState, arenas: int, actions: int) -> None:
        limits = {"arena": (0, arenas - 1), "action": (0, actions - 1)}
        saved.fill_records("steps", self.steps, chance=CHANCES, **limits)
        saved.fill("features", self.features)


class StepBuffer:
    """Arenas may report their steps in any order, as real games do."""

    def __init__(self, size: int, arenas: int, features: int) -> None:
        rows = size + arenas  # the steps that fill it come together
        blank = np.zeros((rows, features), np.float32)
        self._store = _Store(table(Step, rows), blank, grid(Decision, arenas, 2))
        self._store.decisions["chance"] = 1
        self._size, self.count = size, 0

    @property
    def steps(self) -> Table[Step]:
        return self._store.steps[: self.count]

    @property
    def features(self) -> Floats:
        return self._store.features[: self.count]

    def note_decisions(self, arenas: Indices, chances: Array, values: Floats) -> None:
        """A step is added only after the decision that follows it has been noted."""
        _note(self._store, arenas, chances, values)

    def add(self, steps: Steps, gamma: float) -> None:
        _add(self._store, self.count, steps, gamma)
        self.count += len(steps.arenas)

    def take(self) -> Collected:
        """A copy of the steps, which leave the buffer."""
        collected, self.count = Collected(self.steps.copy(), self.features.copy()), 0
        return collected

    def forget(self, arenas: Indices) -> None:
        for arena in arenas:
            self.steps["is_last"][np.flatnonzero(self.steps["arena"] == arena)[-1:]] = True

    def state_dict(self) -> StateDict:
        return {"steps": self.steps, "features": self.features, "decisions": self._store.decisions}

    def load_state_dict(self, saved: SavedState, actions: int) -> None:
        saved.require(saved.rows("steps") < self._size, "steps", "are too many")
        self.count, decisions = saved.rows("steps"), self._store.decisions
        Collected(self.steps, self.features).load_state_dict(saved, len(decisions), actions)
        saved.fill_records("decisions", decisions, chance=CHANCES)
