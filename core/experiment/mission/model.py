"""What a Malmo mission says about a fight."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import canonicalize

from core.experiment.places import Bounds, Pose, Spawn


@dataclass(frozen=True)
class Mission:
    xml: str  # the Mission element alone, with no declaration
    arena: Bounds | None  # None where no walls enclose the start
    floor_y: float  # the height of the player's feet, once landed
    start: Pose | None
    mobs: tuple[Spawn, ...]  # every drawn creature, hostile or not
    weapon: str | None  # the item in slot 0
    armour: tuple[str, ...]
    time_limit_ms: int | None
    ms_per_tick: int
    allows_spawning: bool
    unplayable: tuple[str, ...]  # why neither world can play it
    # Why the simulator cannot play this mission, in sentences. Settings can lift some reasons:
    terrain_reasons: tuple[str, ...]  # lifted by `arena.width` and `arena.depth`
    other_reasons: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        """The same for two missions that differ only in layout and comments."""
        return hashlib.sha256(canonicalize(self.xml, strip_text=True).encode()).hexdigest()
