"""A run that keeps its folder up to date as it goes: logs, replays, policies and checkpoints."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import numpy as np
import polars as pl

from core.errors import RunError
from core.experiment.experiment import Experiment
from core.records import Indices
from core.runs.curves import CurveBuilder
from core.runs.episodes import COLUMNS, Episodes
from core.runs.folder import RunFolder
from core.runs.log import EpisodeLog, append_csv
from core.runs.manifest import Change, Manifest, Totals
from core.runs.policy import Policy
from core.runs.record import RunRecord
from core.saving import capture
from core.training.archive import Archive
from core.training.budget import Budget
from core.training.course import Course
from core.training.replays import ReplayKeeper
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address

FLUSH_SECONDS = 0.5


class Trainer(Course):
    """Get one from `open_trainer`, call `step` until `finished`, and then `close`."""

    saved = (*Course.saved, "keeper", "log")

    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        games: Sequence[Address] = (),
        start_from: Policy | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        super().__init__(experiment, games, start_from, clock)
        self.folder = folder
        self.manifest = Manifest.of(self.experiment, folder.path.absolute().name)
        self.manifest.minecraft, self.manifest.from_policy = list(map(str, games)), bool(start_from)
        self.log = EpisodeLog(folder.episodes, self.experiment.agent_name)
        self.curves = CurveBuilder()
        self.baselines = pl.DataFrame(schema=COLUMNS)
        self.keeper = ReplayKeeper(self.loop)
        self.archive = Archive(folder, self.log)
        self.held = ExitStack()  # all that `close` lets go of
        self.held.callback(self.loop.fights.world.close)
        self.held.callback(self.archive.close)
        self.flushed_at = self.saved_at = 0.0  # on the run's clock
        self._saved_episodes = 0
        if self.experiment.settings.training.replay_megabytes:
            self.loop.keep_traces()
        if self.minecraft:
            self.minecraft.on_fault = self._note_fault

    @property
    def logged(self) -> Totals:
        """The totals, with only the episodes that are in `episodes.csv`."""
        return self.totals.model_copy(update={"episodes": self.log.rows})

    def record(self) -> RunRecord:
        policy, win_rate = self.selection.best() or (self.latest_policy(), None)
        manifest = self.manifest.model_copy(
            update={
                "settings": self.experiment.settings.model_dump(),
                "totals": self.logged,
                "best_win_rate": win_rate,
                "finished": self.finished,
            }
        )
        history = {at: _constant(kept) for at, kept in self.selection.history.items()}
        tables = (self.curves.curves, self.baselines, self.selection.table())
        return RunRecord(
            self.folder, manifest, self.experiment, *tables, policy, history, self.keeper.kept
        )

    def add_baseline(self, results: pl.DataFrame) -> None:
        """Log episodes that another agent played, at the point that training has reached."""
        placed = results.with_columns(
            episode=pl.lit(self.log.rows, pl.Int64),
            decisions=pl.lit(self.loop.decisions, pl.Int64),
            seconds=pl.lit(round(self.seconds, 4), pl.Float64),
        )
        append_csv(self.folder.baselines, placed)
        self.baselines = pl.concat([self.baselines, placed], rechunk=True)

    def tune(self, key: str, value: float | None) -> None:
        """Fix `epsilon` or `learning_rate` from now on, and log that."""
        self.schedule.fix(key, value)
        fighting = self.loop.in_progress > 0
        change = Change(key=key, value=value, mid_episode=fighting, **self.logged.model_dump())
        self.manifest.changes = [*self.manifest.changes, change]

    def extend(self) -> None:
        """Give a finished run as much budget again."""
        before = self.experiment.settings.training
        self.experiment = self.experiment.with_settings(self.budget.doubled(self.logged))
        training = self.experiment.settings.training
        self.budget = Budget.of(training)
        self.manifest.follow_budget(before.episodes, training.episodes, self.loop.decisions)

    def flush(self) -> None:
        self.curves.add(self.log.flush(self.loop.oldest_in_progress))
        self.flushed_at = self.seconds

    def save(self) -> None:
        """Begin to write a checkpoint."""
        self.flush()
        # A learner that has diverged must not replace the last good checkpoint and policy.
        if all(np.isfinite(array).all() for array in self.agent.policy().values()):
            self.archive.store(self.record(), capture(self))
        self.saved_at, self._saved_episodes = self.seconds, self.loop.ended + self.loop.lost

    def save_and_wait(self) -> None:
        self.save()
        self.archive.wait()

    def close(self) -> None:
        """End the missions, save, and release the folder."""
        with self.held:
            if self.minecraft:
                self.minecraft.close()
                self.loop.abandon()
            self.archive.wait(forgiving=True)
            self.save_and_wait()
        if file := self.archive.locked_file:
            raise RunError(f"Another program holds {file}. Close it, then --resume.")

    def _after_step(self) -> None:
        # The game cannot play an episode again, so there each one is saved at once.
        unsaved = self.minecraft and self.loop.ended + self.loop.lost > self._saved_episodes
        due_at = self.saved_at + self.experiment.settings.training.checkpoint_seconds
        if (unsaved or self.seconds > due_at) and not self.archive.busy:
            self.save()
        elif self.seconds > self.flushed_at + FLUSH_SECONDS and not self.minecraft:
            self.flush()

    def _on_finished(self, arenas: Indices, finished: Episodes) -> None:
        self.log.add(finished)
        self.keeper.offer(arenas, finished)
        if self.minecraft:
            for episode in finished.rows["episode"][finished.rows["outcome"] == Status.FAULT]:
                self.archive.note("episode dropped", episode=int(episode))

    def _note_fault(self, game: Address, cause: str) -> None:
        self.archive.note("fault", game=str(game), cause=cause)


def _constant(policy: Policy) -> Callable[[], Policy]:
    return lambda: policy
