"""Demo fights, in an arena of their own: by a policy, or by a person at the keyboard."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from core import rules
from core.agents import ActContext, Agent
from core.envs import make_env
from core.errors import describe
from core.experiment.controls import ACTION_CONTROLS
from core.experiment.experiment import Experiment
from core.live.pacing import RateLimiter
from core.live.worker import IDLE_SECONDS, Worker
from core.records import Floats, Indices
from core.rng import Stream, stream_seed
from core.storage.episodes import Episodes
from core.storage.policy import Policy
from core.storage.trajectory import Trajectory
from core.tasks import make_task
from core.training.rollout import Rollout
from core.user_code import blaming

END_SECONDS = 0.8  # that a fight's end stays on show
HUMAN = "human"
KEY_HINTS = {"move": "W S walk", "strafe": "A D sidestep", "turn": "← → turn"} | {
    "jump": "J jump",
    "sprint": "R sprint",
    "crouch": "C crouch",
    "attack": "F attack",
    "pitch": "I K look",
    "use": "E use",
    "hotbar": "1 to 9 weapon",
}


class HumanAgent(Agent):
    """Plays the task's action that is nearest to the keys held, or else keeps its last."""

    learns = False

    def __init__(self, experiment: Experiment) -> None:
        task = make_task(experiment.adapted({"training.arenas": 1}))
        super().__init__(task, experiment.settings.custom, np.random.default_rng())
        self.wanted: dict[str, float] = {}  # the controls that the keys hold
        self._action = 0
        self.is_ready = False  # a key has been pressed since the last fight

    @property
    def instructions(self) -> str:
        used = [name for name in KEY_HINTS if any(action[name] for action in self.task.actions)]
        return f"{', '.join(KEY_HINTS[name] for name in used)}."

    def act(self, features: Floats, context: ActContext) -> Indices:
        wanted, actions = self.wanted, self.task.reflex.actions
        wanted = {"hotbar": actions[self._action].hotbar} | wanted  # it stays in hand
        mismatch = np.sum(
            [np.abs(actions[name] - float(wanted.get(name, 0))) for name in ACTION_CONTROLS], 0
        )
        if mismatch[self._action] > mismatch.min():
            self._action = int(mismatch.argmin())
        return np.array([self._action])


class Demo(NamedTuple):
    """Who fights next, how fast, and for how many seconds at most."""

    run: object  # a token of the run on show, so that a demo of an earlier run can be dropped
    make_agent: Callable[[], Agent]
    title: str
    times_real: float = 1.0
    seconds: float = np.inf
    # The policy that its agent should have by now, and the one that it has.
    newest_policy: Callable[[], Policy | None] = lambda: None
    policy: Policy | None = None


class DemoFailure(NamedTuple):
    run: object
    message: str


class DemoPlayer(Worker):
    """Plays one fight after another. It asks `next_demo` for each, and rests while that is None."""

    def __init__(
        self,
        next_demo: Callable[[], Demo | None],
        on_human_result: Callable[[Demo, pl.DataFrame], None],
    ) -> None:
        super().__init__("demo player")
        self.showing: tuple[Trajectory, Demo] | None = None
        self.frozen = False
        self.failure: DemoFailure | None = None
        self._run_token: object = None  # of the last demo
        self._next_demo, self._on_human_result = next_demo, on_human_result
        self._fight: tuple[Rollout, Demo, float] | None = None
        self._fights = 0
        self._end_shown_until = 0.0
        self._limiter = RateLimiter()
        self._thread.start()

    def skip(self) -> None:
        """End the fight on show at once."""

        def skip() -> None:
            self._fight, self.showing, self._end_shown_until, self.failure = None, None, 0.0, None

        self._commands.put(skip)

    def _work(self) -> float:
        if self.frozen or self.failure or time.perf_counter() < self._end_shown_until:
            return IDLE_SECONDS
        self._fight = self._fight or self._begin()
        if self._fight is None:
            return IDLE_SECONDS
        rollout, demo, deadline = self._fight
        if isinstance(rollout.agent, HumanAgent) and rollout.started and not rollout.agent.is_ready:
            return IDLE_SECONDS
        if wait := self._limiter.wait(1 / (rules.TICKS_PER_SECOND * demo.times_real)):
            return wait
        with blaming(*rollout.task.experiment.user_code):
            if (newest := demo.newest_policy()) and newest is not demo.policy:
                newest.load_into(rollout.agent)
                demo = demo._replace(policy=newest)
                self._fight = rollout, demo, deadline
            rollout.step(one_tick=True)
        if trajectory := rollout.trajectory(0):
            self.showing = trajectory, demo
        if rollout.ended or time.perf_counter() > deadline:
            self._fight = None
            self._end_shown_until = time.perf_counter() + END_SECONDS * rollout.ended
        return 0.0

    def _begin(self) -> tuple[Rollout, Demo, float] | None:
        demo = self._next_demo()
        if demo is None:
            return None
        self._run_token = demo.run
        agent = demo.make_agent()
        experiment = agent.task.experiment

        def finished(arenas: Indices, episodes: Episodes) -> None:
            if isinstance(agent, HumanAgent):
                agent.is_ready = False
                self._on_human_result(demo, episodes.frame(HUMAN))

        self._fights += 1
        seed = stream_seed(experiment.settings.training.seed, Stream.DEMO) + self._fights
        rollout = Rollout(make_env(agent.task), agent, seed, finished)
        rollout.keep_traces()
        rollout.env.watch(0)
        return rollout, demo, time.perf_counter() + demo.seconds

    def _failed(self, error: Exception) -> None:
        self.failure, self._fight = DemoFailure(self._run_token, describe(error)), None
