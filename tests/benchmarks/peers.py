"""Our DQN and PPO beside those of Stable-Baselines3 and SBX, each with every core.

Needs the `sb3` extra and `sbx-rl`. Evaluating and compiling are on nobody's clock.
"""

import math
import sys
import time
from contextlib import closing
from functools import partial
from statistics import median

import jax
import numpy as np
import sbx
import stable_baselines3 as sb3
from stable_baselines3.common.callbacks import BaseCallback

from core import api
from core.agents import Agent
from core.envs import make_env
from core.gym import VectorArena
from core.gym.sb3 import VecArena
from core.rng import Stream, stream_seed
from core.tasks import make_task
from core.training.evaluation import MOST_ARENAS, playing_agent
from core.training.precompile import precompiled
from core.training.rollout import Rollout
from core.training.trainer import Trainer
from core.worlds.contract import Status

GOAL, FIRST_SEED = 0.9, 1000  # no setting was chosen on these seeds
EPISODES = 200
FIRST_LOOK = (16, 0.75)  # episodes, and the wins without which no more are played
HORDE_SEEDS, HORDE_SECONDS = 5, 12
MIXED_SEEDS, MIXED_SECONDS = 2, 20

compiling = []  # the start and end of each of JAX's compilations, which may lie within another
jax.monitoring.register_event_time_span_listener(
    lambda event, start, end, **_: compiling.append((start, end)) if "/compile/" in event else None
)


def seconds_compiling(since):
    total = 0.0
    for start, end in sorted(compiling):
        total, since = total + max(0, end - max(start, since)), max(since, end)
    return total


class Greedy(Agent):
    """A peer's model, for our evaluation. JAX compiles for each size of batch, so there are few."""

    def values(self, features):
        batch = np.resize(features, (2 ** (len(features) - 1).bit_length(), features.shape[1]))
        actions = self.model.predict(batch, deterministic=True)[0][: len(features)]
        return np.eye(len(self.task.actions))[actions]


def win_rate(agent, episodes, at_least=0.0):
    """Of greedy play; or 0, as soon as it is sure to be under `at_least`."""
    blocks, seed = [], stream_seed(agent.task.experiment.settings.training.seed, Stream.SELECTION)
    rollout = Rollout(make_env(agent.task), agent, seed, lambda _, ended: blocks.append(ended))
    rollout.limit, losses = episodes, 0
    while rollout.ended < episodes:
        rollout.step()
        while blocks:
            losses += int((blocks.pop().rows["outcome"] != Status.WIN).sum())
        if losses > (1 - at_least) * episodes:
            return 0.0
    return 1 - losses / episodes


class Race(BaseCallback):
    """Evaluates at the end, and from `first_check` on each time the decisions have grown by 20%."""

    def __init__(self, most_seconds, first_check=math.inf):
        super().__init__()
        self.most_seconds, self.due = most_seconds, first_check
        self.seconds = self.wins = 0.0
        self.player, self.settle = None, lambda: None

    def goes_on(self, decisions):
        is_late = self.seconds + time.time() - self.resumed > self.most_seconds
        if is_late or decisions >= self.due:
            self.settle()
            self.seconds += time.time() - self.resumed - seconds_compiling(self.resumed)
            self.decisions, self.due = decisions, max(self.due, 1.2 * decisions)
            if self.seconds > self.most_seconds:
                self.wins = win_rate(self.player(), EPISODES)
            elif not is_late and win_rate(player := self.player(), *FIRST_LOOK):
                self.wins = win_rate(player, EPISODES, GOAL)
            self.resumed = time.time()
        return self.wins < GOAL and self.seconds <= self.most_seconds

    def _on_training_start(self):
        self.resumed = time.time()

    def _on_step(self):
        return self.goes_on(self.num_timesteps)


def ours(experiment, race, **settings):
    trainer = Trainer(experiment := experiment.with_settings(settings))
    race.player = lambda: playing_agent(experiment, trainer.latest_policy(), MOST_ARENAS)
    race.settle = trainer.agent.wait_for_update  # or it would go on while the clock is stopped
    with closing(trainer.threads), precompiled(experiment, learning=True):
        race.resumed = time.time()
        while race.goes_on(trainer.rollout.decisions):
            trainer.play(math.inf)


