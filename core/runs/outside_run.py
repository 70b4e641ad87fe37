"""A run that someone else's learner trains. It has curves, replays and scalars, but no policy."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace

from core.agents.agent import checked_scalars
from core.envs import VectorEnv
from core.recording.replay_selector import ReplaySelector
from core.records import Indices
from core.runs.checkpoint_writer import NumberedFiles
from core.runs.latest_fight import LatestFight
from core.runs.run_logs import RunLogs
from core.storage.episodes import Episodes
from core.storage.experiment_files import write_code, write_experiment
from core.storage.folder import RunFolder
from core.storage.manifest import Manifest, Totals
from core.storage.trajectory import Trajectory
from core.training.evaluation import random_baseline
from core.training.outside_tracker import OutsideTracker
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address

FLUSH_SECONDS, REPLAY_SECONDS = 1.0, 15.0
# A scalar gets a row when it is first logged, and then at most one in this share of the run.
METRICS_GROWTH = 0.002


class OutsideRun:
    """A thread keeps the folder up to date, also while the learner is busy or has stopped.

    Hold `lock` while using `tracker`.
    """

    def __init__(
        self, env: VectorEnv, games: Sequence[Address], folder: RunFolder, agent: str
    ) -> None:
        experiment = replace(env.task.experiment, user_agent=None).adapted({"curriculum": None})
        self.folder, self.lock, self._experiment = folder, threading.Lock(), experiment
        self._began, self._seconds = time.perf_counter(), 0.0
        self._manifest = Manifest.of(experiment, env.task.spec, folder.path.absolute().name)
        self._manifest.agent, self._manifest.is_outside = agent, True
        self._manifest.minecraft = list(map(str, games))
        self._logs = RunLogs(folder, agent, len(env.active))
        self.tracker = OutsideTracker(env, self._on_episodes, self._clock)
        if experiment.settings.training.replay_megabytes:
            self.tracker.keep_traces()
        self._replays = ReplaySelector(experiment, self.tracker)
        self._replay_files, self._latest = NumberedFiles(folder.replays), LatestFight(folder)
        self._finished: list[Episodes] = []
        self._scalars = _ScalarRows()
        self._written: object = None
        self._failure: Exception | None = None
        self._closing = threading.Event()

        with ExitStack() as self._resources:
            self._resources.callback(folder.claim(existing=False).release)
            write_experiment(folder.path, experiment, None)
            write_code(folder.path, experiment, self._manifest)
            self._write()
            self._resources = self._resources.pop_all()
        self._thread = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._thread.start()

    @property
    def is_closed(self) -> bool:
        return self._closing.is_set()

    def note_step(self) -> None:
        """Raises, once, whatever went wrong with the last write."""
        self._seconds = self._clock()
        if self._failure:
            failure, self._failure = self._failure, None
            raise failure

    def log(self, name: str, value: float) -> None:
        scalars = checked_scalars({name: value})
        with self.lock:
            self._scalars.add(self.tracker.decisions, scalars)

    def close(self) -> None:
        if not self.is_closed:
            self._closing.set()
            self._thread.join()
            with self._resources:
                self._write_replays()
                self._write()
                self._latest.remove()

    def _clock(self) -> float:
        return time.perf_counter() - self._began

    def _on_episodes(self, arenas: Indices, finished: Episodes) -> None:
        self._finished.append(finished)
        if int(finished.rows["outcome"][0]) != Status.FAULT:
            self._replays.offer(arenas, finished)
            self._latest.offer(self.tracker, arenas, finished)

    def _keep_writing(self) -> None:
        replays_due, jobs = REPLAY_SECONDS, [self._measure_baseline]
        while not self._closing.wait(FLUSH_SECONDS):
            try:
                self._write()
                with self.lock:
                    write_latest = self._latest.take()
                write_latest()
                if self._clock() > replays_due:
                    replays_due = self._clock() + REPLAY_SECONDS
                    self._write_replays()
                if jobs:
                    jobs.pop()()
            except Exception as error:
                self._failure = error
        if jobs:
            self._measure_baseline()

    def _measure_baseline(self) -> None:
        if not self._manifest.minecraft:
            self._logs.add_baseline(random_baseline(self._experiment).play(), Totals())

    def _write(self) -> None:
        logs, tracker = self._logs, self.tracker
        with self.lock:
            finished, self._finished = self._finished, []
            rows = self._scalars.take(is_last=self.is_closed)
            counts = {"episodes": tracker.ended, "decisions": tracker.decisions}
            totals = Totals(**counts, ticks=tracker.ticks, seconds=self._seconds)
        state = (totals, len(logs.baselines), self.is_closed)
        if state == self._written and not rows:
            return
        rows_before = [table.rows for table in logs.tables]
        for episodes in finished:
            logs.add_episodes(episodes)
        for row in rows:
            logs.add_metrics(row)
        logs.flush()
        for table, before in zip(logs.tables, rows_before, strict=True):
            if table.rows != before:
                table.sync()
        progress = {"totals": totals, "outcomes": logs.outcomes, "tables": logs.fingerprints}
        progress["finished"] = self.is_closed
        self.folder.write_manifest(self._manifest.model_copy(update=progress))
        self._written = state

    def _write_replays(self) -> None:
        def named(load: Callable[[], Trajectory]) -> Callable[[], Trajectory]:
            return lambda: load()._replace(agent=self._manifest.agent)

        with self.lock:
            kept = self._replays.kept
        self._replay_files.keep_only({number: named(each.load) for number, each in kept.items()})


class _ScalarRows:
    """Averages what is logged in quick succession, so that logging every step stays cheap."""

    def __init__(self) -> None:
        self._rows: list[dict[str, float]] = []
        self._sums: dict[str, tuple[float, int]] = {}  # each with its count
        self._decisions = self._row_began = 0
        self._is_stale = False  # nothing has been logged since the last `take`

    def add(self, decisions: int, scalars: dict[str, float]) -> None:
        if decisions > (1 + METRICS_GROWTH) * self._row_began:
            self._end_row()
            self._row_began = decisions
        self._decisions, self._is_stale = decisions, False
        for name, value in scalars.items():
            total, count = self._sums.get(name, (0.0, 0))
            self._sums[name] = (total + value, count + 1)

    def take(self, is_last: bool) -> list[dict[str, float]]:
        if is_last or self._is_stale:
            self._end_row()
        rows, self._rows, self._is_stale = self._rows, [], True
        return rows

    def _end_row(self) -> None:
        if means := {name: total / count for name, (total, count) in self._sums.items()}:
            self._rows.append({"decisions": self._decisions} | means)
        self._sums = {}
