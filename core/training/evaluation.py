"""Greedy play, for measuring. Every episode that starts is played to its end."""

from collections.abc import Callable
from typing import Any

import polars as pl

from core.agents import Agent, make_agent
from core.chance import Stream, stream_seed
from core.experiment.experiment import Experiment
from core.runs.episodes import Episodes
from core.tasks import make_task
from core.training.loop import Loop
from core.worlds.contract import World
from core.worlds.simulator.world import Simulator

MOST_ARENAS = 256
HELD_OUT_EPISODES = 1000


def random_agent(experiment: Experiment) -> Agent:
    return make_agent(make_task(experiment.with_agent("random")))


class Evaluation:
    """Plays `episodes` episodes of one of the experiment's streams, a step at a time."""

    def __init__(
        self, agent: Agent, episodes: int, stream: Stream, world: World | None = None
    ) -> None:
        experiment = agent.task.experiment
        self._name = experiment.agent_name
        self._blocks: list[Episodes] = []
        self.loop = Loop(
            world or Simulator(experiment.fight, experiment.settings, min(episodes, MOST_ARENAS)),
            agent,
            stream_seed(experiment.settings.training.seed, stream),
            lambda arenas, finished: self._blocks.append(finished),
        )
        self.loop.limit = episodes

    @property
    def done(self) -> bool:
        return self.loop.ended >= self.loop.limit

    def play(self, on_progress: Callable[[int], None] = lambda episodes: None) -> pl.DataFrame:
        """To the end, in one go."""
        while not self.done:
            self.loop.step()
            on_progress(self.loop.ended)
        return self.results()

    def results(self) -> pl.DataFrame:
        return Episodes.join(self._blocks).frame(self._name)


def summarise(results: pl.DataFrame) -> dict[str, Any]:
    """The figures that `evaluate` reports. The interval is Wilson's, at 95%."""
    from scipy.stats import binomtest  # slow to import

    wins = int((results["outcome"] == "win").sum())
    interval = binomtest(wins, len(results)).proportion_ci(method="wilson")
    columns = ("return", "ticks", "kills", "damage_dealt", "damage_taken")
    return {
        "episodes": len(results),
        "win_rate": wins / len(results),
        "win_rate_interval": [float(interval.low), float(interval.high)],
        **{f"mean_{column}": results[column].mean() for column in columns},
    }
