"""How much training a run gets."""

from typing import Any

from core.experiment.settings import TrainingSettings
from core.runs.manifest import Totals

BUDGET_KEYS = ("training.decisions", "training.episodes", "training.seconds")


def _limits(training: TrainingSettings) -> dict[str, float]:
    """Episodes and seconds replace the decisions; where both are set, the first to run out."""
    chosen = {"episodes": training.episodes, "seconds": training.seconds}
    return {unit: limit for unit, limit in chosen.items() if limit} or {
        "decisions": training.decisions
    }


def share_spent(training: TrainingSettings, episodes: int, decisions: int, seconds: float) -> float:
    spent = {"episodes": episodes, "decisions": decisions, "seconds": seconds}
    return max(spent[unit] / limit for unit, limit in _limits(training).items())


def extended(training: TrainingSettings, totals: Totals) -> dict[str, Any]:
    """The settings that give a finished run as much again."""
    return {
        f"training.{unit}": 2 * max(limit, getattr(totals, unit))
        for unit, limit in _limits(training).items()
    }
