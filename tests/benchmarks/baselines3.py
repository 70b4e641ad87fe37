"""Stable-Baselines3's DQN and PPO beside our DQN, against ten zombies, all on one core.

Needs the `sb3` extra. Evaluation is on nobody's clock.
"""

import math
import time
from statistics import median

import numpy as np
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from threadpoolctl import threadpool_info, threadpool_limits

from core import api
from core.agents import Agent, make_agent
from core.envs import make_env
from core.gym import VectorArena
from core.gym.sb3 import VecArena
from core.rng import Stream, stream_seed
from core.storage.episodes import Episodes
from core.storage.outcomes import Outcomes
from core.tasks import make_task
from core.training.evaluation import MOST_ARENAS
from core.training.precompile import precompiled
from core.training.rollout import Rollout
from core.training.schedule import Schedule

GOAL, SEEDS, MOST_SECONDS = 0.9, 5, 30


class Greedy(Agent):
    """A Stable-Baselines3 model, for our evaluation."""

    def values(self, features):
        return np.eye(len(self.task.actions))[self.model.predict(features, deterministic=True)[0]]


def evaluation_task(experiment):
    return make_task(experiment.adapted({"training.arenas": MOST_ARENAS}))


def win_rate(agent):
    """Over 300 greedy episodes."""
    blocks, seed = [], stream_seed(agent.task.experiment.settings.training.seed, Stream.SELECTION)
    rollout = Rollout(make_env(agent.task), agent, seed, lambda _, ended: blocks.append(ended))
    rollout.limit = 300
    while rollout.ended < rollout.limit:
        rollout.step()
    return Outcomes.of(Episodes.join(blocks).frame("")).win_rate


class Race(BaseCallback):
    """Evaluates each time the decisions have grown by 15%, and stops at the goal."""

    def __init__(self, player):
        super().__init__()
        self.player, self.due, self.seconds, self.reached = player, 30_000, 0.0, False
        self.resumed = time.perf_counter()

    def goes_on(self, decisions):
        if decisions >= self.due:
            self.seconds += time.perf_counter() - self.resumed
            self.reached = win_rate(self.player()) >= GOAL
            self.decisions = decisions
            self.due = 1.15 * decisions
            self.resumed = time.perf_counter()
        return not self.reached and self.seconds < MOST_SECONDS

    def _on_training_start(self):
        self.resumed = time.perf_counter()

    def _on_step(self):
        return self.goes_on(self.num_timesteps)


def ours(experiment):
    agent, twin = make_agent(make_task(experiment)), make_agent(evaluation_task(experiment))
    training = experiment.settings.training
    seed = stream_seed(training.seed, Stream.TRAINING)
    schedule = Schedule(agent.settings, training.arenas)
    rollout = Rollout(make_env(agent.task, varied=True), agent, seed, lambda *_: None, schedule)
    race = Race(lambda: twin.load_policy(agent.policy()) or twin)
    while race.goes_on(rollout.decisions):
        rollout.step()
    return race


def theirs(experiment, kind, arenas, **options):
    player = Greedy(evaluation_task(experiment), experiment.settings.custom, None)
    player.model = kind(
        "MlpPolicy",
        VecArena(VectorArena(experiment, arenas, "SameStep")),
        seed=experiment.settings.training.seed,
        device="cpu",
        **options,
    )
    player.model.learn(10**8, race := Race(lambda: player))
    return race


def their_dqn(experiment, **changes):
    """The same hidden layers, batch, arenas and updates per step as ours.

    It has no double Q, and does better with a lower discount and a slower target than ours.
    """
    dqn, arenas = experiment.settings.dqn, experiment.settings.training.arenas
    options = {
        "policy_kwargs": {"net_arch": [dqn.width] * 2},
        "batch_size": dqn.batch,
        "train_freq": 1,
        "gradient_steps": arenas // dqn.decisions_per_update,
        "buffer_size": 100_000,
        "learning_starts": dqn.warm_up,
        "learning_rate": dqn.learning_rate,
        "gamma": 0.985,
        "n_steps": dqn.steps,
        "target_update_interval": 100 * dqn.decisions_per_update,
        "exploration_fraction": dqn.epsilon_decisions * arenas / 10**8,
        "exploration_final_eps": 0.02,
    }
    return theirs(experiment, DQN, arenas, **options | changes)


def their_ppo(experiment, arenas=128, **changes):
    """The best of a search over rollout length, batch, epochs, step size, discount and entropy."""
    options = {
        "n_steps": 32,
        "batch_size": 512,
        "n_epochs": 4,
        "learning_rate": 6e-3,
        "gamma": 0.985,
        "gae_lambda": 0.9,
        "ent_coef": 0.0,
    }
    return theirs(experiment, PPO, arenas, **options | changes)


def run(scratch):
    torch.set_num_threads(1)
    learners = {"Our DQN": ours, "Their DQN": their_dqn, "Their PPO": their_ppo}
    results = {name: [] for name in learners}
    for seed in range(SEEDS):  # in turns, so that a drift in the machine's speed meets all three
        experiment = api.load_experiment(
            "horde",
            {"agent": "dqn", "training.arenas": 64, "mobs.count": 10, "training.seed": seed},
        )
        with precompiled(experiment, learning=True), threadpool_limits(1):
            for name, train in learners.items():
                results[name].append(train(experiment))
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    yield "OpenBLAS kernels, which only ours uses", ", ".join(kernels)
    rates, times = {}, {}
    for name, races in results.items():
        rates[name] = median(race.decisions / race.seconds for race in races)
        times[name] = median(race.seconds if race.reached else math.inf for race in races)
        each = ", ".join(f"{race.seconds:.1f}" + "+" * (not race.reached) for race in races)
        yield (
            name,
            f"{rates[name]:,.0f} decisions/s; {GOAL:.0%} wins after {times[name]:.1f} s ({each})",
        )
    yield (
        "Decisions/s, ours against their DQN",
        f"{rates['Our DQN'] / rates['Their DQN']:.1f} times",
    )
    yield (
        "Time to the goal, ours against their better",
        f"{times['Our DQN'] / min(times['Their DQN'], times['Their PPO']):.2f}",
    )
