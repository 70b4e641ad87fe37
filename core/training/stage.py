"""Fights for show, in a world of their own: exhibitions by a policy, and a person's own."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from core import rules
from core.agents import Agent
from core.chance import Stream, stream_seed
from core.errors import describe
from core.experiment.experiment import Experiment
from core.records import Array, Floats, Indices
from core.runs.episodes import Episodes
from core.runs.film import Film
from core.tasks import make_task
from core.training.loop import Loop
from core.training.pace import Metronome
from core.training.worker import IDLE_SECONDS, Worker
from core.user_code import blaming
from core.worlds.simulator.world import Simulator

CURTAIN_SECONDS = 0.8  # that a fight's end stays on show
HUMAN = "human"


class HumanAgent(Agent):
    """Plays the task's action that is nearest to the keys held, or else keeps its last."""

    learns = False

    def __init__(self, experiment: Experiment) -> None:
        task = make_task(experiment.adapted({"training.arenas": 1}))
        super().__init__(task, experiment.settings.custom, np.random.default_rng())
        self.keys = (0.0, 0.0, 0.0)  # move, strafe and turn
        self.action = 0
        self.is_ready = False  # a key has been pressed since the last fight

    @property
    def instructions(self) -> str:
        hints = zip(
            ("W S walk", "A D sidestep", "← → turn"), self.task.reflex.actions.T, strict=True
        )
        keys = [hint for hint, control in hints if control.any()]
        return f"{', '.join(keys)}."

    def values(self, features: Floats) -> Array:
        mismatch = np.abs(self.task.reflex.actions - self.keys).sum(axis=1)
        if mismatch[self.action] > mismatch.min():
            self.action = int(mismatch.argmin())
        return np.eye(len(mismatch))[[self.action]]


class Act(NamedTuple):
    """Who fights next, how fast, and for how many seconds at most."""

    run: object  # that it belongs to, by which one left over from another is known
    make_agent: Callable[[], Agent]
    title: str
    times_real: float = 1.0
    seconds: float = np.inf


class Failure(NamedTuple):
    run: object
    message: str


class Stage(Worker):
    """Plays one fight after another. It asks `next_act` for each, and rests while that is None."""

    def __init__(
        self,
        next_act: Callable[[], Act | None],
        on_human_result: Callable[[Act, pl.DataFrame], None],
    ) -> None:
        super().__init__("stage")
        self.showing: tuple[Film, Act] | None = None
        self.frozen = False
        self.failure: Failure | None = None
        self._run_token: object = None  # of the last act
        self._next_act, self._on_human_result = next_act, on_human_result
        self._fight: tuple[Loop, Act, float] | None = None
        self._fights = 0
        self._curtain_until = 0.0
        self._metronome = Metronome()
        self._thread.start()

    def cut(self) -> None:
        """End the fight on show at once."""

        def cut() -> None:
            self._fight, self.showing, self._curtain_until, self.failure = None, None, 0.0, None

        self._commands.put(cut)

    def _work(self) -> float:
        if self.frozen or self.failure or time.perf_counter() < self._curtain_until:
            return IDLE_SECONDS
        self._fight = self._fight or self._begin()
        if self._fight is None:
            return IDLE_SECONDS
        loop, act, deadline = self._fight
        if isinstance(loop.agent, HumanAgent) and loop.started and not loop.agent.is_ready:
            return IDLE_SECONDS
        if wait := self._metronome.wait(1 / (rules.TICKS_PER_SECOND * act.times_real)):
            return wait
        with blaming(*loop.task.experiment.user_code):
            loop.step(one_tick=True)
        if film := loop.film(0):
            self.showing = film, act
        if loop.ended or time.perf_counter() > deadline:
            self._fight = None
            self._curtain_until = time.perf_counter() + CURTAIN_SECONDS * loop.ended
        return 0.0

    def _begin(self) -> tuple[Loop, Act, float] | None:
        act = self._next_act()
        if act is None:
            return None
        self._run_token = act.run
        agent = act.make_agent()
        experiment = agent.task.experiment

        def finished(arenas: Indices, episodes: Episodes) -> None:
            if isinstance(agent, HumanAgent):
                agent.is_ready = False
                self._on_human_result(act, episodes.frame(HUMAN))

        self._fights += 1
        seed = stream_seed(experiment.settings.training.seed, Stream.EXHIBITION) + self._fights
        loop = Loop(Simulator(experiment.fight, experiment.settings, 1), agent, seed, finished)
        loop.keep_traces()
        loop.watch(0)
        return loop, act, time.perf_counter() + act.seconds

    def _failed(self, error: Exception) -> None:
        self.failure, self._fight = Failure(self._run_token, describe(error)), None
