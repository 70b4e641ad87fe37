"""Finds before training what would stop it at its start."""

from core.agents import Agent, make_agent
from core.errors import InputError
from core.experiment.experiment import Experiment
from core.tasks import Task, make_task
from core.training.budget import Budget
from core.training.curriculum import tasks_of_stages


def vetted_task(experiment: Experiment) -> Task:
    """Refuses a faulty task or curriculum, and a table that cannot be learned."""
    task = make_task(experiment)
    tasks_of_stages(task)
    if experiment.agent_name == "q-learning":
        require_ability_to_learn(make_agent(task))
    return task


def require_ability_to_learn(agent: Agent) -> None:
    """Refuse a new run in which a feature, or all of training, could change nothing."""
    experiment = agent.task.experiment
    if ignored := agent.ignored_features():
        raise InputError(
            f"{experiment.agent_name} would never see the feature '{ignored[0]}', as it has no "
            f"bins. Give it some under [task.bins], add an Axis to the axes of {agent.task.name}, "
            "or use --agent dqn."
        )
    if agent.warm_up_left() > Budget.of(experiment.settings.training).decisions:
        raise InputError(
            f"The budget would end within the warm-up of {agent.warm_up_left():,} decisions. "
            "Raise training.decisions, or set the learner to make its first update sooner."
        )
