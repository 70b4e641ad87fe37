"""Finds the runs in the folders that are being watched, and chooses those to show."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from core.errors import InputError
from core.experiment.experiment import UserClass
from core.live.following import RunFollower
from core.live.messages import Progress, SessionState
from core.storage.files import PARTIAL_SUFFIX
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from core.studies.plan import STUDY_FILE, Plan

MOST_OVERLAID = 4
QUIET_SECONDS = 15  # without a new episode, after which another run may be shown
PATIENCE = 4  # polls in a row that may fail, as files are replaced and folders renamed


class Found(NamedTuple):
    series: str  # its own name, or its arm's in a study
    folder: RunFolder
    written_at: float  # on the wall clock


class Watched(NamedTuple):
    """What one look at the folders gave."""

    names: tuple[str, ...] = ()  # of all runs so far
    shown: str = ""
    progress: Progress | None = None
    others: tuple[RunRecord, ...] = ()  # a run of each other series


class Watch:
    """`sources` are runs, studies or folders of runs, and need not exist yet."""

    def __init__(self, sources: Sequence[Path], trusted: Sequence[UserClass] = ()) -> None:
        for source in sources:
            if source.exists() and not source.is_dir():
                raise InputError(f"{source} is a file. Name the folder of a run or a study.")
        self.sources, self._trusted = sources, trusted
        self._followers: dict[RunFolder, RunFollower] = {}
        self._last, self._failures = Watched(), 0

    def poll(self, picked: str | None = None) -> Watched:
        """Without a `picked` run, it stays with one until that finishes or goes quiet."""
        try:
            self._last, self._failures = self._look(picked), 0
        except InputError, OSError:
            self._failures += 1
            if self._failures >= PATIENCE:
                raise
        return self._last

    def _look(self, picked: str | None) -> Watched:
        runs = dict(run for source in self.sources for run in _runs_in(source))
        if not runs:
            return self._last
        name = picked if picked in runs else self._next_to_show(runs)
        firsts = {run.series: run for run in reversed(runs.values())}
        others = [run for run in reversed(firsts.values()) if run.series != runs[name].series]
        folders = [run.folder for run in (runs[name], *others[:MOST_OVERLAID])]
        self._followers = {
            folder: self._followers.get(folder) or RunFollower(folder, self._trusted)
            for folder in folders
        }
        shown, *rest = self._followers.values()
        records = []
        for follower in rest:
            with suppress(InputError, OSError):  # its fault is told when it is picked
                records.append(follower.poll().record)
        return Watched(tuple(runs), name, shown.poll(), tuple(filter(None, records)))

    def _next_to_show(self, runs: dict[str, Found]) -> str:
        last, now = self._last, time.time()
        busy = [name for name, run in runs.items() if now - run.written_at < QUIET_SECONDS]
        if last.shown not in runs or last.progress is None:
            return max(busy, key=lambda name: runs[name].written_at, default=next(iter(runs)))
        if last.progress.state is SessionState.WATCHING and last.shown in busy:
            return last.shown
        under_way = (name for name in busy if not runs[name].folder.manifest().finished)
        return next(under_way, last.shown)


def _runs_in(source: Path) -> Iterator[tuple[str, Found]]:
    """Each with its name."""
    if (source / STUDY_FILE).exists():
        for arm in Plan.read(source).arms:
            for run in arm.runs:
                done, under_way = source / run, source / (run + PARTIAL_SUFFIX)
                if found := _found(arm.label, done) or _found(arm.label, under_way):
                    yield f"{arm.label}, {done.name.replace('-', ' ')}", found
    else:
        is_run = RunFolder(source).manifest_file.exists()
        for path in [source] if is_run else sorted(source.glob("*/")):
            if found := _found(str(path), path):
                yield str(path), found


def _found(series: str, path: Path) -> Found | None:
    folder = RunFolder(path.absolute())
    try:
        stamps = (file.stat().st_mtime for file in (folder.manifest_file, folder.episodes))
        return Found(series, folder, max(stamps))
    except OSError:
        return None
