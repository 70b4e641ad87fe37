"""Online Q-learning with a torch network. Its own setting: --set custom.hidden=128"""

import torch

from core.agents import Agent


class TorchAgent(Agent):
    policy_arrays = ("network",)
    extra_state = ("optimiser", "loss")

    def __init__(self, task, settings, rng):
        super().__init__(task, settings, rng)
        hidden = settings.own.get("hidden", 32)
        self.network = torch.nn.Sequential(
            torch.nn.Linear(len(task.feature_names), hidden),
            torch.nn.ReLU(),
            torch.nn.Linear(hidden, len(task.actions)),
        )
        self.optimiser = torch.optim.Adam(self.network.parameters())
        self.loss = 0.0

    @torch.no_grad()
    def values(self, features):
        return self.network(torch.tensor(self.task.scaled(features)))

    def learn(self, steps, learning_rate):
        after = self.values(steps.next_features).numpy().max(axis=1)
        targets = steps.rewards + self.settings.gamma * after * ~steps.terminated
        values = self.network(torch.tensor(self.task.scaled(steps.features)))
        taken = values[torch.arange(len(targets)), torch.tensor(steps.actions)]
        loss = torch.nn.functional.smooth_l1_loss(taken, torch.tensor(targets).float())
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.loss = loss.item()

    def metrics(self):
        return {"loss": self.loss}
