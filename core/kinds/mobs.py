"""Minecraft's creatures, by the names that Malmo gives them.

Figures are sourced unless a row says otherwise. Replays store a kind as the number of its row, so
no row may move.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from core.records import table_of

FAMILIES = ("zombie", "skeleton", "spider", "creeper", "bug", "animal", "other")


class Family(IntEnum):
    """The kinds that an agent and the window need not tell apart."""

    ZOMBIE, SKELETON, SPIDER, CREEPER, BUG, ANIMAL, OTHER = range(len(FAMILIES))


class MobKind(NamedTuple):
    name: str
    family: int = Family.OTHER
    width: float = 0.6
    height: float = 1.95
    eye: float = 1.74
    health: float = 20.0
    speed: float = 0.25  # the attribute, which a goal multiplies by its pace
    damage: float = 0.0  # on Normal
    armour: float = 0.0
    follow_range: float = 16.0
    chase_pace: float = 1.0
    wander_pace: float = 1.0
    panic_pace: float = 0.0  # 0: it never panics
    reach_squared: float = 0.0  # before the target's width is added; 0: (2 x width)^2
    poison_ticks: int = 0  # of its bite, on Normal
    lifetime: int = 0  # ticks until one from a spawner is gone; 0: for ever
    hostile: bool = False  # it must die for a win
    simulated: bool = True
    why_not: str = ""  # what it does that the simulator leaves out
    # The goals that it has, beside wandering:
    seeks_player: bool = False
    needs_darkness: bool = False  # to do so
    alerts_others: bool = False  # of its kind, when it is hurt
    hunts_villagers: bool = False
    is_hunted: bool = False  # by those, from which it flees
    uses_bow: bool = False  # if it has one
    leaps: bool = False
    explodes: bool = False
    # Its body:
    climbs: bool = False  # walls, and through webs
    burns_in_sun: bool = False
    fireproof: bool = False
    ignores_light: bool = False  # a spawner makes it however bright it is (recalled)
    takes_fall_damage: bool = True


_MONSTER = MobKind("", hostile=True, seeks_player=True)
_ZOMBIE = _MONSTER._replace(
    family=Family.ZOMBIE,
    speed=0.23,  # measured, as are its health and armour
    damage=3,
    armour=2,
    follow_range=35,
    alerts_others=True,
    hunts_villagers=True,
    burns_in_sun=True,
)
_SPIDER = _MONSTER._replace(
    family=Family.SPIDER,
    speed=0.3,
    damage=2,
    wander_pace=0.8,
    reach_squared=4,
    needs_darkness=True,
    leaps=True,
    climbs=True,
)
_BUG = _MONSTER._replace(
    family=Family.BUG,
    width=0.4,
    height=0.3,
    eye=0.1,
    health=8,
    alerts_others=True,
    ignores_light=True,
)


def _animal(
    name: str, width: float, height: float, health: float, speed: float, panic_pace: float
) -> MobKind:
    eye = 0.85 * height
    return MobKind(name, Family.ANIMAL, width, height, eye, health, speed, panic_pace=panic_pace)


def _unsimulated(why_not: str, hostile: bool, names: str) -> list[MobKind]:
    """The game plays these. Their boxes are a zombie's, which only the aim of a swing needs."""
    row = MobKind("", hostile=hostile, simulated=False, why_not=why_not)
    return [row._replace(name=name) for name in names.split()]


