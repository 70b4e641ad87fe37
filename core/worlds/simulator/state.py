"""Everything the simulator knows, in flat tables that a checkpoint can hold.

The fields that every tick reads come first in their records, so that they share cache lines.
"""

from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np

from core import rules
from core.experiment.settings import LONGEST_DELAY
from core.kinds.blocks import BLOCKS
from core.kinds.items import HOTBAR_SLOTS
from core.records import Array, Int32, Struct, Table
from core.rng import Rng
from core.saving import SavedState, StateDict
from core.worlds.cells import CellGrid
from core.worlds.contract import KINDS, Controls, View
from core.worlds.referee import Referee

PLAYER, NOBODY = -1, -2  # in place of a mob's column. The player's body is an arena's last.
MOST_WAYPOINTS = 36  # a path is shorter than the longest follow range
MOST_NODES = 8 * rules.MOST_EXPANSIONS + 1
SEARCH_WIDTH = 2 * MOST_WAYPOINTS + 1
REMEMBERED_PATHS = 2**14
MOST_BOXES = 512  # near one moving body
FARTHEST = 2.0**32  # blocks from the origin; no mission's number is larger


class Cause(IntEnum):
    """Of lost health."""

    BLOW, ARROW, BLAST, BLOCK, BURNING, FALL, DROWNING, POISON, HUNGER, VOID = range(10)


class MobGoal(IntEnum):
    WANDER, MELEE, LEAP, SWELL, SHOOT, PANIC, FLEE = range(7)


