"""Angles, sight lines and the aim ray, for the simulator and for tasks that judge a Snapshot."""

import math

import numpy as np

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS, BOXES
from core.kinds.mobs import MOBS
from core.records import Table
from core.worlds.cells import PLAIN_HEADROOM, CellGrid, cell_at, is_plain
from core.worlds.contract import MobView, PlayerView, View

NO_MOB = -1
MISS = math.inf
LONGEST_RAY = 2000  # cells

SINE_STEPS, TANGENT_STEPS = 512, 256
_SINES = np.sin(np.arange(SINE_STEPS) * math.tau / SINE_STEPS).round(15)
_ARC_TANGENTS = np.degrees(np.arctan(np.linspace(0, 1, TANGENT_STEPS + 1)))

Vector = tuple[float, float, float]


@inner_kernel
def wrap(degrees: float) -> float:
    """The same angle in [-180, 180)."""
    return degrees - 360.0 * math.floor(degrees * (1 / 360) + 0.5)


@inner_kernel
def heading(yaw: float) -> tuple[float, float]:
    """The unit vector (x, z) that a yaw faces."""
    # As in the game, from a table. A turn by the remainder then makes it good to nine digits.
    step = math.floor(yaw * (SINE_STEPS / 360) + 0.5)
    rest = math.radians(yaw - step * (360 / SINE_STEPS))
    sin, cos = _SINES[step & (SINE_STEPS - 1)], _SINES[(step + SINE_STEPS // 4) & (SINE_STEPS - 1)]
    sin_rest, cos_rest = rest - rest**3 * (1 / 6), 1 - 0.5 * rest**2
    return -(sin * cos_rest + cos * sin_rest), cos * cos_rest - sin * sin_rest


@inner_kernel
def relative(x: float, z: float, facing: tuple[float, float]) -> tuple[float, float]:
    """A vector as (ahead, right)."""
    return x * facing[0] + z * facing[1], z * facing[0] - x * facing[1]


@inner_kernel
def yaw_of(x: float, z: float) -> float:
    """From a table likewise. The library's `atan2` would take an eighth of a duel's time."""
    ratio = min(abs(x), abs(z)) / max(abs(x), abs(z), 1e-300)
    step = min(max(int(ratio * TANGENT_STEPS + 0.5), 0), TANGENT_STEPS)
    near = step * (1 / TANGENT_STEPS)
    angle: float = _ARC_TANGENTS[step] + math.degrees((ratio - near) / (1 + ratio * near))
    angle = 90 - angle if abs(x) > abs(z) else angle
    return math.copysign(180 - angle if z < 0 else angle, -x)


@inner_kernel
def bearing(viewer: View, target: View) -> float:
    """How far `viewer` must turn to the right to face `target`, in degrees."""
    return wrap(yaw_of(target.x - viewer.x, target.z - viewer.z) - viewer.yaw)


@inner_kernel
def squared_distance(one: View, other: View) -> float:
    """Along the floor."""
    return (one.x - other.x) ** 2 + (one.z - other.z) ** 2


@inner_kernel
def is_opponent(mob: MobView) -> bool:
    """Alive, and must die for a win."""
    return mob.health > 0 and not mob.bystander


@inner_kernel
def nearest_living(player: View, mobs: Table[MobView]) -> int:
    """The nearest living opponent; mob 0 once all are dead."""
    nearest, least = 0, math.inf
    for index in range(len(mobs)):
        distance = squared_distance(player, mobs[index])
        if is_opponent(mobs[index]) and distance < least:
            nearest, least = index, distance
    return nearest


@inner_kernel
def line_of_aim(yaw: float, pitch: float, length: float) -> Vector:
    ahead_x, ahead_z = heading(yaw)
    if pitch == 0:
        return length * ahead_x, 0.0, length * ahead_z
    level = length * math.cos(math.radians(pitch))
    return level * ahead_x, -length * math.sin(math.radians(pitch)), level * ahead_z


@inner_kernel
def box_hit(start: Vector, step: Vector, low: Vector, high: Vector) -> float:
    """The share of a step after which it is in a box, or MISS."""
    enter, leave = 0.0, 1.0
    for axis in range(3):
        if step[axis] == 0:
            if not low[axis] <= start[axis] <= high[axis]:
                return MISS
        else:
            first = (low[axis] - start[axis]) / step[axis]
            second = (high[axis] - start[axis]) / step[axis]
            enter, leave = max(enter, min(first, second)), min(leave, max(first, second))
    return enter if enter <= leave else MISS


@inner_kernel
def body_hit(start: Vector, step: Vector, feet: Vector, half_width: float, height: float) -> float:
    x, y, z = feet
    low, high = (x - half_width, y, z - half_width), (x + half_width, y + height, z + half_width)
    return box_hit(start, step, low, high)


@inner_kernel
def crossing(start: float, step: float) -> tuple[int, float, float]:
    """On one axis: the way that a step goes, and its shares to the next cell and across one."""
    if step == 0:
        return 0, math.inf, math.inf
    edge = math.floor(start) + (step > 0)
    return (1 if step > 0 else -1), (edge - start) / step, 1 / abs(step)


@subroutine
def block_hit(grid: CellGrid, start: Vector, step: Vector) -> float:
    """The share of a step after which it meets a block, or MISS. It walks from cell to cell."""
    x, y, z = math.floor(start[0]), math.floor(start[1]), math.floor(start[2])
    way_x, next_x, across_x = crossing(start[0], step[0])
    way_y, next_y, across_y = crossing(start[1], step[1])
    way_z, next_z, across_z = crossing(start[2], step[2])
    for _ in range(LONGEST_RAY):
        block = cell_at(grid, x, y, z).block
        if BLOCKS[block].top > 0:
            within, share = (start[0] - x, start[1] - y, start[2] - z), MISS
            for box in BOXES[block]:
                if box[4] > 0:  # a fence stops a ray only up to the top of its cell
                    low, high = (box[0], box[1], box[2]), (box[3], min(box[4], 1.0), box[5])
                    share = min(share, box_hit(within, step, low, high))
            if share != MISS:
                return share
        soonest = min(next_x, next_y, next_z)
        if not soonest <= 1:
            return MISS
        if next_x == soonest:
            x, next_x = x + way_x, next_x + across_x
        elif next_z == soonest:
            z, next_z = z + way_z, next_z + across_z
        else:
            y, next_y = y + way_y, next_y + across_y
    return MISS


@inner_kernel
def is_clear(grid: CellGrid, start: Vector, end: Vector, level: int) -> bool:
    """Whether no block lies between two points. Over plain floor at `level`, that is quick."""
    if level <= min(start[1], end[1]) and max(start[1], end[1]) < level + PLAIN_HEADROOM:
        low_x, high_x = math.floor(min(start[0], end[0])), math.floor(max(start[0], end[0]))
        low_z, high_z = math.floor(min(start[2], end[2])), math.floor(max(start[2], end[2]))
        if is_plain(grid, level, low_x, low_z, high_x, high_z):
            return True
    step = (end[0] - start[0], end[1] - start[1], end[2] - start[2])
    return block_hit(grid, start, step) == MISS


@inner_kernel
def can_see(grid: CellGrid, player: View, mob: MobView) -> bool:
    """From the player's eye to the middle of a mob."""
    eye = (player.x, player.y + rules.EYE_HEIGHT, player.z)
    middle = (mob.x, mob.y + MOBS[mob.kind].height / 2, mob.z)
    return is_clear(grid, eye, middle, math.floor(min(player.y, mob.y)))


@inner_kernel
def in_crosshair(
    grid: CellGrid, player: PlayerView, mobs: Table[MobView], eye_height: float
) -> int:
    """The first box, living or dead, that the ray from the eye meets within reach."""
    eye, ray = (player.x, player.y + eye_height, player.z), (0.0, 0.0, 0.0)
    target, nearest, has_ray = NO_MOB, MISS, False
    for index in range(len(mobs)):
        mob = mobs[index]
        if not mob.present or squared_distance(player, mob) > (rules.REACH + 1) ** 2:
            continue
        if not has_ray:  # its sines cost more than all the rest
            ray, has_ray = line_of_aim(player.yaw, player.pitch, rules.REACH), True
        kind = MOBS[mob.kind]
        share = body_hit(eye, ray, (mob.x, mob.y, mob.z), kind.width / 2, kind.height)
        if share < nearest and kind.width > 0:
            target, nearest = index, share
    if target == NO_MOB:
        return NO_MOB
    end = (eye[0] + nearest * ray[0], eye[1] + nearest * ray[1], eye[2] + nearest * ray[2])
    return target if is_clear(grid, eye, end, math.floor(player.y)) else NO_MOB
