"""What can hurt the player from afar.

 4   the nearest arrow that is coming: nearness, direction, and by how far it will miss
12   the nearest archer, and the one in sight that will shoot next: nearness, direction, whether
     it is in sight and has been seen to shoot, and how ready it is to shoot again
 4   the creeper that has swelled most, or else the nearest: nearness, direction and fuse
"""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.mobs import ARROW, MOBS
from core.records import Floats, Table
from core.tasks.horde_features import FAR_RANGE
from core.tasks.scene import LONG_AGO, Sighting
from core.tasks.sightings import SHOT_TICKS
from core.worlds.cells import CellGrid
from core.worlds.contract import MobView, PlayerView
from core.worlds.geometry import NO_MOB, can_see, heading, is_opponent, relative, squared_distance

_PLACE = ("nearness", "ahead", "right")
_EACH_ARCHER = (*_PLACE, "in_sight", "has_shot", "readiness")
NAMES = (
    *(f"arrow_{name}" for name in (*_PLACE, "miss")),
    *(f"{archer}_{name}" for archer in ("archer", "next_archer") for name in _EACH_ARCHER),
    *(f"creeper_{name}" for name in (*_PLACE, "fuse")),
)
_ARROW, _ARCHER, _NEXT_ARCHER, _CREEPER = (
    NAMES.index(f"{name}_nearness") for name in ("arrow", "archer", "next_archer", "creeper")
)


@inner_kernel
def point_at(player: PlayerView, mob: MobView, out: Floats, slot: int) -> None:
    """Its nearness and its direction."""
    ahead, right = relative(mob.x - player.x, mob.z - player.z, heading(player.yaw))
    distance = math.sqrt(ahead**2 + right**2) + 1e-6
    out[slot] = 2 * max(0.0, 1 - distance / FAR_RANGE)
    out[slot + 1], out[slot + 2] = ahead / distance, right / distance


@inner_kernel
def _sense_arrows(player: PlayerView, mobs: Table[MobView], out: Floats) -> None:
    nearest = math.inf
    for mob in mobs:
        if mob.present and mob.kind == ARROW and squared_distance(player, mob) < nearest:
            along, miss = relative(player.x - mob.x, player.z - mob.z, heading(mob.yaw))
            if along > 0:
                nearest, out[_ARROW + 3] = squared_distance(player, mob), min(max(miss, -2.0), 2.0)
                point_at(player, mob, out, _ARROW)


@inner_kernel
def _readiness(player: PlayerView, sighting: Sighting) -> float:
    """From 0 just after a shot to 2 at the next, and mostly in the last quarter of the wait."""
    if sighting.shot_at == LONG_AGO:
        return 0.0
    return 2 * min(1.0, (player.tick - sighting.shot_at) / SHOT_TICKS) ** 4


@inner_kernel
def _describe_archer(
    grid: CellGrid, player: PlayerView, mob: MobView, sighting: Sighting, out: Floats, slot: int
) -> None:
    point_at(player, mob, out, slot)
    out[slot + 3], out[slot + 4] = can_see(grid, player, mob), sighting.shot_at != LONG_AGO
    out[slot + 5] = _readiness(player, sighting)


@subroutine
def sense_threats(
    grid: CellGrid, player: PlayerView, mobs: Table[MobView], seen: Table[Sighting], out: Floats
) -> None:
    _sense_arrows(player, mobs, out)
    archer = next_archer = creeper = NO_MOB
    nearest, readiest, direst = math.inf, -math.inf, -math.inf
    for index in range(len(mobs)):
        mob, sighting = mobs[index], seen[index]
        if not is_opponent(mob):
            continue
        kind, distance = MOBS[mob.kind], math.sqrt(squared_distance(player, mob))
        if kind.explodes and sighting.fuse - distance > direst:
            creeper, direst = index, sighting.fuse - distance
        if kind.uses_bow and distance < nearest:
            archer, nearest = index, distance
        if kind.uses_bow and distance < kind.follow_range:
            readiness = _readiness(player, sighting) - distance / 100
            if readiness > readiest and can_see(grid, player, mob):
                next_archer, readiest = index, readiness
    if archer != NO_MOB:
        _describe_archer(grid, player, mobs[archer], seen[archer], out, _ARCHER)
    if next_archer != NO_MOB:
        _describe_archer(grid, player, mobs[next_archer], seen[next_archer], out, _NEXT_ARCHER)
    if creeper != NO_MOB:
        point_at(player, mobs[creeper], out, _CREEPER)
        out[_CREEPER + 3] = 2 * seen[creeper].fuse / rules.FUSE_TICKS
