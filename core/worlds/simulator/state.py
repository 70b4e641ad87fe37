"""Everything the simulator knows, in flat tables that a checkpoint can hold."""

from typing import NamedTuple

import numpy as np

from core import rules
from core.experiment.settings import LONGEST_DELAY
from core.records import Array, Struct, Table, grid, table
from core.rng import Rng
from core.saving import UNLIMITED, SavedState, StateDict
from core.worlds.contract import Controls, View

QUEUE_TICKS = LONGEST_DELAY + 1


class SimulatorConfig(Struct):
    """What all arenas share."""

    # The limits of a body's centre, half a body inside the walls.
    min_x: float
    min_z: float
    max_x: float
    max_z: float
    time_limit: int
    weapon_damage: float
    enchantment_damage: float
    charge_ticks: float
    sweeps: bool
    regeneration: bool
    player_armour: float
    player_toughness: float
    mob_health: float
    mob_damage: float  # after difficulty
    mob_speed: float
    mob_armour: float
    mob_knockback_resistance: float
    delay: int
    delay_spread: int
    turn_noise: float
    noise_spread: float


class ArenaState(Rng):
    tick: int
    delay: int
    turn_noise: float


class Body(View):
    vx: float
    vy: float
    vz: float
    immune_ticks: int
    last_hit: float  # before armour; a hit during immunity deals only what exceeds it
    on_ground: bool


class Player(Body):
    move_input: float  # on its way to `move_target`
    move_target: float
    ramp_tick: int
    clock_error: float  # ticks by which the wall clock, which turning follows, is ahead
    last_step: float
    # The server's idea of the velocity, which leaves out walking. Knock-back starts from it.
    server_vx: float
    server_vz: float
    charge: int  # ticks since the last swing
    damage_taken: float
    damage_dealt: float
    kills: int
    food: float
    saturation: float
    exhaustion: float
    heal_ticks: int


class Zombie(Body):
    """A zombie as the server has it. The client's later copy is the Snapshot's MobView."""

    # A unit vector in place of `yaw`, so that steering needs no trigonometry.
    ahead_x: float
    ahead_z: float
    has_target: bool
    attacking: bool  # the melee goal is running
    has_path: bool
    waypoint_x: float
    waypoint_z: float
    # Where the player stood when the path was made.
    pathed_x: float
    pathed_z: float
    repath_ticks: int
    strike_ticks: int
    corpse_ticks: int
    clock: int  # counts to 3, for goals and for updates to the client
    # The last position that the client heard of.
    sent_x: float
    sent_y: float
    sent_z: float


class SimulatorState(NamedTuple):
    setup: Table[SimulatorConfig]  # one row
    arenas: Table[ArenaState]
    players: Table[Player]
    zombies: Table[Table[Zombie]]
    queued: Table[Table[Controls]]  # by the tick in which they act, modulo QUEUE_TICKS
    west_to_east: Array  # each arena's zombies in order of x, to find those that touch

    @classmethod
    def blank(cls, arenas: int, mobs: int) -> "SimulatorState":
        return cls(
            table(SimulatorConfig, 1),
            table(ArenaState, arenas),
            table(Player, arenas),
            grid(Zombie, arenas, mobs),
            grid(Controls, arenas, QUEUE_TICKS),
            np.zeros((arenas, mobs), np.uint8),
        )

    def state_dict(self) -> StateDict:
        """The setup follows from the settings, so it is not saved."""
        return {
            "arenas": self.arenas,
            "players": self.players,
            "mobs": self.zombies,
            "queued": self.queued,
            "west_to_east": self.west_to_east,
        }

    def load_state_dict(self, saved: SavedState, last_tick: int) -> None:
        saved.fill_records("arenas", self.arenas, tick=(0, last_tick), delay=(0, LONGEST_DELAY))
        saved.fill_records("players", self.players, ramp_tick=(0, rules.MOVE_RAMP_TICKS))
        unpathed = {"pathed_x": UNLIMITED, "pathed_z": UNLIMITED}  # infinite until the first path
        saved.fill_records("mobs", self.zombies, clock=(0, rules.TRACKER_TICKS - 1), **unpathed)
        saved.fill_records("queued", self.queued)
        saved.fill("west_to_east", self.west_to_east, (0, self.west_to_east.shape[1] - 1))
