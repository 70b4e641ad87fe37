"""Compiles or loads every kernel that a run needs, before its clock starts or a game is waiting."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import threadpool_limits

from core.agents import make_agent
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.runs.episodes import Episodes
from core.tasks import make_task
from core.training.loop import Loop
from core.training.replays import ReplayKeeper
from core.training.schedule import Schedule
from core.worlds.simulator.world import Simulator

_LEARN_AT_ONCE = {"sarsa.steps": 1, "dqn.steps": 1, "dqn.warm_up": 1, "dqn.decisions_per_update": 1}


@contextmanager
def ready_to_play(experiment: Experiment, learning: bool, in_minecraft: bool) -> Iterator[None]:
    # First, as it loads the BLAS. Our matrices are too small for more threads to help that.
    _rehearse(experiment, learning, in_minecraft)
    with threadpool_limits(1, "blas"):
        yield


def _rehearse(experiment: Experiment, learning: bool, in_minecraft: bool) -> None:
    """Play a few steps of the preset with the same task and agent. No user's code runs."""
    agent_name = (
        "random" if experiment.user_agent or experiment.user_task else experiment.settings.agent
    )
    preset = load_experiment(experiment.settings.task.name, {"agent": agent_name, **_LEARN_AT_ONCE})
    agent = make_agent(make_task(preset))
    schedule = Schedule(agent.settings, 1) if learning and agent.learns else None
    loop = Loop(Simulator(preset.fight, preset.settings, 1), agent, 0, lambda *_: None, schedule)
    for _ in range(3):
        loop.step()
    if in_minecraft:
        loop.fights.receive(np.empty(0, np.int64))
    if learning:
        loop.keep_traces()
        loop.trace(0)
        ReplayKeeper(loop).offer(np.empty(0, np.int64), Episodes.join([]))