class SimulatorConfig(Struct):
    """What all arenas share."""

    difficulty: int
    regeneration: bool
    is_creative: bool
    has_shield: bool
    has_sunshine: bool
    is_raining: bool
    has_special_blocks: bool  # any that does more than stand in the way
    has_villagers: bool
    floor_y: int
    arrows: int
    enchantment_damage: float  # of the weapon in slot 0
    player_armour: float
    player_toughness: float
    start_pitch: float
    fastest_turn: float  # in the units of Controls
    # The opponents' figures, or NaN for those of their kind.
    mob_health: float
    mob_damage: float
    mob_speed: float
    mob_armour: float
    mob_knockback_resistance: float
    mobs_have_bows: bool
    opponents: int  # the first columns; the bystanders follow, and then those for spawners
    delay: int
    delay_spread: int
    turn_noise: float
    noise_spread: float
    late_share: float
    rule_spread: float
    hotbar: Annotated[Array, np.int64, (HOTBAR_SLOTS,)]  # rows of ITEMS
    # What the sky's light loses, in each second of a day from the start.
    darkness: Annotated[Array, np.uint8, (rules.DAY_TICKS // rules.TICKS_PER_SECOND,)]


class ArenaState(Rng):
    tick: int
    delay: int
    queue_slot: int
    turn_noise: float
    late_share: float  # of the answers, which then act together with the next
    owes_click: bool  # a late answer held one
    # Factors on the rules that no recording confirms.
    reach_factor: float
    pace_factor: float
    arrow_factor: float
    blast_factor: float


class Body(View):
    """The player's or a mob's, as the server has it. Only the player's `yaw` is kept up."""

    vx: float
    vy: float
    vz: float
    half_width: float
    height: float
    eye: float
    friction: float  # of the ground under it
    fall_distance: float
    lost_to_player: float  # until the player is credited with it
    level: int  # the cell in which it last stood
    immune_ticks: Int32
    hurt_by: int  # until its goals have taken note
    on_ground: bool
    is_blocked: bool  # sideways, in its last move
    is_afflicted: bool  # by any of the fields from `drag` to `breath_ticks`
    has_news: bool  # a hit, a push or a jump, of which the client hears at once
    is_player: bool
    is_crouching: bool
    is_blocking: bool
    is_entangled: bool
    climbs: bool
    fireproof: bool
    takes_fall_damage: bool
    drag: float  # of the liquid that it is in, or 0
    harmful_block: Int32  # the worst that it touches, or 0
    landing_damage: Int32
    fire_ticks: Int32
    kindling_ticks: Int32
    poison_ticks: Int32
    breath_ticks: Int32  # with its eyes under water
    armour: float
    toughness: float
    knockback_resistance: float
    last_hit: float  # before armour; a hit during immunity deals only what exceeds it
    killed_by_player: bool
    losses: Annotated[Array, np.float64, (len(Cause),)]


class Player(Struct):
    """What the player has beside a body."""

    pitch: float
    move_input: float  # on its way to `move_target`
    move_target: float
    ramp_tick: int
    clock_error: float  # ticks by which the wall clock, which turning follows, is ahead
    forward: float  # the last tick's input
    is_sprinting: bool
    tap_ticks: int  # left in which a second rise of the input starts a sprint
    jump_ticks: int  # until the next jump
    # The server's idea of the velocity, which leaves out walking. Knock-back starts from it.
    server_vx: float
    server_vz: float
    slot: int
    charge: int  # ticks since the last swing
    use_ticks: int
    arrows: int
    # What the client has told the server, for its next tick:
    released_after: int  # ticks of drawing a bow, or 0
    clicked: int  # a mob's column, or NOBODY
    click_x: float
    click_z: float
    click_damage: float
    click_sweeps: bool
    click_sprints: bool
    food: float
    saturation: float
    exhaustion: float
    heal_ticks: int


class Mob(Struct):
    """What a mob has beside a body."""

    # A unit vector in place of a yaw, so that steering needs no trigonometry.
    ahead_x: float
    ahead_z: float
    speed: float  # the attribute
    pace: float  # by which its goal multiplies that
    # The point for which it steers.
    way_x: float
    way_y: float
    way_z: float
    # The last pose that the client heard of.
    sent_x: float
    sent_y: float
    sent_z: float
    sent_yaw: float
    sent_ahead_x: float
    sent_ahead_z: float
    glide_ticks: Int32
    kind: Int32
    goal: Int32
    target: int
    clock: Int32  # counts to 3, for goals and for updates to the client
    age: Int32
    waypoint: int  # the next; it has a path while this is under `waypoints`
    waypoints: Int32
    repath_ticks: Int32
    strike_ticks: Int32
    unseen_ticks: Int32  # for which its target has been out of sight
    memory_ticks: Int32
    checked_at: Int32  # its age at the last check on whether it is stuck
    corpse_ticks: Int32
    has_bow: bool
    has_beeline: bool  # a climber's, to where it last wanted a path
    is_persistent: bool
    damage: float
    full_health: float
    # Where its target stood when the path was made.
    pathed_x: float
    pathed_y: float
    pathed_z: float
    # Where it was at the last such check.
    checked_x: float
    checked_z: float
    beeline_x: float
    beeline_z: float
    panic_ticks: Int32
    fuse: Int32
    seen_ticks: Int32  # for which an archer has seen its target; negative while it has not
    draw_ticks: Int32  # negative between shots
    strafe_ticks: Int32
    strafe_ahead: Int32  # 1 or -1
    strafe_right: Int32
    # The cell in which its path begins, and each waypoint from there.
    path_x: int
    path_y: int
    path_z: int
    path: Annotated[Array, np.int8, (MOST_WAYPOINTS, 3)]


class Arrow(Struct):
    x: float
    y: float
    z: float
    vx: float
    vy: float
    vz: float
    damage: float  # for each block a tick of its speed
    shooter: int
    age: int
    is_critical: bool
    is_flying: bool


class SpawnerRow(Struct):
    x: int
    y: int
    z: int
    kind: int
    bystander: bool


class Workspace(Struct):
    """Scratch space and remembered paths. No result depends on what it holds."""

    boxes: Annotated[Array, np.float64, (MOST_BOXES, 6)]
    # The nodes of a search, counted from its start.
    place: Annotated[Array, np.int32, (MOST_NODES, 3)]
    cost: Annotated[Array, np.int32, (MOST_NODES,)]
    length: Annotated[Array, np.int32, (MOST_NODES,)]
    parent: Annotated[Array, np.int32, (MOST_NODES,)]
    is_closed: Annotated[Array, np.uint8, (MOST_NODES,)]
    # The nodes of one column form a list.
    next_in_column: Annotated[Array, np.int32, (MOST_NODES,)]
    first_in_column: Annotated[Array, np.int16, (SEARCH_WIDTH, SEARCH_WIDTH)]
    heap: Annotated[Array, np.int32, (MOST_NODES,)]
    nodes: int
    queued: int
    met_deep_drop: bool
    # A direct-mapped cache: a search's start, its goal and mob, the drop dared, and its waypoints.
    keys: Annotated[Array, np.int64, (REMEMBERED_PATHS, 4)]
    paths: Annotated[Array, np.int8, (REMEMBERED_PATHS, MOST_WAYPOINTS, 3)]


class Site(NamedTuple):
    """One arena's share of the state."""

    config: SimulatorConfig
    arena: ArenaState
    player: Player
    bodies: Table[Body]
    mobs: Table[Mob]
    arrows: Table[Arrow]
    grid: CellGrid
    work: Workspace


class SimulatorState(NamedTuple):
    config: Table[SimulatorConfig]  # one row
    grid: CellGrid
    referee: Referee
    spawners: Table[SpawnerRow]
    no_controls: Table[Controls]  # one row
    work: Table[Workspace]  # one row
    arenas: Table[ArenaState]
    players: Table[Player]
    bodies: Table[Table[Body]]
    mobs: Table[Table[Mob]]
    arrows: Table[Table[Arrow]]
    spawn_ticks: Array  # for each spawner, until it next tries
    queued: Table[Table[Controls]]  # a ring of the answers that have yet to act, and those in force
    west_to_east: Array  # each arena's mobs in order of x, to find those that touch

    def state_dict(self) -> StateDict:
        """What follows from the settings is not saved."""
        return {
            "arenas": self.arenas,
            "players": self.players,
            "bodies": self.bodies,
            "mobs": self.mobs,
            "arrows": self.arrows,
            "spawn_ticks": self.spawn_ticks,
            "queued": self.queued,
            "west_to_east": self.west_to_east,
            "triggers": self.referee.memory,
        }

    def load_state_dict(self, saved: SavedState, last_tick: int) -> None:
        """Whatever sets the length of a loop over cells has limits, as an index has."""
        last_mob = self.west_to_east.shape[1] - 1
        anyone, waypoints = (NOBODY, last_mob), (0, MOST_WAYPOINTS)
        place = dict.fromkeys("xyz", (-FARTHEST, FARTHEST))
        motion = place | dict.fromkeys(("vx", "vy", "vz"), (-100, 100))
        size = dict.fromkeys(("half_width", "height"), (0, 4))
        delays = {"delay": (0, LONGEST_DELAY), "queue_slot": (0, LONGEST_DELAY - 1)}
        saved.fill_records("arenas", self.arenas, tick=(0, last_tick), **delays)
        saved.fill_records("players", self.players, slot=(0, HOTBAR_SLOTS - 1), clicked=anyone)
        blocks = (0, len(BLOCKS) - 1)
        saved.fill_records(
            "bodies", self.bodies, **motion, **size, hurt_by=anyone, harmful_block=blocks
        )
        saved.fill_records(
            "mobs", self.mobs, kind=KINDS, target=anyone, waypoint=waypoints, waypoints=waypoints
        )
        saved.fill_records("arrows", self.arrows, **motion, shooter=anyone)
        saved.fill("spawn_ticks", self.spawn_ticks)
        saved.fill_records("queued", self.queued, hotbar=(0, HOTBAR_SLOTS))
        saved.fill("west_to_east", self.west_to_east, (0, last_mob))
        saved.fill("triggers", self.referee.memory)
        counts = self.referee.memory[:, len(self.referee.triggers) :][:, :1]
        saved.require((counts >= 0).all(), "triggers", "has a negative count")
