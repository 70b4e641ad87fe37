"""The mission that is sent to the game: the user's own, with what the link needs added."""

from collections.abc import Collection
from copy import deepcopy
from enum import Enum, auto

from lxml import etree

from core import rules
from core.experiment.experiment import Experiment
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element
from core.experiment.mission.reader import fighters
from core.experiment.places import Bounds, Spawn
from core.experiment.terrain import ROOM_HEIGHT
from core.worlds.minecraft.limits import TRACKING_RANGE

ENTITIES_KEY = "zombie_arena"
SET_UP_MS = 60_000  # added to the mission's time limits, as the link times the fight itself
LEAST_Y_RANGE = 8
CONTINUOUS_VERBS = ("move", "strafe", "turn", "attack", "jump", "use")


class WorldState(Enum):
    """What we know of the world that the game has open."""

    UNKNOWN = auto()  # it is made anew, which takes 10 s and leaks memory
    OURS = auto()  # the arena is drawn again
    DRAWN = auto()  # the arena stands as this mission draws it


def _add(parent: Element, name: str, /, **attributes: object) -> Element:
    values = {key: str(value) for key, value in attributes.items()}
    return etree.SubElement(parent, f"{{{xml.NAMESPACE}}}{name}", values)


def _ensure(parent: Element, name: str) -> Element:
    found = xml.find(parent, name)
    return _add(parent, name) if found is None else found


def _remove(parent: Element, path: str) -> None:
    for element in xml.find_all(parent, path):
        next(element.iterancestors()).remove(element)


def _in_default_namespace(element: Element, parent: Element | None = None) -> Element:
    """A copy without prefixes, at which the mod hangs up, or schema hints and padding."""
    attributes = {key: value for key, value in element.items() if not key.startswith("{")}
    tag = f"{{{xml.NAMESPACE}}}{xml.type_of(element)}"
    if parent is None:
        copy = etree.Element(tag, attributes, {None: xml.NAMESPACE})
    else:
        copy = etree.SubElement(parent, tag, attributes)
    copy.text = " ".join((element.text or "").split()) or None
    for child in element:
        _in_default_namespace(child, copy)
    return copy


