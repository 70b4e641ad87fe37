"""Exploration and step size, as functions of the decisions made so far."""

import math

from core.experiment.settings import LearnerSettings
from core.saving import Stateful


class Schedule(Stateful):
    saved = ("head_start", "fixed_epsilon", "fixed_learning_rate")

    def __init__(self, settings: LearnerSettings, arenas: int) -> None:
        self.settings, self._arenas = settings, arenas
        self.head_start = 0.0  # the rounds behind the policy that the run began from
        # Set by hand while the run goes; NaN follows the schedule.
        self.fixed_epsilon = math.nan
        self.fixed_learning_rate = math.nan

    def fix(self, key: str, value: float | None) -> None:
        """Hold `epsilon` or `learning_rate` at a value. None hands it back to the schedule."""
        setattr(self, f"fixed_{key}", math.nan if value is None else value)

    def rounds(self, decisions: int) -> float:
        """Decisions per arena. By these, one schedule suits a single game and 256 arenas."""
        return self.head_start + decisions / self._arenas

    def epsilon(self, decisions: int) -> float:
        if not math.isnan(self.fixed_epsilon):
            return self.fixed_epsilon
        settings = self.settings
        left = max(0.0, 1 - self.rounds(decisions) / settings.epsilon_decisions)
        return settings.epsilon_end + left * (settings.epsilon_start - settings.epsilon_end)

    def learning_rate(self, decisions: int) -> float:
        if not math.isnan(self.fixed_learning_rate):
            return self.fixed_learning_rate
        halving = self.settings.learning_rate_halving or math.inf
        return self.settings.learning_rate / (1 + self.rounds(decisions) / halving)