_ROWS = (
    _ZOMBIE._replace(name="Zombie"),
    # A Snapshot lists arrows beside the mobs, as Malmo does.
    MobKind("Arrow", width=0.0, height=0.0, eye=0.0, health=0.0, simulated=False),
    _ZOMBIE._replace(name="Husk", burns_in_sun=False),
    _ZOMBIE._replace(name="ZombieVillager"),
    _ZOMBIE._replace(
        name="PigZombie",
        damage=5,
        chase_pace=0.28 / 0.23,
        seeks_player=False,
        hunts_villagers=False,
        burns_in_sun=False,
        fireproof=True,
    ),
    _MONSTER._replace(
        name="Skeleton",
        family=Family.SKELETON,
        height=1.99,
        damage=2,
        chase_pace=1.2,
        uses_bow=True,
        burns_in_sun=True,
    ),
    _SPIDER._replace(name="Spider", width=1.4, height=0.9, eye=0.65, health=16),
    _SPIDER._replace(
        name="CaveSpider", width=0.7, height=0.5, eye=0.45, health=12, poison_ticks=140
    ),
    _MONSTER._replace(  # its speed and both paces are measured
        name="Creeper", family=Family.CREEPER, height=1.7, eye=1.445, wander_pace=0.8, explodes=True
    ),
    _BUG._replace(name="Silverfish", damage=1),
    _BUG._replace(name="Endermite", damage=2, lifetime=2400),
    _animal("Pig", 0.9, 0.9, 10, 0.25, 1.25),
    _animal("Cow", 0.9, 1.4, 10, 0.2, 2.0),
    _animal("MushroomCow", 0.9, 1.4, 10, 0.2, 2.0),
    _animal("Sheep", 0.9, 1.3, 8, 0.23, 1.25),  # both paces are measured
    _animal("Chicken", 0.4, 0.7, 4, 0.25, 1.4)._replace(takes_fall_damage=False),
    _animal("Villager", 0.6, 1.95, 20, 0.5, 0)._replace(wander_pace=0.6, is_hunted=True),
    # These two are recalled. They walk here, where the game's hop, hunt and shun the player.
    _animal("Rabbit", 0.4, 0.5, 3, 0.3, 1.3)._replace(wander_pace=0.6),
    _animal("Ozelot", 0.6, 0.7, 10, 0.3, 0)._replace(wander_pace=0.8, takes_fall_damage=False),
    *_unsimulated("flies", True, "Ghast Blaze Vex WitherBoss EnderDragon"),
    *_unsimulated("flies", False, "Bat"),
    *_unsimulated("teleports", True, "Enderman Shulker"),
    *_unsimulated("swims", True, "Guardian ElderGuardian"),
    *_unsimulated("swims", False, "Squid"),
    *_unsimulated("", True, "Stray WitherSkeleton Witch Slime LavaSlime Giant"),
    *_unsimulated("", True, "VindicationIllager EvocationIllager"),
    *_unsimulated("", False, "Wolf VillagerGolem SnowMan PolarBear Llama"),
    *_unsimulated("", False, "Horse Donkey Mule SkeletonHorse ZombieHorse"),
)

MOB_KINDS = {
    row.name: row._replace(reach_squared=row.reach_squared or (2 * row.width) ** 2) for row in _ROWS
}
MOB_NAMES = tuple(MOB_KINDS)
MOBS = table_of(list(MOB_KINDS.values()))  # the same, by number, for kernels
ARROW = MOB_NAMES.index("Arrow")
CREATURES = tuple(name for name in MOB_NAMES if name != "Arrow")
HOSTILE = frozenset(row.name for row in _ROWS if row.hostile)

_RENAMED_IN_1_11 = {
    "PigZombie": "zombie_pigman",
    "LavaSlime": "magma_cube",
    "WitherBoss": "wither",
    "MushroomCow": "mooshroom",
    "SnowMan": "snowman",
    "Ozelot": "ocelot",
    "PrimedTnt": "tnt",
    "FallingSand": "falling_block",
    "MinecartRideable": "minecart",
    "MinecartChest": "chest_minecart",
    "MinecartCommandBlock": "commandblock_minecart",
    "MinecartFurnace": "furnace_minecart",
    "MinecartHopper": "hopper_minecart",
    "MinecartSpawner": "spawner_minecart",
    "MinecartTNT": "tnt_minecart",
}


def command_name(kind: str) -> str:
    """What `/summon` calls a kind: `cave_spider` for `CaveSpider`."""
    return _RENAMED_IN_1_11.get(kind) or "_".join(re.findall("[A-Z][a-z]*", kind)).lower()
