"""Who plays next under a session's orders, the learner or the random baseline, and how soon."""

import time
from typing import NamedTuple

from core import rules
from core.chance import Stream, stream_seed
from core.runs.episodes import Episodes
from core.runs.film import Film
from core.training.evaluation import random_agent
from core.training.loop import Loop
from core.training.pace import FASTEST, Metronome, Pace, Tour
from core.training.progress import Orders, State
from core.training.trainer import BASELINE_EPISODES, Trainer
from core.training.worker import IDLE_SECONDS
from core.worlds.simulator.world import Simulator

BASELINE_TICKS_PER_SECOND = 2000  # unwatched; more would only crowd the plots
BURST_SECONDS = 0.005  # at maximum speed; to heed the orders at every step would slow training
_PLAYING = (State.TRAINING, State.BASELINE)


class Turn(NamedTuple):
    wait: float = 0.0  # seconds until the next
    stepped: bool = False  # it has played what an order to step asks for


class Conductor:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer, experiment = trainer, trainer.experiment
        self.film: Film | None = None  # of the arena being watched, if training is that slow
        self._unlogged: list[Episodes] = []
        self._baseline = Loop(
            trainer.minecraft or Simulator(experiment.fight, experiment.settings, 1),
            random_agent(experiment, experiment.settings.training.arenas),
            stream_seed(experiment.settings.training.seed, Stream.BASELINE)
            + max(BASELINE_EPISODES, len(trainer.baselines)),
            lambda _, finished: self._unlogged.append(finished),
        )
        self._baseline.keep_traces()
        trainer.loop.keep_traces()

    def state(self, orders: Orders) -> State:
        if orders.paused:
            return State.PAUSING if self._must_play_on() and not orders.error else State.PAUSED
        if orders.baseline:
            return State.BASELINE
        is_over = self.trainer.finished and not self._must_play_on()
        return State.FINISHED if is_over else State.TRAINING

    def play(self, orders: Orders) -> Turn:
        raise NotImplementedError

    def log_baseline(self) -> None:
        if self._unlogged:
            self.trainer.add_baseline(Episodes.join(self._unlogged).frame("random"))
            self._unlogged.clear()

    def _must_play_on(self) -> bool:
        return False


class SimulatorConductor(Conductor):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__(trainer)
        self._metronome, self._tour = Metronome(), Tour(0)
        self._orders: Orders | None = None

    def play(self, orders: Orders) -> Turn:
        trainer = self.trainer
        if orders is not self._orders:  # a tour does not make up for the time under other orders
            self._orders, self._tour = orders, Tour(trainer.share_spent)
        stepping = orders.step and (orders.baseline or not trainer.finished)
        if not stepping and self.state(orders) not in _PLAYING:
            return Turn(IDLE_SECONDS)
        loop = self._baseline if orders.baseline else trainer.loop
        evaluating = loop is trainer.loop and trainer.is_evaluating
        if not stepping and not evaluating and (wait := self._wait(orders.pace, loop)):
            return Turn(wait)

        watched = stepping or orders.pace.times_real is not None
        if watched:
            loop.watch(0)
        elif loop.reels:
            loop.reels, self.film = {}, None
        decisions = loop.decisions
        (loop if orders.baseline else trainer).step(one_tick=watched)
        if watched:
            self.film = loop.film(0) or self.film
        elif orders.pace is FASTEST and loop is trainer.loop:
            self._burst()
        return Turn(stepped=loop.decisions > decisions)

    def _burst(self) -> None:
        until = time.perf_counter() + BURST_SECONDS
        while not self.trainer.finished and time.perf_counter() < until:
            self.trainer.step()

    def _wait(self, pace: Pace, loop: Loop) -> float:
        if pace.times_real:
            return self._metronome.wait(1 / (rules.TICKS_PER_SECOND * pace.times_real))
        if loop is self._baseline:
            return self._metronome.wait(loop.task.reflex.decision_ticks / BASELINE_TICKS_PER_SECOND)
        return self._tour.wait(self.trainer.share_spent) if pace.tour else 0.0


class MinecraftConductor(Conductor):
    """Both agents share the games. Neither begins an episode while the other is in one."""

    def play(self, orders: Orders) -> Turn:
        if orders.error:
            return Turn(IDLE_SECONDS)
        trainer, baseline = self.trainer, self._baseline
        may_begin = orders.step or self.state(orders) in _PLAYING
        started = baseline.started + trainer.loop.started
        if baseline.in_progress or (orders.baseline and not trainer.loop.in_progress):
            loop = baseline
            loop.limit = loop.started + len(loop.reels) if may_begin and orders.baseline else 0
            loop.step()
        else:
            loop = trainer.loop
            trainer.step(draining=not may_begin or orders.baseline or trainer.share_spent >= 1)
        shown = next((arena for arena in loop.reels if loop.fights.active[arena]), None)
        self.film = (None if shown is None else loop.film(shown)) or self.film
        return Turn(stepped=baseline.started + trainer.loop.started > started)

    def _must_play_on(self) -> bool:
        return bool(self.trainer.loop.in_progress or self._baseline.in_progress)
