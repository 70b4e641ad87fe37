"""Builds a mission's world block by block: the flat generator's layers, then the drawing."""

import math
import re
from typing import NamedTuple

import numpy as np

from core.experiment.mission.document import (
    Element,
    MissionError,
    attribute,
    integer,
    number,
    type_of,
)
from core.experiment.mission.vocabulary import BLOCK_NAMES
from core.experiment.places import Bounds, Point, Pose
from core.experiment.terrain import SKY_LEVELS, WORLD_HEIGHT, Terrain
from core.kinds.blocks import AIR, SOLID, Material, block_number, layer_material
from core.kinds.mobs import MOB_KINDS
from core.records import Array

DEFAULT_LAYERS = "7,2*3,2"  # bedrock, dirt and grass; what the game makes of a string it rejects
DRAWN_RADIUS = 260  # blocks around the start; holds the largest arena from any of its corners
OPEN_RADIUS = 24  # blocks around the start and each goal that are built even if nothing is drawn
MOST_BLOCKS_DRAWN = 50_000_000  # in all, counting each shape's bounding box
MOST_BLOCKS_IN_LINES = 1_000_000
MOST_MATERIALS = 10_000


class Shape(NamedTuple):
    element: Element
    first: Point
    last: Point

    @property
    def low(self) -> Point:
        return _point(list(map(min, self.first, self.last, strict=True)))

    @property
    def high(self) -> Point:
        return _point(list(map(max, self.first, self.last, strict=True)))

    def holds(self, place: tuple[float, float, float]) -> bool:
        """Whether a place lies within the bounding box."""
        spans = zip(self.low, place, self.high, strict=True)
        return all(low <= at < high + 1 for low, at, high in spans)


def _point(values: list[int]) -> Point:
    return values[0], values[1], values[2]


def flat_layers(generator: Element, notes: list[str]) -> list[Material]:
    """One column of a flat world, from a string such as `3;7,2*3,2;1;village`."""
    version, *parts = generator.get("generatorString", "").split(";")
    # The game reads a version that is no number as 0, and then takes the next part for the layers.
    text = (parts[0] if parts else version).strip() or DEFAULT_LAYERS
    layers = _layers(text)
    if layers is None:
        notes.append(
            f"Minecraft 1.11 cannot read '{text:.40}' as the layers of a generatorString, "
            "and makes its default world, with the floor at y 4."
        )
    if len(parts) > 2 and "".join(parts[2:]).replace("biome_1", "").strip(", "):
        notes.append("The structures that its generatorString asks for are not simulated.")
    return layers or _layers(DEFAULT_LAYERS) or []


def _layers(text: str) -> list[Material] | None:
    column: list[Material] = []
    for layer in text.split(","):
        match = re.fullmatch(r"(?:(\d{1,9})[*x])?([\w:]+)", layer.strip())
        material = layer_material(match[2]) if match else Material("")
        if not match or not (material.name in BLOCK_NAMES or material.name.isdigit()):
            return None
        column += [material] * min(int(match[1] or 1), WORLD_HEIGHT - len(column))
    return column


def shape_of(element: Element) -> Shape | None:
    def corner(suffix: str) -> Point:
        return _point([integer(element, axis + suffix) for axis in "xyz"])

    match type_of(element):
        case "DrawCuboid" | "DrawLine":
            return Shape(element, corner("1"), corner("2"))
        case "DrawBlock" | "DrawContainer" | "DrawSign":
            point = corner("")
            return Shape(element, point, point)
        case "DrawSphere":
            centre, radius = corner(""), integer(element, "radius")
            first, last = ([value + side * radius for value in centre] for side in (-1, 1))
            return Shape(element, _point(first), _point(last))
    return None


def draw(
    layers: list[Material], drawing: list[Element], places: list[Pose], notes: list[str]
) -> tuple[Terrain, list[Element]]:
    """The world around the first of `places`, and the DrawEntity elements that survive in it."""
    shapes = [shape_of(element) for element in drawing]
    _refuse_huge([shape for shape in shapes if shape])
    drawn = [Bounds(*shape.low[::2], *shape.high[::2]) for shape in shapes if shape]
    first, *others = (Bounds.around(place, OPEN_RADIUS) for place in places)
    wanted, limit = first.joined(*others, *drawn), Bounds.around(places[0], DRAWN_RADIUS)
    near = Bounds(*np.clip(wanted, limit[:2] * 2, limit[2:] * 2).tolist())
    if limit.joined(*drawn) != limit:
        notes.append(f"What it draws over {DRAWN_RADIUS} blocks from the start is not simulated.")

    # The margin stays undrawn, as it stands for all the world beyond.
    area = near.grown(2)
    origin, (width, depth) = (area.min_x, 0, area.min_z), area.size
    numbers = {Material("air"): 0}

    def number_of(material: Material) -> int:
        return numbers.setdefault(material, len(numbers))

    highest = max([len(layers), *(shape.high[1] + 1 for shape in shapes if shape)])
    blocks = np.zeros((width, min(highest, WORLD_HEIGHT) + SKY_LEVELS, depth), np.uint16)
    blocks[:, : len(layers)] = np.array(list(map(number_of, layers)))[:, None]
    canvas, corner = blocks[1:-1, :-SKY_LEVELS, 1:-1], (origin[0] + 1, 0, origin[2] + 1)
    for shape in filter(None, shapes):
        element = shape.element
        if len(numbers) > MOST_MATERIALS:
            raise MissionError(
                element.sourceline, f"it has over {MOST_MATERIALS:,} sorts of block."
            )
        details = (element.get(name, "").strip() for name in ("colour", "variant", "face"))
        material = Material(attribute(element, "type"), *details)
        step = material._replace(name=element.get("steptype", material.name))
        _paint(canvas, corner, shape, number_of(material), number_of(step))
    survivors = _survivors(drawing, shapes, canvas.shape, corner)
    return _trimmed(tuple(numbers), blocks, origin), survivors


