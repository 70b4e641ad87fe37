"""The agents that do not learn."""

import numpy as np

from core.agents.agent import Agent
from core.records import Array, Floats


class RandomAgent(Agent):
    """Values every action alike, and ties are broken at random."""

    learns = False

    def values(self, features: Floats) -> Array:
        return np.zeros((len(features), len(self.task.actions)), np.float32)


class ScriptedAgent(Agent):
    """Plays the task's hand-coded fighter."""

    learns = False

    def values(self, features: Floats) -> Array:
        return np.eye(len(self.task.actions), dtype=np.float32)[self.task.script(features)]
