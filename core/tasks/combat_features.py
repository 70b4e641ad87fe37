"""Any fight as the player sees it. The features are the same, whatever the mobs and the terrain.

Directions are relative to the player's yaw, and every feature is about 1 in size.

    64   those of `horde_features.py`, for opponents of every kind, and walls of any shape
     7   the player: time left, rise, pitch, arrows, and the use of a bow or shield
     9   the nearness of lava, fire, cactus or a harmful drop in each direction, and of a step ahead
    27   the three nearest opponents: kind, distance, speed, and whether they are in sight
     3   the opponent most in line: its bearing, finely and coarsely, and its distance
     4   the nearest arrow that is coming: nearness, direction, and by how far it will miss
     3   the way to the goal, and its length
     4   the nearest bystander, or else the nearest to be protected: nearness, direction and health
"""

import math
from typing import NamedTuple

from core import rules
from core.compiled import inner_kernel, kernel, subroutine
from core.kinds.blocks import BLOCKS
from core.kinds.mobs import ARROW, FAMILIES, MOBS, Family
from core.records import Array, Floats, Indices, Table
from core.tasks import horde_features
from core.tasks.horde_features import (
    AHEAD,
    DIRECTIONS,
    FAR_RANGE,
    RIGHT,
    WALKING_STEP,
    WALL_RANGE,
    measure_fighters,
    relative,
)
from core.tasks.reflex import FULL_DRAW_TICKS, Reflex, most_in_line
from core.tasks.route import Route, way_from
from core.tasks.scene import LONG_AGO, Scene
from core.worlds.cells import CellGrid, cell_at, is_plain
from core.worlds.contract import MobView, PlayerView
from core.worlds.geometry import bearing, can_see, crossing, heading, squared_distance

DESCRIBED = 3  # opponents
HAZARD_RANGE = 5.0  # blocks at which nearness falls to 0
STEP_RANGE = 2.0
FINE_BEARING = 8.0  # degrees
USUAL_ARROWS = 16

_EACH_MOB = (*(f"is_{name}" for name in FAMILIES[: Family.OTHER]), "distance", "speed", "in_sight")
NAMES = (
    *(name.replace("zombie", "mob") for name in horde_features.NAMES),
    *("time_left", "rise", "pitch", "arrows", "holds_bow", "using", "used_for"),
    *(f"hazard_{way}" for way in DIRECTIONS),
    "step_ahead",
    *(f"mob{rank + 1}_{name}" for rank in range(DESCRIBED) for name in _EACH_MOB),
    *("aim_fine", "aim_coarse", "aim_distance"),
    *("arrow_nearness", "arrow_ahead", "arrow_right", "arrow_miss"),
    *("goal_ahead", "goal_right", "goal_distance"),
    *(f"bystander_{name}" for name in ("nearness", "ahead", "right", "health")),
)
_OWN, _WALLS, _HAZARDS, _STEP, _MOBS, _AIM, _ARROW, _GOAL, _BYSTANDER, _HEIGHT, _MOB_HEIGHT = map(
    NAMES.index,
    (
        *("time_left", "wall_ahead", "hazard_ahead", "step_ahead", "mob1_is_zombie", "aim_fine"),
        *("arrow_nearness", "goal_ahead", "bystander_nearness", "height", "mob1_height"),
    ),
)
_WAYS, _PER_MOB = len(DIRECTIONS), len(_EACH_MOB)
_PER_NEAREST = NAMES.index("mob2_height") - _MOB_HEIGHT

Facing = tuple[float, float]


class Briefing(NamedTuple):
    """What the player knows from the mission."""

    route: Route
    full_health: Array  # by kind
    time_limit: int
    arrows: int
    protected: int  # a kind, or -1


@inner_kernel
def _far(distance: float) -> float:
    """From 0 to 2, and 1 at FAR_RANGE."""
    return 2 * distance / (distance + FAR_RANGE)


@subroutine
def _floor_level(grid: CellGrid, x: int, y: int, z: int) -> int:
    """The cell in which a body at y comes to stand, or 4 lower if the fall would hurt."""
    for drop in range(int(rules.SAFE_FALL) + 1):
        if cell_at(grid, x, y - drop, z).has_floor:
            return y - drop
    return y - int(rules.SAFE_FALL) - 1


@inner_kernel
def _look_along(
    grid: CellGrid, player: PlayerView, level: int, dx: float, dz: float
) -> tuple[float, float, float]:
    """The blocks to the first wall, hazard and step on a walk in a unit direction."""
    x, z, step = math.floor(player.x), math.floor(player.z), math.inf
    way_x, next_x, across_x = crossing(player.x, dx)
    way_z, next_z, across_z = crossing(player.z, dz)
    for _ in range(2 * int(WALL_RANGE)):
        distance = min(next_x, next_z)
        if distance >= WALL_RANGE:
            break
        if next_x < next_z:
            x, next_x = x + way_x, next_x + across_x
        else:
            z, next_z = z + way_z, next_z + across_z
        cell = cell_at(grid, x, level, z)
        if cell.has_floor and cell.headroom > 1 and cell.penalty == 0:
            continue
        block = BLOCKS[cell.block]
        if block.contact_damage > 0:
            return math.inf, distance, step
        if 0 < block.top <= 1 and cell_at(grid, x, level + 1, z).headroom > 1:
            level, step = level + 1, min(step, distance)
        elif block.top > 0 or BLOCKS[cell_at(grid, x, level + 1, z).block].top > 0:
            return distance, math.inf, step
        floor = _floor_level(grid, x, level, z)
        cell = cell_at(grid, x, floor, z)
        if not cell.has_floor or cell.headroom == 0 or cell.penalty > rules.SHORTCUT_PENALTY:
            return math.inf, distance, step
        level = floor
    return math.inf, math.inf, step


