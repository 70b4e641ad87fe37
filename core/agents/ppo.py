"""Proximal policy optimisation, on the DQN's network, with a head for each control.

Acting   in training, an action is drawn by its probability; otherwise the likeliest is taken
Update   every `decisions_per_update` decisions, `epochs` passes over them in shuffled batches, each
         one step of Adam on the loss of `ppo_loss.py`, with the advantages of `advantages.py`.
Overlap  play goes on meanwhile, and each update takes effect when the next begins. Its steps were
         then chosen by the network before, so it takes their values and chances anew, and weighs
         each by new chance / old chance. This is the decoupled objective of Hilton, Cobbe and
         Schulman (2022); without it, `mixed-mobs` learns far more slowly.
Policy   `weights`, a Polyak average of the online network, as for the DQN
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core import checks
from core.agents import network
from core.agents.advantages import Collected, Step, StepBuffer
from core.agents.agent import DIVERGED, ActContext, Choices, Steps
from core.agents.exploration import epsilon_greedy, sample
from core.agents.network import (
    NetworkShape,
    adam,
    backward,
    forward,
    gather,
    polyak_update,
    transposed,
)
from core.agents.overlap import OverlappingAgent
from core.agents.ppo_loss import LossSettings, Targets, head_softmax, ppo_loss
from core.compiled import array_kernel
from core.errors import InputError
from core.experiment.learners import PpoSettings
from core.records import Array, Arrays, Floats, Indices, table
from core.saving import SavedState, StateDict
from core.tasks import Action, Task
from core.threads import Work

FIRST_HEAD_SCALE = 0.01  # of the heads' first weights, so that all actions begin equally likely
LARGEST_WEIGHT = 2.0  # of a step that the network has since come to favour
DIAGNOSTICS = ("loss", "entropy", "kl", "td_error", "mean_value")


class Update(NamedTuple):
    collected: Collected
    learning_rate: float
    seed: int  # of the order of its batches


class Updated(NamedTuple):
    online: Floats
    moments: Floats  # Adam's
    adam_steps: int
    diagnostics: Array


@array_kernel
def _evaluate(weights: Floats, shape: NetworkShape, inputs: Floats) -> tuple[Floats, Floats]:
    """The probability of each action, and the state's value."""
    outputs = forward(weights, shape, inputs)[2]
    chances = head_softmax(outputs, shape)[0]
    # The rows are innermost, as that loop is long enough to be vectorised.
    by_output = transposed(chances)
    by_action = np.ones((len(shape.parts), len(inputs)), np.float32)
    for action in range(len(shape.parts)):
        for head in range(1, shape.parts.shape[1]):
            output = shape.parts[action, head]
            for row in range(len(inputs)):
                by_action[action, row] *= by_output[output, row]
    return transposed(by_action), transposed(outputs)[0]


@array_kernel
def _reassess(
    weights: Floats,
    shape: NetworkShape,
    inputs: Floats,
    actions: Indices,
    chances: Array,
    values: Array,
) -> None:
    """Fill in the chances of these actions, and the values of these states."""
    outputs = forward(weights, shape, inputs)[2]
    by_output = head_softmax(outputs, shape)[0]
    for row, action in enumerate(actions):
        chances[row], values[row] = 1.0, outputs[row, 0]
        for head in range(1, shape.parts.shape[1]):
            chances[row] *= by_output[row, shape.parts[action, head]]


@array_kernel
def ppo_gradient(
    weights: Floats,
    shape: NetworkShape,
    features: Floats,
    targets: Targets,
    rows: Indices,
    settings: LossSettings,
) -> tuple[Floats, tuple[float, float, float]]:
    """Of the loss over these rows; and the diagnostics of `ppo_loss`."""
    inputs, (actions, chances, advantages, returns) = gather(features, rows), targets
    hidden, deeper, outputs = forward(weights, shape, inputs)
    batch = Targets(actions[rows], chances[rows], advantages[rows], returns[rows])
    slopes, diagnostics = ppo_loss(outputs, shape, batch, settings)
    return backward(weights, shape, (inputs, hidden, deeper), slopes), diagnostics


def ppo_shape(inputs: int, width: int, actions: Sequence[Action]) -> NetworkShape:
    """Controls that the actions do not combine freely, as a sprint and a step, share a head."""
    controls = network.chosen_controls(actions)

    def combinations(names: list[str]) -> int:
        return len({tuple(action[name] for name in names) for action in actions})

    def is_free(name: str) -> bool:
        others = [other for other in controls if other != name]
        return combinations([name]) * combinations(others) == len(actions)

    if combinations(controls) < len(actions):
        raise InputError("ppo cannot tell apart two actions with the same controls. Remove one.")
    heads = [[name] for name in controls if is_free(name)]
    tied = [name for name in controls if not is_free(name)]
    return NetworkShape.of(inputs, width, actions, [*heads, tied] if tied else heads)


