"""A creeper's fuse and its blast. No block is broken."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.worlds.cells import CellGrid
from core.worlds.geometry import Vector, is_clear
from core.worlds.simulator.damage import at_difficulty, hit, is_shielded
from core.worlds.simulator.state import NOBODY, Body, Cause, Site
from core.worlds.simulator.targets import apart_squared, sees

RADIUS = 2 * rules.BLAST_POWER
ABOVE_FEET = 1e-6  # so that a line along the floor does not meet it


@inner_kernel
def _exposure(grid: CellGrid, centre: Vector, body: Body) -> float:
    """The share of a grid of points on a body's box that have a clear line to the centre."""
    width = 2 * body.half_width
    across, upward = int(2 * width + 1) + 1, int(2 * body.height + 1) + 1
    gap, rise, clear = width / (2 * width + 1), body.height / (2 * body.height + 1), 0
    for column in range(across * across):
        x = body.x + gap * (column % across - (across - 1) / 2)
        z = body.z + gap * (column // across - (across - 1) / 2)
        for row in range(upward):
            clear += is_clear(grid, (x, body.y + ABOVE_FEET + rise * row, z), centre, body.level)
    return clear / (across * across * upward)


@subroutine
def explode(site: Site, index: int) -> None:
    creeper = site.bodies[index]
    creeper.losses[Cause.BLAST.value] += creeper.health
    creeper.health, creeper.has_news, site.mobs[index].corpse_ticks = 0.0, True, 0
    for body in site.bodies:
        distance = math.sqrt(apart_squared(creeper, body))
        if body.health <= 0 or distance >= RADIUS:
            continue
        centre = (creeper.x, creeper.y + ABOVE_FEET, creeper.z)
        impact = (1 - distance / RADIUS) * _exposure(site.grid, centre, body)
        damage = float(math.floor(7 * rules.BLAST_POWER * (impact**2 + impact) + 1))
        dx, dy, dz = body.x - creeper.x, body.y + body.eye - creeper.y, body.z - creeper.z
        if not is_shielded(body, creeper.x, creeper.z):
            damage = at_difficulty(site.config, body, damage * site.arena.blast_factor)
            hit(site, body, damage, Cause.BLAST, int(NOBODY), (dx, dz))
        per_block = impact / max(math.sqrt(dx**2 + dy**2 + dz**2), 1e-4)
        body.vx, body.vz = body.vx + dx * per_block, body.vz + dz * per_block
        body.vy += dy * per_block


@subroutine
def swell(site: Site, index: int) -> None:
    body, mob = site.bodies[index], site.mobs[index]
    is_lit = mob.target != NOBODY
    if is_lit:
        target = site.bodies[mob.target]
        is_near = apart_squared(body, target) <= rules.DEFUSE_DISTANCE**2
        is_lit = is_near and sees(site.grid, body, target)
    mob.fuse = mob.fuse + 1 if is_lit else max(0, mob.fuse - 1)
    if mob.fuse >= rules.FUSE_TICKS:
        explode(site, index)
