"""Minecraft's creatures, by the names that Malmo gives them."""

import re

HOSTILE = frozenset(
    {
        *("Zombie", "Husk", "ZombieVillager", "PigZombie", "Skeleton", "Stray", "WitherSkeleton"),
        *("Spider", "CaveSpider", "Silverfish", "Endermite", "Enderman", "Creeper", "Witch"),
        *("Slime", "LavaSlime", "Blaze", "Ghast", "Guardian", "ElderGuardian", "Shulker", "Vex"),
        *("VindicationIllager", "EvocationIllager", "Giant", "WitherBoss", "EnderDragon"),
    }
)
BELOW_EYE_LEVEL = frozenset({"Spider", "CaveSpider", "Silverfish", "Endermite"})

_RENAMED_IN_1_11 = {
    "PigZombie": "zombie_pigman",
    "LavaSlime": "magma_cube",
    "WitherBoss": "wither",
    "MushroomCow": "mooshroom",
    "SnowMan": "snowman",
    "Ozelot": "ocelot",
}


def command_name(kind: str) -> str:
    """What `/summon` calls a kind: `cave_spider` for `CaveSpider`."""
    return _RENAMED_IN_1_11.get(kind) or "_".join(re.findall("[A-Z][a-z]*", kind)).lower()
