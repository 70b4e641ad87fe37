"""The user's data folder, in which the window keeps its runs."""

import os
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
    runs = []
    for file in parent.glob("*/run.json"):
        folder = RunFolder(file.parent)
        try:
            runs.append((folder, folder.manifest()))
        except InputError:
            continue
    return sorted(runs, key=lambda run: run[1].created, reverse=True)
