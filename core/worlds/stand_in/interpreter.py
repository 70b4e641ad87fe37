"""Carries out Malmo's commands, and the chat commands that matter to a fight."""

import re
from contextlib import suppress

from core import rules
from core.experiment.gear import FIRST_ARMOUR_SLOT
from core.experiment.mission.vocabulary import ENTITY_NAMES, LIFELESS_ENTITY_NAMES
from core.experiment.places import Pose, Spawn
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.inventory import OFF_HAND, Item
from core.worlds.stand_in.level import Level

LONGEST_CHAT = 256
LOADED_BLOCKS = 96  # around the player, at Malmo's render distance
_NUMBER = r"(-?[\d.]+)"
_ENTITIES = ENTITY_NAMES | LIFELESS_ENTITY_NAMES | {"Arrow"}
# Malmo's names are those from before Minecraft 1.11. These are written apart from the client's.
_OLD_NAMES = {
    "zombie_pigman": "PigZombie",
    "magma_cube": "LavaSlime",
    "wither": "WitherBoss",
    "mooshroom": "MushroomCow",
    "snowman": "SnowMan",
    "ocelot": "Ozelot",
    "tnt": "PrimedTnt",
    "falling_block": "FallingSand",
    "minecart": "MinecartRideable",
    "tnt_minecart": "MinecartTNT",
    "commandblock_minecart": "MinecartCommandBlock",
} | {
    f"{load}_minecart": f"Minecart{load.title()}"
    for load in ("chest", "furnace", "hopper", "spawner")
}
_FIRST_SLOTS = {"slot.hotbar": 0, "slot.inventory": 9}
_NAMED_SLOTS = {"slot.weapon.offhand": OFF_HAND} | {
    f"slot.armor.{part}": slot
    for slot, part in enumerate(("feet", "legs", "chest", "head"), FIRST_ARMOUR_SLOT)
}


def _finite(text: str) -> float:
    if not abs(value := float(text)) < 3e7:  # the game's own limit on a coordinate
        raise ValueError(text)
    return value


def _unit(text: str) -> float:
    return min(max(_finite(text), -1.0), 1.0)


def _kind(game_name: str) -> str:
    """Malmo's name of it; empty if the game knows no such thing."""
    game_name = game_name.removeprefix("minecraft:")
    name = game_name.title().replace("_", "")
    is_known = name in _ENTITIES and name not in _OLD_NAMES.values()
    return _OLD_NAMES.get(game_name) or name * is_known


def obey(level: Level, handlers: MissionHandlers, line: str) -> None:
    """Like the mod, ignore what no handler takes or what makes no sense."""
    verb, _, argument = line.partition(" ")
    if (verb := verb.lower()) not in handlers.verbs:
        return
    controls = level.controls
    with suppress(ValueError, KeyError):
        match verb:
            case "move" | "strafe":
                setattr(controls, verb, _unit(argument))
            case "turn" | "pitch":
                setattr(controls, verb, _unit(argument) * level.config.fastest_turn)
            case "jump" | "crouch" | "sprint" | "use":
                setattr(controls, verb, argument == "1")
            case "attack":
                controls.attack |= argument == "1"
            case "setyaw":
                controls.yaw, controls.set_yaw = _finite(argument), True
            case "setpitch":
                level.player.pitch = min(max(_finite(argument), -90), 90)
            case "tp":
                x, y, z = map(_finite, argument.split())
                level.move_player(x, y, z)
            case "chat" if _is_balanced(argument[:LONGEST_CHAT]):
                _chat(level, argument[:LONGEST_CHAT].split())
            case _ if verb.startswith("hotbar.") and argument == "1":
                controls.hotbar = int(verb.removeprefix("hotbar."))


def _chat(level: Level, words: list[str]) -> None:
    match words:
        case ["/gamerule", name, value]:
            level.game_rules[name] = value
        case ["/gamerule", name]:
            level.chat.append(f"{name} = {level.game_rules[name]}")
        case ["/difficulty", "peaceful" | "easy" | "normal" | "hard" as difficulty]:
            level.is_peaceful = difficulty == "peaceful"
            level.config.difficulty = rules.DIFFICULTIES.get(difficulty, rules.EASY)
        case ["/effect", "@p", "instant_health", _, strength] if level.body.health > 0:
            healed = 4 << min(int(strength), 10)
            level.body.health = min(rules.PLAYER_HEALTH, level.body.health + healed)
        case ["/effect", "@p", "clear"]:
            level.body.poison_ticks = 0
        case ["/clear", "@p", "arrow"]:
            level.inventory.remove_all("arrow")
        case ["/replaceitem", "entity", "@p", slot, item, *data]:
            _equip(level, slot, item.removeprefix("minecraft:"), data)
        case ["/kill", selector]:
            for key in _select(level, selector):
                level.kill(key)
        case ["/summon", kind, x, y, z, *data]:
            _summon(level, _kind(kind), tuple(map(_finite, (x, y, z))), "".join(data))
        case ["/entitydata", selector, *data]:
            for key in _select(level, selector):
                _change_mob(level, level.things[key].column, "".join(data))


def _select(level: Level, selector: str) -> list[str]:
    if not (match := re.fullmatch(r"@e\[type=(!?)([\w:]+)\]", selector)):
        return []
    inverted, kind = bool(match[1]), _kind(match[2])
    return [key for key, thing in level.things.items() if (thing.name == kind) != inverted]


def _equip(level: Level, slot: str, item: str, data: list[str]) -> None:
    kind, _, number = slot.rpartition(".")
    index = _NAMED_SLOTS.get(slot) or _FIRST_SLOTS[kind] + int(number)
    tags = "".join(data[2:])
    sharpness = re.search(r"id:16s?,lvl:(\d+)", tags)
    figures = (int(data[0]) if data else 1, int(sharpness[1]) if sharpness else 0)
    level.inventory.put(index, Item(item, *figures, "Unbreakable:1" in tags))


def _summon(level: Level, kind: str, place: tuple[float, ...], data: str) -> None:
    x, y, z = place
    is_loaded = max(abs(x - level.body.x), abs(z - level.body.z)) < LOADED_BLOCKS
    if kind and is_loaded and not level.is_spoilt:
        yaw = re.search(rf"Rotation:\[{_NUMBER}", data)
        pose = Pose(x, z, _finite(yaw[1]) if yaw else 0.0)
        # As in the game, any data at all takes away the gear that a mob would be born with.
        level.add(Spawn(kind, pose, y), has_bow=not data or "bow" in data)


def _is_balanced(text: str) -> bool:
    """The game refuses a command whose data has a bracket too many or too few."""
    brackets = re.sub(r"[^][{}]", "", text)
    while (shorter := re.sub(r"\[]|{}", "", brackets)) != brackets:
        brackets = shorter
    return not brackets


def _change_mob(level: Level, column: int | None, data: str) -> None:
    if column is None or column >= len(level.mobs) or level.bodies[column].health <= 0:
        return
    body, mob = level.bodies[column], level.mobs[column]
    for name, text in re.findall(rf"Name:\"?generic\.(\w+)\"?,Base:{_NUMBER}", data):
        match name:
            case "maxHealth":
                mob.full_health = min(_finite(text), rules.HEALTH_CAP)
            case "attackDamage" if mob.damage:
                mob.damage = _finite(text)
            case "movementSpeed":
                mob.speed = _unit(text)
            case "armor":
                body.armour = _finite(text)
            case "knockbackResistance":
                body.knockback_resistance = _finite(text)
    if health := re.search(rf"\bHealth:{_NUMBER}", data):
        body.health = min(_finite(health[1]), mob.full_health)
