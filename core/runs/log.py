"""A CSV file of episodes, appended in blocks and in the order in which the episodes began."""

import os
from contextlib import suppress
from pathlib import Path

import polars as pl

from core.runs.episodes import COLUMNS, Episodes, csv_bytes
from core.saving import Stateful


class EpisodeLog(Stateful):
    saved = ("length", "rows", "held_rows", "held_terms")

    def __init__(self, path: Path, agent: str) -> None:
        self.path, self._agent = path, agent
        self.length = 0  # bytes known to be whole; whatever follows them is overwritten
        self.rows = 0
        self.is_locked = False  # by another program
        self.held_rows, self.held_terms = Episodes.join([])
        self._new: list[Episodes] = []

    def add(self, episodes: Episodes) -> None:
        self._new.append(episodes)

    def flush(self, before: float) -> pl.DataFrame:
        """Write and return the episodes numbered below `before`. If that fails, none is lost.

        The rest wait for the long episodes among them, or the log would end in short ones.
        """
        held = Episodes.join([Episodes(self.held_rows, self.held_terms), *self._new])
        self.held_rows, self.held_terms = held
        self._new = []
        ready = held.rows["episode"] < before
        frame = held.where(ready).frame(self._agent)
        data = csv_bytes(frame, header=self.length == 0)
        try:
            with self.path.open("r+b" if self.length else "wb") as file:
                file.seek(self.length)
                file.write(data)
                file.truncate()
        except PermissionError:
            self.is_locked = True
            return frame.clear()
        self.is_locked = False
        self.length += len(data)
        self.rows += len(frame)
        self.held_rows, self.held_terms = held.where(~ready)
        return frame

    def sync(self) -> None:
        with suppress(PermissionError), self.path.open("ab") as file:
            os.fsync(file.fileno())


def append_csv(path: Path, frame: pl.DataFrame) -> None:
    """For the small logs that no checkpoint refers to."""
    whole = path.read_bytes().rfind(b"\n") + 1 if path.exists() else 0
    with path.open("ab") as file:
        file.truncate(whole)
        file.write(csv_bytes(frame.select(list(COLUMNS)), header=whole == 0))
