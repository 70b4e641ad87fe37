"""Collects episodes with an agent in a vector environment, for training, evaluation and demos."""

import math
from collections.abc import Callable

import numpy as np

from core.agents import Agent
from core.agents.agent import ActContext, Steps, checked_choices
from core.envs.vector import NO_ARENAS, VectorEnv
from core.recording.traces import Traces
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.storage.episodes import Episodes
from core.storage.trajectory import Trajectory
from core.training.episode_statistics import EpisodeStatistics, begin_episodes, record_decisions
from core.training.schedule import Schedule
from core.worlds.contract import Status

TRACE_BYTES = 256 * 2**20  # for all arenas; an episode that outgrows its share has no replay


class Rollout:
    """Episode k is played from `seed + k`. Without a `schedule` the agent is greedy and fixed.

    `on_finished` gets the arenas whose episodes have just ended, and those episodes. One that a
    fault cut short has the outcome FAULT.
    """

    def __init__(
        self,
        env: VectorEnv,
        agent: Agent,
        seed: int,
        on_finished: Callable[[Indices, Episodes], None],
        schedule: Schedule | None = None,
        clock: Callable[[], float] = lambda: 0.0,
    ) -> None:
        self.env, self.agent, self.task = env, agent, agent.task
        self._seed, self._on_finished = seed, on_finished
        self._schedule, self._clock = schedule, clock
        self.limit: float = math.inf  # no episode is begun that would take `ended` past this
        self.started = self.ended = self.lost = self.decisions = self.ticks = 0

        arenas, features = len(env.active), len(self.task.feature_names)
        self._statistics = EpisodeStatistics.blank(arenas, features)
        self._due = NO_ARENAS
        self._steps = Steps.blank(arenas, features)
        self._traces = Traces.blank(0, arenas, len(self.task.actions))

    @property
    def in_progress(self) -> int:
        return self.started - self.ended - self.lost

    @property
    def epsilon(self) -> float:
        return self._schedule.epsilon(self.decisions) if self._schedule else 0.0

    @property
    def longest_trace(self) -> int:
        """In decisions; 0 until `keep_traces`."""
        return len(self._traces.rows)

    def step(self, one_tick: bool = False) -> None:
        """Begin episodes in idle arenas, play on, and decide and learn where that is due.

        After an exception in a user's agent or task, the rollout is whole and can step again.
        """
        if not len(self._due):
            self._begin_episodes()
            self._due, lost = self.env.advance(one_tick)
            if len(lost):
                self._lose(lost)
        if len(self._due):
            self._decide(self._due)

    @property
    def episodes_in_progress(self) -> Indices:
        return self._statistics.episodes["episode"][self._unfinished()]

    def move_to(self, env: VectorEnv) -> None:
        """Go on in another fight, with as many arenas. No episode may be in progress."""
        env.take_over_from(self.env)
        self.env, self.task, self.agent.task = env, env.task, env.task
        if self.longest_trace:
            self.keep_traces()

    def drop_unplayed_episodes(self) -> None:
        """Give up those that the environment no longer holds, as after it closed or was loaded."""
        if len(unplayed := np.flatnonzero(self._unfinished() & ~self.env.active)):
            self._lose(unplayed)

    def keep_traces(self) -> None:
        """Note every decision from now on, and keep whatever else a replay needs."""
        experiment, (_, arenas, width) = self.task.experiment, self._traces.rows.shape
        most = experiment.fight.time_limit_ticks // experiment.settings.task.decision_ticks + 2
        rows = min(most, TRACE_BYTES // (4 * width * arenas))
        if rows > self.longest_trace:
            self._traces = Traces.blank(rows, arenas, len(self.task.actions))
        self.env.prepare_replays()

    def trajectory(self, arena: int) -> Trajectory | None:
        """A watched arena's episode so far."""
        recorder, episode = self.env.recorders[arena], self._statistics.episodes[arena].episode
        if not recorder.length:
            return None
        return recorder.trajectory(int(episode), self.task, self._trace(arena))

    def capture(self, arena: int) -> tuple[Callable[[], Trajectory], Floats]:
        """A function that gives the episode which has just ended there, and its trace."""
        episode, trace = int(self._statistics.episodes[arena].episode), self._trace(arena)
        return self.env.replay_of(arena, episode, self._seed + episode, trace), trace

    def state_dict(self) -> StateDict:
        episodes = Episodes(self._statistics.episodes, self._statistics.terms)
        return {
            "env": self.env.state_dict(),
            **episodes.state_dict("episodes", "reward_terms"),
            "features": self._statistics.features,
            "generators": self._statistics.generators,
            "started": self.started,
            "ended": self.ended,
            "lost": self.lost,
            "decisions": self.decisions,
            "ticks": self.ticks,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.env.load_state_dict(saved.part("env"))
        episodes = Episodes(self._statistics.episodes, self._statistics.terms)
        episodes.load_state_dict(saved, "episodes", "reward_terms")
        saved.fill("features", self._statistics.features)
        saved.fill_records("generators", self._statistics.generators)
        self.started, self.ended, self.lost, self.decisions, self.ticks = (
            saved.integer(name, (0, 2**60))
            for name in ("started", "ended", "lost", "decisions", "ticks")
        )
        # With a wrong count, the rollout would wait for ever for an episode that no arena plays.
        unfinished = self._unfinished()
        are_known = self.in_progress == unfinished.sum() and unfinished[self.env.active].all()
        saved.require(are_known, "episodes", "are not those in progress")

    def _begin_episodes(self) -> None:
        wanted = self.limit - (self.ended + self.in_progress)
        if wanted <= 0 or self.in_progress == len(self.env.active):
            return
        ready = self.env.ready_arenas()
        arenas, first_number = ready[: int(min(wanted, len(ready)))], self.started + 1
        seeds = self._seed + first_number + np.arange(len(arenas))
        start = (self.epsilon, self.decisions, self._clock())
        begin_episodes(self._statistics, arenas, seeds, first_number, start)
        self.env.reset(arenas, seeds)
        self.started += len(arenas)

    def _decide(self, due: Indices) -> None:
        seen, is_training = self.env.observe(due), self._schedule is not None
        context = ActContext(due, is_training, self.epsilon, self._statistics.generators)
        chosen = checked_choices(self.agent, seen.features, context)
        completed, ticks, ended = record_decisions(
            self._statistics, self.env.scene, due, seen, chosen, self._steps, self._traces
        )
        self.env.act(due, chosen.actions)
        self._due = NO_ARENAS
        self.decisions += completed
        self.ticks += ticks
        if ended:
            self.ended += ended
            self._report(due[seen.ended])
        if self._schedule and completed:
            learning_rate = self._schedule.learning_rate(self.decisions)
            self.agent.learn(self._steps.head(completed), learning_rate)

    def _lose(self, arenas: Indices) -> None:
        self._statistics.episodes["outcome"][arenas] = Status.FAULT
        self.lost += len(arenas)
        self.agent.forget(arenas)
        self._report(arenas)

    def _report(self, arenas: Indices) -> None:
        episodes = self._statistics.episodes.take(arenas)
        episodes["end_decisions"] = self.decisions
        self._on_finished(arenas, Episodes(episodes, self._statistics.terms.take(arenas, axis=0)))

    def _trace(self, arena: int) -> Floats:
        return self._traces.last(arena, self._statistics.episodes["steps"][arena] + 1)

    def _unfinished(self) -> Array:
        episodes = self._statistics.episodes
        unfinished: Array = (episodes["episode"] > 0) & (episodes["outcome"] == Status.FIGHTING)
        return unfinished
