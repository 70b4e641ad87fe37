"""Double DQN (van Hasselt, Guez and Silver, 2016) with n-step returns.

Inputs   the task's features, each divided by its usual size
Target   G = r₁ + … + γⁿ⁻¹ rₙ + γⁿ Q_target(sₙ, argmax Q_online(sₙ, ·))
Update   one Adam step on the Huber loss between Q_online(s, a) and G, for a batch drawn from
         the recent part of the replay memory, every `decisions_per_update` decisions.
         The target network is a copy of the online one, made every `target_updates`.
Policy   `weights`, a Polyak average of the online network, which plays far more steadily than
         the network of any one moment
"""

import math

import numpy as np

from core.agents import network
from core.agents.agent import Agent, Steps
from core.agents.n_step import NStep, Returns, copy_row
from core.agents.network import NetworkShape, adam, forward, huber_gradient, polyak_update
from core.compiled import array_kernel
from core.experiment.learners import DqnSettings
from core.records import Array, Arrays, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import Task

SMALLEST_WINDOW = 20_000  # of the newest steps, from which batches are drawn
METRICS_STEPS = 128
# Ctrl-C cannot interrupt a kernel, so a batch with more multiplications a layer is taken in parts.
LARGEST_PRODUCT = 2**30


@array_kernel
def _recent_rows(chances: Array, stored: int, capacity: int) -> Indices:
    """Early steps are soon out of date, so the part of the memory in use grows with training."""
    window = min(stored, capacity, max(SMALLEST_WINDOW, stored // 8))
    rows = np.empty(len(chances), np.int64)
    for row, chance in enumerate(chances):
        rows[row] = (stored - 1 - int(chance * window)) % capacity
    return rows


@array_kernel
def _gather(features: Floats, rows: Indices) -> Floats:
    batch = np.empty((len(rows), features.shape[1]), np.float32)
    for row in range(len(rows)):
        copy_row(features[rows[row]], batch[row])
    return batch


@array_kernel
def td_targets(
    online: Floats, target: Floats, shape: NetworkShape, memory: Returns, rows: Indices
) -> Floats:
    """The online network picks the next action, and the target network values it."""
    next_features = _gather(memory.next_features, rows)
    choices = forward(online, shape, next_features)[2]
    next_values = forward(target, shape, next_features)[2]
    targets = np.empty(len(rows), np.float32)
    for row, stored in enumerate(rows):
        best = 0
        for action in range(len(shape.parts)):
            best = action if choices[row, action] > choices[row, best] else best
        targets[row] = memory.rewards[stored] + memory.discounts[stored] * next_values[row, best]
    return targets


@array_kernel
def td_gradient(
    online: Floats, target: Floats, shape: NetworkShape, memory: Returns, rows: Indices
) -> Floats:
    targets = td_targets(online, target, shape, memory, rows)
    return huber_gradient(
        online, shape, _gather(memory.features, rows), memory.actions[rows], targets
    )


class Dqn(Agent):
    settings: DqnSettings
    policy_arrays = ("weights",)
    reads_bins = False

    def __init__(self, task: Task, settings: DqnSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        arenas, features = task.experiment.settings.training.arenas, len(task.feature_names)
        self.shape = NetworkShape.of(features, settings.width, task.actions)
        self.online = network.initial_weights(self.shape, rng)
        self.target, self.weights = self.online.copy(), self.online.copy()
        self.moments = np.zeros((2, len(self.online)), np.float32)
        self.n_step = NStep(arenas, features, settings.steps, settings.gamma)
        self.memory = Returns.blank(settings.memory, features)
        self._is_to_scale = bool((task.scale == 1).all())
        self.stored = 0
        self.since_update = 0  # decisions
        self.updates = 0

    def values(self, features: Floats) -> Floats:
        values = forward(self.online, self.shape, self._scaled(features))[2]
        values *= self.settings.reward_scale
        return values

    def learn(self, steps: Steps, learning_rate: float) -> None:
        settings = self.settings
        scaled = steps._replace(
            features=self._scaled(steps.features),
            next_features=self._scaled(steps.next_features),
            rewards=steps.rewards / settings.reward_scale,
        )
        self.stored = self.n_step.join(scaled, self.memory, self.stored)
        if self.stored >= settings.warm_up:
            due, self.since_update = divmod(
                self.since_update + len(steps.arenas), settings.decisions_per_update
            )
            for _ in range(due):
                self._update(learning_rate)

    def metrics(self) -> dict[str, float]:
        """Of the online network, over the newest steps in the memory."""
        settings = self.settings
        rows = np.arange(max(0, self.stored - METRICS_STEPS), self.stored) % settings.memory
        if not len(rows):
            return {}
        targets = td_targets(self.online, self.target, self.shape, self.memory, rows)
        all_values = forward(self.online, self.shape, self.memory.features[rows])[2]
        values = all_values[np.arange(len(rows)), self.memory.actions[rows]]
        errors = np.abs(targets - values)
        return {
            "loss": np.where(errors < 1, errors**2 / 2, errors - 0.5).mean(),
            "td_error": errors.mean() * settings.reward_scale,
            "mean_value": values.mean() * settings.reward_scale,
        }

    def _scaled(self, features: Floats) -> Floats:
        return features if self._is_to_scale else features * self.task.scale

    def _update(self, learning_rate: float) -> None:
        settings = self.settings
        rows = _recent_rows(self.rng.random(settings.batch), self.stored, settings.memory)
        gradient = self._gradient(rows)
        self.updates += 1
        adam(self.online, gradient, self.moments, self.updates, learning_rate)
        # Early on the average must be short, or it would stay close to the untrained network.
        polyak_update(self.weights, self.online, max(settings.averaging, 10 / (10 + self.updates)))
        if self.updates % settings.target_updates == 0:
            self.target[:] = self.online

    def _gradient(self, rows: Indices) -> Floats:
        parts = math.ceil(len(rows) * self.settings.width**2 / LARGEST_PRODUCT)
        if parts == 1:
            return td_gradient(self.online, self.target, self.shape, self.memory, rows)
        gradient = np.zeros_like(self.online)
        for part in np.array_split(rows, parts):
            share = len(part) / len(rows)
            gradient += share * td_gradient(self.online, self.target, self.shape, self.memory, part)
        return gradient

    def forget(self, arenas: Indices) -> None:
        self.n_step.forget(arenas)

    def warm_up_left(self) -> int:
        if self.updates:
            return 0
        # The step that completes the warm-up already counts toward the first update.
        to_store = max(0, self.settings.warm_up - 1 - self.stored)
        return to_store + self.settings.decisions_per_update - self.since_update

    def load_policy(self, policy: Arrays) -> None:
        super().load_policy(policy)
        self.online[:] = self.target[:] = self.weights

    def state_dict(self) -> StateDict:
        return {
            **super().state_dict(),
            "online": self.online,
            "target": self.target,
            "adam_moments": self.moments,
            "n_step": self.n_step.state_dict(),
            "memory": self.memory.head(self.stored).state_dict(),
            "steps_stored": self.stored,
            "decisions_since_update": self.since_update,
            "updates": self.updates,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        super().load_state_dict(saved)
        actions = len(self.task.actions)
        saved.fill("online", self.online)
        saved.fill("target", self.target)
        saved.fill("adam_moments", self.moments)
        self.n_step.load_state_dict(saved.part("n_step"), actions)
        self.stored = saved.integer("steps_stored")
        self.memory.head(self.stored).load_state_dict(saved.part("memory"), actions)
        self.since_update = saved.integer(
            "decisions_since_update", (0, self.settings.decisions_per_update)
        )
        self.updates = saved.integer("updates")
