"""A run on a worker thread, steered by commands. It leaves its newest state for others to read."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

import polars as pl

from core.errors import describe
from core.runs.film import Film
from core.training.conductors import Conductor, MinecraftConductor, SimulatorConductor
from core.training.pace import FASTEST, TOUR, Pace
from core.training.progress import Orders, Progress, State
from core.training.trainer import Trainer
from core.training.worker import IDLE_SECONDS, Worker
from core.user_code import blaming

PUBLISH_SECONDS, FLAT_OUT_PUBLISH_SECONDS = 0.25, 0.5


class Session(Worker):
    def __init__(self, open_trainer: Callable[[], Trainer], pace: Pace = TOUR) -> None:
        super().__init__("session")
        self.progress = Progress()
        self._open_trainer, self._orders = open_trainer, Orders(pace)
        self._conductor: Conductor | None = None
        self._published_at = 0.0
        self._thread.start()

    @property
    def film(self) -> Film | None:
        return self._conductor.film if self._conductor else None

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
        self._with_trainer(Trainer.extend)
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
                if self._conductor:
                    self._conductor.trainer.save_and_wait()
                saved.set_result(None)
            except Exception as error:
                saved.set_exception(error)

        self._commands.put(save)
        return saved

    def _change(self, **orders: Any) -> None:
        self._commands.put(lambda: self._amend(**orders))

    def _amend(self, **orders: Any) -> None:
        self._orders, self._published_at = replace(self._orders, **orders), 0.0

    def _with_trainer(self, command: Callable[[Trainer], None]) -> None:
        self._commands.put(lambda: command((self._conductor or self._open()).trainer))
        self._change()

    def _open(self) -> Conductor:
        trainer = self._open_trainer()
        if trainer.minecraft:
            trainer.minecraft.gives_up = False
        kind = MinecraftConductor if trainer.minecraft else SimulatorConductor
        try:
            self._conductor = kind(trainer)
        except Exception:
            trainer.close()
            raise
        return self._conductor

    def _work(self) -> float:
        if self.progress.state is State.FAILED:
            return IDLE_SECONDS
        conductor = self._conductor or self._open()
        with blaming(*conductor.trainer.experiment.user_code):
            turn = conductor.play(self._orders)
            if turn.stepped and self._orders.step:
                self._amend(step=False)
            state = conductor.state(self._orders)
            gap = FLAT_OUT_PUBLISH_SECONDS if self._orders.pace is FASTEST else PUBLISH_SECONDS
            if state is not self.progress.state or time.perf_counter() > self._published_at + gap:
                self._publish(conductor, state)
        return turn.wait

    def _publish(self, conductor: Conductor, state: State) -> None:
        trainer = conductor.trainer
        if not self._orders.error:
            conductor.log_baseline()
            if state is not self.progress.state and state in (State.PAUSED, State.FINISHED):
                trainer.save_and_wait()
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
            trainer.agent.warm_up_left(),
            trainer.shortfall(),
            trainer.agent.explain_last_update(),
            tuple(map(replace, trainer.minecraft.statuses)) if trainer.minecraft else (),
            self._orders.error,
            self.progress.failures,
        )

    def _failed(self, error: Exception) -> None:
        message, failures = describe(error), self.progress.failures + 1
        self._orders = replace(self._orders, paused=True, step=False, error=message)
        state = State.PAUSED if self._conductor else State.FAILED
        self.progress = replace(self.progress, state=state, error=message, failures=failures)

    def _finish(self) -> None:
        if self._conductor:
            trainer = self._conductor.trainer
            try:
                self._conductor.log_baseline()
            finally:
                trainer.close()
            self.progress = replace(self.progress, record=trainer.record())
