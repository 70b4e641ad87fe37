"""From the bytes of a mission, or of a recorded missionInit.xml, to a Mission."""

import math

from lxml import etree

from core import rules
from core.errors import InputError
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element, MissionError
from core.experiment.mission.model import Mission
from core.experiment.mission.survey import Survey, landing, survey
from core.experiment.mission.terrain import WORLD_HEIGHT, Point, build_terrain, flat_layers
from core.experiment.places import Pose, Spawn

FIRST_ARMOUR_SLOT = 36
MOST_CREATURES = 1000
DAY_TICKS = 24_000
DUSK, DAWN = 12_542, 23_460  # between these the undead do not burn


def read_mission(data: bytes, source: str) -> Mission:
    """`source` names the file in errors."""
    try:
        return _read(xml.parse(data))
    except MissionError as error:
        raise InputError(f"{source}, {error}") from None


def turn_speed(mission: Element) -> float:
    """The degrees a second that `turn 1` means."""
    movement = xml.find(mission, ".//ContinuousMovementCommands")
    usual = rules.TURN_DEGREES_PER_SECOND
    return usual if movement is None else xml.number(movement, "turnSpeedDegs", usual)


def _read(root: Element) -> Mission:
    if root.tag not in (f"{{{xml.NAMESPACE}}}Mission", f"{{{xml.NAMESPACE}}}MissionInit"):
        raise MissionError(root.sourceline, f'a mission starts <Mission xmlns="{xml.NAMESPACE}">.')
    xml.validate(root)
    mission = root if xml.name_of(root) == "Mission" else xml.require(root, "Mission")
    handlers = xml.require(mission, "ServerSection/ServerHandlers")
    agent = xml.require(mission, "AgentSection")
    placement = xml.find(agent, "AgentStart/Placement")
    time_limit_ms = _time_limit_ms(handlers, agent)

    ground, mobs = _survey(handlers, placement)
    inventory = {
        xml.integer(item, "slot"): xml.attribute(item, "type")
        for item in xml.find_all(agent, "AgentStart/Inventory/*")
    }
    armour_slots = range(FIRST_ARMOUR_SLOT, FIRST_ARMOUR_SLOT + len(rules.ARMOUR_PIECES))
    agents = len(xml.find_all(mission, "AgentSection"))
    allows_spawning = xml.flag(
        mission, "ServerSection/ServerInitialConditions/AllowSpawning", default=False
    )
    spawner = "spawners add" if ground.has_spawners else "the game adds"
    unplayable = [f"It has {agents} agents; only one can play."] if agents > 1 else []
    if ground.floor_y >= WORLD_HEIGHT:
        unplayable.append("It needs a Placement on the ground, whose height is unknown.")
    burning = ground.under_sky and _has_sunshine(mission, time_limit_ms)
    return Mission(
        xml=etree.tostring(mission, encoding="unicode", with_tail=False),
        arena=ground.arena,
        floor_y=ground.floor_y,
        start=None if placement is None else _pose(placement),
        mobs=mobs,
        weapon=inventory.get(0),
        armour=tuple(inventory[slot] for slot in armour_slots if slot in inventory),
        time_limit_ms=time_limit_ms,
        ms_per_tick=_ms_per_tick(mission),
        allows_spawning=allows_spawning,
        terrain_reasons=(
            *ground.flaws,
            *(["The arena is open to daylight, in which zombies burn."] if burning else []),
            *([f"AllowSpawning is on, so {spawner} mobs."] if allows_spawning else []),
            *_decorator_reasons(handlers),
        ),
        other_reasons=tuple(_agent_reasons(agent)),
        unplayable=tuple(unplayable),
    )


def _pose(element: Element) -> Pose:
    return Pose(xml.number(element, "x"), xml.number(element, "z"), xml.number(element, "yaw", 0.0))


def _block_of(element: Element) -> Point:
    x, y, z = (math.floor(xml.number(element, axis)) for axis in "xyz")
    return x, y, z


def _spawn(creature: Element, y: int) -> Spawn:
    return Spawn(xml.attribute(creature, "type"), _pose(creature), y)


def _survey(handlers: Element, placement: Element | None) -> tuple[Survey, tuple[Spawn, ...]]:
    drawing = xml.find_all(handlers, "DrawingDecorator/*")
    creatures = xml.find_all(handlers, "DrawingDecorator/DrawEntity")
    if len(creatures) > MOST_CREATURES:
        raise MissionError(
            creatures[-1].sourceline, f"it draws more than {MOST_CREATURES:,} creatures."
        )
    start = (0, WORLD_HEIGHT, 0) if placement is None else _block_of(placement)
    generator = xml.find(handlers, "FlatWorldGenerator")
    if generator is None:
        flaws = ["Its terrain is not a flat world."]
        ground = Survey(None, start[1], under_sky=True, has_spawners=False, flaws=flaws)
        return ground, tuple(_spawn(each, _block_of(each)[1]) for each in creatures)
    terrain = build_terrain(flat_layers(generator), drawing, (start[0], start[2]))
    ground = survey(terrain, start)
    if placement is None and drawing:
        ground.flaws.append("It has no Placement, so the player may start outside the drawing.")
    return ground, tuple(
        _spawn(each, landing(terrain, _block_of(each))) for each in terrain.creatures
    )


def _time_limit_ms(handlers: Element, agent: Element) -> int | None:
    limits = xml.find_all(handlers, "ServerQuitFromTimeUp")
    limits += xml.find_all(agent, "AgentHandlers/AgentQuitFromTimeUp")
    for limit in limits:
        if xml.number(limit, "timeLimitMs") < rules.MS_PER_TICK:
            raise MissionError(limit.sourceline, "timeLimitMs is less than one tick of 50 ms.")
    return min((round(xml.number(limit, "timeLimitMs")) for limit in limits), default=None)


def _ms_per_tick(mission: Element) -> int:
    element = xml.find(mission, "ModSettings/MsPerTick")
    if element is None:
        return rules.MS_PER_TICK
    if not 1 <= xml.integer(element) <= 1000:
        raise MissionError(element.sourceline, "MsPerTick must be from 1 to 1000.")
    return xml.integer(element)


def _has_sunshine(mission: Element, time_limit_ms: int | None) -> bool:
    conditions = "ServerSection/ServerInitialConditions/"
    if xml.text_of(mission, conditions + "Weather") in ("rain", "thunder"):
        return False
    start_time = xml.find(mission, conditions + "Time/StartTime")
    start = 0 if start_time is None else xml.integer(start_time) % DAY_TICKS
    passes = xml.flag(mission, conditions + "Time/AllowPassageOfTime", default=True)
    lasts = (time_limit_ms or rules.DEFAULT_TIME_LIMIT_MS) / rules.MS_PER_TICK if passes else 0
    return start < DUSK or start + lasts >= DAWN


def _decorator_reasons(handlers: Element) -> list[str]:
    names = {xml.name_of(handler) for handler in handlers} - {"DrawingDecorator"}
    return [
        f"Its {name} changes the world." for name in sorted(names) if name.endswith("Decorator")
    ]


def _agent_reasons(agent: Element) -> list[str]:
    reasons = []
    if (mode := agent.get("mode", "Survival")) not in ("Survival", "Adventure"):
        reasons.append(f"The player is in {mode} mode.")
    if xml.find(agent, "AgentHandlers/AgentQuitFromReachingPosition") is not None:
        reasons.append("It ends when the player reaches a goal.")
    return reasons
