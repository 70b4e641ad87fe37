"""What the player can hold and wear. Figures are sourced unless a line says otherwise."""

from typing import NamedTuple

from core.records import table_of

HOTBAR_SLOTS = 9


class ItemKind(NamedTuple):
    name: str
    damage: float = 1.0
    charge_ticks: float = 5.0
    sweeps: bool = False
    shoots: bool = False
    blocks: bool = False


_MATERIALS = ("wooden", "stone", "iron", "diamond", "golden")
_TOOLS = {  # damage, and swings a second, by material
    "sword": ((4, 5, 6, 7, 4), (1.6,) * 5),  # diamond and iron are measured
    "axe": ((7, 9, 9, 9, 7), (0.8, 0.8, 0.9, 1, 1)),
    "pickaxe": ((2, 3, 4, 5, 2), (1.2,) * 5),
    "shovel": ((2.5, 3.5, 4.5, 5.5, 2.5), (1,) * 5),
    "hoe": ((1,) * 5, (1, 2, 3, 4, 1)),
}
FIST = ItemKind("fist")  # and whatever else is no weapon
_ROWS = (
    FIST,
    *(
        ItemKind(f"{material}_{tool}", damage, 20 / rate, sweeps=tool == "sword")
        for tool, figures in _TOOLS.items()
        for material, damage, rate in zip(_MATERIALS, *figures, strict=True)
    ),
    ItemKind("bow", shoots=True),
    ItemKind("shield", blocks=True),
)
ITEM_KINDS = {row.name: row for row in _ROWS}
ITEMS = table_of(_ROWS)  # the same, by number, for kernels
WEAPON_NAMES = tuple(row.name for row in _ROWS if not row.blocks)

ARMOUR_PIECES = ("boots", "leggings", "chestplate", "helmet")  # inventory slots 36 to 39
ARMOUR_POINTS = {  # by piece; the sums are sourced, gold and the split are recalled
    "leather": (1, 2, 3, 1),
    "golden": (1, 3, 5, 2),
    "chainmail": (1, 4, 5, 2),
    "iron": (2, 5, 6, 2),
    "diamond": (3, 6, 8, 3),
}
DIAMOND_TOUGHNESS = 2.0  # per piece


def item_kind(name: str | None) -> ItemKind:
    return ITEM_KINDS.get(name or "", FIST)


def item_number(name: str | None) -> int:
    return _ROWS.index(item_kind(name))


def armour_of(items: tuple[str, ...]) -> tuple[float, float]:
    """The points and toughness of worn items such as `iron_helmet`."""
    points = toughness = 0.0
    for item in items:
        material, _, piece = item.partition("_")
        if material in ARMOUR_POINTS and piece in ARMOUR_PIECES:
            points += ARMOUR_POINTS[material][ARMOUR_PIECES.index(piece)]
            toughness += DIAMOND_TOUGHNESS * (material == "diamond")
    return points, toughness