def _trimmed(materials: tuple[Material, ...], blocks: Array, origin: Point) -> Terrain:
    """Without the solid rock at the bottom and the empty air at the top."""
    kinds = np.array(list(map(block_number, materials)), np.uint8)[blocks]
    low = max(0, int((kinds != SOLID).any(axis=(0, 2)).argmax()) - 1)
    high = max(np.flatnonzero((blocks != AIR).any(axis=(0, 2))).tolist(), default=0)
    kept = blocks[:, low : high + 1 + SKY_LEVELS].copy()
    return Terrain(materials, kept, (origin[0], low, origin[2]))


def _survivors(
    drawing: list[Element], shapes: list[Shape | None], size: tuple[int, ...], origin: Point
) -> list[Element]:
    """Drawing a block removes every creature that overlaps it.

    So one survives if no later shape touches its box, which painting backwards reveals.
    """
    touched, survivors = np.zeros(size, np.bool_), []
    is_creature = [type_of(element) == "DrawEntity" for element in drawing]
    first = is_creature.index(True) if any(is_creature) else len(drawing)
    for index in reversed(range(first, len(drawing))):
        if shape := shapes[index]:
            _paint(touched, origin, shape, True, True)
        elif is_creature[index] and not touched[_cells_of(drawing[index], origin)].any():
            survivors.append(drawing[index])
    return survivors[::-1]


def _cells_of(creature: Element, origin: Point) -> tuple[slice, ...]:
    kind = MOB_KINDS.get(attribute(creature, "type"), MOB_KINDS["Zombie"])
    x, y, z = (number(creature, axis) - low for axis, low in zip("xyz", origin, strict=True))
    half = kind.width / 2
    spans = ((x - half, x + half), (y, y + kind.height), (z - half, z + half))
    return tuple(slice(max(0, math.floor(low)), max(0, math.ceil(high))) for low, high in spans)


def _refuse_huge(shapes: list[Shape]) -> None:
    drawn = in_lines = 0
    for shape in shapes:
        x, y, z = (abs(b - a) + 1 for a, b in zip(shape.first, shape.last, strict=True))
        if type_of(shape.element) == "DrawLine":
            in_lines += max(x, y, z)
        else:
            drawn += x * y * z
        if drawn > MOST_BLOCKS_DRAWN or in_lines > MOST_BLOCKS_IN_LINES:
            raise MissionError(
                shape.element.sourceline,
                f"this {type_of(shape.element)} takes the drawing past the limit of "
                f"{MOST_BLOCKS_DRAWN:,} blocks ({MOST_BLOCKS_IN_LINES:,} in lines). Draw less.",
            )


def _paint(canvas: Array, origin: Point, shape: Shape, value: int, step: int) -> None:
    """`step` is for the blocks at which a line changes its height."""
    kind = type_of(shape.element)
    if kind == "DrawLine":
        points, are_steps = _line(shape)
        points -= origin
        inside = ((points >= 0) & (points < canvas.shape)).all(1)
        canvas[tuple(points[inside].T)] = np.where(are_steps[inside], step, value)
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


def _line(shape: Shape) -> tuple[Array, Array]:
    """Its blocks, and which are steps. As in Malmo, one more closes each diagonal gap."""
    steps = int(np.abs(np.subtract(shape.last, shape.first)).max())
    points = np.floor(np.linspace(shape.first, shape.last, steps + 1) + 0.5).astype(np.int64)
    diagonal = np.flatnonzero(np.diff(points[:, 0]) * np.diff(points[:, 2]))
    fill = points[diagonal + 1]
    fill[:, 2] = points[diagonal, 2]
    are_steps = np.diff(points[:, 1], prepend=points[0, 1]) != 0
    return np.concatenate([points, fill]), np.concatenate([are_steps, are_steps[diagonal + 1]])
