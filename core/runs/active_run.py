"""A run in progress: a trainer, and all that keeps its folder up to date."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

import polars as pl

from core.errors import RunError
from core.recording.replay_selector import ReplaySelector
from core.records import Indices
from core.runs.checkpoint_writer import CheckpointWriter
from core.runs.latest_fight import LatestFight, capture_first
from core.runs.resume import read_checkpoint, stored_policies, whole_replays
from core.runs.run_logs import RunLogs
from core.saving import SavedState, to_arrays
from core.storage.episodes import HELD_OUT_TABLE, Episodes
from core.storage.experiment_files import write_experiment
from core.storage.folder import RunFolder
from core.storage.manifest import Change, Manifest
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.tables import read_table
from core.storage.trajectory import Trajectory
from core.training.budget import Budget
from core.training.evaluation import Evaluation, random_baseline
from core.training.trainer import Trainer, TrainerCallback
from core.worlds.contract import Status

FLUSH_SECONDS = 0.5
RECENT_FIGHTS, SAMPLE_SECONDS = 24, 0.05


class ActiveRun(TrainerCallback):
    """Get one from `open_run`, call `step` until the trainer has finished, and then `close`."""

    def __init__(self, trainer: Trainer, folder: RunFolder, manifest: Manifest) -> None:
        self.trainer, self.folder, self.manifest = trainer, folder, manifest
        self.experiment = experiment = trainer.experiment
        self.logs = RunLogs(folder, experiment.agent_name, experiment.settings.training.arenas)
        self._replays = ReplaySelector(experiment, trainer.rollout)
        self._writer = CheckpointWriter(folder, self.logs.tables)
        self._latest = LatestFight(folder)
        self.resources = ExitStack()  # all that `close` releases
        self.resources.callback(lambda: trainer.env.close())  # each stage has its own
        self.resources.callback(self._writer.close)
        self.resources.callback(trainer.threads.close)
        self._flushed_at = self._saved_at = 0.0  # on the run's clock
        self._has_unsaved_episodes = False
        self.recent_fights: deque[Callable[[], Trajectory]] = deque(maxlen=RECENT_FIGHTS)
        self._sample_due = 0.0
        self._baseline: Evaluation | None = None
        self._was_interrupted = False  # in the middle of a step, which leaves no state to save

        trainer.callback = self
        trainer.env.on_fault = lambda game, cause: self._writer.note(
            "fault", game=game, cause=cause
        )
        if experiment.settings.training.replay_megabytes:
            trainer.rollout.keep_traces()

    @property
    def is_evaluating(self) -> bool:
        return bool(self._baseline or self.trainer.waits_for_evaluation)

    def resume(self) -> None:
        """Take on the state of the folder's checkpoint. No file is changed."""
        trainer, folder, tables = self.trainer, self.folder, self.manifest.tables
        header = read_checkpoint(folder, self.manifest, self._load_state)
        self.manifest.changes = header.changes
        self._flushed_at = self._saved_at = trainer.seconds
        episodes = self.logs.resume(tables | header.tables, len(trainer.evaluator.results))
        if folder.held_out.name in tables and folder.held_out.exists():  # training will delete it
            read_table(
                folder.held_out, HELD_OUT_TABLE, tables[folder.held_out.name], to_rewrite=True
            )

        trainer.evaluator.history, self._writer.history.ours = stored_policies(
            folder, trainer.evaluator
        )
        replays = whole_replays(folder, episodes, trainer.agent.task.spec.action_names)
        self._writer.replays.ours = set(replays)
        self._replays.resume(replays)
        self._latest.take_over()
        self._writer.note("resumed", episodes=trainer.rollout.ended)
        trainer.rollout.drop_unplayed_episodes()

    def begin_baseline(self) -> None:
        """Have the next steps measure random play, unless that has been done."""
        if self.trainer.env.has_spare_arenas and "random" not in self.logs.baselines["agent"]:
            self._baseline = random_baseline(self.experiment)

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        try:
            if self._baseline is None:
                self.trainer.step(one_tick, draining)
            elif self._baseline.done:
                results, self._baseline = self._baseline.results(), None
                self.add_baseline(results)
            else:
                self._baseline.rollout.step()
        except KeyboardInterrupt:
            self._was_interrupted = True
            raise

    def record(self) -> RunRecord:
        trainer, logs, evaluator = self.trainer, self.logs, self.trainer.evaluator
        logs.count_new_episodes()
        best, totals = evaluator.best(), trainer.totals
        progress = {
            "settings": self.experiment.settings.model_dump(),
            "origins": self.experiment.origins,
            "totals": totals,
            "stage_ends": trainer.curriculum.ends,
            "outcomes": logs.outcomes,
            "best_win_rate": best and best.win_rate,
            "best_outcomes": best and best.outcomes,
            "finished": trainer.finished,
            "tables": self.manifest.tables | logs.fingerprints,
        }
        return RunRecord(
            self.folder,
            self.manifest.model_copy(update=progress),
            self.experiment,
            logs.curves.curves(totals),
            logs.baselines,
            evaluator.table(),
            evaluator.history[best.decisions] if best else trainer.latest_policy(),
            {decisions: _constant(kept) for decisions, kept in evaluator.history.items()},
            self._replays.kept,
            logs.metrics,
        )

    def add_baseline(self, results: pl.DataFrame) -> None:
        """Log episodes that another agent played."""
        if self.logs.add_baseline(results, self.trainer.totals):
            self._writer.store_table(self.logs.baseline_table)

    def tune(self, key: str, value: float | None) -> None:
        """Fix `epsilon` or `learning_rate` from now on, and log that."""
        facts = {"key": key, "value": value, "mid_episode": self.trainer.rollout.in_progress > 0}
        change = Change.model_validate(self.trainer.totals.model_dump() | facts)
        self.trainer.schedule.fix(key, value)
        self.manifest.changes = [*self.manifest.changes, change]

    def extend(self) -> None:
        """Give a finished run as much budget again."""
        trainer, before = self.trainer, self.experiment.settings
        experiment = self.experiment.adapted(trainer.budget.doubled(trainer.totals))
        write_experiment(self.folder.path, experiment, before)
        training = experiment.settings.training
        self.experiment, trainer.budget = experiment, Budget.of(training)
        self.manifest.follow_budget(
            before.training.episodes, training.episodes, trainer.rollout.decisions
        )

    def flush(self) -> None:
        self.logs.flush(self.trainer.evaluator.table())
        self._flushed_at = self.trainer.seconds

    def save(self) -> None:
        """Begin to write a checkpoint."""
        self.flush()
        # A learner that has diverged must not replace the last good checkpoint and policy.
        if self.trainer.latest_policy().is_finite:
            self._drop_outdated_held_out()
            own = {"replays": self._replays.state_dict(), "log": self.logs.state_dict()}
            self._writer.store(self.record(), to_arrays({**self.trainer.state_dict(), **own}))
        self._saved_at, self._has_unsaved_episodes = self.trainer.seconds, False

    def save_and_wait(self) -> None:
        self.save()
        self._writer.wait()

    def close(self) -> None:
        """End the missions, save, and release the folder."""
        with self.resources:
            self.trainer.threads.close()  # first, as they would slow the saving
            if self._was_interrupted:
                return
            self.trainer.env.close()
            self.trainer.rollout.drop_unplayed_episodes()
            self._writer.wait(forgiving=True)
            self.save_and_wait()
            self._latest.remove()
        for table in self.logs.tables:
            if table.is_locked:
                raise RunError(f"Another program holds {table.path}. Close it, then --resume.")

    def on_episodes(self, arenas: Indices, finished: Episodes) -> None:
        self.logs.add_episodes(finished)
        self._has_unsaved_episodes = True
        # Lost episodes come in blocks of their own. numpy is slow to compare with an enum.
        if int(finished.rows["outcome"][0]) == Status.FAULT:
            for episode in finished.rows["episode"].tolist():
                self._writer.note("episode dropped", episode=episode)
        else:
            self._replays.offer(arenas, finished)
            self._latest.offer(self.trainer.rollout, arenas, finished)
            self._sample(arenas, finished)

    def on_metrics(self, metrics: dict[str, float]) -> None:
        self.logs.add_metrics(metrics)

    def on_step(self) -> None:
        seconds, can_repeat = self.trainer.seconds, self.trainer.env.can_repeat
        is_due = seconds > self._saved_at + self.experiment.settings.training.checkpoint_seconds
        if (is_due or (self._has_unsaved_episodes and not can_repeat)) and not self._writer.busy:
            self.save()
        elif can_repeat and seconds > self._flushed_at + FLUSH_SECONDS:
            self.flush()
        if self._latest.is_waiting:
            self._writer.do(self._latest.take())

    def _sample(self, arenas: Indices, finished: Episodes) -> None:
        if (now := time.perf_counter()) > self._sample_due:
            self._sample_due = now + SAMPLE_SECONDS
            if fight := capture_first(self.trainer.rollout, arenas, finished):
                self.recent_fights.append(fight)

    def _load_state(self, saved: SavedState) -> None:
        self.trainer.load_state_dict(saved)
        self._replays.load_state_dict(saved.part("replays"))
        self.logs.load_state_dict(saved.part("log"))

    def _drop_outdated_held_out(self) -> None:
        """A study's score is that of the policy which the run had then."""
        tables, file = self.manifest.tables, self.folder.held_out
        if file.name in tables and self.trainer.rollout.decisions > self.manifest.totals.decisions:
            file.unlink(missing_ok=True)
            self.manifest.tables = {name: tables[name] for name in tables if name != file.name}


def _constant(policy: Policy) -> Callable[[], Policy]:
    return lambda: policy