class Ppo(OverlappingAgent[Update, Updated]):
    settings: PpoSettings
    policy_arrays = ("weights",)

    def __init__(self, task: Task, settings: PpoSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        features = len(task.feature_names)
        self.shape = ppo_shape(features, settings.width, task.actions)
        self.online = network.initial_weights(self.shape, rng)
        network.output_layer(self.online, self.shape)[:, 1:] *= FIRST_HEAD_SCALE
        self.weights = self.online.copy()
        self.moments = np.zeros((2, len(self.online)), np.float32)
        self.buffer = StepBuffer(settings.decisions_per_update, task.arenas, features)
        self.diagnostics = np.zeros(len(DIAGNOSTICS))  # of the last update
        self.adam_steps = self.updates = 0  # that have taken effect

    def values(self, features: Floats) -> Floats:
        return _evaluate(self.online, self.shape, self.task.scaled(features))[0]

    def state_values(self, features: Floats) -> Array:
        values = _evaluate(self.online, self.shape, self.task.scaled(features))[1]
        return values * self.settings.reward_scale

    def act(self, features: Floats, context: ActContext) -> Choices:
        """A share epsilon of random actions is mixed in, and the ratio makes up for them."""
        probabilities, values = _evaluate(self.online, self.shape, self.task.scaled(features))
        checks.numbers("values", values, values.shape, np.float32, DIVERGED)
        rows, epsilon = len(features), context.epsilon
        actions, explored = np.empty(rows, np.int64), np.empty(rows, np.bool_)
        pick = sample if context.training else epsilon_greedy
        pick(probabilities, epsilon, context.generators, context.arenas, actions, explored)
        if context.training:
            own = probabilities[np.arange(rows), actions].astype(np.float64)
            chances = (1 - epsilon) * own + epsilon / len(self.task.actions)
            self.buffer.note_decisions(context.arenas, chances, values)
        return Choices(actions, probabilities, explored, values * self.settings.reward_scale)

    def learn(self, steps: Steps, learning_rate: float) -> None:
        settings = self.settings
        features, rewards = self.task.scaled(steps.features), steps.rewards / settings.reward_scale
        self.buffer.add(steps._replace(features=features, rewards=rewards), settings.gamma)
        if self.buffer.count >= settings.decisions_per_update:
            seed = int(self.rng.integers(2**62))
            self._begin_update(Update(self.buffer.take(), learning_rate, seed))

    def _apply(self, plan: Update, result: Updated) -> None:
        self.online, self.moments, self.adam_steps, self.diagnostics = result
        self.updates += 1
        share = max(self.settings.averaging, 10 / (9 + self.updates))
        polyak_update(self.weights, self.online, share)

    def _compute(self, plan: Update) -> Work[Updated]:
        settings, (steps, features) = self.settings, plan.collected
        online, moments, adam_steps = self.online.copy(), self.moments.copy(), self.adam_steps
        batches, rng = max(1, len(steps) // settings.batch), np.random.default_rng(plan.seed)
        targets = yield from self._targets(plan.collected)
        loss = LossSettings(settings.clip, settings.value_weight, settings.entropy_weight)
        for _ in range(settings.epochs):
            of_batches = []
            for rows in np.array_split(rng.permutation(len(steps)), batches):
                gradient, seen = ppo_gradient(online, self.shape, features, targets, rows, loss)
                adam_steps += 1
                adam(online, gradient, moments, adam_steps, plan.learning_rate)
                of_batches.append(seen)
                yield
        in_points = np.array([np.abs(steps["td_error"]).mean(), steps["value"].mean()])
        diagnostics = np.array([*np.mean(of_batches, axis=0), *in_points * settings.reward_scale])
        return Updated(online, moments, adam_steps, diagnostics)

    def _targets(self, collected: Collected) -> Work[Targets]:
        settings, (steps, features) = self.settings, collected
        actions, chances, values = (steps[name].copy() for name in ("action", "chance", "value"))
        for first in range(0, len(steps), settings.batch) if settings.overlap else ():
            rows = slice(first, first + settings.batch)
            _reassess(
                self.online, self.shape, features[rows], actions[rows], chances[rows], values[rows]
            )
            yield
        advantages = collected.advantages(values, settings.gamma, settings.gae_lambda)
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        weights = np.minimum(chances / steps["chance"], LARGEST_WEIGHT)
        return Targets(actions, chances, weights * standardised, values + advantages)

    def metrics(self) -> dict[str, float]:
        """Of the last pass of the last update."""
        return dict(zip(DIAGNOSTICS, self.diagnostics, strict=True)) if self.updates else {}

    def forget(self, arenas: Indices) -> None:
        self.buffer.forget(arenas)

    def warm_up_left(self) -> int:
        left = self._updates_to_begin() * self.settings.decisions_per_update - self.buffer.count
        return 0 if self.updates else left

    def load_policy(self, policy: Arrays) -> None:
        super().load_policy(policy)
        self.online[:] = self.weights

    def state_dict(self) -> StateDict:
        pending = {}
        if self.pending:
            collected, learning_rate, seed = self.pending
            pending = {**collected._asdict(), "learning_rate": learning_rate, "seed": seed}
        return {
            **super().state_dict(),
            "online": self.online,
            "adam_moments": self.moments,
            "adam_steps": self.adam_steps,
            "buffer": self.buffer.state_dict(),
            "diagnostics": self.diagnostics,
            "updates": self.updates,
            "update": pending,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        super().load_state_dict(saved)
        saved.fill("online", self.online)
        saved.fill("adam_moments", self.moments)
        self.buffer.load_state_dict(saved.part("buffer"), len(self.task.actions))
        saved.fill("diagnostics", self.diagnostics)
        self.adam_steps, self.updates = saved.integer("adam_steps"), saved.integer("updates")
        if (begun := saved.part("update")).names():
            rows, arenas = begun.rows("steps"), self.task.arenas
            is_full = 0 <= rows - self.settings.decisions_per_update < arenas
            begun.require(is_full, "steps", "are not those of an update")
            collected = Collected(
                table(Step, rows), np.zeros((rows, self.shape.inputs), np.float32)
            )
            collected.load_state_dict(begun, arenas, len(self.task.actions))
            rate = begun.number("learning_rate", (0, 1))
            self._begin_update(Update(collected, rate, begun.integer("seed")))
