"""Where joblib runs its jobs: in processes on this computer, or on a Dask cluster."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import psutil
from joblib import parallel_config

from core.errors import InputError

CONNECT_SECONDS = 10


def local_workers(count: int = -1) -> AbstractContextManager[object]:
    """By default one a core. They live on, so a second use need not wait for their imports."""
    config: AbstractContextManager[object] = parallel_config(
        "loky", n_jobs=count, initializer=_end_with, initargs=(os.getpid(),)
    )
    return config


@contextmanager
def cluster(scheduler: str, count: int = -1) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install Zombie Arena with its extra, as ".[cluster]".'
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client, parallel_config("dask", n_jobs=count):
        yield


def _end_with(parent: int) -> None:
    """Make a worker exit when the study's process does, even if that is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
