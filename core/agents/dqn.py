"""Double DQN (van Hasselt, Guez and Silver, 2016) with n-step returns.

Inputs   the task's features, each divided by its usual size
Values   Q(s, a) is the sum of the state's output and of those that a picks from the heads
Target   G = r₁ + … + γⁿ⁻¹ rₙ + γⁿ Q_target(sₙ, argmax Q_online(sₙ, ·))
Update   one Adam step on the Huber loss between Q_online(s, a) and G, for a batch drawn from
         the recent part of the replay memory, every `decisions_per_update` decisions.
         The target network is a copy of the online one, made every `target_updates`.
Policy   `weights`, a Polyak average of the online network, which plays far more steadily than
         the network of any one moment
"""

import math
from collections.abc import Sequence

import numpy as np

from core.agents import network
from core.agents.agent import Agent, Steps, td_metrics
from core.agents.n_step import NStep, Returns
from core.agents.network import NetworkShape, adam, backward, forward, gather, polyak_update
from core.compiled import array_kernel, inner_kernel
from core.experiment.learners import DqnSettings
from core.records import Array, Arrays, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import Action, Task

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
def _action_values(outputs: Floats, parts: Indices) -> Floats:
    values = np.empty((len(outputs), len(parts)), np.float32)
    for row, out in enumerate(outputs):
        for action in range(len(parts)):
            values[row, action] = out[0]
        for head in range(1, parts.shape[1]):
            for action in range(len(parts)):
                values[row, action] += out[parts[action, head]]
    return values


@array_kernel
def q_values(weights: Floats, shape: NetworkShape, inputs: Floats) -> Floats:
    return _action_values(forward(weights, shape, inputs)[2], shape.parts)


@inner_kernel
def _value_of(action: int, outputs: Floats, parts: Indices) -> np.float32:
    value = np.float32(0)
    for output in parts[action]:
        value += outputs[output]
    return value


@array_kernel
def td_targets(
    online: Floats, target: Floats, shape: NetworkShape, memory: Returns, rows: Indices
) -> Floats:
    """The online network picks the next action, and the target network values it."""
    next_features = gather(memory.next_features, rows)
    choices = q_values(online, shape, next_features)
    outputs = forward(target, shape, next_features)[2]
    targets = np.empty(len(rows), np.float32)
    for row, stored in enumerate(rows):
        best = 0
        for action in range(len(shape.parts)):
            best = action if choices[row, action] > choices[row, best] else best
        next_value = _value_of(best, outputs[row], shape.parts)
        targets[row] = memory.rewards[stored] + memory.discounts[stored] * next_value
    return targets


@array_kernel
def huber_gradient(
    weights: Floats, shape: NetworkShape, inputs: Floats, actions: Indices, targets: Floats
) -> Floats:
    """The gradient of the mean Huber loss between the values of `actions` and `targets`."""
    hidden, deeper, outputs = forward(weights, shape, inputs)
    errors = np.zeros_like(outputs)
    for row, action in enumerate(actions):
        error = _value_of(action, outputs[row], shape.parts) - targets[row]
        for output in shape.parts[action]:
            errors[row, output] = min(max(error, -1), 1) / len(actions)
    return backward(weights, shape, (inputs, hidden, deeper), errors)


@array_kernel
def td_gradient(
    online: Floats, target: Floats, shape: NetworkShape, memory: Returns, rows: Indices
) -> Floats:
    targets = td_targets(online, target, shape, memory, rows)
    return huber_gradient(
        online, shape, gather(memory.features, rows), memory.actions[rows], targets
    )


def dqn_shape(inputs: int, width: int, actions: Sequence[Action]) -> NetworkShape:
    """The step and the turn have a head even where no action uses them, as in stored policies."""
    always = ("move", "strafe", "turn")
    others = [[name] for name in network.chosen_controls(actions) if name not in always]
    return NetworkShape.of(inputs, width, actions, [always[:2], always[2:], *others])


class Dqn(Agent):
    settings: DqnSettings
    policy_arrays = ("weights",)

    def __init__(self, task: Task, settings: DqnSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        arenas, features = task.experiment.settings.training.arenas, len(task.feature_names)
        self.shape = dqn_shape(features, settings.width, task.actions)
        self.online = network.initial_weights(self.shape, rng)
        self.target, self.weights = self.online.copy(), self.online.copy()
        self.moments = np.zeros((2, len(self.online)), np.float32)
        self.n_step = NStep(arenas, features, settings.steps, settings.gamma)
        self.memory = Returns.blank(settings.memory, features)
        self.stored = 0
        self.since_update = 0  # decisions
        self.updates = 0

    def values(self, features: Floats) -> Floats:
        values = q_values(self.online, self.shape, self.task.scaled(features))
        values *= self.settings.reward_scale
        return values

    def learn(self, steps: Steps, learning_rate: float) -> None:
        settings = self.settings
        scaled = steps._replace(
            features=self.task.scaled(steps.features),
            next_features=self.task.scaled(steps.next_features),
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
        all_values = q_values(self.online, self.shape, self.memory.features[rows])
        values = all_values[np.arange(len(rows)), self.memory.actions[rows]]
        errors = np.abs(targets - values)
        huber = np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()
        in_points = td_metrics(targets * settings.reward_scale, values * settings.reward_scale)
        return in_points | {"loss": huber}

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
