"""The simulator as a World."""

import math

import numpy as np

from core import rules
from core.errors import InputError
from core.experiment.fight import Fight
from core.experiment.settings import LONGEST_DELAY, Settings
from core.kinds.blocks import BLOCK_KINDS
from core.kinds.items import armour_of, item_number
from core.kinds.mobs import MOB_NAMES
from core.pretyped import pretyped
from core.records import Indices, grid, table
from core.worlds.cells import cell_grid
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.referee import Referee
from core.worlds.simulator.state import (
    ArenaState,
    Arrow,
    Body,
    Mob,
    Player,
    SimulatorConfig,
    SimulatorState,
    SpawnerRow,
    Workspace,
)
from core.worlds.simulator.tick import begin, tick_each
from core.worlds.starts import StartPlan


class Simulator:
    """`arenas` copies of a fight. With `varied`, each episode has conditions of its own."""

    def __init__(self, fight: Fight, settings: Settings, arenas: int, varied: bool = False) -> None:
        if fight.unsimulated:
            cure = "" if fight.unplayable else ", or run it in the game with --minecraft HOST:PORT"
            raise InputError(
                f"The simulator cannot play this fight. {' '.join(fight.unsimulated)} "
                f"Change the mission{cure}."
            )
        self.snapshots = Snapshots.blank(arenas, fight.columns)
        self.controls = table(Controls, arenas)
        self.state = pretyped(_blank_state(fight, arenas))
        _fill_config(self.state.config[0], fight, settings, varied)
        self._plan = StartPlan.of(fight, settings.arena.start_distance)
        self._starts = self._plan.fixed.copy()
        self._begun = np.zeros(arenas, np.bool_)
        self._fighting = np.zeros(arenas, np.bool_)

    def available(self, arenas: Indices) -> Indices:
        return arenas

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        begin(self.state, self.snapshots, self._plan, self._starts, arenas, seeds)
        self._begun[arenas] = True

    def step(self) -> Indices:
        playing = self._fighting & ~self._begun
        tick_each(self.state, self.snapshots, self.controls, np.flatnonzero(playing))
        fresh = playing | self._begun
        self._begun[:] = False
        self._fighting = fresh & (self.snapshots.players["status"] == Status.FIGHTING)
        return np.flatnonzero(fresh)

    def send(self, arenas: Indices) -> None:
        """Nothing to do: each tick reads `controls`."""

    def close(self) -> None:
        """Nothing to release."""


def _blank_state(fight: Fight, arenas: int) -> SimulatorState:
    spawners, mobs = table(SpawnerRow, len(fight.spawners)), fight.mob_columns
    for row, (kind, (x, y, z)) in enumerate(fight.spawners):
        spawners[row] = (x, y - fight.floor_y, z, MOB_NAMES.index(kind), fight.spares(kind))
    return SimulatorState(
        config=table(SimulatorConfig, 1),
        grid=cell_grid(fight.terrain, fight.floor_y),
        referee=Referee.of(fight, arenas),
        spawners=spawners,
        no_controls=table(Controls, 1),
        work=table(Workspace, 1),
        arenas=table(ArenaState, arenas),
        players=table(Player, arenas),
        bodies=grid(Body, arenas, mobs + 1),
        mobs=grid(Mob, arenas, mobs),
        arrows=grid(Arrow, arenas, fight.arrow_columns),
        spawn_ticks=np.zeros((arenas, len(spawners)), np.int16),
        queued=grid(Controls, arenas, LONGEST_DELAY + 1),
        west_to_east=np.zeros((arenas, mobs), np.uint8),
    )


def _fill_config(config: SimulatorConfig, fight: Fight, settings: Settings, varied: bool) -> None:
    config.difficulty = rules.DIFFICULTIES[settings.arena.difficulty]
    config.floor_y, config.is_raining = fight.floor_y, fight.sky.is_raining
    config.has_sunshine = fight.has_sunshine
    seconds = min(len(config.darkness), fight.time_limit_ticks // rules.TICKS_PER_SECOND + 1)
    ticks = range(0, seconds * rules.TICKS_PER_SECOND, rules.TICKS_PER_SECOND)
    config.darkness[:] = fight.sky.darkness(0)
    if fight.sky.time_passes:
        config.darkness[:seconds] = list(map(fight.sky.darkness, ticks))
    config.has_special_blocks = any(
        BLOCK_KINDS[each].is_special for each in fight.terrain.kinds_used
    )

    gear = fight.gear
    config.hotbar[:] = list(map(item_number, gear.hotbar))
    config.has_shield, config.arrows = gear.shield, gear.arrows
    config.enchantment_damage = rules.sharpness_damage(
        settings.player.sharpness * bool(gear.weapon)
    )
    config.player_armour, config.player_toughness = armour_of(gear.armour)
    config.regeneration, config.is_creative = settings.player.regeneration, fight.is_creative
    config.start_pitch = fight.pitch
    config.fastest_turn = fight.turn_speed / rules.TURN_DEGREES_PER_SECOND

    mobs = settings.mobs
    figures = (mobs.health, mobs.damage, mobs.speed, mobs.armour)
    config.mob_health, config.mob_damage, config.mob_speed, config.mob_armour = (
        math.nan if figure is None else figure for figure in figures
    )
    config.mob_knockback_resistance = mobs.knockback_resistance
    config.opponents = len(fight.opponents)
    config.mobs_have_bows = any(mob.has_bow for mob in fight.opponents)
    config.has_villagers = any(kind.is_hunted for kind in fight.kinds)

    config.delay, config.turn_noise = settings.delay.commands, settings.delay.turn_noise
    if varied:
        config.delay_spread = settings.delay.spread
        config.noise_spread = settings.delay.noise_spread
        config.late_share = settings.delay.late_ticks
        config.rule_spread = settings.delay.rule_spread
