"""The player's items on the stand-in. Weapons wear out, and the slot in hand outlives a mission."""

from dataclasses import dataclass

from core import rules
from core.experiment.gear import FIRST_ARMOUR_SLOT
from core.kinds.items import HOTBAR_SLOTS, armour_of, item_kind, item_number
from core.worlds.simulator.state import Body, Player, SimulatorConfig

OFF_HAND = 40
BLOWS = {"golden": 32, "wooden": 59, "stone": 131, "iron": 250, "diamond": 1561}  # until it breaks


@dataclass
class Item:
    name: str
    count: int = 1
    sharpness: int = 0
    is_unbreakable: bool = False
    blows: int = 0


class Inventory:
    """Keeps the simulator's figures in step with the items."""

    def __init__(self, config: SimulatorConfig, player: Player, body: Body) -> None:
        self._config, self._player, self._body = config, player, body
        self.items: dict[int, Item] = {}
        self._apply()

    def put(self, slot: int, item: Item) -> None:
        self.items[slot] = item
        if item.name == "air":
            del self.items[slot]
        if slot == self._player.slot:
            self._player.charge = 0
        self._apply()

    def remove_all(self, name: str) -> None:
        self.items = {slot: item for slot, item in self.items.items() if item.name != name}
        self._apply()

    def wear_weapon(self) -> None:
        item = self.items.get(slot := int(self._player.slot))
        if item and not item.is_unbreakable:
            item.blows += 1
            if item.blows > BLOWS.get(item.name.partition("_")[0], item.blows):
                self.put(slot, Item("air"))

    def _apply(self) -> None:
        names = {slot: item.name for slot, item in self.items.items()}
        self._config.hotbar[:] = [item_number(names.get(slot)) for slot in range(HOTBAR_SLOTS)]
        self._config.has_shield = item_kind(names.get(OFF_HAND)).blocks
        sharpness = self.items[0].sharpness if 0 in self.items else 0
        self._config.enchantment_damage = rules.sharpness_damage(sharpness)
        self._player.arrows = sum(
            each.count for each in self.items.values() if each.name == "arrow"
        )
        worn = tuple(names.get(slot, "") for slot in range(FIRST_ARMOUR_SLOT, OFF_HAND))
        self._body.armour, self._body.toughness = armour_of(worn)
