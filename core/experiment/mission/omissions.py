"""Names whatever a mission says that is not obeyed.

Only what is listed in OBEYED passes in silence. A note on an element covers all that is in it.
"""

from collections import defaultdict
from collections.abc import Iterator

from core.experiment.mission import document as xml
from core.experiment.mission.document import Element

_PLACE, _CORNERS, _BLOCK = "x y z", "x1 y1 z1 x2 y2 z2", "type variant colour face"
_ITEM = "slot type quantity"
# Each element, with its attributes. Those of the first three lines only describe the mission.
OBEYED = {
    name: frozenset(attributes.split())
    for names, attributes in {
        "Mission": "SchemaVersion",
        "About Summary Description Name": "",
        "ServerQuitWhenAnyAgentFinishes": "description",
        "ModSettings MsPerTick ServerSection ServerHandlers ServerInitialConditions": "",
        "Time StartTime AllowPassageOfTime Weather AllowSpawning AllowedMobs": "",
        "FlatWorldGenerator": "generatorString",
        "DrawingDecorator AgentStart Inventory AgentHandlers": "",
        "ObservationFromFullStats ChatCommands": "",
        "DrawBlock": f"{_PLACE} {_BLOCK}",
        "DrawCuboid": f"{_CORNERS} {_BLOCK}",
        "DrawLine": f"{_CORNERS} {_BLOCK} steptype",
        "DrawSphere": f"{_PLACE} {_BLOCK} radius",
        "DrawContainer DrawSign": f"{_PLACE} {_BLOCK}",
        "DrawEntity": f"{_PLACE} type yaw",
        "ServerQuitFromTimeUp AgentQuitFromTimeUp": "timeLimitMs description",
        "AgentSection": "mode",
        "Placement": f"{_PLACE} yaw pitch",
        "InventoryObject InventoryItem InventoryBlock": _ITEM,
        "ContinuousMovementCommands": "turnSpeedDegs",
        "MissionQuitCommands": "quitDescription",
        "InventoryCommands AgentQuitFromTouchingBlockType AgentQuitFromReachingPosition": "",
        "RewardForDamagingEntity RewardForTouchingBlockType RewardForReachingPosition": "",
        "Block": "type variant colour description reward behaviour cooldownInMs",
        "Marker": f"{_PLACE} tolerance description reward oneshot",
        "Mob": "type reward",
        "RewardForTimeTaken": "initialReward delta density",
        "RewardForMissionEnd": "rewardForDeath",
        "Reward": "description reward",
    }.items()
    for name in names.split()
}

# By how a name begins or ends; the first that fits. Those without words are among the reasons.
_SENTENCES = {
    ("Generator", "Decorator"): "",
    ("Observation", "Producer"): "The agent sees its task's features, and not {}.",
    ("Commands", "ModifierList"): "The agent has its task's actions, whatever {} may allow.",
    ("Reward",): "{} is not paid.",
    ("AgentQuit",): "No episode ends by {}, which is ignored.",
    ("forceReset", "destroyAfterUse"): "{} is ignored: the game's world is made once a run.",
    ("",): "{} is not simulated.",
}


def omissions(mission: Element, agent: Element) -> list[str]:
    """`agent` is the AgentSection that plays."""
    by_sentence = defaultdict(list)
    for name in dict.fromkeys(_not_obeyed(mission, agent)):
        word = name.partition(" ")[0]
        ends = next(ends for ends in _SENTENCES if word.startswith(ends) or word.endswith(ends))
        by_sentence[_SENTENCES[ends]].append(name)
    return [
        sentence.format(", ".join(names)) for sentence, names in by_sentence.items() if sentence
    ]


def _not_obeyed(element: Element, agent: Element) -> Iterator[str]:
    name = xml.type_of(element)
    if name not in OBEYED:
        yield name
        return
    for attribute, value in element.items():
        if attribute not in OBEYED[name] and not attribute.startswith("{") and value:
            yield f"{attribute} of {name}"
    for child in element:
        if child is agent or xml.name_of(child) != "AgentSection":
            yield from _not_obeyed(child, agent)
