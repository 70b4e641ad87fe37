"""What the window has to tell its user, and the slow jobs that may have something to tell."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from core.errors import describe


class Offer(NamedTuple):
    text: str
    accept: Callable[[], object]


class Notice(NamedTuple):
    text: str
    offers: tuple[Offer, ...] = ()
    is_problem: bool = False


class Notices(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current: Notice | None = None
        self._jobs: set[asyncio.Task[None]] = set()

    def tell(self, text: str, *offers: Offer) -> None:
        self._show(Notice(text, offers))

    def warn(self, text: str, *offers: Offer) -> None:
        self._show(Notice(text, offers, is_problem=True))

    def clear(self) -> None:
        self._show(None)

    def run(self, job: Coroutine[Any, Any, object]) -> None:
        """Run a job without blocking the window. If it fails, the user is told why."""

        async def guarded() -> None:
            try:
                await job
            except Exception as error:
                self.warn(describe(error))

        task = asyncio.ensure_future(guarded())
        self._jobs.add(task)  # the event loop keeps only a weak reference
        task.add_done_callback(self._jobs.discard)

    def cancel_jobs(self) -> None:
        for job in self._jobs:
            job.cancel()

    async def finish_jobs(self) -> None:
        await asyncio.gather(*self._jobs - {asyncio.current_task()}, return_exceptions=True)

    def _show(self, notice: Notice | None) -> None:
        self.current = notice
        self.changed.emit()
