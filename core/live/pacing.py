"""How fast a session trains."""

import time
from typing import NamedTuple

PACED_SECONDS = 40.0


class Pace(NamedTuple):
    label: str
    times_real: float | None = None  # slow enough to watch the training itself
    spreads_budget: bool = False  # spends the budget in TOUR_SECONDS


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


class BudgetPacer:
    """Holds training back so that its early part, where most is learned, takes the longest."""

    def __init__(self, share_spent: float) -> None:
        self._began = time.perf_counter() - _due(share_spent)

    def wait(self, share_spent: float) -> float:
        return max(0.0, self._began + _due(share_spent) - time.perf_counter())


def _due(share_spent: float) -> float:
    # The first eighth of the time goes to watching the untrained agent.
    return PACED_SECONDS * (1 + 7 * min(1.0, share_spent) ** 0.7) / 8 if share_spent else 0.0


def paced_seconds_left(share_spent: float) -> float:
    return PACED_SECONDS - _due(share_spent)
