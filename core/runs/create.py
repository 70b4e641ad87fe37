"""Takes a run's folder, and creates the run in it or resumes the one that is there."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from core.errors import InputError
from core.experiment.defaults import continuing_schedules, fitted_to_budget
from core.experiment.experiment import Experiment
from core.experiment.settings import Settings
from core.runs.active_run import ActiveRun
from core.runs.resume import experiment_to_resume, policy_to_resume_from
from core.storage.experiment_files import write_code, write_experiment
from core.storage.folder import RunFolder
from core.storage.manifest import Manifest
from core.storage.policy import Policy
from core.training.budget import Budget
from core.training.precompile import precompiled
from core.training.trainer import Trainer
from core.training.vetting import require_ability_to_learn
from core.worlds.minecraft.address import Address


def experiment_to_run(
    named: Experiment,
    folder: RunFolder,
    games: int = 0,
    start_from: Policy | None = None,
    resume: bool = False,
) -> Experiment:
    """What will really run: a stored run's settings, or else `named` with its defaults fitted."""
    if resume and folder.manifest_file.exists():
        return experiment_to_resume(folder, named, games)
    if start_from is None:
        return fitted_to_budget(named, games)
    experiment = fitted_to_budget(start_from.fitted_to(named), games, from_policy=True)
    return continuing_schedules(experiment, start_from.about.decisions_per_arena)


def open_run(
    named: Experiment,
    folder: RunFolder,
    games: Sequence[Address] = (),
    start_from: Policy | None = None,
    resume: bool = False,
    clock: Callable[[], float] = time.perf_counter,
    name: str = "",
) -> ActiveRun:
    """No file is changed until the agent, the world and all that is stored have been checked."""
    experiment = experiment_to_run(named, folder, len(games), start_from, resume)
    stored = folder.manifest() if resume and folder.manifest_file.exists() else None
    if stored:
        start_from = policy_to_resume_from(folder, start_from)
    trainer = Trainer(experiment, games, start_from, clock)
    manifest = Manifest.of(
        experiment, trainer.curriculum.own_task.spec, name or folder.path.absolute().name
    )
    manifest.minecraft, manifest.from_policy = list(map(str, games)), bool(start_from)
    run = ActiveRun(trainer, folder, manifest)
    with ExitStack() as on_failure:
        on_failure.push(run.resources)
        if not stored:
            require_ability_to_learn(trainer.agent)
        run.resources.callback(folder.claim(existing=bool(stored)).release)
        run.resources.enter_context(precompiled(experiment, learning=True))
        if stored:
            _resume(run, start_from)
        else:
            _create(run, start_from)
        run.save_and_wait()
        run.begin_baseline()
        on_failure.pop_all()
    return run


def _create(run: ActiveRun, start_from: Policy | None) -> None:
    _write_experiment_and_code(run, earlier=None)
    if start_from:
        start_from.save(run.folder.start_policy)
    run.folder.write_manifest(run.manifest)


def _resume(run: ActiveRun, start_from: Policy | None) -> None:
    """`start_from` is given only for a run that never got as far as a checkpoint."""
    folder, trainer = run.folder, run.trainer
    now = run.manifest.model_dump(include={"minecraft", "mission_digest"})
    run.manifest = folder.manifest().model_copy(update=now | {"task_spec": run.manifest.task_spec})
    if start_from and run.manifest.schedule_has_head_start:
        trainer.schedule.head_start = start_from.about.decisions_per_arena
    run.resume()

    before, totals = folder.settings(folder.manifest()), trainer.totals
    if Budget.of(before.training) != trainer.budget and trainer.share_spent >= 1:
        raise InputError(
            f"{folder.path} has had {totals.decisions:,} decisions, {totals.episodes:,} episodes "
            f"and {totals.seconds:.1f} s. A budget counts from the start, so give a larger one."
        )
    episodes = run.experiment.settings.training.episodes
    run.manifest.follow_budget(before.training.episodes, episodes, totals.decisions)
    _write_experiment_and_code(run, before)


def _write_experiment_and_code(run: ActiveRun, earlier: Settings | None) -> None:
    experiment, path = run.experiment, run.folder.path
    write_experiment(path, experiment, earlier)
    write_code(path, experiment, run.manifest)
