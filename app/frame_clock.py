"""The one timer that moves the window. No worker ever touches a widget or sends a signal."""

import time
from collections import deque
from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt, QTimer

FRAME_MS = 16


class FrameClock(QTimer):
    """Calls `every_frame` each frame, and at most one of the slow jobs, so that none is late."""

    def __init__(self, every_frame: Callable[[float], None]) -> None:
        super().__init__(interval=FRAME_MS, timerType=Qt.TimerType.PreciseTimer)
        self._every_frame = every_frame
        self._jobs: deque[_Job] = deque()
        self._last = time.perf_counter()
        self.timeout.connect(self._tick)

    def take_turns(self, jobs: Iterable[Callable[[], bool]], seconds: float) -> None:
        """A job tells whether it had anything to do. If so, it then rests for `seconds`."""
        self._jobs.extend(_Job(job, seconds) for job in jobs)

    def _tick(self) -> None:
        now = time.perf_counter()
        elapsed, self._last = now - self._last, now
        self._every_frame(elapsed)
        for _ in range(len(self._jobs)):
            self._jobs.rotate(-1)
            job = self._jobs[-1]
            if now >= job.due and job.run():
                job.due = now + job.rest
                return


class _Job:
    def __init__(self, run: Callable[[], bool], rest: float) -> None:
        self.run, self.rest, self.due = run, rest, 0.0
