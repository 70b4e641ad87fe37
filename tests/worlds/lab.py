"""A simulated arena to measure rules in. docs/simulator.md names the recordings that tests cite."""

import numpy as np

from core.worlds.simulator.state import PLAYER, Cause
from core.worlds.simulator.tick import tick_each
from core.worlds.simulator.world import Simulator
from tests.helpers import creature, experiment_of

FAR = (0.5, 90.5)  # beyond the range at which a zombie notices
STILL = {"mobs.speed": 0, "mobs.damage": 0}
ARENA = np.array([0])


class Fields:
    """Several records, or tables of them, as one. A name is that of the first to have it."""

    def __init__(self, *parts):
        vars(self)["parts"] = parts

    def __getitem__(self, key):
        if isinstance(key, str):
            return next(part[key] for part in self.parts if key in part.dtype.names)
        return Fields(*(part[key] for part in self.parts))

    def __setitem__(self, name, value):
        next(part for part in self.parts if name in part.dtype.names)[name] = value

    __getattr__, __setattr__ = __getitem__, __setitem__


class Lab:
    """An open field, with the player at the origin facing +z. Commands act in the next tick.

    A mob is (x, z), (x, z, yaw), or the arguments of `creature`. `mission` goes to `mission_text`.
    """

    def __init__(
        self, mobs=(FAR,), seed=0, player=(0.5, 0.5, 0), blocks="", mission=(), **settings
    ):
        drawn = [
            creature(*mob) if str(mob[0]).isalpha() else creature("Zombie", *mob) for mob in mobs
        ]
        usual = {"delay.commands": 1, "arena.time_limit": 5000, "player.regeneration": False}
        self.experiment = experiment = experiment_of(
            blocks + "".join(drawn), usual | settings, start=player, **dict(mission)
        )
        self.world = world = Simulator(experiment.fight, experiment.settings, 1)
        world.begin(ARENA, np.array([seed]))
        state, self.view = world.state, world.snapshots.players[0]
        self.player = Fields(state.bodies[0][PLAYER], state.players[0], self.view)
        self.mobs = Fields(state.bodies[0][:PLAYER], state.mobs[0])
        self.arrows, self.seen = state.arrows[0], world.snapshots.mobs[0]
        self.status = world.snapshots.players["status"]

    def play(self, ticks=1, watch=lambda: None, **controls):
        """Returns what `watch` gave after each tick. It plays on after the fight's end."""
        world = self.world
        world.controls[:] = 0
        for name, value in controls.items():
            world.controls[name] = value
        seen = []
        for _ in range(ticks):
            tick_each(world.state, world.snapshots, world.controls, ARENA)
            seen.append(watch())
        return np.array(seen)

    def swing(self):
        """A click, and the tick in which it lands."""
        self.play(attack=True)
        self.play()

    def steps(self, ticks, of=None, **controls):
        body = of or self.player

        def place():
            return body.x, body.z

        return np.hypot(*np.diff([place(), *self.play(ticks, place, **controls)], axis=0).T)

    def losses(self, ticks, of=None, **controls):
        """The health lost in each tick, counted from 1, in which any was."""
        body = of or self.player
        lost = -np.diff([body.health, *self.play(ticks, lambda: body.health, **controls)])
        return {int(tick) + 1: round(float(lost[tick]), 4) for tick in np.flatnonzero(lost)}

    def causes(self, of=None):
        losses = (of or self.player).losses
        return {cause.name: float(losses[cause]) for cause in Cause if losses[cause]}

    def provoke(self):
        """Every mob is after the player, and checks its goals in the next tick."""
        self.mobs["target"], self.mobs["memory_ticks"], self.mobs["clock"] = PLAYER, 10**6, 0
        return self

    def hold_player(self, x=0.5, z=0.5):
        """Undo any knock-back."""
        player = self.player
        player.x, player.y, player.z, player.vx, player.vy, player.vz = x, 0, z, 0, -0.0784, 0
        player.on_ground, player.server_vx, player.server_vz = True, 0, 0

    def strike_once(self):
        self.provoke()
        while self.player.health == 20:
            self.play()
        self.mobs["strike_ticks"], self.mobs["z"] = 10**6, 60
