"""The agents: one learner a file, and the two baselines."""

import numpy as np

from core.agents.agent import Agent, Steps
from core.agents.baselines import RandomAgent, ScriptedAgent
from core.agents.dqn import Dqn
from core.agents.q_learning import QLearning
from core.agents.sarsa import Sarsa
from core.chance import Stream, stream_seed
from core.errors import InputError
from core.tasks import Task
from core.user_code import blaming, load_class, require_numeric_arrays
from core.user_state import is_storable

__all__ = ["Agent", "Steps", "make_agent"]


def make_agent(task: Task) -> Agent:
    """The untrained agent of the task's experiment."""
    settings, user_agent = task.experiment.settings, task.experiment.user_agent
    rng = np.random.default_rng(stream_seed(settings.training.seed, Stream.LEARNER))
    if user_agent:
        with blaming(user_agent, failure=InputError):
            return _complete(load_class(user_agent, Agent)(task, settings.custom, rng))
    if settings.agent in ("q-learning", "sarsa") and not task.axes:
        model = "a table" if settings.agent == "q-learning" else "a linear model"
        raise InputError(
            f"{settings.agent} cannot learn the {task.name} task: its {len(task.feature_names)} "
            f"features act together in ways that {model} cannot hold. Use --agent dqn."
        )
    match settings.agent:
        case "q-learning":
            return QLearning(task, settings.q_learning, rng)
        case "sarsa":
            return Sarsa(task, settings.sarsa, rng)
        case "dqn":
            return Dqn(task, settings.dqn, rng)
        case "scripted":
            return ScriptedAgent(task, settings.custom, rng)
        case "random":
            return RandomAgent(task, settings.custom, rng)


def _complete(agent: Agent) -> Agent:
    """Refuse a user's agent that would fail later, or learn what no policy file holds."""
    name = type(agent).__name__
    if not hasattr(agent, "rng"):
        raise InputError(f"{name} must call super().__init__(task, settings, rng).")
    for method in ("values", "learn") if agent.learns else ("values",):
        if getattr(type(agent), method) is getattr(Agent, method):
            raise InputError(f"{name} needs a method `{method}`.")
    if agent.learns and not agent.policy_arrays:
        raise InputError(f'{name} must name what it learns, as in policy_arrays = ("table",).')
    require_numeric_arrays(agent, agent.policy_arrays)
    for attribute in agent.extra_state:
        if not hasattr(agent, attribute) or not is_storable(getattr(agent, attribute)):
            raise InputError(
                f"{name}: '{attribute}' in extra_state must be made in __init__, of arrays, "
                "numbers, or lists and dicts of them."
            )
    return agent
