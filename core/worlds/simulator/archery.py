"""A skeleton with a bow: it closes in, strafes, and shoots without leading its target."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.rng import normal, random
from core.worlds.simulator.arrows import loose
from core.worlds.simulator.motion import grip
from core.worlds.simulator.navigation import is_safe, stop, turn_toward, walk_to
from core.worlds.simulator.state import Body, Mob, Site
from core.worlds.simulator.targets import apart_squared, sees

TURN_COS, TURN_SIN = (trig(math.radians(rules.STRAFE_TURN)) for trig in (math.cos, math.sin))


@inner_kernel
def _shoot(site: Site, index: int, target: Body) -> None:
    body, difficulty = site.bodies[index], site.config.difficulty
    dx, dz = target.x - body.x, target.z - body.z
    dy = target.y + target.height / 3 - (body.y + body.eye - rules.ARROW_BELOW_EYE)
    aim = (dx, dy + rules.SKELETON_LOFT * math.sqrt(dx**2 + dz**2) + 1e-9, dz)
    worst, per_level = rules.SKELETON_INACCURACY
    speed = rules.SKELETON_ARROW_SPEED * site.arena.arrow_factor
    arrow = loose(site, index, aim, speed, float(worst - per_level * difficulty))
    bonus, deviation = rules.SKELETON_ARROW_BONUS
    arrow.damage += bonus * difficulty + normal(site.arena, deviation)


@inner_kernel
def _draw(site: Site, index: int, target: Body) -> None:
    mob = site.mobs[index]
    if mob.seen_ticks < -rules.MEMORY_TICKS:
        mob.draw_ticks = -1  # it lowers the bow
        return
    mob.draw_ticks += 1
    if mob.draw_ticks >= rules.DRAW_TICKS and mob.seen_ticks > 0 and len(site.arrows):
        _shoot(site, index, target)
        mob.draw_ticks = -rules.SHOT_PAUSE_TICKS[int(site.config.difficulty == rules.HARD)]


@inner_kernel
def _strafe(site: Site, body: Body, mob: Mob, target: Body) -> tuple[float, float]:
    """Returns the acceleration."""
    mob.strafe_ticks += 1
    if mob.strafe_ticks >= rules.STRAFE_AFTER_TICKS:
        mob.strafe_ticks = 0
        mob.strafe_right *= -1 if random(site.arena) < rules.STRAFE_FLIP_CHANCE else 1
        mob.strafe_ahead *= -1 if random(site.arena) < rules.STRAFE_FLIP_CHANCE else 1
    near, far = rules.STRAFE_DISTANCES
    apart = apart_squared(body, target)
    mob.strafe_ahead = 1 if apart > far**2 else -1 if apart < near**2 else mob.strafe_ahead

    turn_toward(mob, target.x - body.x, target.z - body.z, TURN_COS, TURN_SIN)
    ahead, right = mob.strafe_ahead * rules.STRAFE_INPUT, mob.strafe_right * rules.STRAFE_INPUT
    x, z = ahead * mob.ahead_x - right * mob.ahead_z, ahead * mob.ahead_z + right * mob.ahead_x
    speed = mob.speed * rules.STRAFE_PACE
    next_x, next_z = math.floor(body.x + speed * x), math.floor(body.z + speed * z)
    if not is_safe(site.grid, next_x, math.floor(body.y + 0.5), next_z, 1):
        x, z, speed = mob.ahead_x, mob.ahead_z, mob.speed
    push = rules.INPUT_DAMPING * grip(body, speed, rules.AIR_ACCELERATION)
    return push * x, push * z


@subroutine
def keep_shooting(site: Site, index: int) -> tuple[bool, float, float]:
    """One tick. Tells whether it strafes, in place of following a path, and its acceleration."""
    body, mob = site.bodies[index], site.mobs[index]
    target = site.bodies[mob.target]
    if sees(site.grid, body, target):
        mob.seen_ticks = max(mob.seen_ticks, 0) + 1
    else:
        mob.seen_ticks = min(mob.seen_ticks, 0) - 1
    _draw(site, index, target)
    is_near = apart_squared(body, target) <= rules.BOW_RANGE**2
    if is_near and mob.seen_ticks >= rules.STRAFE_AFTER_TICKS:
        stop(mob)
        push_x, push_z = _strafe(site, body, mob, target)
        return True, push_x, push_z
    mob.strafe_ticks = -1
    walk_to(site, body, mob, (target.x, target.y, target.z), 1.0)
    return False, 0.0, 0.0
