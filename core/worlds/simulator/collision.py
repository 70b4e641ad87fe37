"""Moves a body's box among the blocks: along y, then x, then z, with steps and edges."""

import math

from core import rules
from core.compiled import inner_kernel, subroutine
from core.kinds.blocks import AIR, BLOCKS, BOXES
from core.records import Array
from core.worlds.cells import CellGrid, cell_at
from core.worlds.geometry import Vector
from core.worlds.simulator.state import MOST_BOXES, Body, Workspace

TOUCH = 1e-7  # blocks; boxes that overlap by less, through rounding, only touch
FENCE_OVERHANG = 0.5  # by which a box can reach into the cell above
EDGE_STEP = 0.05  # by which a crouching body's move is shortened until it has ground under it


@inner_kernel
def _gather(grid: CellGrid, boxes: Array, low: Vector, high: Vector) -> int:
    """Fill `boxes` with those of the blocks that may reach into a region, and count them."""
    count = 0
    for y in range(math.floor(low[1] - FENCE_OVERHANG), math.floor(high[1]) + 1):
        for x in range(math.floor(low[0]), math.floor(high[0]) + 1):
            for z in range(math.floor(low[2]), math.floor(high[2]) + 1):
                block = cell_at(grid, x, y, z).block
                for part in range(2 * (block != AIR)):
                    box = BOXES[block, part]
                    if box[4] == 0 or count == MOST_BOXES:
                        break
                    found = boxes[count]
                    found[0], found[1], found[2] = x + box[0], y + box[1], z + box[2]
                    found[3], found[4], found[5] = x + box[3], y + box[4], z + box[5]
                    count += 1
    return count


@inner_kernel
def _corners(body: Body, dx: float, dy: float, dz: float) -> tuple[Vector, Vector]:
    """Of the body's box, if it were moved so far."""
    x, y, z, half = body.x + dx, body.y + dy, body.z + dz, body.half_width
    return (x - half, y, z - half), (x + half, y + body.height, z + half)


@inner_kernel
def _overlaps(box: Array, low: Vector, high: Vector, axis: int) -> bool:
    overlaps: bool = box[axis] < high[axis] - TOUCH and box[axis + 3] > low[axis] + TOUCH
    return overlaps


@inner_kernel
def _clip(boxes: Array, corners: tuple[Vector, Vector], axis: int, step: float) -> float:
    """As much of a step along an axis as the boxes allow."""
    low, high = corners
    for box in boxes:
        if _overlaps(box, low, high, (axis + 1) % 3) and _overlaps(box, low, high, (axis + 2) % 3):
            if step > 0 and box[axis] >= high[axis] - TOUCH:
                step = min(step, max(0.0, box[axis] - high[axis]))
            elif step < 0 and box[axis + 3] <= low[axis] + TOUCH:
                step = max(step, min(0.0, box[axis + 3] - low[axis]))
    return step


@subroutine
def _slide(boxes: Array, body: Body, dx: float, dy: float, dz: float) -> Vector:
    dy = _clip(boxes, _corners(body, 0.0, 0.0, 0.0), 1, dy)
    dx = _clip(boxes, _corners(body, 0.0, dy, 0.0), 0, dx)
    return dx, dy, _clip(boxes, _corners(body, dx, dy, 0.0), 2, dz)


@subroutine
def _drop(boxes: Array, body: Body, dx: float, dy: float, dz: float, depth: float) -> float:
    """How far a body would fall from there, up to `depth`."""
    return -_clip(boxes, _corners(body, dx, dy, dz), 1, -depth)


@inner_kernel
def _shortened(step: float) -> float:
    return math.copysign(max(0.0, abs(step) - EDGE_STEP), step)


@inner_kernel
def _short_of_edge(boxes: Array, body: Body, dx: float, dz: float) -> tuple[float, float]:
    depth = rules.STEP_HEIGHT
    while dx != 0 and _drop(boxes, body, dx, 0.0, 0.0, depth) == depth:
        dx = _shortened(dx)
    while dz != 0 and _drop(boxes, body, dx, 0.0, dz, depth) == depth:
        dz = _shortened(dz)
    return dx, dz


@inner_kernel
def _has_step(boxes: Array, body: Body) -> bool:
    for box in boxes:  # noqa: SIM110, as numba cannot compile a generator
        if body.y + TOUCH < box[4] <= body.y + rules.STEP_HEIGHT:
            return True
    return False


@subroutine
def allowed_move(
    grid: CellGrid, work: Workspace, body: Body, dx: float, dy: float, dz: float
) -> Vector:
    """As much of a move as the blocks allow. Also sets `on_ground` and `is_blocked`."""
    low, high = _corners(body, 0.0, 0.0, 0.0)
    down = min(dy, -rules.STEP_HEIGHT * body.is_crouching)
    low = (low[0] + min(dx, 0.0), low[1] + down, low[2] + min(dz, 0.0))
    high = (high[0] + max(dx, 0.0), high[1] + max(dy, rules.STEP_HEIGHT), high[2] + max(dz, 0.0))
    boxes = work.boxes[: _gather(grid, work.boxes, low, high)]
    if body.is_crouching and body.on_ground:
        dx, dz = _short_of_edge(boxes, body, dx, dz)

    x, y, z = _slide(boxes, body, dx, dy, dz)
    lands = dy < 0 and y != dy
    if (x != dx or z != dz) and (lands or body.on_ground) and _has_step(boxes, body):
        step_x, lift, step_z = _slide(boxes, body, dx, rules.STEP_HEIGHT, dz)
        if step_x**2 + step_z**2 > x**2 + z**2:
            x, y, z, lands = (
                step_x,
                lift - _drop(boxes, body, step_x, lift, step_z, lift),
                step_z,
                True,
            )
    body.on_ground, body.is_blocked = lands, x != dx or z != dz
    return x, y, z


@subroutine
def is_free(grid: CellGrid, work: Workspace, low: Vector, high: Vector) -> bool:
    """Whether a box overlaps neither a block nor a liquid at its bottom."""
    for box in work.boxes[: _gather(grid, work.boxes, low, high)]:
        is_in_column = _overlaps(box, low, high, 0) and _overlaps(box, low, high, 2)
        if is_in_column and _overlaps(box, low, high, 1):
            return False
    x, z = math.floor((low[0] + high[0]) / 2), math.floor((low[2] + high[2]) / 2)
    return not BLOCKS[cell_at(grid, x, math.floor(low[1]), z).block].drag


@inner_kernel
def can_move_by(grid: CellGrid, work: Workspace, body: Body, step: Vector) -> bool:
    low, high = _corners(body, step[0], step[1], step[2])
    return is_free(grid, work, low, high)
