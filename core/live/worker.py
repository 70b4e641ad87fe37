"""A thread that owns some state, and takes commands from a queue between bits of work."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

IDLE_SECONDS = 0.05


class Worker:
    def __init__(self, name: str) -> None:
        self._commands: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name)
        self.stopped: Future[None] = Future()
        self.working_since: float | None = None  # on perf_counter, while inside `_work`

    def stop(self) -> Future[None]:
        self._stopping = True
        self._commands.put(lambda: None)
        return self.stopped

    def _work(self) -> float:
        """Do a little, and return how many seconds to wait before the next."""
        raise NotImplementedError

    def _failed(self, error: Exception) -> None:
        raise NotImplementedError

    def _finish(self) -> None:
        """The thread's last act."""

    def _run(self) -> None:
        wait = 0.0
        while not self._stopping:
            try:
                if wait > 0 or not self._commands.empty():
                    self._take_command(min(wait, IDLE_SECONDS))
                wait = 0.0 if self._stopping else self._timed_work()
            except Exception as error:
                self._failed(error)
                wait = IDLE_SECONDS
        try:
            self._finish()
            self.stopped.set_result(None)
        except Exception as error:
            self.stopped.set_exception(error)

    def _timed_work(self) -> float:
        self.working_since = time.perf_counter()
        try:
            return self._work()
        finally:
            self.working_since = None

    def _take_command(self, seconds: float) -> None:
        try:
            command = self._commands.get(timeout=seconds)
        except queue.Empty:
            return
        command()
