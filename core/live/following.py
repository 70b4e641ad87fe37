"""Reads a run while another process writes it. Nothing is written, and no lock is taken."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from core.errors import InputError
from core.experiment.experiment import UserClass
from core.live.messages import Progress, SessionState
from core.storage.curves import CurveBuilder, Curves
from core.storage.episodes import EPISODE_TABLE
from core.storage.folder import TABLES, RunFolder, numbered_files
from core.storage.manifest import Manifest, Totals
from core.storage.metrics import metrics_table
from core.storage.policy import Policy
from core.storage.record import RunRecord, stored_replays
from core.storage.tables import TableTail
from core.storage.trajectory import Trajectory
from core.training.budget import Budget


def at_rest(record: RunRecord) -> Progress:
    """What the window shows of a stored run: its policy, or without one its last replay."""
    policy = None if record.missing_code() else record.policy
    fight = None
    if policy is None and record.replays:
        with suppress(InputError):
            fight = record.replays[max(record.replays)].load()
    return Progress(SessionState.FINISHED, record, policy, share_spent=1.0, fight=fight)


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = file.stat()
        return status.st_mtime_ns, status.st_size
    return None


class RunFollower:
    """Rows are taken as they come, ahead of the checkpoint that vouches for them.

    Once the run has finished, it is read again and checked like any other.
    """

    def __init__(self, folder: RunFolder, trusted: Sequence[UserClass] = ()) -> None:
        self.folder, self._trusted = folder, trusted
        self.progress: Progress | None = None
        self._stamps: dict[Path, object] = {}
        self._episodes = TableTail(folder.episodes, EPISODE_TABLE)
        self._ends = pl.DataFrame()  # of the episodes so far, by which replays are placed
        self._curves, self._seconds = CurveBuilder(1), 0.0

    def poll(self) -> Progress:
        """The same object for as long as nothing changes. After an error, ask again."""
        folder = self.folder
        files = (folder.manifest_file, folder.episodes, folder.evaluations, folder.baselines)
        stamps: dict[Path, object] = {
            file: _stamp(file)
            for file in (*files, folder.metrics, folder.replays, folder.latest_fight)
        }
        changed = {file for file, stamp in stamps.items() if stamp != self._stamps.get(file)}
        if changed or self.progress is None:
            self.progress, self._stamps = self._read(changed), stamps
        return self.progress

    def _read(self, changed: set[Path]) -> Progress:
        folder, manifest = self.folder, self.folder.manifest()
        if manifest.finished:
            return at_rest(RunRecord.read(folder, self._trusted))
        before = self.progress and self.progress.record
        if not (before and before.manifest.created == manifest.created):
            before, self.progress = None, None  # a new run in the same place
            self._episodes = TableTail(folder.episodes, EPISODE_TABLE)
        record = before or self._blank_record(manifest)
        if before is None or (folder.manifest_file in changed and not manifest.is_outside):
            history = numbered_files(folder.history).items()
            record = replace(
                record,
                policy=Policy.load(folder.policy) if folder.policy.exists() else None,
                history={at: partial(Policy.load, path) for at, path in history},
            )
        totals = self._take_new_episodes(manifest.totals, record.curves.arenas)
        actions = manifest.task_spec.action_names if manifest.task_spec else None
        record = replace(
            record,
            manifest=manifest.model_copy(update={"totals": totals}),
            curves=self._curves.curves(totals),
            baselines=_whole_table(folder.baselines),
            evaluations=_whole_table(folder.evaluations),
            metrics=_all_metrics(folder.metrics),
            replays=stored_replays(folder, self._ends, actions),
        )
        fight = self.progress and self.progress.fight
        if folder.latest_fight in changed or fight is None:
            with suppress(InputError):  # it is removed when the run stops
                fight = Trajectory.load(folder.latest_fight, actions)
        budget = Budget.of(record.experiment.settings.training)
        share = budget.share_spent(totals.episodes, totals.decisions, totals.seconds)
        return Progress(
            SessionState.WATCHING,
            record,
            None if record.missing_code() else record.policy,
            share_spent=0.0 if manifest.is_outside else min(share, 1.0),
            fight=fight or at_rest(replace(record, policy=None)).fight,
        )

    def _blank_record(self, manifest: Manifest) -> RunRecord:
        experiment, none = self.folder.experiment(self._trusted), pl.DataFrame()
        curves = Curves.of(none, Totals(), experiment.settings.training.arenas)
        return RunRecord(self.folder, manifest, experiment, curves, none, none, None, {}, {}, none)

    def _take_new_episodes(self, checkpointed: Totals, arenas: int) -> Totals:
        new, is_from_start = self._episodes.read()
        ends = new.select("episode", "end_decisions")
        if is_from_start:
            self._curves, self._ends, self._seconds = CurveBuilder(arenas), ends.clear(), 0.0
        self._curves.add(new)
        self._ends = pl.concat([self._ends, ends])
        self._seconds = new["seconds"].to_numpy().max(initial=self._seconds)
        decisions = self._ends["end_decisions"][-1] if len(self._ends) else 0
        return Totals(
            episodes=len(self._ends),
            decisions=max(checkpointed.decisions, decisions),
            ticks=checkpointed.ticks,
            seconds=max(checkpointed.seconds, self._seconds),
        )


def _all_metrics(file: Path) -> pl.DataFrame:
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        names = text.readline().strip().split(",")
    return TableTail(file, metrics_table(names)).read()[0]


def _whole_table(file: Path) -> pl.DataFrame:
    return TableTail(file, TABLES[file.name]).read()[0]
