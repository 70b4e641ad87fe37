"""What the player carries, from the mission's inventory and the settings."""

from typing import NamedTuple

from core.experiment.mission import Mission
from core.experiment.settings import PlayerSettings
from core.kinds.items import ARMOUR_PIECES, ARMOUR_POINTS, FIST, HOTBAR_SLOTS, ItemKind, item_kind

FIRST_ARMOUR_SLOT = 36
USUAL_ARROWS = 64


class Gear(NamedTuple):
    hotbar: tuple[str | None, ...]  # slot 0 is in hand at the start
    shield: bool  # in the off hand
    arrows: int
    armour: tuple[str, ...]

    @property
    def weapon(self) -> str | None:
        return self.hotbar[0]

    @property
    def melee_slot(self) -> int:
        """Slot 0 if it holds a weapon, or else the one that deals most in a second."""
        kinds = [item_kind(item) for item in self.hotbar]
        rates = [kind.damage / kind.charge_ticks * (kind.damage > FIST.damage) for kind in kinds]
        return 0 if rates[0] else rates.index(max(rates))

    @property
    def melee_weapon(self) -> ItemKind:
        return item_kind(self.hotbar[self.melee_slot])

    @property
    def bow_slot(self) -> int | None:
        """None without a bow, or without arrows."""
        bows = (slot for slot, item in enumerate(self.hotbar) if item_kind(item).shoots)
        return next(bows, None) if self.arrows else None

    @property
    def has_melee_weapon(self) -> bool:
        return self.melee_weapon.damage > FIST.damage


def resolve_gear(mission: Mission, settings: PlayerSettings, notes: list[str]) -> Gear:
    items = {stack.slot: stack.item for stack in mission.inventory}
    hotbar = [items.get(slot) for slot in range(HOTBAR_SLOTS)]
    if settings.weapon:
        hotbar = [None if settings.weapon == FIST.name else settings.weapon] + [None] * 8
    shield = any(item_kind(item).blocks for item in items.values())
    if shield and settings.shield is None:
        notes.append("Its shield is moved to the off hand.")
    hotbar = [None if item_kind(item).blocks else item for item in hotbar]

    arrows = sum(stack.quantity for stack in mission.inventory if stack.item == "arrow")
    if item_kind(settings.weapon).shoots or mission.mode == "Creative":
        arrows = arrows or USUAL_ARROWS
    gear = Gear(
        tuple(hotbar),
        shield if settings.shield is None else settings.shield,
        arrows if settings.arrows is None else settings.arrows,
        _armour(items, settings),
    )
    if gear.melee_slot:
        notes.append(
            f"Slot 0 holds no weapon. The combat task takes the {gear.melee_weapon.name} from slot "
            f"{gear.melee_slot}; for the other tasks, set player.weapon."
        )
    used = {*gear.armour, "shield", gear.melee_weapon.name}
    used |= set() if gear.bow_slot is None else {"bow", "arrow"}
    idle = [item for item in dict.fromkeys(items.values()) if item not in used]
    if idle and not (settings.weapon or settings.armour):
        notes.append(f"The player carries {', '.join(idle)}, which no task uses.")
    return gear


def _armour(items: dict[int, str], settings: PlayerSettings) -> tuple[str, ...]:
    if settings.armour is None:
        slots = range(FIRST_ARMOUR_SLOT, FIRST_ARMOUR_SLOT + len(ARMOUR_PIECES))
        return tuple(items[slot] for slot in slots if slot in items)
    pieces = ARMOUR_PIECES if settings.armour in ARMOUR_POINTS else ()
    return tuple(f"{settings.armour}_{piece}" for piece in pieces)
