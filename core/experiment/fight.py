"""The fight that a mission and the settings add up to. Both worlds are built from it."""

import math
from dataclasses import dataclass

from core import rules
from core.errors import InputError
from core.experiment.creatures import HOSTILE
from core.experiment.mission import Mission
from core.experiment.places import Bounds, Pose, Spawn
from core.experiment.settings import MOST_MOBS, Settings

NO_OPPONENT = "It draws no mob to fight; add zombies with --set mobs.count=N."
WORLD_BORDER = 29_999_984  # blocks from the origin
OPEN_FIELD_START_RADIUS = 10  # blocks around the start in which random mobs appear


@dataclass(frozen=True)
class Fight:
    arena: Bounds | None  # None: an open field
    plain_room: bool  # the settings replace the mission's drawing with a room of that size
    floor_y: float
    start_area: Bounds  # where random starts fall
    player_start: Pose | None  # None: at random
    mobs: tuple[str, ...]  # each opponent's kind
    mob_starts: tuple[Pose, ...]  # empty: at random
    mob_heights: tuple[float, ...]  # empty: on the floor
    bystanders: tuple[Spawn, ...]  # creatures that need not die for a win
    weapon: str | None
    armour: tuple[str, ...]
    time_limit_ms: int
    unplayable: tuple[str, ...]  # why neither world can play it
    unsimulated: tuple[str, ...]  # why the simulator cannot, those included
    # Nothing but the player can hurt a mob and none can join, so in the game either is a fault.
    is_closed: bool

    @property
    def walls(self) -> Bounds:
        return self.arena or Bounds(-WORLD_BORDER, -WORLD_BORDER, WORLD_BORDER, WORLD_BORDER)

    @property
    def time_limit_ticks(self) -> int:
        return math.ceil(self.time_limit_ms / rules.MS_PER_TICK)

    @property
    def weapon_rules(self) -> rules.Weapon:
        return rules.SWORDS.get(self.weapon or "", rules.FIST)


def resolve_fight(mission: Mission, settings: Settings) -> Fight:
    room = _plain_room(mission, settings)
    arena = room or mission.arena
    start = mission.start or (arena.centre if arena else Pose(0.5, 0.5))
    random_start = settings.arena.random_start or room is not None
    hostile = [mob for mob in mission.mobs if mob.kind in HOSTILE]
    bystanders = () if room else tuple(mob for mob in mission.mobs if mob.kind not in HOSTILE)
    drawn = hostile if settings.mobs.count is None else []
    mobs = tuple(mob.kind for mob in drawn) or ("Zombie",) * (settings.mobs.count or 0)
    weapon = _weapon(mission, settings)
    unplayable = (*mission.unplayable, *(() if mobs else [NO_OPPONENT]))
    unsimulated = (
        *(() if room else mission.terrain_reasons),
        *mission.other_reasons,
        *unplayable,
        *_fighter_reasons(mobs, bystanders, weapon),
        *(() if random_start else _placement_reasons(drawn, arena, mission.floor_y)),
    )
    fight = Fight(
        arena=arena,
        plain_room=room is not None,
        floor_y=mission.floor_y,
        start_area=arena or _around(start),
        player_start=None if random_start else start,
        mobs=mobs,
        mob_starts=() if random_start else tuple(mob.pose for mob in drawn),
        mob_heights=() if random_start else tuple(mob.y for mob in drawn),
        bystanders=bystanders,
        weapon=weapon,
        armour=_armour(mission, settings),
        time_limit_ms=_time_limit_ms(mission, settings),
        unplayable=unplayable,
        unsimulated=unsimulated,
        is_closed=not unsimulated,  # the simulator knows no other source of harm or of mobs
    )
    if len(mobs) > MOST_MOBS:
        raise InputError(f"The mission draws {len(mobs)} mobs; the limit is {MOST_MOBS}.")
    if mobs and not fight.mob_starts:
        _require_room_to_start(fight.start_area, settings.arena.start_distance)
    return fight


def _plain_room(mission: Mission, settings: Settings) -> Bounds | None:
    width, depth = settings.arena.width, settings.arena.depth
    usual = mission.arena or _around(mission.start or Pose(0, 0))
    size = (width or usual.size[0], depth or usual.size[1])
    if (width is None and depth is None) or (mission.arena and size == usual.size):
        return None
    min_x, min_z = round(usual.centre.x - size[0] / 2), round(usual.centre.z - size[1] / 2)
    return Bounds(min_x, min_z, min_x + size[0], min_z + size[1])


def _around(start: Pose) -> Bounds:
    x, z, radius = round(start.x), round(start.z), OPEN_FIELD_START_RADIUS
    return Bounds(x - radius, z - radius, x + radius, z + radius)


def _weapon(mission: Mission, settings: Settings) -> str | None:
    return None if settings.player.weapon == "fist" else settings.player.weapon or mission.weapon


def _armour(mission: Mission, settings: Settings) -> tuple[str, ...]:
    material = settings.player.armour
    if material is None:
        return mission.armour
    return () if material == "bare" else tuple(f"{material}_{p}" for p in rules.ARMOUR_PIECES)


def _time_limit_ms(mission: Mission, settings: Settings) -> int:
    if settings.arena.time_limit is not None:
        return round(1000 * settings.arena.time_limit)
    return mission.time_limit_ms or rules.DEFAULT_TIME_LIMIT_MS


def _fighter_reasons(
    mobs: tuple[str, ...], bystanders: tuple[Spawn, ...], weapon: str | None
) -> list[str]:
    reasons = []
    if others := sorted({*mobs, *(mob.kind for mob in bystanders)} - {"Zombie"}):
        reasons.append(f"It has mobs other than zombies: {', '.join(others)}.")
    if weapon is not None and weapon not in rules.SWORDS:
        reasons.append(f"The player holds a {weapon}; only swords and fists are simulated.")
    return reasons


def _placement_reasons(mobs: list[Spawn], arena: Bounds | None, floor_y: float) -> list[str]:
    astray = sum(mob.y != floor_y or bool(arena and not arena.holds(mob.pose)) for mob in mobs)
    return [f"{astray} of its mobs start outside the arena or off its floor."] if astray else []


def _require_room_to_start(area: Bounds, distance: float) -> None:
    # From the middle, with a margin so that drawing positions until one fits ends quickly.
    farthest = 0.9 * math.hypot(area.size[0] - 1, area.size[1] - 1) / 2
    if distance > farthest:
        raise InputError(
            f"Mobs cannot start {distance:g} blocks from the player in a {area.size[0]} x "
            f"{area.size[1]} arena. Set arena.start_distance to {math.floor(farthest)} or less."
        )
