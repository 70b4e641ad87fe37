"""The agents: one learner a file, and the two baselines."""

from pkgutil import resolve_name

import numpy as np

from core import torch_state
from core.agents.agent import ActContext, Agent, Choices, Steps
from core.errors import InputError
from core.experiment.learners import AGENT_CLASSES
from core.rng import Stream, stream_seed
from core.tasks import Task
from core.user_code import blaming, load_class, require_numeric_arrays
from core.user_state import is_storable

__all__ = ["ActContext", "Agent", "Choices", "Steps", "make_agent"]


def make_agent(task: Task) -> Agent:
    """The untrained agent of the task's experiment."""
    experiment = task.experiment
    settings, user_agent = experiment.settings, experiment.user_agent
    rng = np.random.default_rng(seed := stream_seed(settings.training.seed, Stream.LEARNER))
    if user_agent:
        with blaming(user_agent, failure=InputError):
            kind = load_class(user_agent, Agent)
            with torch_state.seeded(seed):
                return _complete(kind(task, settings.custom, rng))
    agent: Agent = resolve_name(AGENT_CLASSES[settings.agent])(
        task, experiment.learner_settings, rng
    )
    return agent


def _complete(agent: Agent) -> Agent:
    """Refuse a user's agent that would fail later, or learn what no policy file holds."""
    name = type(agent).__name__
    if not hasattr(agent, "rng"):
        raise InputError(f"{name} must call super().__init__(task, settings, rng).")
    if type(agent).values is Agent.values and type(agent).act is Agent.act:
        raise InputError(f"{name} needs a method `values` or `act`.")
    if agent.learns and type(agent).learn is Agent.learn:
        raise InputError(f"{name} needs a method `learn`.")
    if agent.learns and not agent.policy_arrays:
        raise InputError(f'{name} must name what it learns, as in policy_arrays = ("table",).')
    require_numeric_arrays(agent, agent.policy_arrays)
    for attribute in agent.extra_state:
        if not hasattr(agent, attribute) or not is_storable(getattr(agent, attribute)):
            raise InputError(
                f"{name}: '{attribute}' in extra_state must be made in __init__, of arrays, "
                "numbers, lists and dicts of them, or torch's modules and optimisers."
            )
    return agent
