"""Builds a mission's world block by block: the flat generator's layers, then the drawing."""

import re
from typing import NamedTuple

import numpy as np

from core.experiment.mission.blocks import Block, block_named
from core.experiment.mission.document import (
    Element,
    MissionError,
    attribute,
    integer,
    name_of,
    number,
)
from core.records import Array

WORLD_HEIGHT = 256
DEFAULT_LAYERS = "7,2*3,2"  # bedrock, dirt and grass; what the game makes of an empty string
SURVEY_RADIUS = 260  # blocks around the start; holds the largest arena from any of its corners
MOST_BLOCKS_DRAWN = 50_000_000  # in all, counting each shape's bounding box
MOST_BLOCKS_IN_LINES = 1_000_000

Point = tuple[int, int, int]


class Shape(NamedTuple):
    element: Element
    first: Point
    last: Point

    @property
    def low(self) -> Point:
        return _point([min(pair) for pair in zip(self.first, self.last, strict=True)])

    @property
    def high(self) -> Point:
        return _point([max(pair) for pair in zip(self.first, self.last, strict=True)])

    def holds(self, place: tuple[float, float, float]) -> bool:
        """Whether a place lies within the bounding box."""
        spans = zip(self.low, place, self.high, strict=True)
        return all(low <= at < high + 1 for low, at, high in spans)


class Terrain(NamedTuple):
    blocks: Array  # a Block at [x, y, z], counted from `origin`
    origin: Point
    creatures: list[Element]  # the DrawEntity elements that no later drawing removes


def _point(values: list[int]) -> Point:
    return values[0], values[1], values[2]


def flat_layers(generator: Element) -> Array:
    """One column of a flat world, from a string such as `3;7,2*3,2;1;village`."""
    parts = generator.get("generatorString", "").split(";")
    column = np.full(WORLD_HEIGHT, Block.AIR, np.uint8)
    height = 0
    for layer in (parts[min(1, len(parts) - 1)].strip() or DEFAULT_LAYERS).split(","):
        match = re.fullmatch(r"(?:(\d{1,9})[*x])?([\w:]+)", layer.strip())
        if not match:
            raise MissionError(generator.sourceline, f"'{layer:.40}' is not a layer, like 2*3.")
        top = height + int(match[1] or 1)
        column[height:top], height = block_named(match[2]), top
    return column


def shape_of(element: Element) -> Shape | None:
    def corner(suffix: str) -> Point:
        return _point([integer(element, axis + suffix) for axis in "xyz"])

    match name_of(element):
        case "DrawCuboid" | "DrawLine":
            return Shape(element, corner("1"), corner("2"))
        case "DrawBlock" | "DrawContainer":
            point = corner("")
            return Shape(element, point, point)
        case "DrawSphere":
            centre, radius = corner(""), integer(element, "radius")
            first, last = ([value + side * radius for value in centre] for side in (-1, 1))
            return Shape(element, _point(first), _point(last))
    return None


def build_terrain(layers: Array, drawing: list[Element], around: tuple[int, int]) -> Terrain:
    """The part of the world that is drawn on, near the block `around`, with a margin of one."""
    shapes = [shape_of(element) for element in drawing]
    _refuse_huge([shape for shape in shapes if shape])
    corners = [(x, z) for shape in shapes if shape for x, _, z in (shape.first, shape.last)]
    near = np.clip(
        [around, *corners], np.subtract(around, SURVEY_RADIUS), np.add(around, SURVEY_RADIUS)
    )
    (min_x, min_z), (max_x, max_z) = (near.min(0) - 1).tolist(), (near.max(0) + 1).tolist()

    blocks = np.empty((max_x - min_x + 1, WORLD_HEIGHT, max_z - min_z + 1), np.uint8)
    blocks[:] = layers[:, None]
    origin = (min_x, 0, min_z)
    creatures = []
    # Drawing a block removes what stands in it. So a creature survives if the last shape to touch
    # its block came before it, which painting backwards onto a blank canvas reveals.
    touched = np.zeros(blocks.shape, np.bool_)
    for element, shape in zip(reversed(drawing), reversed(shapes), strict=True):
        if shape:
            _paint(touched, origin, shape, True)
        elif name_of(element) == "DrawEntity":
            at = [
                int(number(element, axis) // 1) - low
                for axis, low in zip("xyz", origin, strict=True)
            ]
            inside = all(0 <= value < size for value, size in zip(at, blocks.shape, strict=True))
            if not (inside and touched[_point(at)]):
                creatures.append(element)
    for shape in filter(None, shapes):
        _paint(blocks, origin, shape, block_named(attribute(shape.element, "type")))
    return Terrain(blocks, origin, creatures[::-1])


def _refuse_huge(shapes: list[Shape]) -> None:
    drawn = in_lines = 0
    for shape in shapes:
        x, y, z = (abs(b - a) + 1 for a, b in zip(shape.first, shape.last, strict=True))
        if name_of(shape.element) == "DrawLine":
            in_lines += max(x, y, z)
        else:
            drawn += x * y * z
        if drawn > MOST_BLOCKS_DRAWN or in_lines > MOST_BLOCKS_IN_LINES:
            raise MissionError(
                shape.element.sourceline,
                f"this {name_of(shape.element)} takes the drawing past the limit of "
                f"{MOST_BLOCKS_DRAWN:,} blocks ({MOST_BLOCKS_IN_LINES:,} in lines). Draw less.",
            )


def _paint(canvas: Array, origin: Point, shape: Shape, value: int) -> None:
    kind = name_of(shape.element)
    if kind == "DrawLine":
        points = _line(shape) - origin
        canvas[tuple(points[((points >= 0) & (points < canvas.shape)).all(1)].T)] = value
        return
    box = tuple(
        slice(min(max(low - start, 0), size), min(max(high + 1 - start, 0), size))
        for low, high, start, size in zip(shape.low, shape.high, origin, canvas.shape, strict=True)
    )
    if kind == "DrawSphere":
        radius = (shape.high[0] - shape.low[0]) // 2
        centre = np.add(shape.low, radius) - origin
        x, y, z = ((axis - middle) ** 2 for axis, middle in zip(np.ogrid[box], centre, strict=True))
        canvas[box][z <= radius**2 - x - y] = value
    else:
        canvas[box] = value


def _line(shape: Shape) -> Array:
    """The blocks of a line. As in Malmo, one more closes the gap at each diagonal step."""
    steps = int(np.abs(np.subtract(shape.last, shape.first)).max())
    points = np.floor(np.linspace(shape.first, shape.last, steps + 1) + 0.5).astype(np.int64)
    diagonal = np.flatnonzero(np.diff(points[:, 0]) * np.diff(points[:, 2]))
    fill = points[diagonal + 1]
    fill[:, 2] = points[diagonal, 2]
    return np.concatenate([points, fill])
