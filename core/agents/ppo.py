"""Proximal policy optimisation, on the DQN's network, with a head for each control.

Acting   in training, an action is drawn by its probability; otherwise the likeliest is taken
Update   every `decisions_per_update` decisions, `epochs` passes over them in shuffled batches, each
         one step of Adam on the loss of `ppo_loss.py`, with the advantages of `advantages.py`
Policy   `weights`, a Polyak average of the online network, as for the DQN
"""

from collections.abc import Sequence

import numpy as np

from core import checks
from core.agents import network
from core.agents.advantages import StepBuffer
from core.agents.agent import DIVERGED, ActContext, Agent, Choices, Steps
from core.agents.exploration import epsilon_greedy, sample
from core.agents.network import NetworkShape, adam, backward, forward, gather, polyak_update
from core.agents.ppo_loss import LossSettings, Targets, head_softmax, ppo_loss
from core.compiled import array_kernel
from core.errors import InputError
from core.experiment.learners import PpoSettings
from core.records import Array, Arrays, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import Action, Task

FIRST_HEAD_SCALE = 0.01  # of the heads' first weights, so that all actions begin equally likely
DIAGNOSTICS = ("loss", "entropy", "kl", "td_error", "mean_value")


@array_kernel
def _evaluate(weights: Floats, shape: NetworkShape, inputs: Floats) -> tuple[Floats, Floats]:
    """The probability of each action, and the state's value."""
    outputs = forward(weights, shape, inputs)[2]
    probabilities = np.ones((len(inputs), len(shape.parts)), np.float32)
    for row, chances in enumerate(head_softmax(outputs, shape)[0]):
        for head in range(1, shape.parts.shape[1]):
            for action in range(len(shape.parts)):
                probabilities[row, action] *= chances[shape.parts[action, head]]
    return probabilities, outputs[:, 0].copy()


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


class Ppo(Agent):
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
        self.adam_steps = self.updates = 0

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
            self._update(learning_rate)
            self.buffer.count = 0

    def _update(self, learning_rate: float) -> None:
        settings, steps, features = self.settings, self.buffer.steps, self.buffer.features
        advantages = self.buffer.advantages(settings.gamma * settings.gae_lambda)
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        returns = steps["value"] + advantages
        targets = Targets(steps["action"].copy(), steps["chance"].copy(), standardised, returns)
        loss = LossSettings(settings.clip, settings.value_weight, settings.entropy_weight)
        batches = max(1, len(steps) // settings.batch)
        for _ in range(settings.epochs):
            of_batches = []
            for rows in np.array_split(self.rng.permutation(len(steps)), batches):
                gradient, seen = ppo_gradient(
                    self.online, self.shape, features, targets, rows, loss
                )
                self.adam_steps += 1
                adam(self.online, gradient, self.moments, self.adam_steps, learning_rate)
                of_batches.append(seen)
        self.updates += 1
        polyak_update(self.weights, self.online, max(settings.averaging, 10 / (9 + self.updates)))
        in_points = np.array([np.abs(steps["td_error"]).mean(), steps["value"].mean()])
        self.diagnostics[:] = *np.mean(of_batches, axis=0), *in_points * settings.reward_scale

    def metrics(self) -> dict[str, float]:
        """Of the last pass of the last update."""
        return dict(zip(DIAGNOSTICS, self.diagnostics, strict=True)) if self.updates else {}

    def forget(self, arenas: Indices) -> None:
        self.buffer.forget(arenas)

    def warm_up_left(self) -> int:
        return 0 if self.updates else self.settings.decisions_per_update - self.buffer.count

    def load_policy(self, policy: Arrays) -> None:
        super().load_policy(policy)
        self.online[:] = self.weights

    def state_dict(self) -> StateDict:
        return {
            **super().state_dict(),
            "online": self.online,
            "adam_moments": self.moments,
            "adam_steps": self.adam_steps,
            "buffer": self.buffer.state_dict(),
            "diagnostics": self.diagnostics,
            "updates": self.updates,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        super().load_state_dict(saved)
        saved.fill("online", self.online)
        saved.fill("adam_moments", self.moments)
        self.buffer.load_state_dict(saved.part("buffer"), len(self.task.actions))
        saved.fill("diagnostics", self.diagnostics)
        self.adam_steps, self.updates = saved.integer("adam_steps"), saved.integer("updates")
