"""One run: the learning loop with its budget, evaluations, logs and checkpoints."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from core.agents import make_agent
from core.chance import Stream, stream_seed
from core.errors import InputError, RunError
from core.experiment.experiment import Experiment
from core.records import Indices
from core.runs.curves import CurveBuilder
from core.runs.episodes import Episodes, read_csv
from core.runs.folder import RunFolder, numbered_files, write_experiment
from core.runs.log import EpisodeLog, append_csv
from core.runs.manifest import Change, Manifest, Totals
from core.runs.policy import Policy
from core.runs.record import RunRecord, stored_replays
from core.runs.storage import read_arrays
from core.saving import Stateful, capture, restore
from core.tasks import make_task
from core.training.archive import Archive
from core.training.budget import share_spent
from core.training.evaluation import Evaluation, random_agent
from core.training.loop import Loop
from core.training.rehearsal import rehearse
from core.training.replays import ReplayKeeper
from core.training.schedule import Schedule
from core.training.selection import Selection
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.world import Minecraft
from core.worlds.simulator.world import Simulator

FLUSH_SECONDS = 0.5
BASELINE_EPISODES = 200


class Trainer(Stateful):
    """Call `step` until `finished`, then `close`. With `resume`, it goes on from a checkpoint."""

    saved = ("agent", "loop", "schedule", "selection", "keeper", "log", "seconds")

    def __init__(
        self,
        experiment: Experiment,
        folder: RunFolder,
        games: Sequence[Address] = (),
        start_from: Policy | None = None,
        resume: bool = False,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.experiment = start_from.fitted_to(experiment) if start_from else experiment
        if games:
            self.experiment = self.experiment.with_settings({"training.arenas": len(games)})
        self.folder, self._clock = folder, clock
        self.seconds = self._flushed_at = self._saved_at = 0.0
        self._saved_episodes = 0
        with ExitStack() as held:
            self._build(held, games, start_from)
            held.callback(folder.claim(existing=resume).release)
            rehearse(self.experiment, learning=True, in_minecraft=bool(games))
            # Our matrices are too small for more threads to help.
            held.enter_context(threadpool_limits(1, "blas"))
            if resume and folder.manifest_file.exists() and self._has_begun():
                self._resume()
            else:
                self._begin(games, start_from)
            self._held = held.pop_all()

    def _build(self, held: ExitStack, games: Sequence[Address], start_from: Policy | None) -> None:
        experiment, training = self.experiment, self.experiment.settings.training
        self.agent = (
            start_from.agent_for(experiment) if start_from else make_agent(make_task(experiment))
        )
        self.schedule = Schedule(self.agent.settings, training.arenas)
        self.schedule.head_start = start_from.about.rounds if start_from else 0.0
        self.minecraft = Minecraft(experiment, games) if games else None
        world = self.minecraft or Simulator(
            experiment.fight, experiment.settings, training.arenas, varied=True
        )
        held.callback(world.close)
        seed = stream_seed(training.seed, Stream.TRAINING)
        schedule = self.schedule if self.agent.learns else None
        self.loop = Loop(world, self.agent, seed, self._on_finished, schedule, lambda: self.seconds)
        if training.replay_megabytes:
            self.loop.keep_traces()
        self.keeper = ReplayKeeper(self.loop)
        self.selection = Selection(self.agent, training.arenas, evaluates=not games)
        self.log = EpisodeLog(self.folder.episodes, experiment.agent_name)
        self.archive = Archive(self.folder, self.log)
        held.callback(self.archive.close)
        self._curves = CurveBuilder()
        if self.minecraft:
            self.minecraft.on_fault = lambda game, cause: self.archive.note(
                "fault", game=str(game), cause=cause
            )

    def _has_begun(self) -> bool:
        return self.folder.checkpoint.exists() or self.folder.manifest().totals.decisions > 0

    def _begin(self, games: Sequence[Address], start_from: Policy | None) -> None:
        self.manifest = Manifest.of(self.experiment, self.folder.path.absolute().name)
        self.manifest.minecraft, self.manifest.from_policy = list(map(str, games)), bool(start_from)
        self.folder.write_manifest(self.manifest)
        write_experiment(self.folder.path, self.experiment)
        if start_from:
            start_from.save(self.folder.start_policy)
        self.folder.baselines.unlink(missing_ok=True)
        self.baselines = read_csv(self.folder.baselines)
        if not games:
            baseline = Evaluation(random_agent(self.experiment), BASELINE_EPISODES, Stream.BASELINE)
            while not baseline.done:
                baseline.loop.step()
            self.add_baseline(baseline.results())
        self.save()
        self.archive.wait()

    def _resume(self) -> None:
        folder = self.folder
        self.manifest = folder.manifest()
        games = len(self.manifest.minecraft)
        if games != (len(self.minecraft.statuses) if self.minecraft else 0):
            world = f"{games} game(s): give --minecraft as often" if games else "the simulator"
            raise InputError(
                f"{folder.path} goes on only in {world}. For another world, "
                f"start a new run with --policy {folder.policy}."
            )
        about, state = read_arrays(folder.checkpoint, "checkpoint")
        try:
            restore(self, state)
        except (KeyError, ValueError, TypeError):
            raise InputError(
                f"{folder.checkpoint} does not fit this run's agent and task."
            ) from None
        if not folder.episodes.exists() or folder.episodes.stat().st_size < self.log.length:
            raise InputError(
                f"{folder.episodes} is shorter than at the last checkpoint. Restore it."
            )
        self.manifest.changes = [Change(**change) for change in about["changes"]]
        self.selection.history = {
            at: Policy.load(path)
            for at, path in numbered_files(folder.history).items()
            if at <= self.selection.kept_until
        }
        self.keeper.adopt(stored_replays(folder))
        kept = self.keeper.kept
        # What was written after the checkpoint is about to be played again.
        for episode, path in numbered_files(folder.replays).items():
            if episode not in kept:
                path.unlink()
        self._curves.add(read_csv(folder.episodes).head(self.log.rows))
        self.baselines = read_csv(folder.baselines)
        folder.held_out.unlink(missing_ok=True)
        self._flushed_at = self._saved_at = self.seconds
        self.archive.note("resumed", episodes=self.log.rows)
        if self.minecraft:
            self.loop.abandon()

    @property
    def totals(self) -> Totals:
        loop = self.loop
        return Totals(
            episodes=self.log.rows, decisions=loop.decisions, ticks=loop.ticks, seconds=self.seconds
        )

    @property
    def share_spent(self) -> float:
        # The last evaluation belongs to the run, so time is left for it.
        seconds = self.seconds + self.selection.last_seconds
        return share_spent(
            self.experiment.settings.training, self.loop.ended, self.loop.decisions, seconds
        )

    @property
    def finished(self) -> bool:
        return self.selection.kept_until == self.loop.decisions > 0 and self.share_spent >= 1

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        """While `draining`, episodes are finished but none is begun."""
        began, loop = self._clock(), self.loop
        try:
            if self.selection.underway:
                self.selection.step(self.seconds)
            elif self._needs_evaluation() and not (draining and loop.in_progress):
                totals = self.totals.model_copy(update={"episodes": loop.ended})
                self.selection.begin(self.latest_policy(), totals, is_last=self.share_spent >= 1)
            else:
                loop.limit = (
                    0 if draining else self.experiment.settings.training.episodes or math.inf
                )
                loop.step(one_tick)
            self._keep_files()
        finally:
            if loop.in_progress or not draining:  # holding between episodes is no training
                self.seconds += self._clock() - began

    def _needs_evaluation(self) -> bool:
        decisions = self.loop.decisions
        return self.selection.kept_until < decisions and (
            decisions >= self.selection.due_at or (decisions > 0 and self.share_spent >= 1)
        )

    def _keep_files(self) -> None:
        # The game cannot play an episode again, so there each one is saved at once.
        unsaved = self.minecraft and self.loop.ended + self.loop.lost > self._saved_episodes
        overdue = (
            self.seconds - self._saved_at > self.experiment.settings.training.checkpoint_seconds
        )
        if (unsaved or overdue) and not self.archive.busy:
            self.save()
        elif self.seconds - self._flushed_at > FLUSH_SECONDS and not self.minecraft:
            self.flush()

    def flush(self) -> None:
        self._curves.add(self.log.flush(self.loop.oldest_in_progress))
        self._flushed_at = self.seconds

    def save(self) -> None:
        """Begin to write a checkpoint."""
        self.flush()
        # A learner that has diverged must not replace the last good checkpoint and policy.
        if all(np.isfinite(array).all() for array in self.agent.policy().values()):
            self.archive.store(self.record(), capture(self))
        self._saved_at, self._saved_episodes = self.seconds, self.loop.ended + self.loop.lost

    def close(self) -> None:
        """End the missions, save, and release the folder."""
        with self._held:
            if self.minecraft:
                self.minecraft.close()
                self.loop.abandon()
            self.archive.wait(forgiving=True)
            self.save()
            self.archive.wait()
        if self.log.is_locked:
            raise RunError(f"Another program holds {self.log.path}. Close it, then --resume.")

    def latest_policy(self) -> Policy:
        return Policy.of(self.agent, self.loop.decisions, self.schedule.rounds(self.loop.decisions))

    def record(self) -> RunRecord:
        policy, win_rate = self.selection.best() or (self.latest_policy(), None)
        manifest = self.manifest.model_copy(
            update={
                "settings": self.experiment.settings.model_dump(),
                "totals": self.totals,
                "best_win_rate": win_rate,
                "finished": self.finished,
            }
        )
        history = {at: _constant(kept) for at, kept in self.selection.history.items()}
        tables = (self._curves.curves, self.baselines, self.selection.table())
        return RunRecord(
            self.folder, manifest, self.experiment, *tables, policy, history, self.keeper.kept
        )

    def add_baseline(self, results: pl.DataFrame) -> None:
        """Log episodes that another agent played, at the point that training has reached."""
        totals = self.totals
        placed = results.with_columns(
            episode=pl.lit(totals.episodes, pl.Int64),
            decisions=pl.lit(totals.decisions, pl.Int64),
            seconds=pl.lit(round(totals.seconds, 4), pl.Float64),
        )
        append_csv(self.folder.baselines, placed)
        self.baselines = pl.concat([self.baselines, placed], rechunk=True)

    def tune(self, key: str, value: float | None) -> None:
        """Fix `epsilon` or `learning_rate` from now on. None hands it back to the schedule."""
        setattr(self.schedule, f"fixed_{key}", math.nan if value is None else value)
        change = Change(key=key, value=value, **self.totals.model_dump())
        self.manifest.changes = [*self.manifest.changes, change]

    def set_budget(self, budget: dict[str, Any]) -> None:
        self.experiment = self.experiment.with_settings(budget)

    def _on_finished(self, arenas: Indices, finished: Episodes) -> None:
        self.log.add(finished)
        self.keeper.offer(arenas, finished)
        if self.minecraft:
            for episode in finished.rows["episode"][finished.rows["outcome"] == Status.FAULT]:
                self.archive.note("episode dropped", episode=int(episode))


def _constant(policy: Policy) -> Callable[[], Policy]:
    return lambda: policy
