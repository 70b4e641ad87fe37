"""How fast a session trains."""

import math
import time
from typing import NamedTuple

# A paced run shows the untrained agent, and then spreads out its rise and its budget.
UNTRAINED_SECONDS, RISE_SECONDS, BUDGET_SECONDS = 3.0, 38.0, 16.0
MOST_CATCHING_UP = 1.0  # seconds


class Pace(NamedTuple):
    label: str
    times_real: float | None = None  # slow enough to watch the training itself
    spreads_budget: bool = False  # see LearningPacer


PACES = (
    *(Pace(f"{times:g}×", times) for times in (0.1, 0.25, 0.5, 1, 2, 4, 8)),
    PACED := Pace("Paced", spreads_budget=True),
    FASTEST := Pace("Maximum"),
)


class RateLimiter:
    """Says how long to wait for the next beat. Beats that were missed are not made up for."""

    def __init__(self) -> None:
        self._last = 0.0

    def wait(self, period: float) -> float:
        """0 means that a beat is due, and counts it."""
        now = time.perf_counter()
        if now < self._last + period:
            return self._last + period - now
        self._last = self._last + period if now < self._last + 2 * period else now
        return 0.0


class LearningPacer:
    """Holds training back, so that the rise from losing to winning takes the longest.

    `risen` is how much of that rise is behind it.
    """

    def __init__(self, share_spent: float, risen: float) -> None:
        self._began = time.perf_counter() - _due(share_spent, risen)

    def wait(self, share_spent: float, risen: float) -> float:
        wait = self._began + _due(share_spent, risen) - time.perf_counter()
        self._began -= min(0.0, wait + MOST_CATCHING_UP)  # or a slow start would hurry the rise
        return max(0.0, wait)


def _due(share_spent: float, risen: float) -> float:
    if not share_spent:
        return 0.0
    return (
        UNTRAINED_SECONDS
        + RISE_SECONDS * risen
        + BUDGET_SECONDS * math.pow(min(1, share_spent), 0.7)
    )


def paced_seconds_left(share_spent: float, risen: float) -> float:
    """If it goes on to win every fight."""
    return _due(1, 1) - _due(share_spent, risen)
