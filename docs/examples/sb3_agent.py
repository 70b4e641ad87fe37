"""Plays a model that Stable-Baselines3 trained. Name its file with --set custom.model=ppo.zip."""

import torch
from stable_baselines3 import PPO

from core.agents import Agent


class Trained(Agent):
    learns = False
    policy_arrays = ("network",)

    def __init__(self, task, settings, rng):
        super().__init__(task, settings, rng)
        self.network = PPO.load(settings.model, device="cpu").policy

    @torch.no_grad()
    def values(self, features):
        observations = torch.tensor(self.task.scaled(features))  # as Gymnasium gives them
        return self.network.get_distribution(observations).distribution.probs

    @torch.no_grad()
    def state_values(self, features):
        return self.network.predict_values(torch.tensor(self.task.scaled(features)))[:, 0]
