"""The threads that help a run: with its learner's updates, its evaluations and its arenas.

A job reads nothing that changes while it runs, and returns what it made. So which thread does it,
and when, cannot change a result. Whoever needs a job that no helper has begun does it itself.
"""

import os
import weakref
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

PATIENCE_SECONDS = 0.05  # for which `advance` waits

# Work yields often, as neither Ctrl-C nor `close` can interrupt a kernel.
type Work[Result] = Generator[None, None, Result]


def free_cores() -> int:
    """Those that this process may use. joblib and Dask give each worker its share, as here."""
    cores, share = os.process_cpu_count() or 1, os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(share) or cores) if share.isdecimal() else cores


class Threads:
    """`count` includes the thread that calls. None is one for each free core."""

    reserved_cores = 0  # that this process needs for something else

    def __init__(self, count: int | None) -> None:
        self.count = count or max(1, free_cores() - self.reserved_cores)
        self._pool = ThreadPoolExecutor(self.count - 1, "helper") if self.count > 1 else None

    @property
    def has_helpers(self) -> bool:
        return self._pool is not None

    def submit[Result](self, call: Callable[[], Result]) -> Future[Result] | None:
        """None where there is no helper."""
        return self._pool.submit(call) if self._pool else None

    def run_all[Result](self, calls: Sequence[Callable[[], Result]]) -> list[Result]:
        """Short calls, side by side. The results are in no particular order."""
        offered = [(call, self.submit(call)) for call in calls[1:]]
        results, taken = [calls[0]()], []
        for call, future in reversed(offered):
            if future is None or future.cancel():
                results.append(call())
            else:
                taken.append(future)
        return results + [future.result() for future in taken]

    def close(self) -> None:
        """Helpers leave their jobs at the next yield."""
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown()


ONE_THREAD = Threads(1)


class Job[Result]:
    """A long piece of work, which is offered to the helpers. After an error it begins again."""

    _result: Result

    def __init__(self, work: Callable[[], Work[Result]], threads: Threads) -> None:
        self._work, self._steps, self._threads = work, work(), threads
        self.done = False
        self._future = threads.submit(partial(Job._help, weakref.ref(self)))

    @property
    def needs_caller(self) -> bool:
        """No helper has it, or will take it, so only `advance` or `result` can finish it."""
        return self._future is None or self._future.done()

    def advance(self) -> None:
        """Take one step, or wait a moment for the helper that has the job."""
        future = self._future
        if future is None or future.cancel():
            self._future = None
            self._step()
        elif wait([future], PATIENCE_SECONDS).done:
            self._future = None
            future.result()

    def result(self) -> Result:
        while not self.done:
            self.advance()
        return self._result

    @staticmethod
    def _help(reference: weakref.ref[Job[Any]]) -> None:
        """The reference is weak, as a cancelled job stays in the queue while helpers are busy."""
        while (job := reference()) and job._threads.has_helpers and not job.done:
            job._step()

    def _step(self) -> None:
        try:
            if not self.done:
                next(self._steps)
        except StopIteration as end:
            self._result, self.done = end.value, True
        except BaseException:
            self._steps = self._work()
            raise
