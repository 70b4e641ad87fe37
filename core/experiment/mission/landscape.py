"""Builds a mission's world, lands everyone in it, and finds what the simulator cannot play."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from core import rules
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element, MissionError
from core.experiment.mission.drawing import DRAWN_RADIUS, draw, flat_layers
from core.experiment.mission.model import Landscape, Spawner
from core.experiment.places import Bounds, Pose, Spawn
from core.experiment.survey import Ground, survey
from core.experiment.terrain import WORLD_HEIGHT, Terrain, shifted
from core.kinds.blocks import FALLING, is_simulated
from core.kinds.mobs import MOB_KINDS, command_name
from core.records import Array

MOST_CREATURES = 1000
MOST_SPAWNERS = 1000
MOST_CELLS = 8_000_000  # of the terrain that is simulated
MARGIN = 12  # blocks that are kept around an enclosed arena and its mobs


def read_landscape(mission: Element, agent: Element, goals: list[Pose]) -> Landscape:
    """`goals` are further places that the terrain must hold."""
    handlers = xml.require(mission, "ServerSection/ServerHandlers")
    placement = xml.find(agent, "AgentStart/Placement")
    player = Spawn("", Pose(0.5, 0.5), WORLD_HEIGHT) if placement is None else _spawn(placement)
    drawing = xml.find_all(handlers, "DrawingDecorator/*")
    drawn = [each for each in drawing if xml.type_of(each) == "DrawEntity"]
    if len(drawn) > MOST_CREATURES:
        raise MissionError(drawn[-1].sourceline, f"it draws over {MOST_CREATURES:,} creatures.")

    notes: list[str] = []
    reasons = list(_handler_reasons(handlers))
    generator = xml.find(handlers, "FlatWorldGenerator")
    if generator is None:
        terrain, mobs = Terrain.flat(math.floor(player.y)), list(map(_spawn, drawn))
    else:
        layers = flat_layers(generator, notes)
        terrain, kept = draw(layers, drawing, [player.pose, *goals], notes)
        mobs = _landed_mobs(terrain, list(map(_spawn, kept)), notes)
        player = _landed_player(terrain, player, placement is not None, notes, reasons)
    if erased := len(drawn) - len(mobs):
        notes.append(
            f"A later shape removes {erased} of its DrawEntity mobs, as in the game. "
            "Draw mobs last."
        )
    if placement is None and drawing:
        reasons.append("It has no Placement, so the player may start outside the drawing.")

    ground = survey(terrain, player.pose.x, player.y, player.pose.z)
    if ground.arena:
        around = (Bounds.around(mob.pose, 1) for mob in mobs)
        terrain = terrain.cropped(ground.arena.joined(*around).grown(MARGIN))
        ground = survey(terrain, player.pose.x, player.y, player.pose.z)
    spawners = _spawners(terrain, mission, notes)
    reasons += _block_reasons(terrain, ground)
    start = None if placement is None else player.pose
    return Landscape(
        *(terrain, ground, generator is not None, start, player.y, tuple(mobs), spawners),
        *(erased, tuple(notes), tuple(reasons)),
    )


def _spawn(element: Element) -> Spawn:
    x, y, z = (xml.number(element, axis) for axis in "xyz")
    return Spawn(element.get("type", "").strip(), Pose(x, z, xml.number(element, "yaw", 0.0)), y)


def _landed(terrain: Terrain, spawn: Spawn, width: float, height: float) -> Spawn | None:
    place = terrain.settled(spawn.pose.x, spawn.y, spawn.pose.z, width, height)
    return place and Spawn(spawn.kind, Pose(place[0], place[2], spawn.pose.yaw), place[1])


def _was_freed(drawn: Spawn, landed: Spawn) -> bool:
    return landed.pose != drawn.pose or landed.y > drawn.y


def _landed_player(
    terrain: Terrain, player: Spawn, is_placed: bool, notes: list[str], reasons: list[str]
) -> Spawn:
    landed = _landed(terrain, player, 2 * rules.HALF_WIDTH, rules.PLAYER_HEIGHT)
    if landed is None:
        reasons.append("There is no ground under the player's start.")
        return player
    place = f"({landed.pose.x:g}, {landed.y:g}, {landed.pose.z:g})"
    if not is_placed:
        notes.append(f"It has no Placement, so the player starts at {place}.")
    elif _was_freed(player, landed):
        notes.append(f"The player's Placement is inside a block, and is moved to {place}.")
    elif landed.y < player.y:
        notes.append(
            f"The player is moved {player.y - landed.y:g} block(s) down to the floor, "
            "and takes no damage from that fall."
        )
    return landed


def _landed_mobs(terrain: Terrain, drawn: list[Spawn], notes: list[str]) -> list[Spawn]:
    mobs, changes = [], Counter[str]()
    for mob in drawn:
        kind = MOB_KINDS.get(mob.kind)
        falls = kind and kind.why_not != "flies"
        landed = (_landed(terrain, mob, kind.width, kind.height) if kind and falls else None) or mob
        mobs.append(landed)
        if _was_freed(mob, landed):
            changes["out of a block, to the nearest free place"] += 1
        elif landed.y < mob.y:
            changes["down to the floor, with no damage from that fall"] += 1
    notes += [f"It draws {count} mob(s) that are moved {how}." for how, count in changes.items()]
    return mobs


def _handler_reasons(handlers: Element) -> Iterator[str]:
    for name in dict.fromkeys(map(xml.name_of, handlers)):
        if name == "FileWorldGenerator":
            yield "Its FileWorldGenerator loads a saved world."
        elif name.endswith("Generator") and name != "FlatWorldGenerator":
            yield f"Its {name} makes terrain that is not a flat world."
        elif name.endswith("Decorator") and name != "DrawingDecorator":
            yield f"Its {name} changes the world."


def _spawners(terrain: Terrain, mission: Element, notes: list[str]) -> tuple[Spawner, ...]:
    conditions = "ServerSection/ServerInitialConditions/"
    allows_spawning = xml.flag(mission, conditions + "AllowSpawning", default=False)
    allowed = xml.text_of(mission, conditions + "AllowedMobs").split()
    if allows_spawning:
        notes.append("Natural spawning, which AllowSpawning turns on, is switched off.")
    spawners: list[Spawner] = []
    for number, material in enumerate(terrain.materials):
        if material.name != "mob_spawner":
            continue
        blocks, kind = np.argwhere(terrain.blocks == number), material.variant or "Pig"
        if not allows_spawning:
            cause = "AllowSpawning is not true"
        elif allowed and kind not in allowed:
            cause = "AllowedMobs leaves that kind out"
        elif command_name(kind) != kind.lower():
            cause = "Malmo gives the game a name that it does not know"
        else:
            spawners += [Spawner(kind, tuple(at)) for at in (blocks + terrain.origin).tolist()]
            continue
        notes += [f"Its {kind} spawners do nothing, as {cause}."] * bool(len(blocks))
    if len(spawners) > MOST_SPAWNERS:
        raise MissionError(mission.sourceline, f"it has over {MOST_SPAWNERS:,} spawners.")
    return tuple(spawners)


def _block_reasons(terrain: Terrain, ground: Ground) -> Iterator[str]:
    if terrain.blocks.size > MOST_CELLS:
        yield (
            "Its terrain of {} x {} x {} blocks ".format(*terrain.blocks.shape)
            + f"is over the limit of {MOST_CELLS:,}, within {DRAWN_RADIUS} of the start."
        )
        return
    in_arena = ~np.isnan(ground.reached)
    for axis in (0, 1):
        in_arena = in_arena | shifted(in_arena, axis, 1) | shifted(in_arena, axis, -1)

    def names_of(cells: Array) -> str:
        numbers = np.unique(terrain.blocks[cells & in_arena[:, None, :]])
        return " and ".join(sorted({terrain.materials[number].name for number in numbers}))

    is_liquid = terrain.by_kind("drag")
    is_empty = ~terrain.by_kind("top") & ~is_liquid
    over_empty = shifted(is_empty, 1, -1)
    if names := names_of(terrain.by_material(lambda material: not is_simulated(material))):
        yield f"It has {names} blocks, which are not simulated."
    if names := names_of(terrain.by_material(lambda each: each.name in FALLING) & over_empty):
        yield f"It has {names} with nothing under it, which would fall."
    if is_liquid.any():
        beside = [shifted(is_empty, axis, step) for axis in (0, 2) for step in (-1, 1)]
        if names := names_of(is_liquid & np.any([over_empty, *beside], axis=0)):
            yield f"Its {names} is not enclosed, and flowing liquids are not simulated."
