"""The simulator as a World."""

import numpy as np

from core import rules
from core.errors import InputError
from core.experiment.fight import Fight
from core.experiment.settings import Settings
from core.records import Indices, table
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.simulator import tick
from core.worlds.simulator.state import SimulatorConfig, SimulatorState
from core.worlds.starts import StartPlan


class Simulator:
    """`arenas` copies of a fight. With `varied`, delay and noise differ from episode to episode."""

    def __init__(self, fight: Fight, settings: Settings, arenas: int, varied: bool = False) -> None:
        if fight.unsimulated:
            raise InputError(
                f"The simulator cannot play this fight. {' '.join(fight.unsimulated)} "
                "Change the mission, or run it in the game with --minecraft HOST:PORT."
            )
        self.snapshots = Snapshots.blank(arenas, len(fight.mobs))
        self.controls = table(Controls, arenas)
        self.state = SimulatorState.blank(arenas, len(fight.mobs))
        _fill_setup(self.state.setup[0], fight, settings, varied)
        self._plan = StartPlan.of(fight, settings.arena.start_distance)
        self._poses = np.empty_like(self._plan.fixed)
        self._begun = np.zeros(arenas, np.bool_)
        self._fighting = np.zeros(arenas, np.bool_)

    def available(self, arenas: Indices) -> Indices:
        return arenas

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        tick.begin(self.state, self.snapshots, self._plan, self._poses, arenas, seeds)
        self._begun[arenas] = True

    def step(self) -> Indices:
        playing = self._fighting & ~self._begun
        tick.tick_each(self.state, self.snapshots, self.controls, np.flatnonzero(playing))
        fresh = playing | self._begun
        self._begun[:] = False
        self._fighting = fresh & (self.snapshots.players["status"] == Status.FIGHTING)
        return np.flatnonzero(fresh)

    def send(self, arenas: Indices) -> None:
        """Nothing to do: each tick reads `controls`."""

    def close(self) -> None:
        """Nothing to release."""


def _fill_setup(setup: SimulatorConfig, fight: Fight, settings: Settings, varied: bool) -> None:
    min_x, min_z, max_x, max_z = fight.walls
    setup.min_x, setup.min_z = min_x + rules.HALF_WIDTH, min_z + rules.HALF_WIDTH
    setup.max_x, setup.max_z = max_x - rules.HALF_WIDTH, max_z - rules.HALF_WIDTH
    setup.time_limit = fight.time_limit_ticks

    setup.weapon_damage, setup.charge_ticks, setup.sweeps = fight.weapon_rules
    setup.enchantment_damage = rules.sharpness_damage(
        settings.player.sharpness if fight.weapon else 0
    )
    setup.player_armour, setup.player_toughness = rules.armour_of(fight.armour)
    setup.regeneration = settings.player.regeneration

    mobs = settings.mobs
    setup.mob_health, setup.mob_speed, setup.mob_armour = mobs.health, mobs.speed, mobs.armour
    setup.mob_damage = rules.damage_at_difficulty(mobs.damage, settings.arena.difficulty)
    setup.mob_knockback_resistance = mobs.knockback_resistance

    setup.delay, setup.turn_noise = settings.delay.commands, settings.delay.turn_noise
    if varied:
        setup.delay_spread, setup.noise_spread = settings.delay.spread, settings.delay.noise_spread
