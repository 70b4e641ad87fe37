"""Greedy play, for measuring. Every episode that starts is played to its end."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
lazy from scipy.stats import binomtest

from core.agents import Agent, make_agent
from core.envs import make_env
from core.experiment.experiment import Experiment
from core.rng import Stream, stream_seed
from core.storage.episodes import Episodes
from core.storage.outcomes import Outcomes
from core.storage.policy import Policy
from core.tasks import make_task
from core.training.rollout import Rollout
from core.worlds.minecraft.address import Address

MOST_ARENAS = 256
HELD_OUT_EPISODES = 1000


def playing_agent(experiment: Experiment, policy: Policy | None, arenas: int) -> Agent:
    """A new agent with a task of its own, so that its play changes nothing of anyone else's."""
    experiment = experiment.adapted({"training.arenas": arenas})
    return policy.agent_for(experiment) if policy else make_agent(make_task(experiment))


def random_agent(experiment: Experiment, arenas: int = 1) -> Agent:
    return playing_agent(experiment.with_agent("random"), None, arenas)


class Evaluation:
    """Plays `episodes` episodes of one of the experiment's streams, a step at a time."""

    def __init__(
        self,
        experiment: Experiment,
        policy: Policy | None,
        episodes: int,
        stream: Stream,
        games: Sequence[Address] = (),
    ) -> None:
        """Without a `policy`, the experiment's agent plays as it is made."""
        agent = playing_agent(experiment, policy, len(games) or min(episodes, MOST_ARENAS))
        self._name = agent.task.experiment.agent_name
        self._blocks: list[Episodes] = []
        self.rollout = Rollout(
            make_env(agent.task, games, varied=stream is Stream.SELECTION),
            agent,
            stream_seed(experiment.settings.training.seed, stream),
            lambda arenas, finished: self._blocks.append(finished),
        )
        self.rollout.limit = episodes

    @property
    def done(self) -> bool:
        return self.rollout.ended >= self.rollout.limit

    def play(self, on_progress: Callable[[int], None] = lambda episodes: None) -> pl.DataFrame:
        """To the end, in one go."""
        while not self.done:
            self.rollout.step()
            on_progress(self.rollout.ended)
        return self.results()

    def results(self) -> pl.DataFrame:
        return Episodes.join(self._blocks).frame(self._name)


def summarise(results: pl.DataFrame) -> dict[str, Any]:
    """The figures that `evaluate` reports. The interval is Wilson's, at 95%."""

    outcomes = Outcomes.of(results)
    interval = binomtest(outcomes.wins, len(results)).proportion_ci(method="wilson")
    columns = ("return", "ticks", "kills", "damage_dealt", "damage_taken")
    return {
        "episodes": len(results),
        **outcomes.model_dump(),
        "win_rate": outcomes.win_rate,
        "win_rate_interval": [float(interval.low), float(interval.high)],
        **{f"mean_{column}": results[column].mean() for column in columns},
    }
