"""Plays a policy in Minecraft, one greedy episode after another, and trains nothing."""

from collections.abc import Callable, Sequence

import polars as pl

from core.envs import make_env
from core.errors import describe
from core.experiment.experiment import Experiment
from core.live.worker import IDLE_SECONDS, Worker
from core.rng import Stream, stream_seed
from core.storage.episodes import IN_MINECRAFT
from core.storage.outcomes import Outcomes
from core.storage.policy import Policy
from core.storage.trajectory import Trajectory
from core.training.evaluation import playing_agent
from core.training.rollout import Rollout
from core.user_code import blaming
from core.worlds.minecraft.address import Address


class GamePlayer(Worker):
    """`on_results` is called on its own thread."""

    def __init__(
        self,
        experiment: Experiment,
        policy: Policy,
        games: Sequence[Address],
        on_results: Callable[[pl.DataFrame], None],
    ) -> None:
        super().__init__("game player")
        self.policy, self._experiment, self._games = policy, experiment, games
        self._on_results = on_results
        self.trajectory: Trajectory | None = None
        self.outcomes, self.status, self.error = Outcomes(), "", ""
        self._rollout: Rollout | None = None
        self._thread.start()

    def _work(self) -> float:
        if self.error:
            return IDLE_SECONDS
        with blaming(*self._experiment.user_code):
            rollout = self._rollout = self._rollout or self._begin()
            rollout.step()
        self.status = str(rollout.env.statuses[0])
        if (active := rollout.env.active).any():
            self.trajectory = rollout.trajectory(int(active.argmax())) or self.trajectory
        return 0.0

    def _begin(self) -> Rollout:
        agent = playing_agent(self._experiment, self.policy, len(self._games))
        seed = stream_seed(self._experiment.settings.training.seed, Stream.HELD_OUT)
        rollout = Rollout(
            make_env(agent.task, self._games),
            agent,
            seed,
            lambda _, finished: self._count(finished.frame(IN_MINECRAFT)),
        )
        rollout.keep_traces()
        return rollout

    def _count(self, results: pl.DataFrame) -> None:
        if len(results):  # or a fault has ended them
            self.outcomes += Outcomes.of(results)
            self._on_results(results)

    def _failed(self, error: Exception) -> None:
        self.error = describe(error)

    def _finish(self) -> None:
        if self._rollout:
            self._rollout.env.close()
