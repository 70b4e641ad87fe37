"""The terrain as kernels read it. It never changes in a fight, so much is worked out beforehand."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from core import rules
from core.compiled import inner_kernel
from core.experiment.terrain import Terrain, shifted
from core.kinds.blocks import AIR, BLOCKS, BOXES, FORBIDDEN, LIGHT, USUAL_SLIP
from core.records import Array, Int8, Int16, Int32, Struct, dtype_of

PLAIN_HEADROOM = 3  # blocks; a knocked-back zombie's head reaches 2.92


class Cell(Struct):
    """A cell is plain if it has an ordinary, safe floor and PLAIN_HEADROOM blocks of air."""

    block: Int8  # its row in BLOCKS
    light: Int8  # from lamps
    sky_light: Int8  # at noon
    # For a mob that stands in it:
    headroom: Int8  # the cells from here upward that a path may cross, up to PLAIN_HEADROOM
    penalty: Int8
    has_floor: bool  # or water to swim in
    is_open: bool  # it is plain, and so are the eight around it
    material: Int16
    # How many cells of its level, with a lower x and a lower z, are not plain.
    obstacles: Int32


class CellGrid(NamedTuple):
    cells: Any  # a Cell at [y, x, z]
    x: int  # of cells[0, 0, 0]
    y: int  # above the floor, as in a Snapshot
    z: int


@inner_kernel
def _clamp(index: int, last: int) -> np.uint64:
    """Unsigned, which spares numba the test for a negative index."""
    return np.uint64(min(max(index, 0), last))


@inner_kernel
def cell_at(grid: CellGrid, x: int, y: int, z: int) -> Cell:
    height, width, depth = grid.cells.shape
    cell: Cell = grid.cells[
        _clamp(y - grid.y, height - 1), _clamp(x - grid.x, width - 1), _clamp(z - grid.z, depth - 1)
    ]
    return cell


@inner_kernel
def is_plain(grid: CellGrid, y: int, low_x: int, low_z: int, high_x: int, high_z: int) -> bool:
    """Whether every cell of a rectangle is, in constant time, by a summed-area table."""
    height, width, depth = grid.cells.shape
    level, one = grid.cells[_clamp(y - grid.y, height - 1)], np.uint64(1)
    west, east = _clamp(low_x - grid.x, width - 2), _clamp(high_x - grid.x, width - 2) + one
    north, south = _clamp(low_z - grid.z, depth - 2), _clamp(high_z - grid.z, depth - 2) + one
    within = level[east, south].obstacles - level[west, south].obstacles
    is_empty: bool = within == level[east, north].obstacles - level[west, north].obstacles
    return is_empty


@inner_kernel
def light_in(cell: Cell, darkness: int) -> int:
    """With so many levels taken from the sky's light."""
    return max(int(cell.light), int(cell.sky_light) - darkness)


@lru_cache(maxsize=4)
def cell_grid(terrain: Terrain, floor_y: int) -> CellGrid:
    kinds = _with_bars(terrain.kinds)

    def of_block(name: str, dtype: type = np.bool_) -> Array:
        values: Array = BLOCKS[name].astype(dtype)[kinds]
        return values

    def of_floor(name: str, dtype: type = np.bool_) -> Array:
        return shifted(of_block(name, dtype), 1, -1)

    own, from_floor = of_block("penalty", np.int8), of_floor("penalty_on_top", np.int8)
    penalty = np.maximum.reduce([own, from_floor, _around(of_block("penalty_beside", np.int8))])
    is_passable = (own != FORBIDDEN) & (from_floor != FORBIDDEN)
    is_cube = (BOXES[:, 0] == (0, 0, 0, 1, 1, 1)).all(axis=1)
    is_ordinary = is_cube & (BLOCKS["slip"] == USUAL_SLIP)
    has_air = _run_upward(kinds == AIR) == PLAIN_HEADROOM
    is_plain = shifted(is_ordinary[kinds], 1, -1) & has_air & (penalty == 0)
    is_clear = ~of_block("opaque")
    under_sky = np.logical_and.accumulate((is_clear & ~of_block("drag"))[:, ::-1], 1)[:, ::-1]

    cells = np.zeros(kinds.shape, dtype_of(Cell))
    cells["block"], cells["material"], cells["penalty"] = kinds, terrain.blocks, penalty
    lamps = terrain.by_material(lambda material: LIGHT.get(material.name, 0), np.int8)
    cells["light"] = _spread(lamps, is_clear)
    cells["sky_light"] = _spread(under_sky * np.int8(rules.FULL_LIGHT), is_clear)
    cells["headroom"] = _run_upward(is_passable)
    cells["has_floor"] = of_floor("top") | of_block("drag")
    cells["is_open"] = ~_around(~is_plain)

    # The table needs one more row and column.
    width, _, depth = kinds.shape
    cells = cells.take(np.r_[:width, width - 1], 0).take(np.r_[:depth, depth - 1], 2)
    cells["obstacles"][1:, :, 1:] = (~is_plain).cumsum(0, np.int32).cumsum(2, np.int32)
    x, y, z = terrain.origin
    return CellGrid(np.ascontiguousarray(cells.transpose(1, 0, 2)), x, y - floor_y, z)


def _with_bars(kinds: Array) -> Array:
    """Fences, walls and panes join their own kind, and opaque blocks."""
    is_post = (BLOCKS["bar_width"] > 0)[kinds]
    if not is_post.any():
        return kinds
    joined = kinds.copy()
    for bit, (axis, step) in enumerate(((0, -1), (0, 1), (2, -1), (2, 1))):
        beside = shifted(kinds, axis, step)
        joined[is_post & ((beside == kinds) | BLOCKS["opaque"][beside])] += 1 << bit
    return joined


def _around(values: Array) -> Array:
    """The largest in each cell and the eight beside it."""
    for axis in (0, 2):
        values = np.maximum.reduce([values, shifted(values, axis, 1), shifted(values, axis, -1)])
    return values


def _run_upward(flags: Array) -> Array:
    """For how many cells in a row they hold, up to PLAIN_HEADROOM."""
    holds, count = flags.copy(), flags.astype(np.uint8)
    for step in range(1, PLAIN_HEADROOM):
        holds &= shifted(flags, 1, step)
        count += holds
    return count


def _spread(sources: Array, is_clear: Array) -> Array:
    """Light loses a level with each step from cell to cell."""
    light = sources
    while True:
        brightest = light.copy()
        for axis in range(3):
            target, source = np.moveaxis(brightest, axis, 0), np.moveaxis(light, axis, 0)
            np.maximum(target[1:], source[:-1], out=target[1:])
            np.maximum(target[:-1], source[1:], out=target[:-1])
        brighter = np.maximum(light, (brightest - 1) * is_clear)
        if np.array_equal(brighter, light):
            return light
        light = brighter
