"""Zombie Arena from Python. The commands are thin wrappers around these functions."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import polars as pl

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.experiment.unused import Unused, Use, unused_settings, warn
from core.rng import Stream
from core.runs.create import experiment_to_run, open_run
from core.runs.interrupts import deferred_interrupt
from core.storage.folder import RunFolder
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.threads import Threads
from core.training.evaluation import HELD_OUT_EPISODES, Evaluation, summarise
from core.training.precompile import precompiled
from core.training.trainer import Trainer
from core.user_code import blaming
from core.worlds.minecraft.address import Address

__all__ = ["Policy", "evaluate", "load_experiment", "summarise", "train"]


def train(
    experiment: Experiment,
    out: Path | str,
    minecraft: Sequence[str] = (),
    start_from: Policy | None = None,
    resume: bool = False,
    should_stop: Callable[[Trainer], bool] = lambda trainer: False,
    on_unused: Callable[[Unused], None] = warn,
    name: str = "",
) -> RunRecord:
    """Train into the folder `out`, which is saved however training ends.

    `should_stop` is asked after every step, and may also show progress. `on_unused` is told,
    before anything is written, of each chosen setting that will have no effect. A new run's
    `name` is by default its folder's.
    """
    games, folder = [Address.parse(game) for game in minecraft], RunFolder(Path(out))
    to_run = experiment_to_run(experiment, folder, len(games), start_from, resume)
    use = Use(in_minecraft=bool(games), from_policy=start_from is not None)
    for unused in unused_settings(replace(to_run, origins=experiment.origins), use):
        on_unused(unused)
    for key, value in start_from.fixed_settings().items() if start_from else ():
        if experiment.origins.file.get(key, value) != value:
            on_unused(Unused(key, f"the policy has {key}={value}"))
    with blaming(*experiment.user_code):
        run = open_run(experiment, folder, games, start_from, resume, name=name)
        with closing(run), deferred_interrupt() as interrupt:
            while not (run.trainer.finished or should_stop(run.trainer) or interrupt.is_set()):
                run.step()
        return run.record()


def evaluate(
    experiment: Experiment,
    policy: Policy | None = None,
    episodes: int = HELD_OUT_EPISODES,
    minecraft: Sequence[str] = (),
    on_progress: Callable[[int], None] = lambda episodes: None,
    delay: int | None = None,
) -> pl.DataFrame:
    """Play greedily on episodes that no training sees; a row each, as in `episodes.csv`.

    Without a `policy`, the experiment's agent plays as it is made. A `delay` in ticks replaces
    `delay.commands`.
    """
    games = [Address.parse(game) for game in minecraft]
    if delay is not None:
        if games:
            raise InputError("The game has its own delay. Try other delays in the simulator.")
        experiment = experiment.adapted({"delay.commands": delay})
    if policy:
        policy.require_own_code(experiment)
    threads = Threads(experiment.settings.training.threads)
    with blaming(*experiment.user_code), closing(threads):
        evaluation = Evaluation(experiment, policy, episodes, Stream.HELD_OUT, games, threads)
        rollout = evaluation.rollout
        with closing(rollout.env), precompiled(rollout.task.experiment, learning=False):
            return evaluation.play(on_progress)
