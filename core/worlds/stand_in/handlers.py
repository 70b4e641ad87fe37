"""What a mission's XML tells the mod to observe, obey and stop for."""

import math
from typing import NamedTuple

from core.experiment.mission import document as xml
from core.experiment.mission.document import Element
from core.experiment.mission.drawing import Shape, shape_of

_MOVEMENT = {"move", "strafe", "turn", "jump", "attack", "use"}
_HOTBAR = {f"hotbar.{slot}" for slot in range(1, 10)}
_VERBS = {
    "ContinuousMovementCommands": _MOVEMENT | {"pitch", "crouch"},
    "DiscreteMovementCommands": _MOVEMENT,
    "AbsoluteMovementCommands": {"tp", "tpx", "tpy", "tpz", "setyaw", "setpitch"},
    "InventoryCommands": _HOTBAR,
    "HumanLevelCommands": {"sprint", "jump", "attack", "use"} | _HOTBAR,
    "ChatCommands": {"chat"},
    "MissionQuitCommands": {"quit"},
}


class Range(NamedTuple):
    name: str
    x: float
    y: float
    z: float


class MissionHandlers:
    def __init__(self, mission: Element) -> None:
        handlers = xml.require(mission, "AgentSection/AgentHandlers")
        self.player_name = xml.text_of(mission, "AgentSection/Name")
        self.reports_stats = xml.find(handlers, "ObservationFromFullStats") is not None
        self.reports_chat = xml.find(handlers, "ObservationFromChat") is not None
        inventory = xml.find(handlers, "ObservationFromFullInventory")
        self.lists_inventory = inventory is not None and inventory.get("flat") == "false"
        self.ranges = [
            Range(
                xml.attribute(each, "name"), *(xml.number(each, f"{axis}range") for axis in "xyz")
            )
            for each in xml.find_all(handlers, "ObservationFromNearbyEntities/Range")
        ]
        self.verbs = _obeyed_verbs(handlers)

        generator = xml.require(mission, "ServerSection/ServerHandlers/*")
        self.world = (self.player_name, generator.get("generatorString"))
        self.forces_reset = generator.get("forceReset") == "true"
        self.waits_for_screen = not xml.flag(
            mission, "ModSettings/PrioritiseOffscreenRendering", False
        )
        self.allows_spawning = xml.flag(
            mission, "ServerSection/ServerInitialConditions/AllowSpawning", False
        )
        self.placement = xml.find(mission, "AgentSection/AgentStart/Placement")
        self.draws = xml.find(mission, "ServerSection/ServerHandlers/DrawingDecorator") is not None
        shapes = xml.find_all(mission, "ServerSection/ServerHandlers/DrawingDecorator/DrawCuboid")
        self.cuboids: list[Shape] = list(filter(None, map(shape_of, shapes)))
        self.blocks_drawn = sum(
            math.prod(high - low + 1 for low, high in zip(box.low, box.high, strict=True))
            for box in self.cuboids
        )


def _obeyed_verbs(handlers: Element) -> set[str]:
    """The first handler that knows a verb takes it. Grid steps are taken, but not simulated."""
    taken_by: dict[str, str] = {}
    for handler in handlers:
        verbs = _VERBS.get(xml.name_of(handler), set())
        modifier = xml.find(handler, "ModifierList")
        if modifier is not None:
            listed = {(command.text or "").strip().lower() for command in modifier}
            verbs = verbs & listed if modifier.get("type") == "allow-list" else verbs - listed
        for verb in verbs:
            taken_by.setdefault(verb, xml.name_of(handler))
    return {verb for verb, handler in taken_by.items() if handler != "DiscreteMovementCommands"}