class MissionXml:
    def __init__(self, experiment: Experiment, verbs: Collection[str] = ()) -> None:
        """`verbs` are the controls that will be used, of which `sprint` needs a handler."""
        self._fight = experiment.fight
        self._root = _in_default_namespace(xml.parse(experiment.mission.xml.encode()))
        self._agent = fighters(self._root)[0]
        for agent in xml.find_all(self._root, "AgentSection"):
            if agent is not self._agent:
                self._root.remove(agent)
        self.player_name = xml.text_of(self._agent, "Name")
        settings = _ensure(self._root, "ModSettings")
        self._root.insert(1, settings)
        _ensure(settings, "MsPerTick").text = str(experiment.ms_per_tick)
        if experiment.ms_per_tick < rules.MS_PER_TICK:
            # Otherwise ticks come in bunches, one to each refresh of the screen, and turn unevenly.
            _ensure(settings, "PrioritiseOffscreenRendering").text = "true"
        self._prepare_world(xml.require(self._root, "ServerSection/ServerHandlers"))
        self._prepare_handlers(_ensure(self._agent, "AgentHandlers"), verbs)
        # Gear is handed out by command, but only an Inventory makes the mod clear the old.
        _ensure(_ensure(self._agent, "AgentStart"), "Inventory")
        shapes = xml.find_all(self._root, "ServerSection/ServerHandlers/DrawingDecorator/*")
        self._has_lasting_drawing = (
            experiment.mission.mode == "Adventure"  # in which the player breaks no block
            and not (self._fight.spawners or self._fight.unsimulated)
            and not any(xml.name_of(shape) == "DrawItem" for shape in shapes)
        )

    def starting_at(self, start: Spawn, world: WorldState) -> str:
        """The mission on one line."""
        generator = xml.require(self._root, "ServerSection/ServerHandlers/*")
        generator.set("forceReset", str(world is WorldState.UNKNOWN).lower())
        placement = _ensure(xml.require(self._agent, "AgentStart"), "Placement")
        place = {"x": start.pose.x, "y": start.y, "z": start.pose.z}
        place |= {"yaw": start.pose.yaw % 360, "pitch": self._fight.pitch}
        placement.attrib.update({name: f"{value:.3f}" for name, value in place.items()})
        mission = self._root
        if world is WorldState.DRAWN and self._has_lasting_drawing:
            # Drawing sets every block twice, and each change of a lamp relights the room.
            mission = deepcopy(mission)
            _remove(mission, "ServerSection/ServerHandlers/DrawingDecorator")
        return etree.tostring(mission, encoding="unicode")

    def _prepare_world(self, handlers: Element) -> None:
        # Mobs are summoned once the player is ready, as drawn ones would have wandered off.
        _remove(handlers, "DrawingDecorator/DrawEntity")
        for decorator in list(handlers):
            replaced = self._fight.room_block and xml.name_of(decorator).endswith("Decorator")
            if replaced or (xml.name_of(decorator) == "DrawingDecorator" and len(decorator) == 0):
                handlers.remove(decorator)
        if not self._fight.spawners:
            _remove(self._root, "ServerSection/ServerInitialConditions/AllowSpawning")
        if self._fight.room_block:
            handlers.insert(1, self._room(handlers, self._fight.walls))

        # The link ends the fight. Any other end would drop the episode, and bias the results.
        for handler in xml.find_all(self._agent, "AgentHandlers/*"):
            if xml.name_of(handler).startswith("AgentQuitFrom"):
                _remove(self._agent, f"AgentHandlers/{xml.name_of(handler)}")
        _remove(handlers, "ServerQuitFromTimeUp")
        _add(handlers, "ServerQuitFromTimeUp", timeLimitMs=self._fight.time_limit_ms + SET_UP_MS)
        _ensure(handlers, "ServerQuitWhenAnyAgentFinishes")

    def _room(self, handlers: Element, room: Bounds) -> Element:
        drawing, floor = _add(handlers, "DrawingDecorator"), self._fight.floor_y
        for block, wall in ((self._fight.room_block, 1), ("air", 0)):
            low = {"x1": room.min_x - wall, "y1": floor - wall, "z1": room.min_z - wall}
            high = {"x2": room.max_x, "y2": floor + ROOM_HEIGHT, "z2": room.max_z}
            high = {axis: edge - 1 + wall for axis, edge in high.items()}
            _add(drawing, "DrawCuboid", **low, **high, type=block)
        return drawing

    def _prepare_handlers(self, handlers: Element, verbs: Collection[str]) -> None:
        _ensure(handlers, "ObservationFromFullStats")
        _ensure(handlers, "ObservationFromChat")
        _ensure(handlers, "ObservationFromFullInventory").set("flat", "false")
        entities = _ensure(handlers, "ObservationFromNearbyEntities")
        for other in entities:  # Malmo mislabels the lists if their frequencies differ
            other.attrib.pop("update_frequency", "")
        reach = max(self._fight.arena.size) + 2 if self._fight.arena else TRACKING_RANGE
        height = LEAST_Y_RANGE if self._fight.is_closed else TRACKING_RANGE
        _add(entities, "Range", name=ENTITIES_KEY, xrange=reach, yrange=height, zrange=reach)

        for name in ("ContinuousMovement", "AbsoluteMovement", "Chat", "MissionQuit", "Inventory"):
            _remove(_ensure(handlers, f"{name}Commands"), "ModifierList")
        # Its other keys would take `jump`, `attack` and `use` from continuous movement.
        _remove(handlers, "HumanLevelCommands")
        if "sprint" in verbs:
            allowed = _add(_add(handlers, "HumanLevelCommands"), "ModifierList", type="allow-list")
            _add(allowed, "command").text = "sprint"
        # The first handler that knows a verb takes it, and the discrete attack only hits blocks.
        for discrete in xml.find_all(handlers, ".//DiscreteMovementCommands"):
            _remove(discrete, "ModifierList")
            denied = _add(discrete, "ModifierList", type="deny-list")
            for verb in CONTINUOUS_VERBS:
                _add(denied, "command").text = verb
