"""Carries out Malmo's commands, and the chat commands that matter to a fight."""

import math
import re
from contextlib import suppress

from core import rules
from core.experiment.places import Pose
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.level import Level

LONGEST_CHAT = 256
_NUMBER = r"(-?[\d.]+)"
_MALMO_NAMES = {"zombie_pigman": "PigZombie", "magma_cube": "LavaSlime", "wither": "WitherBoss"}


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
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
    if verb.lower() not in handlers.verbs:
        return
    controls, player = level.controls, level.player
    with suppress(ValueError):
        match verb.lower():
            case "move":
                controls.move = _unit(argument)
            case "strafe":
                controls.strafe = _unit(argument)
            case "turn":
                controls.turn = (
                    _unit(argument) * handlers.turn_speed / rules.TURN_DEGREES_PER_SECOND
                )
            case "attack":
                controls.attack |= argument == "1"
            case "setyaw":
                controls.yaw, controls.set_yaw = _finite(argument), True
            case "setpitch":
                level.pitch = _finite(argument)
            case "tp":
                player.x, _, player.z = map(_finite, argument.split())
                player.vx = player.vz = 0.0
            case "chat":
                _chat(level, argument[:LONGEST_CHAT].split())


def _chat(level: Level, words: list[str]) -> None:
    match words:
        case ["/gamerule", "naturalRegeneration", value]:
            level.setup.regeneration = value == "true"
        case ["/gamerule", "doMobLoot", value]:
            level.drops_loot = value == "true"
        case ["/difficulty", "peaceful" | "easy" | "normal" | "hard" as difficulty]:
            level.difficulty = difficulty
        case ["/effect", "@p", "instant_health", _, strength] if level.player.health > 0:
            healed = 4 << min(int(strength), 10)
            level.player.health = min(rules.PLAYER_HEALTH, level.player.health + healed)
        case ["/replaceitem", "entity", "@p", slot, item, *data]:
            _equip(level, slot, item.removeprefix("minecraft:"), " ".join(data))
        case ["/kill", selector]:
            for key in _select(level, selector):
                level.kill(key)
        case ["/summon", kind, x, _, z, *data]:
            yaw = re.search(rf"Rotation:\[{_NUMBER}", "".join(data))
            level.add(_kind(kind), Pose(_finite(x), _finite(z), float(yaw[1]) if yaw else 0.0))
        case ["/entitydata", selector, *data]:
            _change_mobs(level, _select(level, selector), "".join(data))


def _select(level: Level, selector: str) -> list[str]:
    if not (match := re.fullmatch(r"@e\[type=(!?)([\w:]+)\]", selector)):
        return []
    inverted, kind = bool(match[1]), _kind(match[2])
    return [key for key, thing in level.things.items() if (thing.name == kind) != inverted]


def _equip(level: Level, slot: str, item: str, data: str) -> None:
    setup = level.setup
    if slot == "slot.hotbar.0":
        setup.weapon_damage, setup.charge_ticks, setup.sweeps = rules.SWORDS.get(item, rules.FIST)
        sharpness = re.search(r"id:16s?,lvl:(\d+)", data)
        setup.enchantment_damage = rules.sharpness_damage(int(sharpness[1]) if sharpness else 0)
        level.player.charge = 0
    elif slot.startswith("slot.armor."):
        pieces = dict(zip(("feet", "legs", "chest", "head"), rules.ARMOUR_PIECES, strict=True))
        level.armour[pieces.get(slot.rpartition(".")[2], "")] = item
        setup.player_armour, setup.player_toughness = rules.armour_of(tuple(level.armour.values()))


def _change_mobs(level: Level, keys: list[str], data: str) -> None:
    """All of the simulator's mobs share one set of attributes."""
    setup = level.setup
    for name, text in re.findall(rf"Name:\"?generic\.(\w+)\"?,Base:{_NUMBER}", data):
        match name:
            case "maxHealth":
                level.most_mob_health = min(float(text), rules.HEALTH_CAP)
            case "attackDamage":
                level.mob_damage = float(text)
            case "movementSpeed":
                setup.mob_speed = float(text)
            case "armor":
                setup.mob_armour = float(text)
            case "knockbackResistance":
                setup.mob_knockback_resistance = float(text)
    if health := re.search(rf"\bHealth:{_NUMBER}", data):
        for column in (level.things[key].column for key in keys):
            if column is not None and level.zombies[column].health > 0:
                level.zombies[column].health = min(float(health[1]), level.most_mob_health)
