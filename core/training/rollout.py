"""Collects episodes with an agent in a vector environment, for training, evaluation and demos."""

import math
from collections.abc import Callable

import numpy as np

from core.agents import Agent
from core.agents.agent import ActContext, checked_choices
from core.envs.vector import NO_ARENAS, VectorEnv
from core.records import Indices
from core.saving import SavedState, StateDict
from core.storage.episodes import Episodes
from core.training.episode_tracker import EpisodeTracker
from core.training.schedule import Schedule


class Rollout(EpisodeTracker):
    """Episode k is played from `seed + k`. Without a `schedule` the agent is greedy and fixed."""

    def __init__(
        self,
        env: VectorEnv,
        agent: Agent,
        seed: int,
        on_finished: Callable[[Indices, Episodes], None],
        schedule: Schedule | None = None,
        clock: Callable[[], float] = lambda: 0.0,
    ) -> None:
        super().__init__(env, on_finished, clock)
        self.agent, self._seed, self._schedule = agent, seed, schedule
        self.limit: float = math.inf  # no episode is begun that would take `ended` past this
        self._due = NO_ARENAS

    @property
    def epsilon(self) -> float:
        return self._schedule.epsilon(self.decisions) if self._schedule else 0.0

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
        self.untraced = self.started
        # With a wrong count, the rollout would wait for ever for an episode that no arena plays.
        unfinished = self._unfinished()
        are_known = self.in_progress == unfinished.sum() and unfinished[self.env.active].all()
        saved.require(are_known, "episodes", "are not those in progress")

    def _begin_episodes(self) -> None:
        wanted = self.limit - (self.ended + self.in_progress)
        if wanted <= 0 or self.in_progress == len(self.env.active):
            return
        ready = self.env.ready_arenas()
        arenas = ready[: int(min(wanted, len(ready)))]
        seeds = self._seed + self.started + 1 + np.arange(len(arenas))
        self._note_starts(arenas, seeds, self.epsilon)
        self.env.reset(arenas, seeds)

    def _decide(self, due: Indices) -> None:
        seen, is_training = self.env.observe(due), self._schedule is not None
        context = ActContext(due, is_training, self.epsilon, self._statistics.generators)
        chosen = checked_choices(self.agent, seen.features, context)
        completed, ended = self._note_decisions(due, seen, chosen)
        self.env.act(due, chosen.actions)
        self._due = NO_ARENAS
        if ended:
            self._report(due[seen.ended])
        if self._schedule and completed:
            learning_rate = self._schedule.learning_rate(self.decisions)
            self.agent.learn(self._steps.head(completed), learning_rate)

    def _lose(self, arenas: Indices) -> None:
        self.agent.forget(arenas)
        super()._lose(arenas)

    def _seed_in(self, arena: int) -> int:
        return self._seed + int(self._statistics.episodes[arena].episode)
