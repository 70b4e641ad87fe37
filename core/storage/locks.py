"""Lets one process at a time write a run or a study."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from core.errors import InputError
from core.storage.files import PARTIAL_SUFFIX

LOCK = ".lock"
_LITTER = (LOCK, ".DS_Store", "desktop.ini", "Thumbs.db")  # the rest are left by file browsers


def lock_folder(path: Path) -> BaseFileLock:
    """Held until released, or until the process ends in any way."""
    lock = FileLock(path / LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path} is in use. Wait for its run to end, or stop it.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write in {path}: {error.strerror}. Choose another folder."
        ) from error
    return lock


@contextmanager
def locked(path: Path) -> Iterator[None]:
    lock = lock_folder(path)
    try:
        yield
    finally:
        lock.release()


def is_in_use(path: Path) -> bool:
    """Or cannot be written for another reason."""
    try:
        lock_folder(path).release()
    except InputError:
        return True
    return False


def is_unused(path: Path) -> bool:
    return all(
        file.name in _LITTER or file.name.endswith(PARTIAL_SUFFIX) for file in path.iterdir()
    )
