"""The agents that do not learn."""

import numpy as np

from core import checks
from core.agents.agent import Agent
from core.experiment.learners import LearnerSettings
from core.records import Array, Floats
from core.tasks import Task
from core.tasks.scripts import script_of


class RandomAgent(Agent):
    """Values every action alike, and ties are broken at random."""

    learns = False

    def values(self, features: Floats) -> Array:
        return np.zeros((len(features), len(self.task.actions)), np.float32)


class ScriptedAgent(Agent):
    """Plays the task's hand-coded fighter."""

    learns = False

    def __init__(self, task: Task, settings: LearnerSettings, rng: np.random.Generator) -> None:
        super().__init__(task, settings, rng)
        self._script = script_of(task)

    def values(self, features: Floats) -> Array:
        count = len(self.task.actions)
        actions = checks.indices("script", self._script(features), len(features), count)
        return np.eye(count, dtype=np.float32)[actions]
