"""Takes a run's folder, and begins the run in it or goes on with the one that is there."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from core.chance import Stream
from core.experiment.experiment import Experiment
from core.runs.folder import RunFolder, write_code, write_experiment
from core.runs.policy import Policy
from core.training.evaluation import Evaluation, random_agent
from core.training.rehearsal import ready_to_play
from core.training.resuming import go_on
from core.training.trainer import Trainer
from core.worlds.minecraft.address import Address

BASELINE_EPISODES = 200


def open_trainer(
    experiment: Experiment,
    folder: RunFolder,
    games: Sequence[Address] = (),
    start_from: Policy | None = None,
    resume: bool = False,
    clock: Callable[[], float] = time.perf_counter,
) -> Trainer:
    """The folder is touched only once the agent and the world have been made without fault."""
    trainer = Trainer(experiment, folder, games, start_from, clock)
    with ExitStack() as on_failure:
        on_failure.push(trainer.held)
        trainer.held.callback(folder.claim(existing=resume).release)
        ready = ready_to_play(trainer.experiment, learning=True, in_minecraft=bool(games))
        trainer.held.enter_context(ready)
        if resume and _has_begun(folder):
            go_on(trainer)
        else:
            _begin(trainer, start_from)
        on_failure.pop_all()
    return trainer


def _has_begun(folder: RunFolder) -> bool:
    return folder.manifest_file.exists() and (
        folder.checkpoint.exists() or folder.manifest().totals.decisions > 0
    )


def _begin(trainer: Trainer, start_from: Policy | None) -> None:
    folder, experiment = trainer.folder, trainer.experiment
    folder.write_manifest(trainer.manifest)
    write_experiment(folder.path, experiment)
    write_code(folder.path, experiment, trainer.manifest)
    if start_from:
        start_from.save(folder.start_policy)
    folder.baselines.unlink(missing_ok=True)
    if not trainer.minecraft:
        baseline = Evaluation(random_agent(experiment), BASELINE_EPISODES, Stream.BASELINE)
        trainer.add_baseline(baseline.play())
    trainer.save_and_wait()
