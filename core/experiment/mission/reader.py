"""From the bytes of a mission, or of a recorded missionInit.xml, to a Mission."""

from lxml import etree

from core import rules
from core.errors import InputError
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element, MissionError
from core.experiment.mission.landscape import read_landscape
from core.experiment.mission.model import Mission, Sky, Stack
from core.experiment.mission.objectives import read_objectives
from core.experiment.mission.omissions import omissions
from core.experiment.mission.repair import parse_with_repairs
from core.experiment.mission.schema import check_schema
from core.experiment.places import Pose
from core.experiment.terrain import WORLD_HEIGHT

FASTEST_TURN = 100_000  # degrees a second


def read_mission(data: bytes, source: str, has_run: bool = False) -> Mission:
    """`source` names the file in errors. One that `has_run` is not held to Malmo's schema."""
    try:
        root, notes = parse_with_repairs(data)
        if root.tag not in (f"{{{xml.NAMESPACE}}}Mission", f"{{{xml.NAMESPACE}}}MissionInit"):
            raise MissionError(
                root.sourceline, f'a mission starts <Mission xmlns="{xml.NAMESPACE}">.'
            )
        if not has_run:
            check_schema(root)
            xml.validate(root)
        is_bare = xml.name_of(root) == "Mission"
        return _read(root if is_bare else xml.require(root, "Mission"), notes)
    except MissionError as error:
        raise InputError(f"{source}, {error}") from None


def fighters(mission: Element) -> list[Element]:
    """The AgentSections, without those that only watch the others."""
    agents = xml.find_all(mission, "AgentSection")
    return [agent for agent in agents if not _only_watches(agent)] or agents[:1]


def _only_watches(agent: Element) -> bool:
    takes_commands = any(xml.name_of(each).endswith("Commands") for each in agent.iter())
    mode = agent.get("mode")
    return mode == "Spectator" or (mode == "Creative" and not takes_commands)


def _read(mission: Element, notes: list[str]) -> Mission:
    xml.require(mission, "AgentSection")
    agent, *others = fighters(mission)
    found = xml.find(agent, "AgentHandlers")
    handlers = agent if found is None else found
    time_limit = _time_limit(mission, agent)
    objectives = read_objectives(handlers, time_limit)
    goals = [Pose(*each.place[::2]) for each in objectives.triggers if each.place]
    landscape = read_landscape(mission, agent, goals)
    placement, mode = xml.find(agent, "AgentStart/Placement"), agent.get("mode", "Survival")

    unplayable = []
    if others:
        unplayable.append(f"It has {len(others) + 1} agents that fight; only one can play.")
    if mode == "Spectator":
        unplayable.append("Its only agent is in Spectator mode, and so cannot fight.")
    if landscape.start_y >= WORLD_HEIGHT:
        unplayable.append("It needs a Placement on the ground, whose height is unknown.")
    if watchers := len(xml.find_all(mission, "AgentSection")) - len(others) - 1:
        notes.append(f"It has {watchers} spectator AgentSection(s), which are left out.")
    return Mission(
        xml=etree.tostring(mission, encoding="unicode", with_tail=False),
        landscape=landscape,
        sky=_sky(mission),
        pitch=0.0 if placement is None else xml.number(placement, "pitch", 0.0),
        inventory=_inventory(agent),
        mode=mode,
        turn_speed=_turn_speed(handlers),
        time_limit_ms=None if time_limit is None else round(xml.number(time_limit, "timeLimitMs")),
        ms_per_tick=_ms_per_tick(mission),
        objectives=objectives,
        notes=(*notes, *omissions(mission, agent)),
        unplayable=tuple(unplayable),
    )


def _inventory(agent: Element) -> tuple[Stack, ...]:
    stacks = [
        Stack(
            xml.integer(item, "slot"),
            xml.attribute(item, "type"),
            round(xml.number(item, "quantity", 1)),
        )
        for item in xml.find_all(agent, "AgentStart/Inventory/*")
    ]
    return tuple(sorted({stack.slot: stack for stack in stacks}.values()))


def _turn_speed(handlers: Element) -> float:
    movement, usual = (
        xml.find(handlers, "ContinuousMovementCommands"),
        rules.TURN_DEGREES_PER_SECOND,
    )
    speed = usual if movement is None else xml.number(movement, "turnSpeedDegs", usual)
    if not 0 < speed <= FASTEST_TURN:
        raise MissionError(
            handlers.sourceline, f"turnSpeedDegs must be above 0, and at most {FASTEST_TURN:,}."
        )
    return speed


def _time_limit(mission: Element, agent: Element) -> Element | None:
    """The handler that ends the mission first."""
    limits = xml.find_all(mission, "ServerSection/ServerHandlers/ServerQuitFromTimeUp")
    limits += xml.find_all(agent, "AgentHandlers/AgentQuitFromTimeUp")
    for limit in limits:
        if xml.number(limit, "timeLimitMs") < rules.MS_PER_TICK:
            raise MissionError(limit.sourceline, "timeLimitMs is less than one tick of 50 ms.")
    return min(limits, key=lambda limit: xml.number(limit, "timeLimitMs"), default=None)


def _ms_per_tick(mission: Element) -> int:
    element = xml.find(mission, "ModSettings/MsPerTick")
    if element is None:
        return rules.MS_PER_TICK
    if not 1 <= xml.integer(element) <= 1000:
        raise MissionError(element.sourceline, "MsPerTick must be from 1 to 1000.")
    return xml.integer(element)


def _sky(mission: Element) -> Sky:
    conditions = "ServerSection/ServerInitialConditions/"
    start_time = xml.find(mission, conditions + "Time/StartTime")
    return Sky(
        0 if start_time is None else xml.integer(start_time) % rules.DAY_TICKS,
        xml.flag(mission, conditions + "Time/AllowPassageOfTime", default=True),
        xml.text_of(mission, conditions + "Weather"),
    )
