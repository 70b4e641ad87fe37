"""The one timer that moves the window. No worker ever touches a widget or sends a signal."""

import time
from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt, QTimer

FRAME_MS = 16


class FrameClock(QTimer):
    """Calls `every_frame` each frame, and at most one of the slow `jobs`, so that none is late.

    A job tells whether it had anything to do. If so, it then rests for `rest()` seconds.
    """

    def __init__(
        self,
        every_frame: Callable[[float], None],
        jobs: Iterable[Callable[[], bool]],
        rest: Callable[[], float],
    ) -> None:
        super().__init__(interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._every_frame, self._rest = every_frame, rest
        self._ran_at = dict.fromkeys(jobs, 0.0)
        self._last = time.perf_counter()
        self.timeout.connect(self._tick)

    def _tick(self) -> None:
        now, rest = time.perf_counter(), self._rest()
        elapsed, self._last = now - self._last, now
        self._every_frame(elapsed)
        for job in sorted(self._ran_at, key=self._ran_at.__getitem__):
            if now >= self._ran_at[job] + rest and job():
                self._ran_at[job] = now
                return
