"""Expected Sarsa on a table. Try: main.py boss-duel --agent docs/examples/my_agent.py:MyAgent"""

import math

import numpy as np

from core.agents import Agent

EXPECTED_EPSILON = 0.02  # how often the policy that is learned about acts at random


class MyAgent(Agent):
    # The arrays that make up the policy. They are saved, loaded and checkpointed for you.
    policy_arrays = ("table",)

    def __init__(self, task, settings, rng):
        super().__init__(task, settings, rng)
        states = math.prod(task.table_shape)
        # High starting values make every action worth a try.
        self.table = np.full((states, len(task.actions)), 1000.0)

    def values(self, features):
        """A row of action values for each row of features. The highest is played, or explored."""
        return self.table[self.task.states(features)]

    def learn(self, steps, learning_rate):
        """`steps` holds one step from each of several arenas."""
        after = self.values(steps.next_features)
        expected = (1 - EXPECTED_EPSILON) * after.max(axis=1) + EXPECTED_EPSILON * after.mean(1)
        # A time-out is not `terminated`, so it still bootstraps.
        targets = steps.rewards + self.settings.gamma * expected * ~steps.terminated

        states = self.task.states(steps.features)
        for state, action, target in zip(states, steps.actions, targets, strict=True):
            self.table[state, action] += learning_rate * (target - self.table[state, action])
