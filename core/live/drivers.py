"""Carries out a session's requests: who plays next, the learner or the baseline, and how soon.

Whatever is requested, the learner's rollout sees the same calls in the same order, so watching,
pausing and pacing never change a run. The baseline has a rollout of its own, and learning stands
still while it plays.
"""

import math
import time
from abc import ABC, abstractmethod
from typing import NamedTuple

from core import rules
from core.live.messages import Requests, SessionState
from core.live.pacing import FASTEST, LearningPacer, Pace, RateLimiter
from core.live.worker import IDLE_SECONDS
from core.rng import Stream, stream_seed
from core.runs.active_run import ActiveRun
from core.storage.episodes import Episodes
from core.storage.trajectory import Trajectory
from core.training.evaluation import BASELINE_EPISODES, playing_agent
from core.training.rollout import Rollout

BASELINE_TICKS_PER_SECOND = 2000  # unwatched; more would only crowd the plots
BURST_SECONDS = 0.005  # at maximum speed; to read the requests at every step would slow training
_PLAYING = (SessionState.TRAINING, SessionState.BASELINE)


class DriverResult(NamedTuple):
    wait: float = 0.0  # seconds until the next call
    stepped: bool = False  # it has played what a request to step asks for


class Driver(ABC):
    def __init__(self, run: ActiveRun, baseline_arenas: int) -> None:
        self.run, self._trainer = run, run.trainer
        self.trajectory: Trajectory | None = None  # of the arena being watched, if one is
        self._unlogged: list[Episodes] = []
        self._baseline_arenas, self._baseline_agent = baseline_arenas, "random"
        self._baseline = self._new_baseline()
        run.trainer.rollout.keep_traces()

    def state(self, requests: Requests) -> SessionState:
        if requests.paused:
            is_pausing = self._must_play_on() and not requests.error
            return SessionState.PAUSING if is_pausing else SessionState.PAUSED
        if requests.baseline:
            return SessionState.BASELINE
        is_over = self._trainer.finished and not self._must_play_on()
        return SessionState.FINISHED if is_over else SessionState.TRAINING

    @abstractmethod
    def play(self, requests: Requests) -> DriverResult: ...

    def log_baseline(self) -> None:
        if self._unlogged:
            self.run.add_baseline(Episodes.join(self._unlogged).frame(self._baseline_agent))
            self._unlogged.clear()

    def _change_baseline(self, agent: str) -> None:
        if agent != self._baseline_agent:
            self.log_baseline()  # now, as its rows say how far training had come
        if agent and agent != self._baseline_agent:
            before, self._baseline_agent = self._baseline_agent, agent
            try:
                self._baseline = self._new_baseline()
            except Exception:
                self._baseline_agent = before
                raise

    def _new_baseline(self) -> Rollout:
        """Where it must share the arenas it plays the stage that is on, which is not logged."""
        run, env = self.run, self._trainer.env
        is_full_fight = env.has_spare_arenas or not self._trainer.curriculum.stages_left
        experiment = run.experiment if is_full_fight else env.task.experiment
        agent = playing_agent(
            experiment.with_agent(self._baseline_agent), None, self._baseline_arenas
        )
        played = max(BASELINE_EPISODES, len(run.logs.baselines))
        rollout = Rollout(
            env.for_another(agent.task),
            agent,
            stream_seed(experiment.settings.training.seed, Stream.BASELINE) + played,
            lambda _, finished: self._unlogged.extend([finished] * is_full_fight),
        )
        rollout.keep_traces()
        return rollout

    def _must_play_on(self) -> bool:
        return False


class PausableDriver(Driver):
    """Stops at any tick, and keeps to the pace that is asked for."""

    def __init__(self, run: ActiveRun) -> None:
        super().__init__(run, baseline_arenas=1)
        self._limiter, self._pacer = RateLimiter(), LearningPacer(0, 0)
        self._requests: Requests | None = None

    def play(self, requests: Requests) -> DriverResult:
        if requests is not self._requests:  # time spent under other requests is not made up for
            self._requests, self._pacer = requests, LearningPacer(*self._how_far())
        is_training = not requests.baseline
        if not requests.error:
            self._change_baseline(requests.baseline)
        stepping = requests.step and not (is_training and self._trainer.finished)
        if not stepping and self.state(requests) not in _PLAYING:
            return DriverResult(IDLE_SECONDS)
        is_paced = not stepping and not (is_training and self.run.is_evaluating)
        if is_paced and (wait := self._wait(requests.pace, is_training)):
            return DriverResult(wait)

        rollout = self._trainer.rollout if is_training else self._baseline
        watched = stepping or requests.pace.times_real is not None
        if watched:
            rollout.env.watch(0)
        elif rollout.env.recorders:
            rollout.env.recorders, self.trajectory = {}, None
        decisions = rollout.decisions
        (self.run if is_training else rollout).step(one_tick=watched)
        if watched:
            self.trajectory = rollout.trajectory(0) or self.trajectory
        elif requests.pace is FASTEST and is_training:
            self._burst()
        return DriverResult(stepped=rollout.decisions > decisions)

    def _burst(self) -> None:
        until = time.perf_counter() + BURST_SECONDS
        while not self._trainer.finished and time.perf_counter() < until:
            self.run.step()

    def _wait(self, pace: Pace, is_training: bool) -> float:
        if pace.times_real:
            return self._limiter.wait(1 / (rules.TICKS_PER_SECOND * pace.times_real))
        if not is_training:
            ticks = self._baseline.task.reflex.decision_ticks
            return self._limiter.wait(ticks / BASELINE_TICKS_PER_SECOND)
        return self._pacer.wait(*self._how_far()) if pace.spreads_budget else 0.0

    def _how_far(self) -> tuple[float, float]:
        return self._trainer.share_spent, self._trainer.recent_wins.risen


class RealTimeDriver(Driver):
    """Plays every episode to its end. Both agents share the arenas, and take turns by episodes."""

    def __init__(self, run: ActiveRun) -> None:
        super().__init__(run, baseline_arenas=len(run.trainer.env.active))

    def play(self, requests: Requests) -> DriverResult:
        if requests.error:
            return DriverResult(IDLE_SECONDS)
        if not self._baseline.in_progress:
            self._change_baseline(requests.baseline)
        learner, baseline = self._trainer.rollout, self._baseline
        may_begin = requests.step or self.state(requests) in _PLAYING
        started = baseline.started + learner.started
        if baseline.in_progress or (requests.baseline and not learner.in_progress):
            playing = baseline
            baseline.limit = (
                math.inf if may_begin and requests.baseline == self._baseline_agent else 0
            )
            baseline.step()
        else:
            playing = learner
            is_spent, env = self._trainer.share_spent >= 1, learner.env
            self.run.step(draining=not may_begin or bool(requests.baseline) or is_spent)
            if learner.env is not env:  # a new stage
                self._baseline = self._new_baseline()
        if (active := playing.env.active).any():
            self.trajectory = playing.trajectory(int(active.argmax())) or self.trajectory
        return DriverResult(stepped=baseline.started + learner.started > started)

    def _must_play_on(self) -> bool:
        return bool(self._trainer.rollout.in_progress or self._baseline.in_progress)


def make_driver(run: ActiveRun) -> Driver:
    return PausableDriver(run) if run.trainer.env.can_pause else RealTimeDriver(run)
