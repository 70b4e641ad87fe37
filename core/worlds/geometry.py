"""Angles and the aim ray, for the simulator and for tasks that judge a Snapshot."""

import math

from core import rules
from core.compiled import inner_kernel
from core.records import Table
from core.worlds.contract import MobView, View

NO_MOB = -1


@inner_kernel
def wrap(degrees: float) -> float:
    """The same angle in [-180, 180)."""
    return degrees - 360.0 * math.floor((degrees + 180.0) / 360.0)


@inner_kernel
def heading(yaw: float) -> tuple[float, float]:
    """The unit vector (x, z) that a yaw faces."""
    return -math.sin(math.radians(yaw)), math.cos(math.radians(yaw))


@inner_kernel
def yaw_of(x: float, z: float) -> float:
    return math.degrees(math.atan2(-x, z))


@inner_kernel
def bearing(viewer: View, target: View) -> float:
    """How far `viewer` must turn to the right to face `target`, in degrees."""
    return wrap(yaw_of(target.x - viewer.x, target.z - viewer.z) - viewer.yaw)


@inner_kernel
def squared_distance(one: View, other: View) -> float:
    """Along the floor."""
    return (one.x - other.x) ** 2 + (one.z - other.z) ** 2


@inner_kernel
def nearest_living(player: View, mobs: Table[MobView]) -> int:
    """The nearest living mob; mob 0 once all are dead."""
    nearest, least = 0, math.inf
    for index in range(len(mobs)):
        distance = squared_distance(player, mobs[index])
        if mobs[index].health > 0 and distance < least:
            nearest, least = index, distance
    return nearest


@inner_kernel
def _slab(offset: float, direction: float) -> tuple[float, float]:
    """Where along a ray it enters and leaves a box's extent on one axis."""
    first = (offset - rules.HALF_WIDTH) / direction
    second = (offset + rules.HALF_WIDTH) / direction
    return min(first, second), max(first, second)


@inner_kernel
def in_crosshair(player: View, mobs: Table[MobView]) -> int:
    """The first box, living or dead, that a level ray from the eye meets within reach."""
    ahead_x, ahead_z = heading(player.yaw)
    target, nearest = NO_MOB, rules.REACH
    for index in range(len(mobs)):
        mob = mobs[index]
        if not mob.present or squared_distance(player, mob) > (rules.REACH + 0.5) ** 2:
            continue
        enter_x, leave_x = _slab(mob.x - player.x, ahead_x)
        enter_z, leave_z = _slab(mob.z - player.z, ahead_z)
        enter, leave = max(enter_x, enter_z, 0.0), min(leave_x, leave_z)
        at_eye_level = 0 <= player.y + rules.EYE_HEIGHT - mob.y <= rules.ZOMBIE_HEIGHT
        if at_eye_level and enter <= min(leave, nearest):
            target, nearest = index, enter
    return target
