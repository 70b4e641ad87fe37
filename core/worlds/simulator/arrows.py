"""Arrows: leaving a bow, flying and hitting. One that is stuck is gone."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import BLOCKS
from core.rng import normal, random_index
from core.worlds.cells import cell_at
from core.worlds.geometry import MISS, Vector, block_hit, body_hit
from core.worlds.simulator.damage import hit, is_shielded
from core.worlds.simulator.state import NOBODY, PLAYER, Arrow, Cause, Site

LONGEST_FLIGHT = 400  # ticks; one that has flown longer is falling into the void


@subroutine
def loose(site: Site, shooter: int, aim: Vector, speed: float, inaccuracy: float) -> Arrow:
    """A new arrow, in the place of the oldest if every column is taken."""
    arrow, body = site.arrows[0], site.bodies[shooter]
    for other in site.arrows:
        if arrow.is_flying and (not other.is_flying or other.age > arrow.age):
            arrow = other
    length, scatter = math.sqrt(aim[0] ** 2 + aim[1] ** 2 + aim[2] ** 2), rules.ARROW_SCATTER
    arrow.x, arrow.y, arrow.z = body.x, body.y + body.eye - rules.ARROW_BELOW_EYE, body.z
    arrow.vx = speed * (aim[0] / length + normal(site.arena, scatter * inaccuracy))
    arrow.vy = speed * (aim[1] / length + normal(site.arena, scatter * inaccuracy))
    arrow.vz = speed * (aim[2] / length + normal(site.arena, scatter * inaccuracy))
    arrow.shooter, arrow.age, arrow.damage = shooter, 0, rules.ARROW_DAMAGE
    arrow.is_flying, arrow.is_critical = True, False
    return arrow


@inner_kernel
def _first_in_line(site: Site, arrow: Arrow, within: float) -> int:
    """The body that it meets in this share of its step, or NOBODY."""
    start, step = (arrow.x, arrow.y, arrow.z), (arrow.vx, arrow.vy, arrow.vz)
    first, margin = NOBODY, rules.ARROW_MARGIN
    reach = max(abs(arrow.vx), abs(arrow.vz)) + margin
    for index in range(PLAYER, len(site.mobs)):
        body = site.bodies[index]
        if max(abs(body.x - arrow.x), abs(body.z - arrow.z)) > reach + body.half_width:
            continue
        if body.health > 0 and (index != arrow.shooter or arrow.age >= rules.SHOOTER_EXEMPT_TICKS):
            feet = (body.x, body.y - margin, body.z)
            share = body_hit(start, step, feet, body.half_width + margin, body.height + 2 * margin)
            if share < within:
                first, within = index, share
    return first


@inner_kernel
def _wounds(site: Site, arrow: Arrow, struck: int) -> bool:
    body = site.bodies[struck]
    if is_shielded(body, arrow.x, arrow.z):
        return False
    damage = math.ceil(math.sqrt(arrow.vx**2 + arrow.vy**2 + arrow.vz**2) * arrow.damage)
    if arrow.is_critical:
        damage += random_index(site.arena, damage // 2 + 2)
    shooter = site.bodies[arrow.shooter]
    attacker = NOBODY if struck == arrow.shooter else arrow.shooter
    away = (body.x - shooter.x, body.z - shooter.z)
    return hit(site, body, float(damage), Cause.ARROW, attacker, away)


@subroutine
def fly(site: Site, arrow: Arrow) -> None:
    """One tick."""
    to_block = block_hit(site.grid, (arrow.x, arrow.y, arrow.z), (arrow.vx, arrow.vy, arrow.vz))
    struck, share = _first_in_line(site, arrow, to_block), 1.0
    arrow.age += 1
    if struck != NOBODY:
        arrow.is_flying = not _wounds(site, arrow, struck)
        arrow.vx, arrow.vz = -rules.ARROW_REBOUND * arrow.vx, -rules.ARROW_REBOUND * arrow.vz
        arrow.vy, arrow.age = -rules.ARROW_REBOUND * arrow.vy, 0
    elif to_block != MISS or arrow.age > LONGEST_FLIGHT:
        speed = math.sqrt(arrow.vx**2 + arrow.vy**2 + arrow.vz**2)
        arrow.is_flying, share = False, min(to_block, 1.0) - rules.ARROW_WALL_GAP / speed
    arrow.x, arrow.z = arrow.x + share * arrow.vx, arrow.z + share * arrow.vz
    arrow.y += share * arrow.vy

    cell = cell_at(site.grid, math.floor(arrow.x), math.floor(arrow.y), math.floor(arrow.z))
    drag = rules.ARROW_WATER_DRAG if BLOCKS[cell.block].quenches else rules.ARROW_DRAG
    arrow.vx, arrow.vz = arrow.vx * drag, arrow.vz * drag
    arrow.vy = arrow.vy * drag - rules.ARROW_GRAVITY
