"""Compiles or loads every kernel that a run needs, before its clock starts or a game is waiting."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from core.agents import make_agent
from core.envs import make_env
from core.experiment.experiment import Experiment
from core.experiment.files import PRESETS, load_experiment
from core.experiment.task_settings import CHOICE_KEYS
from core.recording.replay_selector import ReplaySelector
from core.tasks import make_task
from core.training.rollout import Rollout
from core.training.schedule import Schedule


@contextmanager
def precompiled(experiment: Experiment, learning: bool) -> Iterator[None]:
    """Also holds BLAS to one thread, as our matrices are too small for more to help."""
    _play_an_episode(experiment, learning)  # first, as it loads the BLAS
    if experiment.user_code:  # whose learner that episode leaves out
        import_module("scipy.linalg")
    with threadpool_limits(1, "blas"):
        yield


def _play_an_episode(experiment: Experiment, learning: bool) -> None:
    """A very short one, of the preset with the same task and agent. No user's code runs."""
    settings: dict[str, Any] = {"training.arenas": 1, "arena.time_limit": 1, "agent": "random"}
    if not experiment.user_code:
        eager = experiment.learner_settings.learn_at_once.items()
        settings |= {f"{experiment.learner_section}.{name}": value for name, value in eager}
        settings["agent"] = experiment.settings.agent
    task = experiment.settings.task.name
    settings["task.name"] = task
    for term in ("other_damage", "knock_back"):  # each has a kernel of its own
        settings[f"rewards.{term}"] = getattr(experiment.settings.rewards, term)
    if not experiment.user_task:
        settings |= {key: experiment.values[key] for key in CHOICE_KEYS}
    elif experiment.settings.task.chooses_features:
        settings["task.features"] = ["mob1_distance", "health"]  # one from each kernel
    if experiment.fight.pays_progress:
        settings["mobs.kinds"] = ["Pig"]
    preset = load_experiment(task if task in PRESETS else "horde", settings)
    agent = make_agent(make_task(preset))
    schedule = Schedule(agent.settings, 1) if learning and agent.learns else None
    rollout = Rollout(
        make_env(agent.task), agent, 0, lambda *ended: selector.offer(*ended), schedule
    )
    if learning:
        rollout.keep_traces()
    selector = ReplaySelector(preset, rollout)
    while not rollout.ended:
        rollout.step()
    if schedule:
        agent.metrics()
