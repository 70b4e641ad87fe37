"""How much training a run gets."""

import math
from typing import Any, NamedTuple

from core.experiment.settings import TrainingSettings
from core.storage.manifest import Totals


class Budget(NamedTuple):
    """Training ends when the first of these runs out. What is no limit is infinite."""

    episodes: float
    decisions: float
    seconds: float

    @classmethod
    def of(cls, training: TrainingSettings) -> Budget:
        if training.has_other_budget:
            return cls(training.episodes or math.inf, math.inf, training.seconds or math.inf)
        return cls(math.inf, training.decisions, math.inf)

    def share_spent(self, episodes: int, decisions: int, seconds: float) -> float:
        return max(episodes / self.episodes, decisions / self.decisions, seconds / self.seconds)

    def doubled(self, totals: Totals) -> dict[str, Any]:
        """The settings that give a finished run as much again."""
        return {
            f"training.{unit}": 2 * max(limit, getattr(totals, unit))
            for unit, limit in self._asdict().items()
            if limit < math.inf
        }
