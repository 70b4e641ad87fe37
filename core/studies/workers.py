"""Where a study's jobs run: in processes on this computer, or on a Dask cluster."""

import itertools
import logging
import os
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from joblib import Parallel, cpu_count, delayed, parallel_config

from core.errors import InputError, RunError
from core.processes import end_with

CONNECT_SECONDS = 10
_TO_FINISH = "Repeat the command to finish the study."


def local_workers(count: int = -1) -> AbstractContextManager[object]:
    """By default one a core. They live on, so a second use need not wait for their imports."""
    config: AbstractContextManager[object] = parallel_config(
        "loky", n_jobs=count, initializer=end_with, initargs=(os.getpid(),)
    )
    return config


def run_locally[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Generator[Result]:
    """Yields each result as its job ends. Cores that no job takes are shared among the rest."""
    with local_workers(count if count > 0 else max(1, min(cpu_count(), len(jobs)))):
        parallel = Parallel(return_as="generator_unordered", batch_size=1)
        try:
            yield from parallel(map(delayed(work), jobs))
        except BrokenExecutor as error:
            raise RunError(f"A worker was killed. {_TO_FINISH}") from error


def run_on_cluster[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], count: int, scheduler: str
) -> Generator[Result]:
    """Up to `count` jobs at a time, or all if that is -1.

    Not through joblib, which runs the jobs here when the cluster has only one thread.
    """
    try:
        import distributed
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install Zombie Arena with its extra, as ".[cluster]".'
        ) from None
    dask: Any = distributed
    with _without_logging("distributed", "tornado", "asyncio"), _client(dask, scheduler) as client:
        waiting = (client.submit(work, job, pure=False) for job in jobs)
        try:
            running = dask.as_completed(itertools.islice(waiting, count if count > 0 else None))
            for future in running:
                yield future.result()
                running.update(itertools.islice(waiting, 1))
        except dask.KilledWorker as error:
            raise RunError(f"A worker of the cluster was killed. {_TO_FINISH}") from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or client.status != "running":
                raise RunError(f"The scheduler at {scheduler} was lost. {_TO_FINISH}") from error
            raise RunError(
                f"The cluster cannot run the study: {error}. "
                "Install this version of Zombie Arena on its workers."
            ) from error


@contextmanager
def _client(dask: Any, scheduler: str) -> Iterator[Any]:
    try:
        client = dask.Client(scheduler, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler at {scheduler} has no worker. Start one.") from None
        yield client


@contextmanager
def _without_logging(*names: str) -> Iterator[None]:
    """Dask logs a traceback for each broken connection, where we give one message."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
