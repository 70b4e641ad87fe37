"""Keeps a run's folder up to date, on a thread of its own so that no game waits for the disk."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from core.records import Arrays
from core.runs.episodes import csv_bytes
from core.runs.film import Film
from core.runs.folder import RunFolder, numbered_files, write_experiment
from core.runs.log import EpisodeLog
from core.runs.policy import Policy
from core.runs.record import RunRecord
from core.runs.storage import write_arrays, write_bytes


class Archive:
    def __init__(self, folder: RunFolder, log: EpisodeLog) -> None:
        self._folder, self._log = folder, log
        self._writer = ThreadPoolExecutor(1, "archive")
        self._writing: Future[None] | None = None
        self._events: list[str] = []
        self._evaluations_locked = False

    @property
    def busy(self) -> bool:
        """Raises, once, whatever went wrong with the last write."""
        if self._writing and self._writing.done():
            self.wait()
        return self._writing is not None

    @property
    def locked_file(self) -> Path | None:
        """On Windows, a spreadsheet that shows a table keeps us from bringing it up to date."""
        if self._log.is_locked:
            return self._log.path
        return self._folder.evaluations if self._evaluations_locked else None

    def note(self, event: str, **details: object) -> None:
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        self._events.append(json.dumps({"time": time, "event": event, **details}) + "\n")

    def store(self, record: RunRecord, state: Arrays) -> None:
        """Begin to write. What a failed write leaves out, the next one makes up for."""
        self.wait()
        if self._events:
            with self._folder.events.open("a", encoding="utf-8") as file:
                file.writelines(self._events)
            self._events = []
        self._writing = self._writer.submit(self._write, record, state)

    def wait(self, forgiving: bool = False) -> None:
        """Until the write under way has ended. Raises its error, unless `forgiving`."""
        writing, self._writing = self._writing, None
        if writing and (error := writing.exception()) and not forgiving:
            raise error

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, record: RunRecord, state: Arrays) -> None:
        """The checkpoint follows all that it refers to, and run.json follows the checkpoint."""
        folder = self._folder
        self._log.sync()
        _mirror(folder.history, record.history)
        changes = record.manifest.model_dump()["changes"]
        write_arrays(folder.checkpoint, "checkpoint", {"changes": changes}, state)
        if record.policy:
            record.policy.save(folder.policy)
        self._evaluations_locked = True
        with suppress(PermissionError):
            write_bytes(folder.evaluations, csv_bytes(record.evaluations))
            self._evaluations_locked = False
        folder.write_manifest(record.manifest)
        write_experiment(folder.path, record.experiment)
        films = {episode: replay.load for episode, replay in record.replays.items()}
        _mirror(folder.replays, films)


def _mirror(folder: Path, wanted: Mapping[int, Callable[[], Film | Policy]]) -> None:
    folder.mkdir(exist_ok=True)
    stored = numbered_files(folder)
    for number in stored.keys() - wanted.keys():
        with suppress(PermissionError):  # on Windows, while it is being read; it goes next time
            stored[number].unlink()
    for number in wanted.keys() - stored.keys():
        wanted[number]().save(folder / f"{number}.npz")
