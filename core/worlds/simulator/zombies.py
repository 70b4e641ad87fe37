"""A zombie's mind: it wanders, notices the player, chases, re-paths and strikes."""

import math

from core import rules
from core.compiled import inner_kernel
from core.rng import random, random_index
from core.worlds.geometry import squared_distance
from core.worlds.simulator.combat import strike
from core.worlds.simulator.motion import move
from core.worlds.simulator.state import ArenaState, Player, SimulatorConfig, Zombie


@inner_kernel
def _path_to(zombie: Zombie, x: float, z: float) -> bool:
    """Head for the centre of the block at (x, z). No path can be made in mid-air."""
    if zombie.on_ground:
        zombie.waypoint_x, zombie.waypoint_z = math.floor(x) + 0.5, math.floor(z) + 0.5
        zombie.has_path = True
    return zombie.on_ground


@inner_kernel
def _choose_goal(
    zombie: Zombie, player: Player, arena: ArenaState, setup: SimulatorConfig, apart: float
) -> None:
    if apart > rules.FOLLOW_RANGE**2:
        zombie.has_target = zombie.attacking = False
    elif not zombie.has_target:
        zombie.has_target = random(arena) < rules.NOTICE_CHANCE

    if zombie.has_target and not zombie.attacking:
        zombie.has_path = False
        zombie.attacking = (
            _path_to(zombie, player.x, player.z) or apart <= rules.ZOMBIE_REACH_SQUARED
        )
        zombie.repath_ticks = 0
    elif not zombie.has_target and not zombie.has_path and random(arena) < rules.WANDER_CHANCE:
        x = zombie.x + random_index(arena, 2 * rules.WANDER_BLOCKS + 1) - rules.WANDER_BLOCKS
        z = zombie.z + random_index(arena, 2 * rules.WANDER_BLOCKS + 1) - rules.WANDER_BLOCKS
        _path_to(
            zombie, min(max(x, setup.min_x), setup.max_x), min(max(z, setup.min_z), setup.max_z)
        )


@inner_kernel
def _repath(zombie: Zombie, player: Player, arena: ArenaState, apart: float) -> None:
    zombie.repath_ticks -= 1
    if zombie.repath_ticks > 0:
        return
    moved = (player.x - zombie.pathed_x) ** 2 + (player.z - zombie.pathed_z) ** 2
    if moved < rules.REPATH_MOVE**2 and random(arena) >= rules.REPATH_CHANCE:
        return
    zombie.pathed_x, zombie.pathed_z = player.x, player.z
    soonest, latest = rules.REPATH_TICKS
    zombie.repath_ticks = soonest + random_index(arena, latest - soonest + 1)
    if apart > rules.REPATH_VERY_FAR[0] ** 2:
        zombie.repath_ticks += rules.REPATH_VERY_FAR[1]
    elif apart > rules.REPATH_FAR[0] ** 2:
        zombie.repath_ticks += rules.REPATH_FAR[1]
    if not _path_to(zombie, player.x, player.z):
        zombie.repath_ticks += rules.REPATH_FAILED_TICKS


@inner_kernel
def _steer(zombie: Zombie, setup: SimulatorConfig) -> float:
    """Turn toward the waypoint, by 90 degrees at most, and return the acceleration."""
    dx, dz = zombie.waypoint_x - zombie.x, zombie.waypoint_z - zombie.z
    if zombie.on_ground and max(abs(dx), abs(dz)) < rules.WAYPOINT_RADIUS:
        zombie.has_path = False
    if not zombie.has_path:
        return 0.0
    if dx * zombie.ahead_x + dz * zombie.ahead_z > 0:
        per_block = 1 / math.sqrt(dx**2 + dz**2)
        zombie.ahead_x, zombie.ahead_z = dx * per_block, dz * per_block
    else:
        side = math.copysign(1.0, zombie.ahead_x * dz - zombie.ahead_z * dx)
        zombie.ahead_x, zombie.ahead_z = -side * zombie.ahead_z, side * zombie.ahead_x
    # A mob's speed attribute is both its forward input and its grip on the ground.
    grip = setup.mob_speed if zombie.on_ground else rules.AIR_ACCELERATION
    return rules.INPUT_DAMPING * setup.mob_speed * grip


@inner_kernel
def live(zombie: Zombie, player: Player, arena: ArenaState, setup: SimulatorConfig) -> None:
    """One tick of a zombie's life."""
    zombie.immune_ticks = max(0, zombie.immune_ticks - 1)
    apart = squared_distance(zombie, player) + (zombie.y - player.y) ** 2
    if not zombie.has_path:
        zombie.attacking = False
    if zombie.clock == 0:
        _choose_goal(zombie, player, arena, setup, apart)
    if zombie.attacking:
        _repath(zombie, player, arena, apart)
        zombie.strike_ticks = max(0, zombie.strike_ticks - 1)
        if zombie.strike_ticks == 0 and apart <= rules.ZOMBIE_REACH_SQUARED:
            zombie.strike_ticks = rules.STRIKE_TICKS
            strike(zombie, player, setup)
    acceleration = _steer(zombie, setup)
    move(zombie, setup, acceleration * zombie.ahead_x, acceleration * zombie.ahead_z)
