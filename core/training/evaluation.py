"""Greedy play, for measuring. Every episode that starts is played to its end."""

import math
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import Any

import polars as pl

from core.agents import Agent, make_agent
from core.envs import make_env
from core.experiment.experiment import Experiment
from core.rng import Stream, stream_seed
from core.storage.episodes import Episodes
from core.storage.outcomes import Outcomes
from core.storage.policy import Policy
from core.tasks import make_task
from core.threads import ONE_THREAD, Threads
from core.training.rollout import Rollout
from core.worlds.minecraft.address import Address

MOST_ARENAS = 256
HELD_OUT_EPISODES = 1000
BASELINE_EPISODES = 200


def playing_agent(experiment: Experiment, policy: Policy | None, arenas: int) -> Agent:
    """A new agent with a task of its own, so that its play changes nothing of anyone else's."""
    experiment = experiment.adapted({"training.arenas": arenas})
    return policy.agent_for(experiment) if policy else make_agent(make_task(experiment))


class Evaluation:
    """Plays `episodes` episodes of one of the experiment's streams, a step at a time."""

    def __init__(
        self,
        experiment: Experiment,
        policy: Policy | None,
        episodes: int,
        stream: Stream,
        games: Sequence[Address] = (),
        threads: Threads = ONE_THREAD,
    ) -> None:
        """Without a `policy`, the experiment's agent plays as it is made."""
        agent = playing_agent(experiment, policy, len(games) or min(episodes, MOST_ARENAS))
        self._name = agent.task.experiment.agent_name
        self._blocks: list[Episodes] = []
        self.rollout = Rollout(
            make_env(agent.task, games, stream is Stream.SELECTION, threads),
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


def random_baseline(experiment: Experiment) -> Evaluation:
    return Evaluation(experiment.with_agent("random"), None, BASELINE_EPISODES, Stream.BASELINE)


def wilson_interval(wins: int, episodes: int) -> list[float]:
    """At 95%. scipy.stats has it too, but takes longer to import than most evaluations take."""
    z = NormalDist().inv_cdf(0.975)
    middle = (wins + z**2 / 2) / (episodes + z**2)
    half = z * math.sqrt(wins * (episodes - wins) / episodes + z**2 / 4) / (episodes + z**2)
    return [middle - half if wins else 0.0, middle + half if wins < episodes else 1.0]


def summarise(results: pl.DataFrame) -> dict[str, Any]:
    """The figures that `evaluate` reports."""
    outcomes = Outcomes.of(results)
    columns = ("return", "ticks", "kills", "damage_dealt", "damage_taken")
    return {
        "episodes": len(results),
        **outcomes.model_dump(),
        "win_rate": outcomes.win_rate,
        "win_rate_interval": wilson_interval(outcomes.wins, len(results)),
        **{f"mean_{column}": results[column].mean() for column in columns},
    }
