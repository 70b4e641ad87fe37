"""What a block means to someone fighting on, beside or under it."""

from enum import IntEnum


class Block(IntEnum):
    AIR = 0  # and whatever one walks through
    SOLID = 1
    GLASS = 2  # solid, but lets the sun in
    FENCE = 3  # too high to jump
    LAVA = 4  # and whatever else hurts
    WATER = 5
    SLIPPERY = 6  # changes how one moves
    SPAWNER = 7


_PASSABLE = (
    "air torch redstone_torch unlit_redstone_torch redstone_wire tallgrass deadbush yellow_flower "
    "red_flower double_plant sapling brown_mushroom red_mushroom wheat reeds rail golden_rail "
    "lever standing_sign wall_sign stone_button wooden_button carpet snow_layer"
)
_BY_NAME = {
    **dict.fromkeys(_PASSABLE.split(), Block.AIR),
    **dict.fromkeys(("glass", "stained_glass", "beacon", "barrier"), Block.GLASS),
    **dict.fromkeys(("glass_pane", "stained_glass_pane", "iron_bars"), Block.GLASS),
    **dict.fromkeys(("lava", "flowing_lava", "fire", "magma", "cactus"), Block.LAVA),
    **dict.fromkeys(("water", "flowing_water"), Block.WATER),
    **dict.fromkeys(("ice", "packed_ice", "slime", "soul_sand", "web"), Block.SLIPPERY),
    "cobblestone_wall": Block.FENCE,
    "mob_spawner": Block.SPAWNER,
}
# The numbers that generator strings use, for the blocks that are not plainly solid.
_NAME_BY_ID = {
    "0": "air",
    "8": "water",
    "9": "water",
    "10": "lava",
    "11": "lava",
    "20": "glass",
    "30": "web",
    "31": "tallgrass",
    "78": "snow_layer",
    "79": "ice",
    "88": "soul_sand",
    "95": "stained_glass",
    "165": "slime",
    "166": "barrier",
    "171": "carpet",
    "174": "packed_ice",
    "213": "magma",
}


def block_named(name: str) -> Block:
    """From a name or number, with or without `minecraft:` before it and `:variant` after."""
    name = name.strip().removeprefix("minecraft:").partition(":")[0]
    name = _NAME_BY_ID.get(name, name)
    return Block.FENCE if "fence" in name else _BY_NAME.get(name, Block.SOLID)
