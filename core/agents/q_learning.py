"""Tabular Q-learning, which also learns again from steps that it has stored."""

import math

import numpy as np

from core.agents.agent import Agent, Steps
from core.chance import Dice, below, reseed
from core.compiled import inner_kernel, kernel
from core.experiment.settings import QLearningSettings
from core.records import Array, Floats, Indices, Record, Table, table
from core.tasks import Task


class TableStep(Record):
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool


class Notes(Dice, TableStep):
    """The number of steps stored, and the last new step with the numbers of its update."""

    stored: int
    alpha: float
    old_value: float
    best_next: float
    new_value: float


@inner_kernel
def _update(q: Array, step: TableStep, alpha: float, gamma: float) -> float:
    """Q <- (1 - alpha) Q + alpha (r + gamma max Q'). Returns max Q'."""
    best_next: float = q[step.next_state, 0]
    for action in range(1, q.shape[1]):
        best_next = max(best_next, q[step.next_state, action])
    best_next *= not step.terminated
    target = step.reward + gamma * best_next
    q[step.state, step.action] += alpha * (target - q[step.state, step.action])
    return best_next


@kernel
def _learn(
    q: Array,
    visits: Array,
    memory: Table[TableStep],
    all_notes: Table[Notes],
    batch: tuple[Indices, Indices, Array, Indices, Array],
    alpha: float,
    gamma: float,
    replays: int,
) -> None:
    states, actions, rewards, next_states, terminated = batch
    notes = all_notes[0]
    for row in range(len(states)):
        step = memory[notes.stored % len(memory)]
        step.state = notes.state = states[row]
        step.action = notes.action = actions[row]
        step.reward = notes.reward = rewards[row]
        step.next_state, step.terminated = next_states[row], terminated[row]
        notes.stored += 1
        visits[step.state, step.action] += 1

        notes.alpha, notes.old_value = alpha, q[step.state, step.action]
        notes.best_next = _update(q, step, alpha, gamma)
        notes.new_value = q[step.state, step.action]
        for _ in range(replays):
            _update(q, memory[below(notes, min(notes.stored, len(memory)))], alpha, gamma)


class QLearning(Agent):
    settings: QLearningSettings
    policy_arrays = ("q", "visits")
    extra_state = ("memory", "notes")

    def __init__(self, task: Task, settings: QLearningSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        shape = (math.prod(task.table_shape), len(task.actions))
        self.q = np.full(shape, settings.initial_value, np.float64)
        self.visits = np.zeros(shape, np.int64)
        self.memory = table(TableStep, settings.memory)
        self.notes = table(Notes, 1)
        reseed(self.notes[0], int(rng.integers(2**62)))

    def values(self, features: Floats) -> Array:
        return self.q.take(self.task.states(features), axis=0)

    def learn(self, steps: Steps, learning_rate: float) -> None:
        states, next_states = (
            self.task.states(steps.features),
            self.task.states(steps.next_features),
        )
        batch = (states, steps.actions, steps.rewards, next_states, steps.terminated)
        gamma, replays = self.settings.gamma, self.settings.replays
        _learn(self.q, self.visits, self.memory, self.notes, batch, learning_rate, gamma, replays)

    def explain_last_update(self) -> str:
        last = self.notes[0]
        if not last.stored:
            return ""
        bins = np.unravel_index(last.state, self.task.table_shape)
        state = ", ".join(axis.labels[at] for axis, at in zip(self.task.axes, bins, strict=True))
        return (
            f"Q({state}; {self.task.actions[last.action].name}) ← (1 − α) Q + α (r + γ max Q′)\n"
            f"= (1 − {last.alpha:.3g}) × {last.old_value:.2f} + {last.alpha:.3g} × "
            f"({last.reward:.2f} + {self.settings.gamma:g} × {last.best_next:.2f}) "
            f"= {last.new_value:.2f}"
        )
