"""The errors that reach users as a message, with no traceback."""

import difflib
import errno
import traceback
from collections.abc import Iterable
from pathlib import Path

INTERRUPTED = 130  # the exit status after Ctrl-C


class ZombieArenaError(Exception):
    """Its message names the cause and, where there is one, the cure."""


class InputError(ZombieArenaError):
    """Something the user asked for cannot be done as asked. Commands exit with status 2."""


class RunError(ZombieArenaError):
    """Something failed while running. Commands exit with status 1."""


def nearest_name(written: str, names: Iterable[str]) -> str | None:
    """The name that a misspelt one was most likely meant to be."""
    by_lower_case = {name.lower(): name for name in names}
    close = difflib.get_close_matches(written.lower()[:60], by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def describe(error: BaseException) -> str:
    """Any failure, in a sentence or two for the user."""
    if isinstance(error, ZombieArenaError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Free some space, then resume; the last checkpoint is whole."
    if isinstance(error, PermissionError) and error.filename:
        file = error.filename2 or error.filename
        return f"{error.strerror}: {file}. If another program has it open, close that."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer arenas or mobs, or a smaller dqn.memory."
    place = traceback.extract_tb(error.__traceback__)[-1:]
    where = "".join(f" in {Path(frame.filename).name}, line {frame.lineno}" for frame in place)
    return f"Unexpected {type(error).__name__}{where}: {error}"
