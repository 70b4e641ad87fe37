"""Keeps a run's folder up to date, on a thread of its own so that no game waits for the disk."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from core.records import Arrays
from core.storage.files import write_arrays
from core.storage.folder import RunFolder
from core.storage.manifest import Change, Manifest
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.tables import Fingerprint, TableWriter
from core.storage.trajectory import Trajectory


class CheckpointHeader(BaseModel):
    created: datetime | None = None  # the run's; format 1 did not say
    changes: list[Change] = []
    tables: dict[str, Fingerprint] = {}  # of those whose rows are played again from here


class NumberedFiles:
    """A folder of policies or replays. A file that is not known to be ours is never touched."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.ours: set[int] = set()

    def keep_only(self, wanted: Mapping[int, Callable[[], Trajectory | Policy]]) -> None:
        self._folder.mkdir(exist_ok=True)
        for number in self.ours - wanted.keys():
            with suppress(PermissionError):  # on Windows, while it is being read; it goes next time
                self._file(number).unlink(missing_ok=True)
                self.ours.remove(number)
        for number in wanted.keys() - self.ours:
            if not self._file(number).exists():
                wanted[number]().save(self._file(number))
                self.ours.add(number)

    def _file(self, number: int) -> Path:
        return self._folder / f"{number}.npz"


class CheckpointWriter:
    def __init__(self, folder: RunFolder, tables: Sequence[TableWriter]) -> None:
        self._folder, self._tables = folder, tables
        self.history, self.replays = NumberedFiles(folder.history), NumberedFiles(folder.replays)
        self._writer = ThreadPoolExecutor(1, "checkpoint writer")
        self._writing: list[Future[None]] = []
        self._manifest: Manifest | None = None  # as last written
        self._events: list[str] = []

    @property
    def busy(self) -> bool:
        """Raises, once, whatever went wrong with the last write."""
        if self._writing and self._writing[-1].done():
            self.wait()
        return bool(self._writing)

    def note(self, event: str, **details: object) -> None:
        time = datetime.now().astimezone().isoformat(timespec="seconds")
        self._events.append(json.dumps({"time": time, "event": event, **details}) + "\n")

    def store(self, record: RunRecord, state: Arrays) -> None:
        """Begin to write. What a failed write leaves out, the next one makes up for."""
        self.wait()
        if self._events:
            self._write_events()
        self._writing.append(self._writer.submit(self._write, record, state))

    def store_table(self, table: TableWriter) -> None:
        """Have run.json vouch for new rows of a table that no checkpoint refers to."""
        self._writing.append(self._writer.submit(self._write_table, table, table.fingerprint))

    def do(self, job: Callable[[], None]) -> None:
        """A write that no checkpoint depends on, and that may as well fail."""
        self._writer.submit(job)

    def wait(self, forgiving: bool = False) -> None:
        """Until the writes under way have ended. Raises the first error, unless `forgiving`."""
        writes, self._writing = self._writing, []
        errors = [error for write in writes if (error := write.exception())]
        if errors and not forgiving:
            raise errors[0]

    def close(self) -> None:
        self._writer.shutdown()

    def _write(self, record: RunRecord, state: Arrays) -> None:
        """The checkpoint follows all that it refers to, and run.json follows the checkpoint."""
        folder, manifest = self._folder, record.manifest
        for table in self._tables:
            table.sync()
        self.history.keep_only(record.history)
        tables = {
            file.name: manifest.tables[file.name] for file in (folder.episodes, folder.metrics)
        }
        header = CheckpointHeader(created=manifest.created, changes=manifest.changes, tables=tables)
        write_arrays(folder.checkpoint, "checkpoint", header.model_dump(mode="json"), state)
        if record.policy:
            record.policy.save(folder.policy)
        folder.write_manifest(manifest)
        self._manifest = manifest
        self.replays.keep_only({episode: replay.load for episode, replay in record.replays.items()})

    def _write_table(self, table: TableWriter, fingerprint: Fingerprint) -> None:
        if self._manifest:
            table.sync()
            tables = self._manifest.tables | {table.path.name: fingerprint}
            self._manifest = self._manifest.model_copy(update={"tables": tables})
            self._folder.write_manifest(self._manifest)

    def _write_events(self) -> None:
        with self._folder.events.open("ab+") as file:
            file.seek(max(0, file.tell() - 1))
            line_break = b"" if file.read(1) in (b"", b"\n") else b"\n"  # an editor may drop it
            file.write(line_break + "".join(self._events).encode())
        self._events = []
