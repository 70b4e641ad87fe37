"""Takes a run's folder, and begins the run in it or goes on with the one that is there."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from core.agents import Agent
from core.errors import InputError
from core.experiment.defaults import continuing_schedules, fitted_to_budget
from core.experiment.experiment import Experiment
from core.experiment.files import exact_toml
from core.runs.experiment_files import write_code, write_experiment
from core.runs.folder import MISSION_FILE, RunFolder
from core.runs.policy import Policy
from core.training.budget import Budget
from core.training.rehearsal import ready_to_play
from core.training.resuming import experiment_to_resume, go_on, policy_to_resume_from
from core.training.trainer import Trainer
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


def open_trainer(
    named: Experiment,
    folder: RunFolder,
    games: Sequence[Address] = (),
    start_from: Policy | None = None,
    resume: bool = False,
    clock: Callable[[], float] = time.perf_counter,
) -> Trainer:
    """No file is changed until the agent, the world and all that is stored have been checked."""
    experiment = experiment_to_run(named, folder, len(games), start_from, resume)
    if resume := resume and folder.manifest_file.exists():
        start_from = policy_to_resume_from(folder, start_from)
    trainer = Trainer(experiment, folder, games, start_from, clock)
    with ExitStack() as on_failure:
        on_failure.push(trainer.held)
        if not resume:
            require_ability_to_learn(trainer.agent)
        trainer.held.callback(folder.claim(existing=resume).release)
        ready = ready_to_play(trainer.experiment, learning=True, in_minecraft=bool(games))
        trainer.held.enter_context(ready)
        earlier = go_on(trainer, start_from) if resume else None
        toml = exact_toml(trainer.experiment.settings, MISSION_FILE)
        write_experiment(folder.path, trainer.experiment.mission, toml, earlier)
        write_code(folder.path, trainer.experiment, trainer.manifest)
        if not resume:
            if start_from:
                start_from.save(folder.start_policy)
            folder.write_manifest(trainer.manifest)
        trainer.save_and_wait()
        trainer.begin_baseline()
        on_failure.pop_all()
    return trainer


def require_ability_to_learn(agent: Agent) -> None:
    """Refuse a new run in which a feature, or all of training, could change nothing."""
    experiment = agent.task.experiment
    if ignored := agent.ignored_features():
        raise InputError(
            f"{experiment.agent_name} would never see the feature '{ignored[0]}', as it has no "
            f"bins. Add an Axis for it to the axes of {agent.task.name}, or use --agent dqn."
        )
    if agent.warm_up_left() > Budget.of(experiment.settings.training).decisions:
        raise InputError(
            f"The budget would end within the warm-up of {agent.warm_up_left():,} decisions. Lower "
            f"{experiment.learner_section}.warm_up, or raise training.decisions."
        )
