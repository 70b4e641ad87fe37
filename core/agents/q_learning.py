"""Tabular Q-learning (Watkins, 1989).

State    the task's features, cut into bins by its axes
Policy   `q`, by state and action; and `visits`, the updates of each cell
Update   Q(s, a) ← (1 − α) Q(s, a) + α (r + γ max Q(s′, ·)), once for each arena's step
         The max is 0 after a win or a death.
"""

import math

import numpy as np

from core import checks
from core.agents.agent import Agent, Steps, td_metrics
from core.compiled import brief_kernel, inner_kernel
from core.errors import InputError
from core.experiment.learners import QLearningSettings
from core.records import Array, Floats, Indices
from core.tasks import Task

Batch = tuple[Indices, Indices, Array, Indices, Array]
Update = tuple[int, int, float, float, float, float]


@inner_kernel
def _update(q: Array, visits: Array, steps: Batch, row: int, alpha: float, gamma: float) -> Update:
    states, actions, rewards, next_states, terminated = steps
    state, action, reward = states[row], actions[row], rewards[row]
    best_next = -math.inf
    for value in q[next_states[row]]:
        best_next = max(best_next, value)
    if terminated[row]:
        best_next = 0.0
    old = q[state, action]
    q[state, action] = (1 - alpha) * old + alpha * (reward + gamma * best_next)
    visits[state, action] += 1
    return state, action, reward, best_next, old, q[state, action]


@brief_kernel
def _learn(q: Array, visits: Array, steps: Batch, alpha: float, gamma: float) -> Update:
    """Update on each step in turn. Returns the first update, which the window explains."""
    first = _update(q, visits, steps, 0, alpha, gamma)
    for row in range(1, len(steps[0])):
        _update(q, visits, steps, row, alpha, gamma)
    return first


class QLearning(Agent):
    settings: QLearningSettings
    policy_arrays = ("q", "visits")

    def __init__(self, task: Task, settings: QLearningSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        if not task.axes:
            raise InputError(
                f"q-learning cannot learn the {task.name} task as it is: no table holds its "
                f"{len(task.feature_names)} features. Choose a few, as with --set "
                "task.features=mob1_distance,mob1_bearing, or use --agent dqn."
            )
        shape = (task.table_size(), len(task.actions))
        self.q = np.full(shape, settings.initial_value, np.float64)
        self.visits = np.zeros(shape, np.int64)
        self._last_update: tuple[Update, float] | None = None
        self._last_batch: Batch | None = None

    def values(self, features: Floats) -> Array:
        return self.q.take(self._states(features), axis=0)

    def learn(self, steps: Steps, learning_rate: float) -> None:
        states, next_states = self._states(steps.features), self._states(steps.next_features)
        batch = (states, steps.actions, steps.rewards, next_states, steps.terminated)
        update = _learn(self.q, self.visits, batch, learning_rate, self.settings.gamma)
        self._last_update, self._last_batch = (update, learning_rate), batch

    def metrics(self) -> dict[str, float]:
        """Over the steps that were last learned from, by the table as it is now."""
        if self._last_batch is None:
            return {}
        states, actions, rewards, next_states, terminated = self._last_batch
        targets = rewards + self.settings.gamma * self.q[next_states].max(axis=1) * ~terminated
        return td_metrics(targets, self.q[states, actions])

    def ignored_features(self) -> list[str]:
        return self.task.unbinned_features()

    def _states(self, features: Floats) -> Indices:
        return checks.indices("states", self.task.states(features), len(features), len(self.q))

    def explain_last_update(self) -> str:
        if self._last_update is None:
            return ""
        (state, action, reward, best_next, old, new), alpha = self._last_update
        bins = np.unravel_index(state, self.task.table_shape)
        where = ", ".join(axis.labels[at] for axis, at in zip(self.task.axes, bins, strict=True))
        return (
            f"Q({where}; {self.task.actions[action].name}) ← (1 − α) Q + α (r + γ max Q′)\n"
            f"= (1 − {alpha:.3g}) × {old:.2f} + {alpha:.3g} × "
            f"({reward:.2f} + {self.settings.gamma:g} × {best_next:.2f}) = {new:.2f}"
        )
