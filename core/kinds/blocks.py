"""What a block means to someone fighting on, beside or under it.

What blocks do to bodies and paths is sourced. The shapes of the rarer ones, and the light that
blocks give and let through, are recalled.
"""

from typing import NamedTuple

import numpy as np

from core.records import table_of

Box = tuple[float, float, float, float, float, float]  # the low x, y and z, then the high
FORBIDDEN = -1  # in place of a path's penalty
USUAL_SLIP = 0.6
_NO_BOX: Box = (0, 0, 0, 0, 0, 0)


class Material(NamedTuple):
    """A block as a mission names it."""

    name: str
    colour: str = ""
    variant: str = ""
    face: str = ""


class BlockKind(NamedTuple):
    name: str
    boxes: tuple[Box, ...] = ()  # with which bodies collide
    top: float = 0.0  # of those boxes
    opaque: bool = False  # it stops light, and fences join it
    bar_width: float = 0.0  # above 0, it is a post with bars toward the neighbours that it joins
    penalty: int = 0  # of a path through its cell
    penalty_on_top: int = 0
    penalty_beside: int = 0
    slip: float = USUAL_SLIP
    drag: float = 0.0  # above 0, it is a liquid, which keeps this share of a body's velocity
    slowing: float = 1.0  # the share of horizontal velocity that a body in its cell keeps
    entangles: bool = False
    contact_damage: float = 0.0  # to a body in its cell
    standing_damage: float = 0.0  # to a body on top
    burn_ticks: int = 0
    hot: bool = False  # its damage is by fire
    quenches: bool = False

    @property
    def is_harmful(self) -> bool:
        return self.contact_damage + self.standing_damage > 0

    @property
    def is_special(self) -> bool:
        """Whether it does more to a body than stand in its way."""
        slows = self.entangles or self.drag > 0 or self.slowing < 1
        return self.is_harmful or slows or self.slip != USUAL_SLIP


def _solid(name: str, *boxes: Box) -> BlockKind:
    return BlockKind(name, boxes, top=max(box[4] for box in boxes), penalty=FORBIDDEN)


def _up_to(name: str, height: float) -> BlockKind:
    return _solid(name, (0, 0, 0, 1, height, 1))


def _joined(name: str, width: float, height: float) -> list[BlockKind]:
    """16 rows. The bits of a row's number are its bars: west, east, north and south."""
    near, far = (1 - width) / 2, (1 + width) / 2
    return [
        _solid(
            name,
            (0 if bars & 1 else near, 0, near, 1 if bars & 2 else far, height, far),
            (near, 0, 0 if bars & 4 else near, far, height, 1 if bars & 8 else far),
        )._replace(bar_width=width)
        for bars in range(16)
    ]


_CUBE = _up_to("solid", 1)._replace(opaque=True)
_STEPS: dict[str, Box] = {  # the upper half of stairs, by the way that they face
    "NORTH": (0, 0.5, 0, 1, 1, 0.5),
    "SOUTH": (0, 0.5, 0.5, 1, 1, 1),
    "WEST": (0, 0.5, 0, 0.5, 1, 1),
    "EAST": (0.5, 0.5, 0, 1, 1, 1),
}
BLOCK_KINDS = (
    BlockKind("air"),  # and whatever one walks through
    _CUBE,
    _up_to("glass", 1),
    _up_to("slab", 0.5),
    _solid("top slab", (0, 0.5, 0, 1, 1, 1)),
    _up_to("portal frame", 0.8125),
    _up_to("path", 0.9375),
    *(_solid(f"stairs {face}", (0, 0, 0, 1, 0.5, 1), step) for face, step in _STEPS.items()),
    *_joined("fence", 0.25, 1.5),
    *_joined("wall", 0.5, 1.5),
    *_joined("pane", 0.125, 1),
    BlockKind("water", penalty=8, drag=0.8, quenches=True),  # its drag is measured
    BlockKind("lava", penalty=FORBIDDEN, drag=0.5, contact_damage=4, burn_ticks=300, hot=True),
    BlockKind("fire", penalty=16, penalty_beside=8, contact_damage=1, burn_ticks=160, hot=True),
    _solid("cactus", (1 / 16, 0, 1 / 16, 15 / 16, 15 / 16, 15 / 16))._replace(
        penalty_on_top=FORBIDDEN, penalty_beside=8, contact_damage=1
    ),
    _CUBE._replace(name="magma", penalty_on_top=16, standing_damage=1, hot=True),
    BlockKind("web", entangles=True),
    _up_to("soul_sand", 0.875)._replace(opaque=True, slowing=0.4),
    _up_to("ice", 1)._replace(slip=0.98),  # measured
)
BLOCKS = table_of(BLOCK_KINDS)  # the same for kernels, with their boxes apart
BOXES = np.array([(*kind.boxes, _NO_BOX, _NO_BOX)[:2] for kind in BLOCK_KINDS], np.float64)
_NUMBERS = {kind.name: number for number, kind in reversed(list(enumerate(BLOCK_KINDS)))}
AIR, SOLID = _NUMBERS["air"], _NUMBERS["solid"]

