"""A run on a worker thread, steered by commands. It leaves its newest state for others to read."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import polars as pl

from core import rules
from core.chance import Stream, stream_seed
from core.errors import describe
from core.runs.episodes import Episodes
from core.runs.film import Film
from core.runs.policy import Policy
from core.runs.record import RunRecord
from core.training.budget import extended
from core.training.evaluation import random_agent
from core.training.loop import Loop
from core.training.pace import FASTEST, TOUR, Metronome, Pace, Tour
from core.training.trainer import Trainer
from core.training.worker import IDLE_SECONDS, Worker
from core.user_code import blaming
from core.worlds.minecraft.game import GameStatus
from core.worlds.simulator.world import Simulator

PUBLISH_SECONDS, FLAT_OUT_PUBLISH_SECONDS = 0.25, 0.5
BASELINE_TICKS_PER_SECOND = 2000  # unwatched; more would only crowd the plots


class State(StrEnum):
    PREPARING = "preparing"
    TRAINING = "training"
    BASELINE = "baseline"
    PAUSING = "pausing"  # Minecraft cannot be paused, so its episodes are being finished
    PAUSED = "paused"
    FINISHED = "finished"
    FAILED = "failed"  # before there was a run


@dataclass(frozen=True, eq=False)
class Progress:
    state: State = State.PREPARING
    record: RunRecord | None = None
    latest: Policy | None = None
    epsilon: float = 0.0
    learning_rate: float = 0.0
    share_spent: float = 0.0
    last_update: str = ""
    games: tuple[GameStatus, ...] = ()
    error: str = ""
    failures: int = 0  # tells a new error from the same one still standing


@dataclass(frozen=True)
class _Orders:
    """What the session has been told to do, or has had to do after an error."""

    pace: Pace
    paused: bool = False
    baseline: bool = False
    step: bool = False  # once, although paused
    error: str = ""


class Session(Worker):
    def __init__(self, open_trainer: Callable[[], Trainer], pace: Pace = TOUR) -> None:
        super().__init__("session")
        self.progress = Progress()
        self.film: Film | None = None  # of the arena being watched, if training is that slow
        self._open_trainer, self._orders = open_trainer, _Orders(pace)
        self._trainer: Trainer | None = None
        self._baseline: Loop | None = None
        self._baseline_results: list[Episodes] = []
        self._published_at = 0.0
        self._metronome, self._tour = Metronome(), Tour(0)
        self._thread.start()

    def pause(self, paused: bool) -> None:
        self._change(paused=paused, step=False, error="")

    def play_baseline(self, wanted: bool) -> None:
        self._change(baseline=wanted)

    def set_pace(self, pace: Pace) -> None:
        self._change(pace=pace)

    def step(self) -> None:
        """Pause, and play one more decision; in Minecraft, one more episode."""
        self._change(paused=True, step=True, error="")

    def tune(self, key: str, value: float | None) -> None:
        self._with_trainer(lambda trainer: trainer.tune(key, value))

    def extend(self) -> None:
        """Give a finished run as much budget again."""
        self._with_trainer(
            lambda trainer: trainer.set_budget(
                extended(trainer.experiment.settings.training, trainer.totals)
            )
        )
        self.pause(False)

    def add_baseline(self, results: pl.DataFrame) -> None:
        self._with_trainer(lambda trainer: trainer.add_baseline(results))

    def rename(self, name: str) -> None:
        self._with_trainer(lambda trainer: setattr(trainer.manifest, "name", name))

    def save(self) -> "Future[None]":
        """Bring the run's folder up to date."""
        saved: Future[None] = Future()

        def save() -> None:
            try:
                if self._trainer:
                    self._trainer.save()
                    self._trainer.archive.wait()
                saved.set_result(None)
            except Exception as error:
                saved.set_exception(error)

        self._commands.put(save)
        return saved

    def _change(self, **orders: Any) -> None:
        def change() -> None:
            self._orders = replace(self._orders, **orders)
            self._tour = Tour(self._trainer.share_spent if self._trainer else 0)
            self._published_at = 0.0

        self._commands.put(change)

    def _with_trainer(self, command: Callable[[Trainer], None]) -> None:
        self._commands.put(lambda: command(self._trainer or self._open()))
        self._change()

    def _open(self) -> Trainer:
        trainer = self._trainer = self._open_trainer()
        trainer.loop.keep_traces()
        if trainer.minecraft:
            trainer.minecraft.gives_up = False
        self._tour = Tour(trainer.share_spent)
        return trainer

    def _work(self) -> float:
        if self.progress.state is State.FAILED:
            return IDLE_SECONDS
        trainer = self._trainer or self._open()
        with blaming(*trainer.experiment.user_code):
            state = self._state(trainer)
            wait = (
                self._in_minecraft(trainer, state)
                if trainer.minecraft
                else self._simulated(trainer, state)
            )
            state = self._state(trainer)
            gap = FLAT_OUT_PUBLISH_SECONDS if self._orders.pace is FASTEST else PUBLISH_SECONDS
            if state is not self.progress.state or time.perf_counter() > self._published_at + gap:
                self._publish(trainer, state)
        return wait

    def _state(self, trainer: Trainer) -> State:
        fighting = trainer.loop.in_progress or (self._baseline and self._baseline.in_progress)
        if self._orders.paused:
            return (
                State.PAUSING
                if trainer.minecraft and fighting and not self._orders.error
                else State.PAUSED
            )
        if self._orders.baseline:
            return State.BASELINE
        finished = trainer.finished and not (trainer.minecraft and fighting)
        return State.FINISHED if finished else State.TRAINING

    def _simulated(self, trainer: Trainer, state: State) -> float:
        loop = self._baseline_loop(trainer) if self._orders.baseline else trainer.loop
        stepping = self._orders.step and (self._orders.baseline or not trainer.finished)
        if state not in (State.TRAINING, State.BASELINE) and not stepping:
            return IDLE_SECONDS
        watched = stepping or self._orders.pace.times_real is not None
        evaluating = loop is trainer.loop and trainer.selection.underway
        if not stepping and not evaluating and (wait := self._wait(trainer, loop)):
            return wait

        if watched:
            loop.watch(0)
        elif loop.reels:
            loop.reels, self.film = {}, None
        decisions = loop.decisions
        (trainer if loop is trainer.loop else loop).step(one_tick=watched)
        if watched:
            self.film = loop.film(0) or self.film
        if stepping and loop.decisions > decisions:
            self._end_step()
        return 0.0

    def _end_step(self) -> None:
        if self._orders.step:
            self._orders, self._published_at = replace(self._orders, step=False), 0.0

    def _wait(self, trainer: Trainer, loop: Loop) -> float:
        if self._orders.pace.times_real:
            return self._metronome.wait(1 / (rules.TICKS_PER_SECOND * self._orders.pace.times_real))
        if loop is not trainer.loop:
            return self._metronome.wait(loop.task.reflex.decision_ticks / BASELINE_TICKS_PER_SECOND)
        return self._tour.wait(trainer.share_spent) if self._orders.pace.tour else 0.0

    def _in_minecraft(self, trainer: Trainer, state: State) -> float:
        """Both agents share the games. Neither begins an episode while the other is in one."""
        if self._orders.error:
            return IDLE_SECONDS
        baseline = self._baseline_loop(trainer)
        may_begin = state in (State.TRAINING, State.BASELINE) or self._orders.step
        started = baseline.started + trainer.loop.started
        if baseline.in_progress or (self._orders.baseline and not trainer.loop.in_progress):
            loop = baseline
            loop.limit = (
                loop.started + len(loop.reels) if may_begin and self._orders.baseline else 0
            )
            loop.step()
        else:
            loop = trainer.loop
            trainer.step(
                draining=not may_begin or self._orders.baseline or trainer.share_spent >= 1
            )
        if baseline.started + trainer.loop.started > started:
            self._end_step()
        shown = next((arena for arena in loop.reels if loop.fights.active[arena]), None)
        self.film = (None if shown is None else loop.film(shown)) or self.film
        return 0.0

    def _baseline_loop(self, trainer: Trainer) -> Loop:
        if self._baseline is None:
            experiment = trainer.experiment
            world = trainer.minecraft or Simulator(experiment.fight, experiment.settings, 1)
            seed = stream_seed(experiment.settings.training.seed, Stream.BASELINE) + len(
                trainer.baselines
            )
            self._baseline = Loop(
                world,
                random_agent(experiment),
                seed,
                lambda _, finished: self._baseline_results.append(finished),
            )
            self._baseline.keep_traces()
        return self._baseline

    def _publish(self, trainer: Trainer, state: State) -> None:
        if not self._orders.error:
            self._log_baseline(trainer)
            if state is not self.progress.state and state in (State.PAUSED, State.FINISHED):
                trainer.save()
                trainer.archive.wait()
            elif state is State.TRAINING:
                trainer.flush()
        self._published_at = time.perf_counter()
        self.progress = Progress(
            state,
            trainer.record(),
            trainer.latest_policy(),
            trainer.loop.epsilon,
            trainer.schedule.learning_rate(trainer.loop.decisions),
            min(1.0, trainer.share_spent),
            trainer.agent.explain_last_update(),
            tuple(map(replace, trainer.minecraft.statuses)) if trainer.minecraft else (),
            self._orders.error,
            self.progress.failures,
        )

    def _log_baseline(self, trainer: Trainer) -> None:
        if self._baseline_results:
            trainer.add_baseline(Episodes.join(self._baseline_results).frame("random"))
            self._baseline_results.clear()

    def _failed(self, error: Exception) -> None:
        self._orders = replace(self._orders, paused=True, step=False, error=describe(error))
        state = State.PAUSED if self._trainer else State.FAILED
        self.progress = replace(
            self.progress,
            state=state,
            error=self._orders.error,
            failures=self.progress.failures + 1,
        )

    def _finish(self) -> None:
        if self._trainer:
            try:
                self._log_baseline(self._trainer)
            finally:
                self._trainer.close()
            self.progress = replace(self.progress, record=self._trainer.record())
