"""The commands that set a fight up."""

import math
import re
from collections.abc import Iterable

from core import rules
from core.errors import InputError
from core.experiment.creatures import BELOW_EYE_LEVEL, command_name
from core.experiment.experiment import Experiment
from core.experiment.places import Pose, Spawn
from core.experiment.settings import MobSettings

SHARPNESS_ID = 16
ARMOUR_SLOTS = ("feet", "legs", "chest", "head")
LOW_MOB_PITCH = 25.0  # degrees down; meets a spider from 1.5 blocks to the end of the reach
LARGEST_SCALE = 1000


def _word(name: str) -> str:
    """A name from a mission, which must not be able to add to a command."""
    if not re.fullmatch(r"[a-z0-9_]{1,40}", name):
        raise InputError(f"The mission names '{name:.40}', which is no Minecraft item or mob.")
    return name


def scale_boss(experiment: Experiment) -> tuple[int, int]:
    """The factor that brings mob health under Minecraft's cap, and the Sharpness to match it."""
    health, sharpness = experiment.settings.mobs.health, experiment.settings.player.sharpness
    if health <= rules.HEALTH_CAP:
        return 1, sharpness
    weapon = experiment.fight.weapon_rules.damage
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
        self._experiment, self._fight = experiment, experiment.fight
        self.scale, self._sharpness = scale_boss(experiment)
        self.mob_health = experiment.settings.mobs.health / self.scale
        self.pitch = LOW_MOB_PITCH if BELOW_EYE_LEVEL & set(self._fight.mobs) else 0.0
        # Known for certain only where the terrain is understood.
        self.floor_y = None if self._fight.unsimulated else self._fight.floor_y
        self.kinds = {*self._fight.mobs, *(mob.kind for mob in self._fight.bystanders)}
        for kind in self.kinds:
            _word(kind.lower())
        self.rules_and_gear = self._rules() + self._gear()

    def _rules(self) -> list[str]:
        settings = self._experiment.settings
        spawning = self._experiment.mission.allows_spawning and not self._fight.plain_room
        return [
            "chat /gamerule sendCommandFeedback false",
            f"chat /gamerule naturalRegeneration {str(settings.player.regeneration).lower()}",
            "chat /gamerule doMobLoot false",
            # On Hard, zombies call reinforcements whatever the mission allows.
            f"chat /gamerule doMobSpawning {str(spawning).lower()}",
            f"chat /difficulty {settings.arena.difficulty}",
        ]

    def _gear(self) -> list[str]:
        weapon = _word(self._fight.weapon or "air")
        if self._fight.weapon and self._sharpness:
            weapon += f" 1 0 {{ench:[{{id:{SHARPNESS_ID},lvl:{self._sharpness}}}]}}"
        items = {"hotbar.0": weapon}
        if self._experiment.settings.player.armour:  # else the mission's own Inventory stands
            worn = self._fight.armour or ("air",) * len(ARMOUR_SLOTS)
            items |= {f"armor.{slot}": item for slot, item in zip(ARMOUR_SLOTS, worn, strict=True)}
        return [f"chat /replaceitem entity @p slot.{slot} {item}" for slot, item in items.items()]

    def clear(self, kinds: Iterable[str]) -> list[str]:
        return [f"chat /kill @e[type={command_name(kind)}]" for kind in sorted(kinds)]

    def place_player(self, pose: Pose) -> list[str]:
        return [
            "turn 0",
            f"tp {pose.x:.3f} {self._fight.floor_y:.3f} {pose.z:.3f}",
            f"setYaw {pose.yaw:.3f}",
            f"setPitch {self.pitch:g}",
            "chat /effect @p instant_health 1 9",
        ]

    def summon(self, mobs: list[Spawn]) -> list[str]:
        """With data given, the game adds no babies or gear at random."""
        commands = [
            f"chat /summon {command_name(kind)} "
            f"{pose.x:.3f} {y:.3f} {pose.z:.3f} "
            f"{{Rotation:[{pose.yaw:.1f}f,0f],PersistenceRequired:1}}"
            for kind, pose, y in [*mobs, *self._fight.bystanders]
        ]
        # One change a command, as chat is cut at 256 characters.
        changes = [
            f"Attributes:[{{Name:generic.{name},Base:{value:f}}}]"
            for name, value in self._attributes().items()
        ]
        if self.sets_health:
            changes.append(f"Health:{self.mob_health:f}f")
        for kind in sorted({command_name(mob.kind) for mob in mobs}):
            commands += [f"chat /entitydata @e[type={kind}] {{{change}}}" for change in changes]
        return commands

    @property
    def sets_health(self) -> bool:
        return self._experiment.settings.mobs.health != rules.ZOMBIE_HEALTH

    def _attributes(self) -> dict[str, float]:
        mobs, usual = self._experiment.settings.mobs, MobSettings()
        attributes = {
            "attackDamage": (mobs.damage, usual.damage),
            "movementSpeed": (mobs.speed, usual.speed),
            "armor": (mobs.armour, usual.armour),
            "knockbackResistance": (mobs.knockback_resistance, usual.knockback_resistance),
        }
        changed = {name: value for name, (value, default) in attributes.items() if value != default}
        return changed | ({"maxHealth": self.mob_health} if self.sets_health else {})
