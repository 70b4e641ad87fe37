"""Shows runs that another process is writing, until the user turns to something else."""

import asyncio

from PySide6.QtCore import QObject, QTimer, Signal

from app.models.comparison import Comparison
from app.models.monitor import Monitor
from core.errors import describe
from core.live.messages import Progress, SessionState
from core.live.watch import Watch, Watched

POLL_SECONDS = 0.25


class Watcher(QObject):
    changed = Signal()

    def __init__(self, monitor: Monitor, comparison: Comparison) -> None:
        super().__init__()
        self._monitor, self._comparison = monitor, comparison
        self._watch: Watch | None = None
        self._run_token: object = None  # of what it has put on show
        self.seen = Watched()
        self.picked: str | None = None  # None: whichever is being written
        self._problem = ""
        self._timer = QTimer(self, singleShot=True, interval=round(1000 * POLL_SECONDS))
        self._timer.timeout.connect(lambda: monitor.notices.run(self._poll()))

    async def begin(self, watch: Watch) -> None:
        monitor = self._monitor
        await monitor.show(monitor.experiment, Progress(SessionState.WATCHING))
        self._watch, self._run_token = watch, monitor.run_token
        monitor.notices.tell(f"Waiting for a run in {', '.join(map(str, watch.sources))}.")
        await self._poll()

    def stop(self) -> None:
        self._watch, self.seen = None, Watched()
        self._timer.stop()
        self.changed.emit()

    async def _poll(self) -> None:
        watch, monitor = self._watch, self._monitor
        try:
            seen = await asyncio.to_thread(watch.poll, self.picked) if watch else self.seen
            problem = ""
        except Exception as error:
            seen, problem = self.seen, describe(error)
        if self._watch is None or monitor.run_token is not self._run_token:
            self.stop()
            return
        if problem != self._problem:
            self._problem = problem
            monitor.notices.warn(problem) if problem else monitor.notices.clear()
        before, self.seen = self.seen, seen
        if seen.progress and seen.progress is not before.progress:
            await self._show(seen.progress, before if seen.shown == before.shown else Watched())
        if seen.others != before.others:
            self._comparison.exchange(before.others, seen.others)
        if seen[:2] != before[:2]:
            self.changed.emit()
        self._timer.start()

    async def _show(self, progress: Progress, before: Watched) -> None:
        monitor, record, earlier = self._monitor, progress.record, before.progress
        if record is None:
            return
        if (
            earlier
            and earlier.record
            and earlier.record.manifest.created == record.manifest.created
        ):
            monitor.follow(progress)
            if progress.state is earlier.state:
                return
        else:
            await monitor.show(record.experiment, progress)
            self._run_token = monitor.run_token
        if missing := record.missing_code():
            monitor.notices.tell(f"To see this run's policy too, add {missing}.")
        elif progress.state is SessionState.FINISHED and len(self.seen.names) == 1:
            monitor.notices.tell(f"{record.manifest.name} has finished.")
