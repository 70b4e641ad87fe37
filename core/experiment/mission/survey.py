"""Finds the arena in a built world: the floor that the player can reach from the start."""

from typing import NamedTuple

import numpy as np

from core.experiment.mission.blocks import Block
from core.experiment.mission.terrain import WORLD_HEIGHT, Point, Terrain
from core.experiment.places import Bounds
from core.records import Array

HEADROOM = 3  # blocks; a knocked-back zombie's head reaches 2.92


class Survey(NamedTuple):
    arena: Bounds | None
    floor_y: int
    under_sky: bool
    has_spawners: bool
    flaws: list[str]  # what makes it more than a flat, empty floor


def _column_at(terrain: Terrain, point: Point) -> tuple[Array, int]:
    """The blocks above and below a point, and its height among them. The edge is undrawn."""
    width, _, depth = terrain.blocks.shape
    x = min(max(point[0] - terrain.origin[0], 0), width - 1)
    z = min(max(point[2] - terrain.origin[2], 0), depth - 1)
    return terrain.blocks[x, :, z], min(max(point[1], 1), WORLD_HEIGHT - HEADROOM)


def landing(terrain: Terrain, point: Point) -> int:
    """The height at which someone who is put at a point comes to stand."""
    column, y = _column_at(terrain, point)
    solid = _blocks_the_way(column).tolist()
    while y < WORLD_HEIGHT - HEADROOM and (solid[y] or solid[y + 1]):
        y += 1
    while y > 1 and column[y - 1] == Block.AIR.value:
        y -= 1
    return y


def survey(terrain: Terrain, start: Point) -> Survey:
    blocks, y = terrain.blocks, landing(terrain, start)
    x, z = start[0] - terrain.origin[0], start[2] - terrain.origin[2]
    column, placed = _column_at(terrain, start)
    buried = _blocks_the_way(column[placed : placed + 2]).any()
    flaws = ["The player starts inside a block."] if buried else []

    free = ~(_blocks_the_way(blocks[:, y]) | _blocks_the_way(blocks[:, y + 1]))
    reached = _flood(free, x, z)
    if reached is None:
        arena, reached, inside = None, free, np.ones_like(free)
    else:
        xs, zs = np.nonzero(reached)
        low_x, low_z, high_x, high_z = int(xs.min()), int(zs.min()), int(xs.max()), int(zs.max())
        inside = np.zeros_like(free)
        inside[low_x : high_x + 1, low_z : high_z + 1] = True
        left, _, top = terrain.origin
        arena = Bounds(left + low_x, top + low_z, left + high_x + 1, top + high_z + 1)
        flaws += _wall_flaws(blocks[:, y], blocks[:, y + 1], reached)

    if obstacles := int((inside & ~reached).sum()):
        leaving = f", leaving {int(reached.sum()):,} free" if arena else ""
        flaws.append(f"Obstacles block {obstacles:,} cells of the floor{leaving}.")
    flaws += _floor_flaws(blocks[:, y - 1][reached], blocks[:, y][reached])
    if _blocks_the_way(blocks[:, y + 2][reached]).any():
        flaws.append(f"The ceiling is less than {HEADROOM} blocks high in places.")
    roofed = (blocks[:, y + 2 :] == Block.SOLID.value).any(axis=1)
    has_spawners = bool((blocks == Block.SPAWNER.value).any())
    return Survey(arena, y, not roofed[reached].all(), has_spawners, flaws)


def _blocks_the_way(blocks: Array) -> Array:
    return ~np.isin(blocks, (Block.AIR, Block.LAVA, Block.WATER))


def _flood(free: Array, x: int, z: int) -> Array | None:
    """The cells connected to (x, z), or None if they run out to the edge.

    Not scipy's labelling, whose import would take longer than all the rest of reading a mission.
    """
    width, depth = free.shape
    open_cells = free.tolist()
    reached = np.zeros_like(free)
    pending = [(x, z)]
    while pending:
        x, z = pending.pop()
        if x in (0, width - 1) or z in (0, depth - 1):
            return None
        reached[x, z] = True
        for next_x, next_z in ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)):
            if open_cells[next_x][next_z]:
                open_cells[next_x][next_z] = False
                pending.append((next_x, next_z))
    return reached


def _wall_flaws(at_feet: Array, at_head: Array, reached: Array) -> list[str]:
    beside = np.any([np.roll(reached, step, axis) for step in (-1, 1) for axis in (0, 1)], axis=0)
    low = beside & ~reached & (at_head == Block.AIR) & (at_feet != Block.FENCE)
    return [f"{low.sum():,} blocks are one high, so mobs can jump onto them."] if low.any() else []


def _floor_flaws(floor: Array, at_feet: Array) -> list[str]:
    cells = {
        "lava or another block that hurts": (floor == Block.LAVA) | (at_feet == Block.LAVA),
        "water": (floor == Block.WATER) | (at_feet == Block.WATER),
        "ice or another block that changes movement": floor == Block.SLIPPERY,
        "a hole or a drop": floor == Block.AIR,
    }
    return [
        f"The floor has {what} in {where.sum():,} cells."
        for what, where in cells.items()
        if where.any()
    ]
