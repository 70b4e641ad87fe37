"""Double DQN (van Hasselt, Guez and Silver, 2016) with n-step returns.

Inputs   the task's features, each divided by its usual size
Values   Q(s, a) is the sum of the state's output and of those that a picks from the heads
Target   G = r₁ + … + γⁿ⁻¹ rₙ + γⁿ Q_target(sₙ, argmax Q_online(sₙ, ·))
Update   one Adam step on the Huber loss between Q_online(s, a) and G, for a batch drawn from
         the recent part of the replay memory, every `decisions_per_update` decisions.
         The target network is a copy of the online one, made every `target_updates`.
         With `overlap`, updates are made in rounds of 16 while play goes on, and each round takes
         effect when the next begins.
Policy   `weights`, a Polyak average of the online network, which plays far more steadily than
         the network of any one moment
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.agents import network
from core.agents.agent import Steps, td_metrics
from core.agents.n_step import NStep, Returns, copy_row
from core.agents.network import NetworkShape, adam, backward, forward, gather, polyak_update
from core.agents.overlap import OverlappingAgent
from core.compiled import array_kernel, array_subroutine, brief_kernel, inner_kernel
from core.experiment.learners import DqnSettings
from core.records import Arrays, Floats, Indices, Table, table
from core.rng import Rng, random_index, reseed
from core.saving import SavedState, StateDict
from core.tasks import Action, Task
from core.threads import Work

SMALLEST_WINDOW = 20_000  # of the newest steps, from which batches are drawn
METRICS_STEPS = 128
UPDATES_A_ROUND = 16  # handing fewer to another thread would cost more than it saves
# With `overlap`, no batch is drawn from this oldest share of the memory, which play overwrites.
RESERVE = 0.1
# Ctrl-C cannot interrupt a kernel, so a batch with more multiplications a layer is taken in parts.
LARGEST_PRODUCT = 2**30


class Networks(NamedTuple):
    """All that an update changes."""

    online: Floats
    target: Floats
    average: Floats
    moments: Floats  # Adam's


class Round(NamedTuple):
    """Updates that are made together."""

    updates: int
    stored: int  # steps, when it began
    learning_rate: float
    seed: int  # of its batches


class UpdateSettings(NamedTuple):
    learning_rate: float
    averaging: float
    target_updates: int


@brief_kernel
def _draw_rows(
    generator: Table[Rng], seed: int, newest: int, window: int, capacity: int, rows: Indices
) -> None:
    reseed(generator[0], seed)
    for index in range(len(rows)):
        rows[index] = (newest - random_index(generator[0], window)) % capacity


@array_subroutine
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


@array_subroutine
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


@array_kernel
def _descend(networks: Networks, gradient: Floats, update: int, settings: UpdateSettings) -> None:
    """Make the `update`-th update, from 1."""
    online, target, average, moments = networks
    adam(online, gradient, moments, update, settings.learning_rate)
    # Early on the average must be short, or it would stay close to the untrained network.
    polyak_update(average, online, max(settings.averaging, 10 / (10 + update)))
    if update % settings.target_updates == 0:
        copy_row(online, target)


@array_kernel
def _update_on_each(
    networks: Networks,
    shape: NetworkShape,
    memory: Returns,
    batches: Indices,
    first_update: int,
    settings: UpdateSettings,
) -> None:
    for count in range(len(batches)):
        gradient = td_gradient(networks.online, networks.target, shape, memory, batches[count])
        _descend(networks, gradient, first_update + count, settings)


def dqn_shape(inputs: int, width: int, actions: Sequence[Action]) -> NetworkShape:
    """The step and the turn have a head even where no action uses them, as in stored policies."""
    always = ("move", "strafe", "turn")
    others = [[name] for name in network.chosen_controls(actions) if name not in always]
    return NetworkShape.of(inputs, width, actions, [always[:2], always[2:], *others])


class Dqn(OverlappingAgent[Round, Networks]):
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
        self.updates = 0  # that have taken effect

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
        if self.pending:
            room = settings.memory - self._window(stored := self.pending.stored)
            if self.stored + len(steps.arenas) * settings.steps > stored + room:
                self._finish_update()  # or these steps might overwrite some that it draws
        self.stored = self.n_step.join(scaled, self.memory, self.stored)
        if self.stored >= settings.warm_up:
            self.since_update += len(steps.arenas)
        if self.since_update >= self._decisions_a_round():
            due, self.since_update = divmod(self.since_update, settings.decisions_per_update)
            seed = int(self.rng.integers(2**62))
            self._begin_update(Round(due, self.stored, learning_rate, seed))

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

    def batches(self, of: Round) -> Indices:
        """The rows of the memory for each of its updates."""
        rows = np.empty((of.updates, self.settings.batch), np.int64)
        newest, window, capacity = of.stored - 1, self._window(of.stored), self.settings.memory
        _draw_rows(table(Rng, 1), of.seed, newest, window, capacity, rows.reshape(-1))
        return rows

    def _window(self, stored: int) -> int:
        """Early steps are soon out of date, so the part of the memory in use grows slowly."""
        usable = int(self.settings.memory * (1 - RESERVE * self.settings.overlap))
        return min(stored, usable, max(SMALLEST_WINDOW, stored // 8))

    def _decisions_a_round(self) -> int:
        return self.settings.decisions_per_update * (
            UPDATES_A_ROUND if self.settings.overlap else 1
        )

    def _apply(self, plan: Round, result: Networks) -> None:
        self.online, self.target, self.weights, self.moments = result
        self.updates += plan.updates

    def _compute(self, plan: Round) -> Work[Networks]:
        settings, batches, first = self.settings, self.batches(plan), self.updates + 1
        networks = Networks(*map(np.copy, (self.online, self.target, self.weights, self.moments)))
        own = UpdateSettings(plan.learning_rate, settings.averaging, settings.target_updates)
        at_once = min(UPDATES_A_ROUND, LARGEST_PRODUCT // (settings.batch * settings.width**2))
        for done in range(0, plan.updates, max(1, at_once)):
            yield
            if at_once:
                some = batches[done : done + at_once]
                _update_on_each(networks, self.shape, self.memory, some, first + done, own)
            else:
                gradient = yield from self._gradient_in_parts(networks, batches[done])
                _descend(networks, gradient, first + done, own)
        return networks

    def _gradient_in_parts(self, networks: Networks, rows: Indices) -> Work[Floats]:
        online, target = networks.online, networks.target
        gradient = np.zeros_like(online)
        parts = math.ceil(len(rows) * self.settings.width**2 / LARGEST_PRODUCT)
        for part in np.array_split(rows, parts):
            share = len(part) / len(rows)
            gradient += share * td_gradient(online, target, self.shape, self.memory, part)
            yield
        return gradient

    def forget(self, arenas: Indices) -> None:
        self.n_step.forget(arenas)

    def warm_up_left(self) -> int:
        if self.updates:
            return 0
        # The step that completes the warm-up already counts toward the first update.
        to_store = max(0, self.settings.warm_up - 1 - self.stored)
        return to_store + self._updates_to_begin() * self._decisions_a_round() - self.since_update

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
            "round": self.pending._asdict() if self.pending else {},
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
        self.since_update = saved.integer("decisions_since_update", (0, self._decisions_a_round()))
        self.updates = saved.integer("updates")
        if (begun := saved.part("round")).names():
            updates = begun.integer("updates", (1, UPDATES_A_ROUND + self.task.arenas))
            stored = begun.integer("stored", (1, self.stored))
            rate = begun.number("learning_rate", (0, 1))
            self._begin_update(Round(updates, stored, rate, begun.integer("seed")))