@inner_kernel
def _sense_terrain(grid: CellGrid, player: PlayerView, facing: Facing, out: Floats) -> None:
    x, z, feet = math.floor(player.x), math.floor(player.z), math.floor(player.y + 0.5)
    level, reach = _floor_level(grid, x, feet, z), int(WALL_RANGE)
    if not cell_at(grid, x, level, z).has_floor:  # on the very edge of a block
        level = feet
    out[_HEIGHT] = player.y - level
    if is_plain(grid, level, x - reach, z - reach, x + reach, z + reach):
        return
    for way in range(_WAYS):
        dx = AHEAD[way] * facing[0] - RIGHT[way] * facing[1]
        dz = AHEAD[way] * facing[1] + RIGHT[way] * facing[0]
        wall, hazard, step = _look_along(grid, player, level, dx, dz)
        out[_WALLS + way] = max(0.0, 1 - wall / WALL_RANGE)
        out[_HAZARDS + way] = 2 * max(0.0, 1 - hazard / HAZARD_RANGE)
        if way == 0:
            out[_STEP] = max(0.0, 1 - step / STEP_RANGE)


@inner_kernel
def _point_at(player: PlayerView, mob: MobView, facing: Facing, out: Floats, slot: int) -> None:
    """Its nearness and its direction."""
    ahead, right = relative(mob.x - player.x, mob.z - player.z, facing)
    distance = math.sqrt(ahead**2 + right**2) + 1e-6
    out[slot] = 2 * max(0.0, 1 - distance / FAR_RANGE)
    out[slot + 1], out[slot + 2] = ahead / distance, right / distance


@inner_kernel
def _sense_others(
    briefing: Briefing, player: PlayerView, mobs: Table[MobView], facing: Facing, out: Floats
) -> None:
    """Arrows and bystanders."""
    nearest_arrow = nearest_bystander = math.inf
    for mob in mobs:
        distance = squared_distance(player, mob)
        if mob.kind == ARROW:
            if mob.present and distance < nearest_arrow:
                along, miss = relative(player.x - mob.x, player.z - mob.z, heading(mob.yaw))
                if along > 0:
                    nearest_arrow, out[_ARROW + 3] = distance, min(max(miss, -2.0), 2.0)
                    _point_at(player, mob, facing, out, _ARROW)
            continue
        matters = mob.bystander and (briefing.protected < 0 or mob.kind == briefing.protected)
        if matters and mob.health > 0 and distance < nearest_bystander:
            nearest_bystander = distance
            out[_BYSTANDER + 3] = mob.health / MOBS[mob.kind].health
            _point_at(player, mob, facing, out, _BYSTANDER)


@kernel
def measure(
    scene: Scene,
    arenas: Indices,
    reflex: Reflex,
    briefing: Briefing,
    ranking: Array,
    features: Floats,
) -> None:
    """Fill the zeroed `features`. `ranking` is scratch space, as for the horde."""
    for row, arena in enumerate(arenas):
        out, state = features[row], scene.action_states[arena]
        player, before = scene.now.players[arena], scene.before.players[arena]
        mobs, facing = scene.now.mobs[arena], heading(player.yaw)
        living = measure_fighters(scene, arena, reflex, briefing.full_health, ranking, out)
        per_step = 1 / (WALKING_STEP * max(1, player.tick - before.tick))

        arrows, is_using = max(0, briefing.arrows - state.shots), state.used_at != LONG_AGO
        out[_OWN] = 1 - player.tick / briefing.time_limit
        out[_OWN + 1] = min(max((player.y - before.y) * per_step, -2.0), 2.0)
        out[_OWN + 2], out[_OWN + 3] = player.pitch / 45, min(1.0, arrows / USUAL_ARROWS)
        out[_OWN + 4], out[_OWN + 5] = state.slot == reflex.bow_slot, is_using
        out[_OWN + 6] = is_using * min(1.0, (player.tick - state.used_at) / FULL_DRAW_TICKS)
        _sense_terrain(reflex.grid, player, facing, out)
        _sense_others(briefing, player, mobs, facing, out)

        for rank in range(min(living, horde_features.NEAREST)):
            index, slot = int(ranking[rank, 1]), _MOBS + rank * _PER_MOB
            mob, earlier = mobs[index], scene.before.mobs[arena][index]
            out[_MOB_HEIGHT + rank * _PER_NEAREST] = min(max(mob.y - player.y, -2.0), 2.0)
            if rank < DESCRIBED:
                if MOBS[mob.kind].family != Family.OTHER:
                    out[slot + MOBS[mob.kind].family] = 1
                out[slot + _PER_MOB - 3] = _far(ranking[rank, 0])
                out[slot + _PER_MOB - 2] = min(
                    2.0, math.sqrt(squared_distance(mob, earlier)) * per_step
                )
                out[slot + _PER_MOB - 1] = can_see(reflex.grid, player, mob)
        if living:
            mob = mobs[most_in_line(player, mobs)]
            angle = bearing(player, mob)
            out[_AIM] = min(max(angle / FINE_BEARING, -2.0), 2.0)
            out[_AIM + 1], out[_AIM + 2] = (
                angle / 90,
                _far(math.sqrt(squared_distance(player, mob))),
            )

        left, way_x, way_z = way_from(briefing.route, player)
        if not math.isnan(left):
            out[_GOAL], out[_GOAL + 1] = relative(way_x, way_z, facing)
            out[_GOAL + 2] = _far(left)
