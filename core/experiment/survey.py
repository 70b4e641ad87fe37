"""Finds the arena in a terrain: the ground that the player can reach from the start."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from core import rules
from core.experiment.places import Bounds
from core.experiment.terrain import Terrain, shifted
from core.records import Array

JUMP_HEIGHT = 1.25
_SIDES = ((1, 0), (-1, 0), (0, 1), (0, -1))


class Footholds(NamedTuple):
    """The cells in which a body can stand or swim, numbered, with the steps between them."""

    cells: tuple[Array, ...]  # x, y and z, as indices
    heights: Array  # of the feet, as the game counts them
    landings: Array  # for every cell, the foothold onto which a body in it falls; else -1
    steps: Array  # for each foothold, the one reached on each side; else -1
    is_beside_void: Array
    is_harmful: Array
    is_wet: Array


@dataclass(frozen=True, eq=False)
class Ground:
    footholds: Footholds
    is_reached: Array  # by any fall or harm
    is_safe: Array  # the player can walk there unharmed, and come back
    arena: Bounds | None  # None where no walls enclose the start
    is_plain: bool  # all of it is safe, and on one level
    has_hazards: bool  # some of it does harm, or lies below a drop or beside the void
    has_steps: bool  # somewhere on the safe part, a jump is needed

    @cached_property
    def reached(self) -> Array:
        return self.heights_of(self.is_reached)

    def heights_of(self, chosen: Array) -> Array:
        """The highest of some footholds in each column of the terrain, at [x, z]; else NaN."""
        xs, _, zs = self.footholds.cells
        plan = np.full(self.footholds.landings.shape[::2], np.nan)
        np.fmax.at(plan, (xs[chosen], zs[chosen]), self.footholds.heights[chosen])
        return plan


@lru_cache(maxsize=8)
def survey(terrain: Terrain, x: float, y: float, z: float) -> Ground:
    """From a player who stands at (x, y, z)."""
    footholds = _footholds(terrain)
    heights, steps = footholds.heights, footholds.steps
    start = foothold_at(terrain, footholds, x, y, z)

    rises = heights[steps] - heights[:, None]
    is_safe_step = (steps >= 0) & (np.abs(rises) <= JUMP_HEIGHT) & ~footholds.is_harmful[steps]
    is_reached, is_safe = _flood(steps, start), _flood(np.where(is_safe_step, steps, -1), start)
    rises = rises[is_safe[:, None] & is_safe_step]
    has_steps = bool((rises > rules.STEP_HEIGHT).any() or footholds.is_wet[is_safe].any())
    is_all_safe = (
        np.array_equal(is_reached, is_safe) and not footholds.is_beside_void[is_safe].any()
    )
    is_plain = is_all_safe and not (has_steps or rises.any())
    arena = _walls_around(terrain, footholds.cells[0][is_reached], footholds.cells[2][is_reached])
    return Ground(footholds, is_reached, is_safe, arena, is_plain, not is_all_safe, has_steps)


def foothold_at(terrain: Terrain, footholds: Footholds, x: float, y: float, z: float) -> int:
    """On which a body there stands, perhaps on the very edge of a block; -1 over the void."""
    sides = (0, -rules.HALF_WIDTH + 1e-3, rules.HALF_WIDTH - 1e-3)
    under = (footholds.landings[terrain.index(x + a, y + 0.5, z + b)] for a in sides for b in sides)
    found = (int(each) for each in under if each >= 0)
    return max(found, key=lambda at: footholds.heights[at], default=-1)


def _walls_around(terrain: Terrain, xs: Array, zs: Array) -> Bounds | None:
    """None if the columns run out to the terrain's edge."""
    (left, _, top), (width, _, depth) = terrain.origin, terrain.blocks.shape
    if (
        not len(xs)
        or min(xs.min(), zs.min()) == 0
        or xs.max() == width - 1
        or zs.max() == depth - 1
    ):
        return None
    low, high = (int(xs.min()), int(zs.min())), (int(xs.max()) + 1, int(zs.max()) + 1)
    return Bounds(left + low[0], top + low[1], left + high[0], top + high[1])


def _footholds(terrain: Terrain) -> Footholds:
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
    is_harmful = terrain.is_harmful[cells] | terrain.is_harmful[xs, np.maximum(0, ys - 1), zs]
    return Footholds(cells, heights, landings, steps, is_beside_void, is_harmful, is_liquid[cells])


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
