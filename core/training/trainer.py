"""A run that keeps its folder up to date as it goes: logs, replays, policies and checkpoints."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import polars as pl

from core.chance import Stream
from core.errors import RunError
from core.experiment.experiment import Experiment
from core.experiment.files import exact_toml
from core.records import Indices
from core.runs.curves import CurveBuilder
from core.runs.episodes import BASELINE_TABLE, COLUMNS, Episodes
from core.runs.evaluations import EVALUATION_TABLE
from core.runs.experiment_files import write_experiment
from core.runs.folder import MISSION_FILE, RunFolder
from core.runs.log import EpisodeLog
from core.runs.manifest import Change, Manifest
from core.runs.outcomes import Outcomes
from core.runs.policy import Policy
from core.runs.record import RunRecord
from core.runs.tables import TableWriter
from core.saving import SavedState, StateDict, to_arrays
from core.training.archive import Archive
from core.training.budget import Budget
from core.training.course import Course
from core.training.evaluation import Evaluation
from core.training.replays import ReplayKeeper
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address

FLUSH_SECONDS = 0.5
BASELINE_EPISODES = 200


class Trainer(Course):
    """Get one from `open_trainer`, call `step` until `finished`, and then `close`."""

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
        self.manifest = Manifest.of(
            self.experiment, self.agent.task.spec, folder.path.absolute().name
        )
        self.manifest.minecraft, self.manifest.from_policy = list(map(str, games)), bool(start_from)
        self.log = EpisodeLog(folder.episodes, self.experiment.agent_name)
        self.baseline_table = TableWriter(folder.baselines, BASELINE_TABLE)
        self.evaluation_table = TableWriter(folder.evaluations, EVALUATION_TABLE)
        self._tables = (self.log.table, self.baseline_table, self.evaluation_table)
        self.curves = CurveBuilder(self.experiment.settings.training.arenas)
        self.outcomes = Outcomes()
        self.baselines = pl.DataFrame(schema=COLUMNS)
        self.keeper = ReplayKeeper(self.loop)
        self.archive = Archive(folder, self._tables)
        self.held = ExitStack()  # all that `close` lets go of
        self.held.callback(self.loop.fights.world.close)
        self.held.callback(self.archive.close)
        self.flushed_at = self.saved_at = 0.0  # on the run's clock
        self._saved_episodes = 0
        self._baseline: Evaluation | None = None
        self._was_interrupted = False  # in the middle of a step, which leaves no state to save
        if self.experiment.settings.training.replay_megabytes:
            self.loop.keep_traces()
        if self.minecraft:
            self.minecraft.on_fault = self._note_fault

    @property
    def is_evaluating(self) -> bool:
        return bool(self._baseline or self.selection.underway)

    def begin_baseline(self) -> None:
        """Have the next steps measure random play, unless that has been done."""
        if not self.minecraft and "random" not in self.baselines["agent"]:
            random = self.experiment.with_agent("random")
            self._baseline = Evaluation(random, None, BASELINE_EPISODES, Stream.BASELINE)

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        try:
            if self._baseline is None:
                super().step(one_tick, draining)
            elif self._baseline.done:
                results, self._baseline = self._baseline.results(), None
                self.add_baseline(results)
            else:
                self._baseline.loop.step()
        except KeyboardInterrupt:
            self._was_interrupted = True
            raise

    def record(self) -> RunRecord:
        self._count_new_episodes()
        best, totals = self.selection.best(), self.totals
        written = {table.path.name: table.fingerprint for table in self._tables}
        manifest = self.manifest.model_copy(
            update={
                "settings": self.experiment.settings.model_dump(),
                "origins": self.experiment.origins,
                "totals": totals,
                "outcomes": self.outcomes,
                "best_win_rate": best and best.win_rate,
                "best_outcomes": best and best.outcomes,
                "finished": self.finished,
                "tables": self.manifest.tables | written,
            }
        )
        policy = self.selection.history[best.decisions] if best else self.latest_policy()
        history = {at: _constant(kept) for at, kept in self.selection.history.items()}
        tables = (self.curves.curves(totals), self.baselines, self.selection.table())
        return RunRecord(
            self.folder, manifest, self.experiment, *tables, policy, history, self.keeper.kept
        )

    def count(self, episodes: pl.DataFrame) -> None:
        self.curves.add(episodes)
        self.outcomes += Outcomes.of(episodes)

    def add_baseline(self, results: pl.DataFrame) -> None:
        """Log episodes that another agent played, at the point that training has reached."""
        decisions = pl.lit(self.loop.decisions, pl.Int64)
        placed = results.with_columns(
            episode=pl.lit(self.loop.ended, pl.Int64),
            decisions=decisions,
            end_decisions=decisions,
            seconds=pl.lit(round(self.seconds, 4), pl.Float64),
        )
        self.baselines = pl.concat([self.baselines, placed], rechunk=True)
        if self.baseline_table.append(self.baselines[self.baseline_table.rows :]):
            self.archive.store_table(self.baseline_table)

    def tune(self, key: str, value: float | None) -> None:
        """Fix `epsilon` or `learning_rate` from now on, and log that."""
        facts = {"key": key, "value": value, "mid_episode": self.loop.in_progress > 0}
        change = Change.model_validate(self.totals.model_dump() | facts)
        self.schedule.fix(key, value)
        self.manifest.changes = [*self.manifest.changes, change]

    def extend(self) -> None:
        """Give a finished run as much budget again."""
        before = self.experiment.settings
        experiment = self.experiment.adapted(self.budget.doubled(self.totals))
        toml = exact_toml(experiment.settings, MISSION_FILE)
        write_experiment(self.folder.path, experiment.mission, toml, before)
        training = experiment.settings.training
        self.experiment, self.budget = experiment, Budget.of(training)
        self.manifest.follow_budget(
            before.training.episodes, training.episodes, self.loop.decisions
        )

    def flush(self) -> None:
        self._count_new_episodes()
        self.log.write()
        self.baseline_table.append(self.baselines[self.baseline_table.rows :])
        self.evaluation_table.append(self.selection.table()[self.evaluation_table.rows :])
        self.flushed_at = self.seconds

    def save(self) -> None:
        """Begin to write a checkpoint."""
        self.flush()
        # A learner that has diverged must not replace the last good checkpoint and policy.
        if self.latest_policy().is_finite:
            self._drop_outdated_held_out()
            self.archive.store(self.record(), to_arrays(self.state_dict()))
        self.saved_at, self._saved_episodes = self.seconds, self.loop.ended + self.loop.lost

    def save_and_wait(self) -> None:
        self.save()
        self.archive.wait()

    def close(self) -> None:
        """End the missions, save, and release the folder."""
        with self.held:
            if self._was_interrupted:
                return
            if self.minecraft:
                self.minecraft.close()
                self.loop.abandon()
            self.archive.wait(forgiving=True)
            self.save_and_wait()
        for table in self._tables:
            if table.is_locked:
                raise RunError(f"Another program holds {table.path}. Close it, then --resume.")

    def state_dict(self) -> StateDict:
        parts = {"replays": self.keeper.state_dict(), "log": self.log.state_dict()}
        return {**super().state_dict(), **parts}

    def load_state_dict(self, saved: SavedState) -> None:
        super().load_state_dict(saved)
        self.keeper.load_state_dict(saved.part("replays"))
        self.log.load_state_dict(saved.part("log"))
        self.flushed_at = self.saved_at = self.seconds

    def _count_new_episodes(self) -> None:
        self.count(self.log.take_new())

    def _drop_outdated_held_out(self) -> None:
        """A study's score is that of the policy which the run had then."""
        tables, file = self.manifest.tables, self.folder.held_out
        if file.name in tables and self.loop.decisions > self.manifest.totals.decisions:
            file.unlink(missing_ok=True)
            self.manifest.tables = {name: tables[name] for name in tables.keys() - {file.name}}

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