def theirs(kind, experiment, race, arenas, **options):
    task = make_task(experiment.adapted({"training.arenas": MOST_ARENAS}))
    player = Greedy(task, experiment.settings.custom, None)
    env = VecArena(VectorArena(experiment, arenas, "SameStep"))
    seed = experiment.settings.training.seed
    player.model = kind("MlpPolicy", env, seed=seed, device="cpu", **options)
    race.player = lambda: player
    player.model.learn(10**8, race)


def their_dqn(library, experiment, race, **changes):
    """Our hidden layers, batch, arenas and updates a decision, made in rounds as ours are.

    It has no double Q, and does better with a lower discount and a slower target than ours.
    """
    dqn, arenas = experiment.settings.dqn, 64
    options = {
        "policy_kwargs": {"net_arch": [dqn.width] * 2},
        "batch_size": dqn.batch,
        "train_freq": 16,
        "gradient_steps": 16 * arenas // dqn.decisions_per_update,
        "buffer_size": 100_000,
        "learning_starts": dqn.warm_up,
        "learning_rate": dqn.learning_rate,
        "gamma": 0.985,
        "n_steps": dqn.steps,
        "target_update_interval": 100 * dqn.decisions_per_update,
        "exploration_fraction": dqn.epsilon_decisions * arenas / 10**8,
        "exploration_final_eps": 0.02,
    }
    theirs(library.DQN, experiment, race, arenas, **options | changes)


def their_ppo(library, experiment, race, arenas=128, **changes):
    """The best of a search over rollout length, batch, epochs, step size, discount and entropy."""
    options = {
        "n_steps": 32,
        "batch_size": 512,
        "n_epochs": 4,
        "learning_rate": 6e-3,
        "gamma": 0.985,
        "gae_lambda": 0.9,
        "ent_coef": 0.0,
        "policy_kwargs": {"net_arch": [64, 64]},
    }
    theirs(library.PPO, experiment, race, arenas, **options | changes)


DQNS = {
    "Our DQN": partial(ours, agent="dqn", **{"training.arenas": 64}),
    "Stable-Baselines3's DQN": partial(their_dqn, sb3),
    "SBX's DQN": partial(their_dqn, sbx),
}
PPOS = {
    "Our PPO": ours,
    "Stable-Baselines3's PPO": partial(their_ppo, sb3),
    "SBX's PPO": partial(their_ppo, sbx),
}


def race_all(learners, preset, settings, seeds, new_race):
    """In turns, so that a drift in the machine's speed meets them all."""
    races = {name: [] for name in learners}
    for seed in range(FIRST_SEED, FIRST_SEED + seeds):
        experiment = api.load_experiment(preset, settings | {"training.seed": seed})
        for name, train in learners.items():
            races[name].append(new_race())
            train(experiment, races[name][-1])
            print(f"{preset}, seed {seed}: {name} is done", file=sys.stderr)
    return races


def rate(races):
    return median(race.decisions / race.seconds for race in races)


def run(scratch):
    new_race = partial(Race, HORDE_SECONDS, first_check=70_000)
    horde = race_all(DQNS | PPOS, "horde", {"mobs.count": 10}, HORDE_SEEDS, new_race)
    times = {}
    for name, races in horde.items():
        times[name] = median(race.seconds if race.wins >= GOAL else math.inf for race in races)
        each = ", ".join(f"{race.seconds:.1f}" + "+" * (race.wins < GOAL) for race in races)
        yield (
            f"Ten zombies: {name}",
            f"{rate(races):,.0f} decisions/s; {GOAL:.0%} wins after {times[name]:.2f} s ({each})",
        )
    peers = [name for name in horde if not name.startswith("Our")]
    for name in horde.keys() - peers:
        faster = rate(horde[name]) / max(rate(horde[peer]) for peer in peers)
        sooner = min(times[peer] for peer in peers) / times[name]
        yield (
            f"{name} against the best peer",
            f"{faster:.1f} times the decisions/s; {sooner:.1f} times as soon",
        )

    mixed = race_all(PPOS, "mixed-mobs", {}, MIXED_SEEDS, partial(Race, MIXED_SECONDS))
    for name, races in mixed.items():
        each = ", ".join(f"{race.wins:.0%}" for race in races)
        yield (
            f"mixed-mobs: {name}",
            f"{rate(races):,.0f} decisions/s; wins after {MIXED_SECONDS} s: {each}",
        )
