"""The user's data folder, in which the window keeps its runs."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from platformdirs import user_data_path

from core.errors import InputError
from core.storage.folder import RunFolder
from core.storage.manifest import Manifest

DATA_VARIABLE = "ZOMBIE_ARENA_DATA"


def data_folder() -> Path:
    """Where the window keeps its runs, studies and layout."""
    chosen = os.environ.get(DATA_VARIABLE)
    return Path(chosen).absolute() if chosen else user_data_path("zombie-arena", appauthor=False)


def unused_path(parent: Path, label: str) -> Path:
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{label:.60}"
    paths = (parent / (f"{stem}-{count}" if count > 1 else stem) for count in range(1, 10**6))
    return next(path for path in paths if not path.exists())


def list_runs(parent: Path) -> list[tuple[RunFolder, Manifest]]:
    """The readable runs in a folder, newest first."""
    runs = _readable(parent.glob("*/run.json"))
    return sorted(runs, key=lambda run: run[1].created, reverse=True)


def last_saved_run(parent: Path) -> tuple[RunFolder, Manifest] | None:
    """The readable run in a folder that was written to last. The others are not read."""
    files = sorted(filter(Path.exists, parent.glob("*/run.json")), key=os.path.getmtime)
    return next(_readable(reversed(files)), None)


def _readable(manifest_files: Iterable[Path]) -> Iterator[tuple[RunFolder, Manifest]]:
    for folder in (RunFolder(file.parent) for file in manifest_files):
        with suppress(InputError):
            yield folder, folder.manifest()
