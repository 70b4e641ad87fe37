"""Zombie Arena from Python. The commands are thin wrappers around these functions."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path

import polars as pl

from core.agents import make_agent
from core.chance import Stream
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.runs.folder import RunFolder
from core.runs.policy import Policy
from core.runs.record import RunRecord
from core.tasks import make_task
from core.training.evaluation import HELD_OUT_EPISODES, Evaluation, summarise
from core.training.opening import open_trainer
from core.training.rehearsal import ready_to_play
from core.training.trainer import Trainer
from core.user_code import blaming
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.world import Minecraft

__all__ = ["Policy", "evaluate", "load_experiment", "summarise", "train"]


def train(
    experiment: Experiment,
    out: Path | str,
    minecraft: Sequence[str] = (),
    start_from: Policy | None = None,
    resume: bool = False,
    should_stop: Callable[[Trainer], bool] = lambda trainer: False,
) -> RunRecord:
    """Train into the folder `out`, which is saved however training ends.

    `should_stop` is asked after every step, and may also show progress.
    """
    games = [Address.parse(game) for game in minecraft]
    with blaming(*experiment.user_code):
        trainer = open_trainer(experiment, RunFolder(Path(out)), games, start_from, resume)
        with closing(trainer):
            while not trainer.finished and not should_stop(trainer):
                trainer.step()
        return trainer.record()


def evaluate(
    experiment: Experiment,
    policy: Policy | None = None,
    episodes: int = HELD_OUT_EPISODES,
    minecraft: Sequence[str] = (),
    on_progress: Callable[[int], None] = lambda episodes: None,
) -> pl.DataFrame:
    """Play greedily on episodes that no training sees; a row each, as in `episodes.csv`.

    Without a `policy`, the experiment's agent plays as it is made.
    """
    games = [Address.parse(game) for game in minecraft]
    with blaming(*experiment.user_code):
        agent = policy.agent_for(experiment) if policy else make_agent(make_task(experiment))
        with closing(Minecraft(experiment, games)) if games else nullcontext() as world:
            evaluation = Evaluation(agent, episodes, Stream.HELD_OUT, world)
            with ready_to_play(agent.task.experiment, learning=False, in_minecraft=bool(games)):
                return evaluation.play(on_progress)
