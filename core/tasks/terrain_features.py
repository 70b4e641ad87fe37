"""What the player would meet on a walk in each direction: a wall, a hazard or a step."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS
from core.records import Floats
from core.tasks import horde_features
from core.tasks.horde_features import AHEAD, DIRECTIONS, RIGHT, WALL_RANGE
from core.worlds.cells import CellGrid, cell_at, is_plain
from core.worlds.contract import MobView, PlayerView, View
from core.worlds.geometry import crossing, heading

STEP_RANGE = 2.0  # blocks at which a step's nearness falls to 0
NAMES = (*(f"hazard_{way}" for way in DIRECTIONS), "step_ahead")
_HEIGHT, _WALLS = map(horde_features.NAMES.index, ("height", "wall_ahead"))
_WAYS = len(DIRECTIONS)


@subroutine
def _floor_level(grid: CellGrid, x: int, y: int, z: int) -> int:
    """The cell in which a body at y comes to stand, or 4 lower if the fall would hurt."""
    for drop in range(int(rules.SAFE_FALL) + 1):
        if cell_at(grid, x, y - drop, z).has_floor:
            return y - drop
    return y - int(rules.SAFE_FALL) - 1


@inner_kernel
def _look_along(
    grid: CellGrid, start: View, level: int, dx: float, dz: float
) -> tuple[float, float, float]:
    """The blocks to the first wall, hazard and step on a walk in a unit direction."""
    x, z, step = math.floor(start.x), math.floor(start.z), math.inf
    way_x, next_x, across_x = crossing(start.x, dx)
    way_z, next_z, across_z = crossing(start.z, dz)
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
def _hazard_nearness(distance: float) -> float:
    return max(0.0, 1 - distance / WALL_RANGE) ** 2


@subroutine
def hazard_behind(grid: CellGrid, player: PlayerView, mob: MobView) -> float:
    """The nearness, from 0 to 1, of a hazard toward which the player's blow would knock it."""
    dx, dz = mob.x - player.x, mob.z - player.z
    level = _floor_level(grid, math.floor(mob.x), math.floor(mob.y + 0.5), math.floor(mob.z))
    per_block = 1 / (math.sqrt(dx**2 + dz**2) + 1e-6)
    return _hazard_nearness(_look_along(grid, mob, level, dx * per_block, dz * per_block)[1])


@inner_kernel
def sense_terrain(grid: CellGrid, player: PlayerView, horde: Floats, out: Floats) -> None:
    """`horde` are the horde's features, whose height and walls are filled in here."""
    facing = heading(player.yaw)
    x, z, feet = math.floor(player.x), math.floor(player.z), math.floor(player.y + 0.5)
    level, reach = _floor_level(grid, x, feet, z), int(WALL_RANGE)
    if not cell_at(grid, x, level, z).has_floor:  # on the very edge of a block
        level = feet
    horde[_HEIGHT] = player.y - level
    if is_plain(grid, level, x - reach, z - reach, x + reach, z + reach):
        return
    for way in range(_WAYS):
        dx = AHEAD[way] * facing[0] - RIGHT[way] * facing[1]
        dz = AHEAD[way] * facing[1] + RIGHT[way] * facing[0]
        wall, hazard, step = _look_along(grid, player, level, dx, dz)
        horde[_WALLS + way] = max(0.0, 1 - wall / WALL_RANGE)
        out[way] = 2 * _hazard_nearness(hazard)
        if way == 0:
            out[_WAYS] = max(0.0, 1 - step / STEP_RANGE)
