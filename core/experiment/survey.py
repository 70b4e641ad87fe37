"""Finds the arena in a terrain: the ground that the player can reach from the start."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core import rules
from core.experiment.places import Bounds
from core.experiment.terrain import Terrain, shifted
from core.records import Array

JUMP_HEIGHT = 1.25
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))


@dataclass(frozen=True, eq=False)
class Ground:
    """Its maps have a column of the terrain at [x, z], and hold heights as the game counts them."""

    arena: Bounds | None  # None where no walls enclose the start
    reached: Array  # the highest that the player's feet can be, by any fall or harm; else NaN
    safe: Array  # the same, where they can walk unharmed and come back
    is_plain: bool  # all of it is safe, and on one level
    has_steps: bool  # somewhere on the safe part, a jump is needed


class _Footholds(NamedTuple):
    """The cells in which a body can stand or swim, numbered, with the steps between them."""

    cells: tuple[Array, ...]  # x, y and z, as indices
    heights: Array
    landings: Array  # for every cell, the foothold onto which a body in it falls; else -1
    steps: Array  # for each foothold, the one reached on each side; else -1
    is_beside_void: Array


@lru_cache(maxsize=8)
def survey(terrain: Terrain, x: float, y: float, z: float) -> Ground:
    """From a player who stands at (x, y, z)."""
    footholds = _footholds(terrain)
    (xs, ys, zs), heights, steps = footholds.cells, footholds.heights, footholds.steps
    start = int(footholds.landings[terrain.index(x, y + 0.5, z)])
    is_harmful = terrain.is_harmful[xs, ys, zs] | terrain.is_harmful[xs, np.maximum(0, ys - 1), zs]
    is_safe_step = (np.abs(heights[steps] - heights[:, None]) <= JUMP_HEIGHT) & ~is_harmful[steps]
    reached, safe = _flood(steps, start), _flood(np.where(is_safe_step, steps, -1), start)

    def heights_of(chosen: Array) -> Array:
        plan = np.full(terrain.blocks.shape[::2], np.nan)
        np.fmax.at(plan, (xs[chosen], zs[chosen]), heights[chosen])
        return plan

    arena, (width, _, depth) = None, terrain.blocks.shape
    inside_x, inside_z = xs[reached], zs[reached]
    if len(inside_x):
        low_x, low_z, high_x, high_z = (
            int(edge(axis)) for edge in (np.min, np.max) for axis in (inside_x, inside_z)
        )
        if min(low_x, low_z) > 0 and high_x < width - 1 and high_z < depth - 1:
            left, _, top = terrain.origin
            arena = Bounds(left + low_x, top + low_z, left + high_x + 1, top + high_z + 1)
    is_wet = terrain.by_kind("drag")[xs, ys, zs]
    rises = (heights[steps] - heights[:, None])[safe[:, None] & is_safe_step & (steps >= 0)]
    has_steps = bool((rises > rules.STEP_HEIGHT).any() or is_wet[safe].any())
    is_all_safe = np.array_equal(reached, safe) and not footholds.is_beside_void[safe].any()
    is_plain = is_all_safe and not (has_steps or rises.any())
    return Ground(arena, heights_of(reached), heights_of(safe), is_plain, has_steps)


def _footholds(terrain: Terrain) -> _Footholds:
    tops, is_liquid = terrain.by_kind("top", np.float32), terrain.by_kind("drag")
    is_free = tops == 0
    has_room = is_free & shifted(is_free, 1, 1)
    # A swimmer's foothold is the surface.
    can_stand = has_room & (~shifted(is_free, 1, -1) | (is_liquid & ~shifted(is_liquid, 1, 1)))
    xs, ys, zs = cells = np.nonzero(can_stand)
    below = tops[xs, np.maximum(0, ys - 1), zs]
    heights = terrain.origin[1] + ys + np.where(below > 0, below - 1, 0).astype(np.float64)

    landings = np.full(tops.shape, -1, np.int32)
    landings[cells] = np.arange(len(xs))
    np.maximum.accumulate(landings, axis=1, out=landings)
    landings[~has_room] = -1

    width, height, depth = tops.shape
    above = np.minimum(ys + 1, height - 1)
    can_jump = has_room[xs, above, zs]
    steps = np.empty((len(xs), len(_SIDES)), np.int32)
    is_beside_void = np.zeros(len(xs), np.bool_)
    for side, (dx, dz) in enumerate(_SIDES):
        next_x, next_z = np.clip(xs + dx, 0, width - 1), np.clip(zs + dz, 0, depth - 1)
        level, higher = landings[next_x, ys, next_z], landings[next_x, above, next_z]
        is_beside_void |= (level < 0) & has_room[next_x, ys, next_z]
        step = np.where((level < 0) & can_jump, higher, level)
        steps[:, side] = np.where(heights[step] - heights <= JUMP_HEIGHT, step, -1)
    return _Footholds(cells, heights, landings, steps, is_beside_void)


def _flood(steps: Array, start: int) -> Array:
    """Whether each foothold can be reached.

    Not scipy's search, whose import would take longer than all the rest of reading a mission.
    """
    reached = np.zeros(len(steps) + 1, np.bool_)
    reached[-1] = True  # stands for -1
    frontier = np.array([start])
    while len(frontier := frontier[~reached[frontier]]):
        reached[frontier] = True
        frontier = np.array(list(set(steps[frontier].ravel().tolist())))
    return reached[:-1]
