"""Puts new mobs into an arena: at its start, and from spawners."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.mobs import MOBS
from core.records import Array, Table
from core.rng import random, random_between, random_index, uniform
from core.worlds.cells import cell_at, light_in
from core.worlds.contract import MobView
from core.worlds.geometry import Vector, heading
from core.worlds.simulator.collision import is_free
from core.worlds.simulator.damage import darkness_now
from core.worlds.simulator.navigation import stop
from core.worlds.simulator.state import NOBODY, PLAYER, Body, MobGoal, Site, SpawnerRow

NEVER_PATHED = 1e30


@subroutine
def stand(body: Body, place: Vector, yaw: float, health: float) -> None:
    """A body at rest, to which nothing has happened."""
    body.x, body.y, body.z = place
    body.yaw, body.health, body.level = yaw, health, math.floor(place[1])
    body.vx, body.vy, body.vz = 0.0, rules.RESTING_VY, 0.0
    body.friction, body.on_ground, body.hurt_by = rules.GROUND_FRICTION, True, NOBODY
    body.fall_distance = body.drag = body.last_hit = body.lost_to_player = 0.0
    body.immune_ticks = body.harmful_block = body.landing_damage = body.fire_ticks = 0
    body.kindling_ticks = body.poison_ticks = body.breath_ticks = 0
    body.is_blocked = body.is_afflicted = body.has_news = body.killed_by_player = False
    body.is_crouching = body.is_blocking = body.is_entangled = False
    for cause in range(len(body.losses)):
        body.losses[cause] = 0.0


@subroutine
def spawn(site: Site, seen: MobView, index: int, number: int, place: Vector, yaw: float) -> None:
    """A new mob of the kind with that number, with that kind's own figures, in column `index`."""
    body, mob, kind = site.bodies[index], site.mobs[index], MOBS[number]
    stand(body, place, yaw, kind.health)
    body.half_width, body.height, body.eye = kind.width / 2, kind.height, kind.eye
    body.armour, body.knockback_resistance = kind.armour, 0.0
    body.climbs, body.fireproof = kind.climbs, kind.fireproof
    body.takes_fall_damage = kind.takes_fall_damage

    mob.kind, mob.speed, mob.damage, mob.full_health = number, kind.speed, kind.damage, kind.health
    mob.has_bow, mob.is_persistent = False, True
    mob.ahead_x, mob.ahead_z = heading(yaw)
    mob.sent_ahead_x = mob.sent_ahead_z = 0.0
    mob.goal, mob.target, mob.pathed_x = MobGoal.WANDER, NOBODY, NEVER_PATHED
    mob.age = mob.strike_ticks = mob.panic_ticks = mob.fuse = mob.glide_ticks = 0
    mob.strafe_ahead = mob.strafe_right = 1
    mob.clock, mob.corpse_ticks = random_index(site.arena, rules.GOAL_TICKS), rules.CORPSE_TICKS
    stop(mob)

    seen.x, seen.y, seen.z = place
    seen.yaw, seen.health, seen.present, seen.kind = yaw, kind.health, True, number


@inner_kernel
def _is_crowded(site: Site, spawner: SpawnerRow) -> bool:
    near = 0
    for index in range(len(site.mobs)):
        body = site.bodies[index]
        dx, dy, dz = body.x - spawner.x - 0.5, body.y - spawner.y - 0.5, body.z - spawner.z - 0.5
        is_near = max(abs(dx), abs(dy), abs(dz)) < rules.SPAWN_BLOCKS + 0.5 + body.half_width
        near += is_near and body.health > 0 and site.mobs[index].kind == spawner.kind
    return near >= rules.SPAWN_CROWD


@inner_kernel
def _can_spawn_at(site: Site, number: int, place: Vector) -> bool:
    (x, y, z), kind = place, MOBS[number]
    light = light_in(cell_at(site.grid, math.floor(x), int(y), math.floor(z)), darkness_now(site))
    if kind.hostile and not kind.ignores_light and light > rules.SPAWN_LIGHT:
        return False
    half = kind.width / 2
    return is_free(
        site.grid, site.work, (x - half, y, z - half), (x + half, y + kind.height, z + half)
    )


@inner_kernel
def _try_to_spawn(site: Site, seen: Table[MobView], spawner: SpawnerRow, first: int) -> bool:
    """Tells whether the spawner should now wait. Its mobs take the columns from `first` on."""
    has_spawned, index, rng = False, first, site.arena
    for _ in range(rules.SPAWN_TRIES):
        while index < len(site.mobs) and seen[index].present:
            index += 1
        if index == len(site.mobs) or _is_crowded(site, spawner):
            return True
        x = spawner.x + 0.5 + (random(rng) - random(rng)) * rules.SPAWN_BLOCKS
        z = spawner.z + 0.5 + (random(rng) - random(rng)) * rules.SPAWN_BLOCKS
        place = (x, float(spawner.y + random_index(rng, 3) - 1), z)
        if _can_spawn_at(site, spawner.kind, place):
            spawn(site, seen[index], index, spawner.kind, place, uniform(rng, -180.0, 180.0))
            mob, has_spawned = site.mobs[index], True
            mob.has_bow, mob.is_persistent = MOBS[spawner.kind].uses_bow, False
            site.bodies[index].on_ground, seen[index].bystander = False, spawner.bystander
    return has_spawned


@subroutine
def run_spawners(
    site: Site, seen: Table[MobView], spawners: Table[SpawnerRow], waits: Array, first: int
) -> None:
    """One tick. A mob of theirs that has had its time is gone."""
    own = site.bodies[PLAYER]
    for row, spawner in enumerate(spawners):
        dx, dy, dz = spawner.x + 0.5 - own.x, spawner.y + 0.5 - own.y, spawner.z + 0.5 - own.z
        if dx**2 + dy**2 + dz**2 >= rules.SPAWNER_RANGE**2:
            continue
        if waits[row] > 0:
            waits[row] -= 1
        elif _try_to_spawn(site, seen, spawner, first):
            waits[row] = random_between(site.arena, rules.SPAWN_TICKS)
    for index in range(first, len(site.mobs)):
        mob = site.mobs[index]
        if not mob.is_persistent and 0 < MOBS[mob.kind].lifetime <= mob.age:
            site.bodies[index].health, mob.corpse_ticks = 0.0, 0
