"""A simulated arena to measure rules in. docs/simulator.md names the recordings that tests cite."""

from dataclasses import replace

import numpy as np

from core.api import load_experiment
from core.experiment.places import Bounds, Pose
from core.worlds.simulator.world import Simulator

FAR = (0.5, 90.5)  # beyond the range at which a zombie notices
STILL = {"mobs.speed": 0, "mobs.damage": 0}


class Lab:
    """One large arena, with the player at the origin facing +z. Commands act in the next tick."""

    def __init__(self, mobs=(FAR,), seed=0, player=(0.5, 0.5, 0), **settings):
        overrides = {"delay.commands": 1, "arena.time_limit": 5000} | settings
        experiment = load_experiment("horde", overrides)
        fight = replace(
            experiment.fight,
            arena=Bounds(-100, -100, 100, 100),
            player_start=Pose(*player),
            mobs=("Zombie",) * len(mobs),
            mob_starts=tuple(Pose(*mob) for mob in mobs),
        )
        self.world = Simulator(fight, experiment.settings, 1)
        self.world.begin(np.array([0]), np.array([seed]))
        self.world.step()
        self.player, self.zombies = self.world.state.players[0], self.world.state.zombies[0]
        self.seen = self.world.snapshots.mobs[0]
        self.status = self.world.snapshots.players["status"]

    def play(self, ticks=1, watch=lambda: None, **controls):
        """Returns what `watch` gave after each tick."""
        self.world.controls[:] = 0
        for name, value in controls.items():
            self.world.controls[name] = value
        return np.array([(self.world.step(), watch())[1] for _ in range(ticks)])

    def steps(self, ticks, **controls):
        def place():
            return self.player.x, self.player.z

        return np.hypot(*np.diff([place(), *self.play(ticks, place, **controls)], axis=0).T)

    def strike_once(self):
        self.zombies["has_target"] = True
        while self.player.health == 20:
            self.play()
        self.zombies["strike_ticks"] = 10**6
        self.zombies["z"] = 60
