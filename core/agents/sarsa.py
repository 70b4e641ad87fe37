"""Linear n-step Sarsa (Sutton and Barto, 2018, section 10.2), on scikit-learn's SGDRegressor.

Inputs   x, the task's `linear_features`
Policy   Q(s, a) = weights[a] · x + intercept
Target   G = r₁ + γ r₂ + … + γⁿ⁻¹ rₙ + γⁿ Q(sₙ, aₙ), where aₙ is the action really taken
Update   weights[a] ← weights[a] + α (G − Q) x, by one `partial_fit` over all arenas
"""

from functools import cached_property
from typing import Any

import numpy as np

# Importing scikit-learn takes a second, and playing a policy does not need it.
lazy from sklearn import config_context
lazy from sklearn.linear_model import SGDRegressor

from core.agents.agent import Agent, Steps, td_metrics
from core.agents.n_step import NStep, Returns
from core.errors import RunError
from core.experiment.learners import SarsaSettings
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.tasks import Task


class Sarsa(Agent):
    settings: SarsaSettings
    policy_arrays = ("weights", "intercept")

    def __init__(self, task: Task, settings: SarsaSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        arenas, features = task.experiment.settings.training.arenas, len(task.feature_names)
        slots = task.linear_features(np.zeros((1, features), np.float32)).shape[1]
        self.weights = np.zeros((len(task.actions), slots))
        self.intercept = np.zeros(1)
        self.n_step = NStep(arenas, features, settings.steps, settings.gamma)
        self._returns = Returns.blank(arenas * settings.steps, features)
        self._last_update: tuple[int, float, float, float, float, float] | None = None
        self._completed = 0  # the rows of `_returns` that the last steps filled

    @cached_property
    def _regressor(self) -> Any:

        # Without shuffling, the generator is never drawn from to any effect.
        unused = np.random.RandomState(0)
        return SGDRegressor(
            penalty=None, learning_rate="constant", shuffle=False, random_state=unused
        )

    def values(self, features: Floats) -> Array:
        values: Array = self.task.linear_features(features) @ self.weights.T + self.intercept
        return values

    def learn(self, steps: Steps, learning_rate: float) -> None:
        count = self._completed = self.n_step.join(steps, self._returns, 0)
        if count == 0:
            return
        done = self._returns.head(count)
        rows = np.arange(count)
        next_values = self._values_of(done.next_features, done.next_actions)
        targets = done.rewards + done.discounts * next_values

        # Each action has its own slots, which are zero unless it was taken.
        inputs = np.zeros((count, *self.weights.shape))
        inputs[rows, done.actions] = self.task.linear_features(done.features)
        value = float(np.vdot(inputs[0], self.weights) + self.intercept[0])
        first = (done.rewards[0], done.discounts[0], next_values[0])
        self._last_update = (int(done.actions[0]), *first, value, learning_rate)
        self._fit(inputs.reshape(count, -1), targets, learning_rate)

    def metrics(self) -> dict[str, float]:
        """Over the returns that were last learned from, by the weights as they are now."""
        if not self._completed:
            return {}
        done = self._returns.head(self._completed)
        targets = done.rewards + done.discounts * self._values_of(
            done.next_features, done.next_actions
        )
        return td_metrics(targets, self._values_of(done.features, done.actions))

    def _values_of(self, features: Floats, actions: Indices) -> Array:
        values: Array = self.values(features)[np.arange(len(actions)), actions]
        return values

    def _fit(self, inputs: Array, targets: Array, learning_rate: float) -> None:

        regressor = self._regressor
        regressor.eta0 = learning_rate
        regressor.coef_, regressor.intercept_ = self.weights.ravel(), self.intercept
        try:
            with config_context(assume_finite=True, skip_parameter_validation=True):
                regressor.partial_fit(inputs, targets)
        except ValueError as error:
            raise RunError("Sarsa diverged. Lower sarsa.learning_rate.") from error
        self.weights[...] = regressor.coef_.reshape(self.weights.shape)
        self.intercept[...] = regressor.intercept_

    def forget(self, arenas: Indices) -> None:
        self.n_step.forget(arenas)

    def ignored_features(self) -> list[str]:
        return self.task.unweighed_features()

    def state_dict(self) -> StateDict:
        return {**super().state_dict(), "n_step": self.n_step.state_dict()}

    def load_state_dict(self, saved: SavedState) -> None:
        super().load_state_dict(saved)
        self.n_step.load_state_dict(saved.part("n_step"), len(self.task.actions))

    def explain_last_update(self) -> str:
        if self._last_update is None:
            return ""
        action, rewards, discount, next_value, value, alpha = self._last_update
        target = rewards + discount * next_value
        return (
            f"G = Σ γⁱ r + γⁿ Q′ = "
            f"{rewards:.2f} + {discount:.3g} × {next_value:.2f} = {target:.2f}\n"
            f"w({self.task.actions[action].name}) ← w + α (G − Q) x "
            f"= w + {alpha:.3g} × ({target:.2f} − {value:.2f}) x"
        )