_NAMES_BY_KIND = {
    "air": (
        "air torch redstone_torch unlit_redstone_torch redstone_wire tallgrass deadbush sapling "
        "yellow_flower red_flower double_plant brown_mushroom red_mushroom wheat carrots potatoes "
        "beetroots nether_wart pumpkin_stem melon_stem reeds rail golden_rail detector_rail "
        "activator_rail lever standing_sign wall_sign standing_banner wall_banner stone_button "
        "wooden_button carpet snow_layer tripwire tripwire_hook structure_void "
        "stone_pressure_plate wooden_pressure_plate light_weighted_pressure_plate "
        "heavy_weighted_pressure_plate"
    ),
    "glass": "glass stained_glass beacon barrier mob_spawner",
    "pane": "glass_pane stained_glass_pane iron_bars",
    "wall": "cobblestone_wall",
    "portal frame": "end_portal_frame",
    "path": "grass_path farmland",
    "water": "water flowing_water",
    "lava": "lava flowing_lava",
    "ice": "ice packed_ice frosted_ice",
    **{name: name for name in ("fire", "cactus", "magma", "web", "soul_sand")},
}
_KIND_OF = {name: kind for kind, names in _NAMES_BY_KIND.items() for name in names.split()}

LIGHT = {
    **dict.fromkeys(("glowstone", "sea_lantern", "beacon", "lit_pumpkin", "fire"), 15),
    **dict.fromkeys(("lava", "flowing_lava", "lit_redstone_lamp"), 15),
    "torch": 14,
    "end_rod": 14,
    "lit_furnace": 13,
    "redstone_torch": 7,
    "magma": 3,
}
FALLING = frozenset({"sand", "gravel", "anvil", "dragon_egg"})
# These move a body, or have a shape, that the simulator does not know.
_UNSIMULATED = (
    "ladder vine slime portal end_portal end_gateway waterlily bed cake cauldron hopper skull "
    "flower_pot cocoa brewing_stand enchanting_table end_rod chorus_plant daylight_detector "
    "daylight_detector_inverted unpowered_repeater powered_repeater unpowered_comparator "
    "powered_comparator piston_head piston_extension"
)
# The numbers that generator strings use, for the blocks that missions tell apart.
_NAME_BY_ID = {
    "0": "air",
    "1": "stone",
    "2": "grass",
    "3": "dirt",
    "7": "bedrock",
    "8": "water",
    "9": "water",
    "10": "lava",
    "11": "lava",
    "12": "sand",
    "13": "gravel",
    "20": "glass",
    "22": "lapis_block",
    "24": "sandstone",
    "30": "web",
    "31": "tallgrass",
    "35": "wool",
    "41": "gold_block",
    "42": "iron_block",
    "44": "stone_slab",
    "49": "obsidian",
    "57": "diamond_block",
    "78": "snow_layer",
    "79": "ice",
    "88": "soul_sand",
    "89": "glowstone",
    "95": "stained_glass",
    "165": "slime",
    "166": "barrier",
    "169": "sea_lantern",
    "171": "carpet",
    "174": "packed_ice",
    "213": "magma",
}


def layer_material(name: str) -> Material:
    """From a name or number, with or without `minecraft:` before it and `:variant` after."""
    name = name.strip().removeprefix("minecraft:").partition(":")[0]
    return Material(_NAME_BY_ID.get(name, name))


def is_simulated(material: Material) -> bool:
    return material.name not in _UNSIMULATED.split() and not material.name.endswith("door")


def block_number(material: Material) -> int:
    """Its row in BLOCK_KINDS; for one that joins its neighbours, the first of its 16."""
    name = material.name
    if name.endswith("_stairs"):
        return _NUMBERS.get(f"stairs {material.face}", _NUMBERS["stairs NORTH"])
    if "_slab" in name and "double" not in name:
        return _NUMBERS["top slab" if material.variant == "top" else "slab"]
    return _NUMBERS["fence" if "fence" in name else _KIND_OF.get(name, "solid")]
