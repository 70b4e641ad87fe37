"""What a Malmo mission says about a fight."""

from dataclasses import dataclass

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
