"""The commands that set a fight up."""

import math
import re
from collections.abc import Iterable

from core import rules
from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.places import Spawn
from core.kinds.items import item_kind
from core.kinds.mobs import MOB_KINDS, command_name

SHARPNESS_ID = 16
ARMOUR_SLOTS = ("feet", "legs", "chest", "head")
LARGEST_SCALE = 1000
STACK = 64
_BOW = ',HandItems:[{id:"minecraft:bow",Count:1b},{}]'


def _word(name: str) -> str:
    """A name from a mission, which must not be able to add to a command."""
    if not re.fullmatch(r"[a-z0-9_]{1,40}", name):
        raise InputError(f"The mission names '{name:.40}', which is no Minecraft item or mob.")
    return name


def scale_boss(experiment: Experiment) -> tuple[int, int]:
    """The factor that brings mob health under Minecraft's cap, and the Sharpness to match it."""
    health, sharpness = experiment.settings.mobs.health or 0, experiment.settings.player.sharpness
    if health <= rules.HEALTH_CAP:
        return 1, sharpness
    if experiment.fight.gear.bow_slot is not None:
        raise InputError(
            f"Minecraft caps health at {rules.HEALTH_CAP:g}, and arrows cannot be scaled to match. "
            "Lower mobs.health."
        )
    weapon = item_kind(experiment.fight.gear.weapon).damage
    damage = weapon + rules.sharpness_damage(sharpness)
    for factor in range(math.ceil(health / rules.HEALTH_CAP), LARGEST_SCALE):
        level = max(0, round((damage / factor - weapon) / rules.SHARPNESS_DAMAGE) - 1)
        if math.isclose(weapon + rules.sharpness_damage(level), damage / factor, rel_tol=0.005):
            return factor, level
    raise InputError(
        f"Minecraft caps health at {rules.HEALTH_CAP:g}, and no sword deals a matching share of "
        f"{damage:g} damage. Lower mobs.health or raise player.sharpness."
    )


class SetupCommands:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment, self.fight = experiment, experiment.fight
        self.scale, self._sharpness = scale_boss(experiment)
        health = experiment.settings.mobs.health
        self._health = health and health / self.scale
        self.kinds = {each.name for each in self.fight.kinds} | {p.kind for p in self.fight.props}
        self.spawned_kinds = {spawner.kind for spawner in self.fight.spawners}
        for kind in self.kinds:
            _word(kind.lower())
        self.rules_and_gear = self._rules() + self._gear()

    def health_of(self, column: int, kind: str) -> float | None:
        """What the mob of that column must start with; None where we do not know."""
        if self._health and column < len(self.fight.opponents):
            return self._health
        return MOB_KINDS[kind].health if MOB_KINDS[kind].simulated else None

    def _rules(self) -> list[str]:
        settings = self._experiment.settings
        return [
            "chat /gamerule sendCommandFeedback false",
            f"chat /gamerule naturalRegeneration {str(settings.player.regeneration).lower()}",
            "chat /gamerule doMobLoot false",
            # This stops natural spawning and zombies' reinforcements, but no spawner.
            "chat /gamerule doMobSpawning false",
            # The terrain must stay as it was drawn.
            "chat /gamerule mobGriefing false",
            "chat /gamerule doFireTick false",
            f"chat /difficulty {settings.arena.difficulty}",
        ]

    def _gear(self) -> list[str]:
        """Whatever is not replaced here is as the mission's own Inventory has it."""
        gear, inventory = self.fight.gear, self._experiment.mission.inventory
        drawn = {stack.slot: stack.item for stack in inventory}
        items = {
            f"hotbar.{slot}": _word(item or "air")
            for slot, item in enumerate(gear.hotbar)
            if slot == 0 or item != drawn.get(slot)
        }
        if gear.weapon and self._sharpness:
            items["hotbar.0"] += f" 1 0 {{ench:[{{id:{SHARPNESS_ID},lvl:{self._sharpness}}}]}}"
        if gear.shield:
            items["weapon.offhand"] = "shield"
        if self._experiment.settings.player.armour:
            worn = gear.armour or ("air",) * len(ARMOUR_SLOTS)
            items |= {f"armor.{slot}": item for slot, item in zip(ARMOUR_SLOTS, worn, strict=True)}
        has_bow = any(item_kind(item).shoots for item in gear.hotbar)
        for slot, given in enumerate(range(0, gear.arrows * has_bow, STACK)):
            items[f"inventory.{slot}"] = f"arrow {min(STACK, gear.arrows - given)}"
        return ["chat /clear @p arrow"] * has_bow + [
            f"chat /replaceitem entity @p slot.{slot} {item}" for slot, item in items.items()
        ]

    def clear(self, kinds: Iterable[str]) -> list[str]:
        return [f"chat /kill @e[type={command_name(kind)}]" for kind in sorted(kinds)]

    def place_player(self, start: Spawn) -> list[str]:
        return [
            "turn 0",
            f"tp {start.pose.x:.3f} {start.y:.3f} {start.pose.z:.3f}",
            f"setYaw {start.pose.yaw:.3f}",
            f"setPitch {self.fight.pitch:g}",
            "chat /effect @p instant_health 1 9",
        ]

    def summon(self, mobs: dict[int, Spawn]) -> list[str]:
        """`mobs` are by column. Opponents come first, so that no other gets their attributes."""
        opponents = [mob for column, mob in mobs.items() if column < len(self.fight.opponents)]
        others = list(mobs.values())[len(opponents) :]
        have_bows = any(plan.has_bow for plan in self.fight.opponents)
        commands = [_summon(mob, have_bows and MOB_KINDS[mob.kind].uses_bow) for mob in opponents]
        # One change a command, as chat is cut at 256 characters.
        changes = [
            f"Attributes:[{{Name:generic.{name},Base:{value:f}}}]"
            for name, value in self._attributes().items()
            if value is not None
        ]
        if self._health:
            changes.append(f"Health:{self._health:f}f")
        for kind in sorted({command_name(mob.kind) for mob in opponents}):
            commands += [f"chat /entitydata @e[type={kind}] {{{change}}}" for change in changes]
        return commands + [_summon(each, False) for each in (*others, *self.fight.props)]

    def _attributes(self) -> dict[str, float | None]:
        mobs = self._experiment.settings.mobs
        return {
            "attackDamage": mobs.damage,
            "movementSpeed": mobs.speed,
            "armor": mobs.armour,
            "knockbackResistance": mobs.knockback_resistance or None,
            "maxHealth": self._health,
        }


def _summon(mob: Spawn, with_bow: bool) -> str:
    """With data given, the game adds no babies or gear at random."""
    kind, (x, z, yaw), y = mob
    data = f"Rotation:[{yaw:.1f}f,0f],PersistenceRequired:1{_BOW * with_bow}"
    return f"chat /summon {command_name(kind)} {x:.3f} {y:.3f} {z:.3f} {{{data}}}"
