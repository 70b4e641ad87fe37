"""A run on a worker thread, steered by commands. It leaves its newest state for others to read."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from core.errors import describe
from core.live.drivers import Driver, make_driver
from core.live.messages import Progress, Requests, SessionState
from core.live.pacing import FASTEST, PACED, Pace
from core.live.worker import IDLE_SECONDS, Worker
from core.runs.active_run import ActiveRun
from core.storage.trajectory import Trajectory
from core.user_code import blaming

PUBLISH_SECONDS, FASTEST_PUBLISH_SECONDS = 0.25, 0.5


class Session(Worker):
    def __init__(self, open_run: Callable[[], ActiveRun], pace: Pace = PACED) -> None:
        super().__init__("session")
        self.progress = Progress()
        self._open_run, self._requests = open_run, Requests(pace)
        self._driver: Driver | None = None
        self._published_at = 0.0
        self._thread.start()

    @property
    def trajectory(self) -> Trajectory | None:
        return self._driver.trajectory if self._driver else None

    def take_recent_fight(self) -> Callable[[], Trajectory] | None:
        """A training episode that has ended lately, and has not been taken yet."""
        with suppress(IndexError):
            return self._driver.run.recent_fights.pop() if self._driver else None
        return None

    def pause(self, paused: bool) -> None:
        self._change(paused=paused, step=False, error="")

    def play_baseline(self, agent: str) -> None:
        """With no agent, the learner goes on."""
        self._change(baseline=agent)

    def set_pace(self, pace: Pace) -> None:
        self._change(pace=pace)

    def step(self) -> None:
        """Pause, and play one more decision; in Minecraft, one more episode."""
        self._change(paused=True, step=True, error="")

    def tune(self, key: str, value: float | None) -> None:
        self._with_run(lambda run: run.tune(key, value))

    def extend(self) -> None:
        self._with_run(ActiveRun.extend)
        self.pause(False)

    def add_baseline(self, results: pl.DataFrame) -> None:
        self._with_run(lambda run: run.add_baseline(results))

    def rename(self, name: str) -> None:
        self._with_run(lambda run: setattr(run.manifest, "name", name))

    def save(self) -> Future[None]:
        """Bring the run's folder up to date."""
        saved: Future[None] = Future()

        def save() -> None:
            try:
                if self._driver:
                    self._driver.run.save_and_wait()
                saved.set_result(None)
            except Exception as error:
                saved.set_exception(error)

        self._commands.put(save)
        return saved

    def _change(self, **requests: Any) -> None:
        self._commands.put(lambda: self._amend(**requests))

    def _amend(self, **requests: Any) -> None:
        self._requests, self._published_at = replace(self._requests, **requests), 0.0

    def _with_run(self, command: Callable[[ActiveRun], None]) -> None:
        self._commands.put(lambda: command((self._driver or self._open()).run))
        self._change()

    def _open(self) -> Driver:
        run = self._open_run()
        try:
            run.trainer.env.keep_trying()
            self._driver = make_driver(run)
        except Exception:
            run.close()
            raise
        return self._driver

    def _work(self) -> float:
        if self.progress.state is SessionState.FAILED:
            return IDLE_SECONDS
        driver = self._driver or self._open()
        with blaming(*driver.run.experiment.user_code):
            result = driver.play(self._requests)
            if result.stepped and self._requests.step:
                self._amend(step=False)
            state = driver.state(self._requests)
            gap = FASTEST_PUBLISH_SECONDS if self._requests.pace is FASTEST else PUBLISH_SECONDS
            if state is not self.progress.state or time.perf_counter() > self._published_at + gap:
                self._publish(driver, state)
        return result.wait

    def _publish(self, driver: Driver, state: SessionState) -> None:
        run, trainer = driver.run, driver.run.trainer
        if not self._requests.error:
            driver.log_baseline()
            if state is not self.progress.state and state in (
                SessionState.PAUSED,
                SessionState.FINISHED,
            ):
                run.save_and_wait()
            elif state is SessionState.TRAINING:
                run.flush()
        self._published_at = time.perf_counter()
        self.progress = Progress(
            state,
            run.record(),
            trainer.latest_policy(),
            trainer.rollout.epsilon,
            trainer.schedule.learning_rate(trainer.rollout.decisions),
            min(1.0, trainer.share_spent),
            trainer.agent.warm_up_left(),
            trainer.shortfall(),
            trainer.agent.explain_last_update(),
            tuple(map(replace, trainer.env.statuses)),
            self._requests.error,
            self.progress.failures,
            risen=trainer.recent_wins.risen,
        )

    def _failed(self, error: Exception) -> None:
        message, failures = describe(error), self.progress.failures + 1
        self._requests = replace(self._requests, paused=True, step=False, error=message)
        state = SessionState.PAUSED if self._driver else SessionState.FAILED
        self.progress = replace(self.progress, state=state, error=message, failures=failures)

    def _finish(self) -> None:
        if self._driver:
            run = self._driver.run
            try:
                self._driver.log_baseline()
            finally:
                run.close()
            self.progress = replace(self.progress, record=run.record())
