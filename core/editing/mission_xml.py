"""Rewrites a mission's drawing and its start, and leaves all else in it as it is."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from lxml import etree

from core.experiment.mission import Mission, read_mission
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element
from core.experiment.mission.reader import fighters
from core.experiment.places import Bounds, Point, Pose, Spawn
from core.experiment.terrain import Terrain

FLAT_WORLD, FLOOR_Y = "3;7,2*3,2;1;", 4


class Cuboid(NamedTuple):
    block: str
    low: Point
    high: Point  # which is part of it


def cuboids_between(before: Terrain, after: Terrain) -> Iterator[Cuboid]:
    """Few cuboids that turn one terrain into another of its size."""
    todo = after.blocks != before.blocks
    for start in np.argwhere(todo).tolist():
        if not todo[*start]:
            continue
        number, end = after.blocks[*start], [at + 1 for at in start]
        for axis in (1, 0, 2):
            while end[axis] < todo.shape[axis]:
                face = list(map(slice, start, end, strict=True))
                face[axis] = slice(end[axis], end[axis] + 1)
                if not (todo[*face] & (after.blocks[*face] == number)).all():
                    break
                end[axis] += 1
        todo[*map(slice, start, end, strict=True)] = False
        x, y, z = after.origin
        low, high = ((x + a, y + b, z + c) for a, b, c in (start, [at - 1 for at in end]))
        yield Cuboid(after.materials[number].name, low, high)


def redrawn(
    mission: Mission, cuboids: Iterable[Cuboid], mobs: Iterable[Spawn], player: Spawn
) -> Mission:
    """With more cuboids, and these mobs in place of its own. They come last, so none is erased."""
    root = xml.parse(mission.xml.encode())
    handlers = xml.require(root, "ServerSection/ServerHandlers")
    for decorator in xml.find_all(handlers, "DrawingDecorator"):
        decorator[:] = [each for each in decorator if xml.type_of(each) != "DrawEntity"]
        if not len(decorator):
            handlers.remove(decorator)
    drawing = [*map(_draw_cuboid, cuboids), *map(_draw_entity, mobs)]
    if drawing:
        _last_drawing(handlers).extend(drawing)
    _place(root, player)
    return _read(root)


def with_empty_room(mission: Mission, width: int, depth: int) -> Mission:
    """In place of its world. Lamps above a glass roof light it so dimly that spiders attack."""
    inside = Bounds(-(width // 2), -(depth // 2), width - width // 2, depth - depth // 2)

    def layers(block: str, margin: int, low: int, high: int) -> Cuboid:
        min_x, min_z, max_x, max_z = inside.grown(margin)
        return Cuboid(block, (min_x, FLOOR_Y + low, min_z), (max_x - 1, FLOOR_Y + high, max_z - 1))

    root = xml.parse(mission.xml.encode())
    handlers = xml.require(root, "ServerSection/ServerHandlers")
    handlers[:] = [each for each in handlers if not _shapes_world(each)]
    handlers.insert(0, _element("FlatWorldGenerator", generatorString=FLAT_WORLD))
    room = (("stone", 1, -1, 7), ("air", 0, 0, 6), ("glass", 0, 4, 4), ("sea_lantern", 0, 7, 7))
    _last_drawing(handlers).extend(_draw_cuboid(layers(*part)) for part in room)
    _place(root, Spawn("", Pose(0.5, 0.5), FLOOR_Y))
    if (summary := xml.find(root, "About/Summary")) is not None:
        summary.text = f"An arena of {width} x {depth}"
    return _read(root)


def _shapes_world(handler: Element) -> bool:
    return xml.name_of(handler).endswith(("Generator", "Decorator"))


def _last_drawing(handlers: Element) -> Element:
    """Malmo's schema has the generator first, and then the decorators."""
    shaping = [each for each in handlers if _shapes_world(each)]
    if shaping and xml.name_of(shaping[-1]) == "DrawingDecorator":
        return shaping[-1]
    handlers.insert(len(shaping), drawing := _element("DrawingDecorator"))
    return drawing


def _place(root: Element, player: Spawn) -> None:
    start = xml.require(fighters(root)[0], "AgentStart")
    if (placement := xml.find(start, "Placement")) is None:
        start.insert(0, placement := _element("Placement"))
    placement.attrib.update(_coordinates(player))


def _coordinates(spawn: Spawn) -> dict[str, str]:
    numbers = {"x": spawn.pose.x, "y": spawn.y, "z": spawn.pose.z, "yaw": spawn.pose.yaw}
    return {name: f"{value:.4f}".rstrip("0").removesuffix(".") for name, value in numbers.items()}


def _draw_entity(mob: Spawn) -> Element:
    return _element("DrawEntity", **_coordinates(mob), type=mob.kind)


def _draw_cuboid(cuboid: Cuboid) -> Element:
    names = ("x1", "y1", "z1", "x2", "y2", "z2")
    corners = dict(zip(names, map(str, (*cuboid.low, *cuboid.high)), strict=True))
    return _element("DrawCuboid", **corners, type=cuboid.block)


def _element(name: str, **attributes: str) -> Element:
    return etree.Element(f"{{{xml.NAMESPACE}}}{name}", attributes, {None: xml.NAMESPACE})


def _read(root: Element) -> Mission:
    return read_mission(etree.tostring(root), "The drawn mission")
