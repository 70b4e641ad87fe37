"""Carries out Malmo's commands, and the chat commands that matter to a fight."""

import math
import re
from contextlib import suppress

from core import rules
from core.experiment.places import Pose, Spawn
from core.kinds.items import ARMOUR_PIECES, HOTBAR_SLOTS, armour_of, item_kind, item_number
from core.kinds.mobs import MOB_NAMES, command_name
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.level import Level

LONGEST_CHAT = 256
_NUMBER = r"(-?[\d.]+)"
_MALMO_NAMES = {command_name(name): name for name in MOB_NAMES}


def _finite(text: str) -> float:
    if not abs(value := float(text)) < 3e7:  # the game's own limit on a coordinate
        raise ValueError(text)
    return value


def _unit(text: str) -> float:
    return min(max(_finite(text), -1.0), 1.0)


def _kind(game_name: str) -> str:
    game_name = game_name.removeprefix("minecraft:")
    return _MALMO_NAMES.get(game_name) or game_name.title().replace("_", "")


def obey(level: Level, handlers: MissionHandlers, line: str) -> None:
    """Like the mod, ignore what no handler takes or what makes no sense."""
    verb, _, argument = line.partition(" ")
    if (verb := verb.lower()) not in handlers.verbs:
        return
    controls, body = level.controls, level.body
    with suppress(ValueError):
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
                body.x, y, body.z = map(_finite, argument.split())
                body.y, body.level = y - level.floor_y, math.floor(y - level.floor_y)
                body.vx = body.vz = body.fall_distance = 0.0
            case "chat":
                _chat(level, argument[:LONGEST_CHAT].split())
            case _ if verb.startswith("hotbar.") and argument == "1":
                controls.hotbar = int(verb.removeprefix("hotbar."))


def _chat(level: Level, words: list[str]) -> None:
    match words:
        case ["/gamerule", "naturalRegeneration", value]:
            level.config.regeneration = value == "true"
        case ["/gamerule", "doMobLoot", value]:
            level.drops_loot = value == "true"
        case ["/difficulty", "peaceful" | "easy" | "normal" | "hard" as difficulty]:
            level.is_peaceful = difficulty == "peaceful"
            level.config.difficulty = rules.DIFFICULTIES.get(difficulty, rules.EASY)
        case ["/effect", "@p", "instant_health", _, strength] if level.body.health > 0:
            healed = 4 << min(int(strength), 10)
            level.body.health = min(rules.PLAYER_HEALTH, level.body.health + healed)
        case ["/clear", "@p", "arrow"]:
            level.player.arrows = 0
        case ["/replaceitem", "entity", "@p", slot, item, *data]:
            _equip(level, slot, item.removeprefix("minecraft:"), data)
        case ["/kill", selector]:
            for key in _select(level, selector):
                level.kill(key)
        case ["/summon", kind, x, y, z, *data]:
            yaw = re.search(rf"Rotation:\[{_NUMBER}", text := "".join(data))
            pose = Pose(_finite(x), _finite(z), _finite(yaw[1]) if yaw else 0.0)
            # As in the game, any data at all takes away the gear that a mob would be born with.
            level.add(Spawn(_kind(kind), pose, _finite(y)), has_bow=not data or "bow" in text)
        case ["/entitydata", selector, *data]:
            for key in _select(level, selector):
                _change_mob(level, level.things[key].column, "".join(data))


def _select(level: Level, selector: str) -> list[str]:
    if not (match := re.fullmatch(r"@e\[type=(!?)([\w:]+)\]", selector)):
        return []
    inverted, kind = bool(match[1]), _kind(match[2])
    return [key for key, thing in level.things.items() if (thing.name == kind) != inverted]


def _equip(level: Level, slot: str, item: str, data: list[str]) -> None:
    config, (_, place, *which) = level.config, [*slot.split("."), ""]
    level.player.arrows += int(data[0] if data else 1) if item == "arrow" else 0
    if place == "hotbar" and int(which[0]) in range(HOTBAR_SLOTS):
        config.hotbar[int(which[0])] = item_number(item)
        if which[0] == "0":
            sharpness = re.search(r"id:16s?,lvl:(\d+)", "".join(data))
            config.enchantment_damage = rules.sharpness_damage(
                int(sharpness[1]) if sharpness else 0
            )
            level.player.charge = 0
    elif slot == "slot.weapon.offhand":
        config.has_shield = item_kind(item).blocks
    elif place == "armor":
        pieces = dict(zip(("feet", "legs", "chest", "head"), ARMOUR_PIECES, strict=True))
        level.armour[pieces.get(which[0], "")] = item
        level.body.armour, level.body.toughness = armour_of(tuple(level.armour.values()))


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
