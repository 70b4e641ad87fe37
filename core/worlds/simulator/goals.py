"""What a mob does from tick to tick. Its row in `core.kinds.mobs` says which goals it has."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.mobs import MOBS
from core.rng import random, random_between
from core.worlds.cells import cell_at
from core.worlds.simulator.archery import keep_shooting
from core.worlds.simulator.blast import swell
from core.worlds.simulator.damage import (
    at_difficulty,
    hit,
    is_shielded,
    knock_back,
    stand_in_sun,
    suffer,
)
from core.worlds.simulator.motion import travel
from core.worlds.simulator.navigation import has_path, steer, stop, walk_to
from core.worlds.simulator.state import NOBODY, Body, Cause, Mob, MobGoal, Site
from core.worlds.simulator.targets import apart_squared, choose_target, nearest_of, sees


@subroutine
def _walk_somewhere(
    site: Site, body: Body, mob: Mob, blocks: int, pace: float, away_from: int
) -> None:
    """To a random spot with room to stand; if `away_from` is a mob, on the side away from it."""
    for _ in range(rules.SPOT_TRIES):
        dx = random_between(site.arena, (-blocks, blocks))
        dz = random_between(site.arena, (-blocks, blocks))
        if away_from != NOBODY:
            threat = site.bodies[away_from]
            if dx * (body.x - threat.x) + dz * (body.z - threat.z) < 0:
                continue
        x, z = body.x + dx, body.z + dz
        for rise in (0, 1, -1):
            y = body.level + rise
            cell = cell_at(site.grid, math.floor(x), y, math.floor(z))
            if cell.has_floor and cell.headroom > 0:
                walk_to(site, body, mob, (x, float(y), z), pace)
                return


@subroutine
def _choose_idle_goal(site: Site, body: Body, mob: Mob) -> None:
    kind, nobody = MOBS[mob.kind], int(NOBODY)
    if kind.is_hunted and not (mob.goal == MobGoal.FLEE and has_path(mob)):
        threat = nearest_of(site, body, rules.FLEE_DISTANCE, True)
        if threat != NOBODY:
            mob.goal = MobGoal.FLEE
            _walk_somewhere(site, body, mob, int(rules.FLEE_BLOCKS), kind.wander_pace, threat)
            return
    mob.panic_ticks = max(0, mob.panic_ticks - rules.GOAL_TICKS)
    if kind.panic_pace > 0 and mob.panic_ticks + body.fire_ticks > 0:
        if mob.goal != MobGoal.PANIC or not has_path(mob):
            mob.goal = MobGoal.PANIC
            _walk_somewhere(site, body, mob, int(rules.PANIC_BLOCKS), kind.panic_pace, nobody)
    elif not has_path(mob):
        mob.goal = MobGoal.WANDER
        if random(site.arena) < rules.WANDER_CHANCE:
            _walk_somewhere(site, body, mob, int(rules.WANDER_BLOCKS), kind.wander_pace, nobody)


@inner_kernel
def _is_in_reach(site: Site, body: Body, mob: Mob, target: Body) -> bool:
    reach_squared = MOBS[mob.kind].reach_squared + 2 * target.half_width
    return apart_squared(body, target) <= reach_squared * site.arena.reach_factor**2


@inner_kernel
def _leap(site: Site, body: Body, mob: Mob, target: Body) -> None:
    nearest, farthest = rules.LEAP_DISTANCES
    is_at_distance = nearest**2 <= apart_squared(body, target) <= farthest**2
    if is_at_distance and body.on_ground and random(site.arena) < rules.LEAP_CHANCE:
        dx, dz = target.x - body.x, target.z - body.z
        per_block = rules.LEAP_VELOCITY / max(math.sqrt(dx**2 + dz**2), 1e-4)
        body.vx = rules.LEAP_MOMENTUM * body.vx + dx * per_block
        body.vz = rules.LEAP_MOMENTUM * body.vz + dz * per_block
        body.vy, mob.goal = rules.LEAP_VELOCITY, MobGoal.LEAP
        stop(mob)


@subroutine
def _choose_attack(site: Site, body: Body, mob: Mob) -> None:
    kind, target = MOBS[mob.kind], site.bodies[mob.target]
    if mob.has_bow:
        if mob.goal != MobGoal.SHOOT:
            mob.goal, mob.seen_ticks, mob.draw_ticks, mob.strafe_ticks = MobGoal.SHOOT, 0, -1, -1
        return
    if kind.explodes and (mob.fuse > 0 or apart_squared(body, target) < rules.SWELL_DISTANCE**2):
        mob.goal = MobGoal.SWELL
        stop(mob)
        return
    if mob.goal == MobGoal.LEAP and not body.on_ground:
        return
    if mob.goal != MobGoal.MELEE:
        found = walk_to(site, body, mob, (target.x, target.y, target.z), kind.chase_pace)
        can_attack = found or _is_in_reach(site, body, mob, target)
        mob.goal = MobGoal.MELEE if can_attack else MobGoal.WANDER
        mob.repath_ticks = 0
    if kind.leaps:
        _leap(site, body, mob, target)


@inner_kernel
def _choose_goal(site: Site, body: Body, mob: Mob) -> None:
    kind = MOBS[mob.kind]
    if mob.target != NOBODY:
        if mob.goal != MobGoal.MELEE or kind.leaps or kind.explodes:
            _choose_attack(site, body, mob)
        return
    if mob.goal == MobGoal.MELEE or mob.goal == MobGoal.SHOOT:
        stop(mob)
    if mob.fuse == 0:
        _choose_idle_goal(site, body, mob)


@inner_kernel
def _repath(site: Site, body: Body, mob: Mob, target: Body) -> None:
    kind, apart = MOBS[mob.kind], apart_squared(body, target)
    if not (kind.climbs or sees(site.grid, body, target)):
        return
    mob.pathed_x, mob.pathed_y, mob.pathed_z = target.x, target.y, target.z
    mob.repath_ticks = random_between(site.arena, rules.REPATH_TICKS)
    if apart > rules.REPATH_VERY_FAR[0] ** 2:
        mob.repath_ticks += rules.REPATH_VERY_FAR[1]
    elif apart > rules.REPATH_FAR[0] ** 2:
        mob.repath_ticks += rules.REPATH_FAR[1]
    found = walk_to(site, body, mob, (target.x, target.y, target.z), kind.chase_pace)
    if not (found or kind.climbs):
        mob.repath_ticks += rules.REPATH_FAILED_TICKS


@subroutine
def _strike(site: Site, index: int, target: Body) -> None:
    body, mob, config = site.bodies[index], site.mobs[index], site.config
    dx, dz = target.x - body.x, target.z - body.z
    mob.strike_ticks = rules.STRIKE_TICKS
    if mob.damage == 0:
        return
    if is_shielded(target, body.x, body.z):
        knock_back(site.arena, body, -dx, -dz, rules.SHIELD_KNOCKBACK)
    elif hit(site, target, at_difficulty(config, target, mob.damage), Cause.BLOW, index, (dx, dz)):
        poison = MOBS[mob.kind].poison_ticks * (config.difficulty != rules.EASY)
        if poison:
            factor = rules.HARD_POISON_FACTOR if config.difficulty == rules.HARD else 1.0
            target.poison_ticks, target.is_afflicted = round(poison * factor), True


@inner_kernel
def _chase(site: Site, index: int) -> None:
    body, mob = site.bodies[index], site.mobs[index]
    target = site.bodies[mob.target]
    mob.repath_ticks -= 1
    if mob.repath_ticks <= 0:
        dx, dy, dz = target.x - mob.pathed_x, target.y - mob.pathed_y, target.z - mob.pathed_z
        has_moved = dx**2 + dy**2 + dz**2 >= rules.REPATH_MOVE**2
        if has_moved or random(site.arena) < rules.REPATH_CHANCE:
            _repath(site, body, mob, target)
    mob.strike_ticks = max(0, mob.strike_ticks - 1)
    if mob.strike_ticks == 0 and _is_in_reach(site, body, mob, target):
        _strike(site, index, target)


@inner_kernel
def live(site: Site, index: int) -> None:
    """One tick of a mob's life."""
    body, mob = site.bodies[index], site.mobs[index]
    body.immune_ticks = max(0, body.immune_ticks - 1)
    mob.age += 1
    if mob.goal == MobGoal.MELEE and not has_path(mob):
        mob.goal = MobGoal.WANDER
    if mob.clock == 0:
        choose_target(site, body, mob)
        _choose_goal(site, body, mob)

    is_strafing, push_x, push_z = False, 0.0, 0.0
    if mob.goal == MobGoal.MELEE:
        _chase(site, index)
    elif mob.goal == MobGoal.SHOOT:
        is_strafing, push_x, push_z = keep_shooting(site, index)
    elif mob.goal == MobGoal.SWELL:
        swell(site, index)
    if not is_strafing:
        push_x, push_z = steer(site.grid, body, mob)
    if body.drag > 0 and random(site.arena) < rules.MOB_SWIM_CHANCE:
        body.vy += rules.SWIM_ACCELERATION
    travel(site, body, push_x, push_z)

    if site.config.has_sunshine and MOBS[mob.kind].burns_in_sun:
        stand_in_sun(site, body)
    if body.is_afflicted:
        suffer(site, body)
