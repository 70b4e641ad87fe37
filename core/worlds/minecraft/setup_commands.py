"""The commands that set a fight up."""

import re
from collections.abc import Iterable

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.gear import FIRST_ARMOUR_SLOT
from core.experiment.places import Spawn
from core.kinds.items import FIST, armour_of, item_kind
from core.kinds.mobs import MOB_KINDS, command_name
from core.worlds.minecraft.command_encoder import press
from core.worlds.minecraft.limits import scale_boss

SHARPNESS_ID = 16
ARMOUR_SLOTS = ("feet", "legs", "chest", "head")
STACK = 64
FIRST_BAG_SLOT, OFF_HAND_SLOT = 9, 40
_BOW = ',HandItems:[{id:"minecraft:bow",Count:1b},{}]'
# A nitwit. Raising a shield at any other villager would open a trade, which takes all the keys.
_NO_TRADES = ",Profession:5"


def _word(name: str) -> str:
    """A name from a mission, which must not be able to add to a command."""
    if not re.fullmatch(r"[a-z0-9_]{1,40}", name):
        raise InputError(f"The mission names '{name:.40}', which is no Minecraft item or mob.")
    return name


def _wears_out(item: str | None) -> bool:
    """In the game. The simulator has no wear."""
    return item_kind(item) is not FIST or armour_of((item or "",))[0] > 0


def _slot_name(slot: int) -> str:
    if slot == OFF_HAND_SLOT:
        return "slot.weapon.offhand"
    if slot >= FIRST_ARMOUR_SLOT:
        return f"slot.armor.{ARMOUR_SLOTS[slot - FIRST_ARMOUR_SLOT]}"
    if slot >= FIRST_BAG_SLOT:
        return f"slot.inventory.{slot - FIRST_BAG_SLOT}"
    return f"slot.hotbar.{slot}"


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
        self.game_rules = self._game_rules()
        self.items = self._items()
        self.rules_and_gear = self._rules() + self._gear()

    def health_of(self, column: int, kind: str) -> float | None:
        """What the mob of that column must start with; None where we do not know."""
        if self._health and column < len(self.fight.opponents):
            return self._health
        return MOB_KINDS[kind].health if MOB_KINDS[kind].simulated else None

    def _game_rules(self) -> dict[str, str]:
        return {
            "sendCommandFeedback": "false",
            "naturalRegeneration": str(self._experiment.settings.player.regeneration).lower(),
            "doMobLoot": "false",
            "keepInventory": "true",  # or the next player would pick up what the last one dropped
            # This stops natural spawning and zombies' reinforcements, but no spawner.
            "doMobSpawning": "false",
            # The terrain must stay as it was drawn.
            "mobGriefing": "false",
            "doFireTick": "false",
        }

    def _rules(self) -> list[str]:
        """A rule's name alone makes the game say its value in the chat."""
        return [
            *(f"chat /gamerule {name} {value}" for name, value in self.game_rules.items()),
            f"chat /difficulty {self._experiment.settings.arena.difficulty}",
            *(f"chat /gamerule {name}" for name in self.game_rules),
        ]

    def _items(self) -> dict[int, tuple[str, int]]:
        """What is handed out, and how many, by slot. The rest is as the mission has it."""
        gear = self.fight.gear
        drawn = {stack.slot: stack.item for stack in self._experiment.mission.inventory}
        wanted = dict(enumerate(gear.hotbar))
        if self._experiment.settings.player.armour:
            wanted |= enumerate(gear.armour or [None] * len(ARMOUR_SLOTS), FIRST_ARMOUR_SLOT)
        else:
            wanted |= {slot: item for slot, item in drawn.items() if slot >= FIRST_ARMOUR_SLOT}
        wanted |= {OFF_HAND_SLOT: "shield"} if gear.shield else {}
        items = {
            slot: (_word(item or "air"), 1)
            for slot, item in wanted.items()
            if slot == 0 or item != drawn.get(slot) or _wears_out(item)
        }
        for slot, given in enumerate(range(0, gear.arrows * self._has_bow, STACK), FIRST_BAG_SLOT):
            items[slot] = "arrow", min(STACK, gear.arrows - given)
        return items

    @property
    def _has_bow(self) -> bool:
        return any(item_kind(item).shoots for item in self.fight.gear.hotbar)

    def _gear(self) -> list[str]:
        # A new mission keeps the slot that was in hand, and any poison.
        commands = [*press("hotbar.1"), "chat /effect @p clear"]
        commands += ["chat /clear @p arrow"] * self._has_bow
        for slot, (item, count) in self.items.items():
            tags = ["Unbreakable:1"] * _wears_out(item)
            if slot == 0 and item != "air" and self._sharpness:
                tags.append(f"ench:[{{id:{SHARPNESS_ID},lvl:{self._sharpness}}}]")
            data = f" 0 {{{','.join(tags)}}}" * bool(tags)
            commands.append(f"chat /replaceitem entity @p {_slot_name(slot)} {item} {count}{data}")
        return commands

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
    data += _NO_TRADES * (kind == "Villager")
    return f"chat /summon {command_name(kind)} {x:.3f} {y:.3f} {z:.3f} {{{data}}}"
