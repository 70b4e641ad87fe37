"""The fight that a mission and the settings add up to. Both worlds are built from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from core import rules
from core.experiment.gear import Gear, resolve_gear
from core.experiment.goal import Goal, resolve_goal
from core.experiment.mission import Mission
from core.experiment.mission.model import Landscape, Sky, Spawner
from core.experiment.mission.objectives import Objectives
from core.experiment.places import Bounds, Pose, Spawn
from core.experiment.room import OPEN_FIELD_RADIUS, plain_room, start_floor
from core.experiment.roster import MobPlan, is_opponent, resolve_roster
from core.experiment.settings import Settings
from core.experiment.survey import Ground
from core.experiment.terrain import Terrain
from core.kinds.mobs import MOB_KINDS, MobKind
from core.records import Array

NO_OPPONENT = "It has no mob to fight; add zombies with --set mobs.count=N."
ERASED_OPPONENT = "A later shape removes every mob that it draws, so draw the mobs last."
WORLD_BORDER = 29_999_984  # blocks from the origin
SPAWNED_EACH, MOST_SPAWNED = 16, 48  # mobs from spawners that are followed at once
PLAYER_ARROWS, ARROWS_EACH = 6, 1  # in flight at once: the player's, and each archer's


@dataclass(frozen=True)
class Fight:
    terrain: Terrain
    ground: Ground = field(compare=False)
    is_terrain_known: bool  # otherwise `terrain` is a flat floor that stands in for it
    room_block: str | None  # of the plain room that replaces the mission's drawing
    floor_y: int  # from which Snapshots count heights
    start_area: Bounds  # where random starts fall
    player_start: Spawn | None  # None: at random
    pitch: float  # at the start
    mobs: tuple[MobPlan, ...]  # the opponents, and then the bystanders
    props: tuple[Spawn, ...]  # boats, carts and such, which only the game has
    spawners: tuple[Spawner, ...]
    sky: Sky
    gear: Gear
    is_creative: bool  # the player cannot be hurt, and no mob minds them
    turn_speed: float  # degrees a second, at most
    goal: Goal
    objectives: Objectives
    time_limit_ms: int
    # For the player and for mobs, the height at each [x, z] of `start_area` where a random start
    # may fall; else NaN.
    start_floor: Array = field(default_factory=lambda: np.zeros((2, 1, 1)), compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)  # all that is changed or left out
    unplayable: tuple[str, ...] = ()  # why neither world can play it
    unsimulated: tuple[str, ...] = ()  # why the simulator cannot, those included

    @property
    def arena(self) -> Bounds | None:
        """None: an open field."""
        return self.ground.arena

    @property
    def walls(self) -> Bounds:
        return self.arena or Bounds(-WORLD_BORDER, -WORLD_BORDER, WORLD_BORDER, WORLD_BORDER)

    @property
    def time_limit_ticks(self) -> int:
        return math.ceil(self.time_limit_ms / rules.MS_PER_TICK)

    @cached_property
    def opponents(self) -> tuple[MobPlan, ...]:
        return tuple(mob for mob in self.mobs if not mob.bystander)

    @property
    def opponent_counts(self) -> tuple[int, int]:
        """The fewest and the most with which an episode begins."""
        return sum(not mob.is_optional for mob in self.opponents), len(self.opponents)

    @cached_property
    def kinds(self) -> tuple[MobKind, ...]:
        """Of every mob that may appear, the opponents' first."""
        names = [kind for mob in self.opponents for kind in mob.kinds]
        names += [spawner.kind for spawner in self.spawners]
        names += [kind for mob in self.mobs for kind in mob.kinds]
        return tuple(MOB_KINDS[name] for name in dict.fromkeys(names) if name in MOB_KINDS)

    @property
    def opposing_kinds(self) -> list[MobKind]:
        """Those of which some must die for a win."""
        spawned = {kind for kind in {each.kind for each in self.spawners} if not self.spares(kind)}
        chosen = spawned | {kind for mob in self.opponents for kind in mob.kinds}
        return [kind for kind in self.kinds if kind.name in chosen]

    @property
    def mob_columns(self) -> int:
        """In a Snapshot: one for each mob of the start, and then those for spawners to fill."""
        return max(1, len(self.mobs) + min(SPAWNED_EACH * len(self.spawners), MOST_SPAWNED))

    @cached_property
    def arrow_columns(self) -> int:
        archers = sum(
            mob.has_bow and any(MOB_KINDS[kind].uses_bow for kind in mob.kinds) for mob in self.mobs
        )
        if any(MOB_KINDS[spawner.kind].uses_bow for spawner in self.spawners):
            archers += self.mob_columns - len(self.mobs)
        return PLAYER_ARROWS * (self.gear.bow_slot is not None) + ARROWS_EACH * archers

    @property
    def columns(self) -> int:
        return self.mob_columns + self.arrow_columns

    def spares(self, kind: str) -> bool:
        """Whether a mob of this kind that a spawner makes need not die for a win."""
        has_hostile = any(each.hostile for each in self.kinds)
        return not is_opponent(kind, has_hostile, self.goal.protect, self.objectives)

    @property
    def pays_progress(self) -> bool:
        """Whether the player must walk to something that will not come to them."""
        has_prey = not any(kind.hostile for kind in self.kinds) and self.gear.bow_slot is None
        return self.goal.name == "reach" or (self.goal.name == "kill" and has_prey)

    @cached_property
    def is_bare_floor(self) -> bool:
        """Whether the arena is a level rectangle, or an open field, with nothing on it."""
        cells = math.prod(self.arena.size if self.arena else self.ground.reached.shape)
        return self.ground.is_plain and np.isfinite(self.ground.reached).sum() == cells

    @cached_property
    def has_sunshine(self) -> bool:
        """Whether the sun can set a mob on fire at some time."""
        ticks = range(0, min(self.time_limit_ticks, rules.DAY_TICKS) + 1, rules.TICKS_PER_SECOND)
        is_day = min(map(self.sky.darkness, ticks if self.sky.time_passes else [0]))
        if is_day > rules.DARKEST_DAY or self.sky.is_raining:
            return False
        levels = np.arange(self.terrain.blocks.shape[1])[:, None] + self.terrain.origin[1]
        is_above = levels >= self.ground.reached[:, None, :]
        is_roofed = (self.terrain.by_kind("opaque") & is_above).any(axis=1)
        return bool((is_above.any(axis=1) & ~is_roofed).any())

    @cached_property
    def is_closed(self) -> bool:
        """Only the player's blows can hurt a mob, so in the game any other harm is a fault."""
        are_others_harmless = not any(
            kind.explodes
            or kind.climbs
            or kind.is_hunted
            or (kind.burns_in_sun and self.has_sunshine)
            for kind in self.kinds
        )
        is_quiet = self.ground.is_plain and not (self.spawners or self.arrow_columns)
        return is_quiet and are_others_harmless and not self.unsimulated


def resolve_fight(mission: Mission, settings: Settings) -> Fight:
    room_block, landscape = plain_room(mission.landscape, settings) or (None, mission.landscape)
    notes = [*mission.notes, *landscape.notes]
    if (settings.mobs.count or settings.mobs.kinds) and landscape.spawners:
        notes.append("Its spawners are switched off, as the settings choose the mobs.")
        landscape = landscape._replace(spawners=())
    if room_block:
        settings = settings.model_copy(
            update={"arena": settings.arena.model_copy(update={"random_start": True})}
        )
    objectives, arena = mission.objectives, landscape.ground.arena
    gear = resolve_gear(mission, settings.player, notes)
    mobs = resolve_roster(landscape, objectives, settings, notes)
    start = landscape.start or (arena.centre if arena else Pose(0.5, 0.5))
    is_random = settings.arena.random_start
    fight = Fight(
        terrain=landscape.terrain,
        ground=landscape.ground,
        is_terrain_known=landscape.is_known,
        room_block=room_block,
        floor_y=math.floor(landscape.start_y),
        start_area=arena or Bounds.around(start, OPEN_FIELD_RADIUS),
        player_start=None if is_random else Spawn("", start, landscape.start_y),
        pitch=0.0 if is_random else mission.pitch,
        mobs=mobs,
        props=tuple(mob for mob in landscape.mobs if mob.kind not in MOB_KINDS),
        spawners=landscape.spawners,
        sky=mission.sky,
        gear=gear,
        is_creative=mission.mode == "Creative",
        turn_speed=mission.turn_speed,
        goal=resolve_goal(landscape, objectives, mobs, gear, settings.task, notes),
        objectives=objectives,
        time_limit_ms=_time_limit_ms(mission, settings),
    )
    widths = [MOB_KINDS[kind].width for mob in mobs if not mob.start for kind in mob.kinds]
    if widths or is_random:
        width, distance = max([2 * rules.HALF_WIDTH, *widths]), settings.arena.start_distance
        floor = start_floor(landscape, fight.goal, fight.start_area, width, distance * bool(widths))
        fight = replace(fight, start_floor=floor)
    unplayable = (*mission.unplayable, *_lack_of_opponents(fight, landscape))
    return replace(
        fight,
        notes=(*notes, *_notes_on(fight, mission, settings)),
        unplayable=unplayable,
        unsimulated=(*unplayable, *landscape.reasons, *_unsimulated_creatures(fight)),
    )


def _time_limit_ms(mission: Mission, settings: Settings) -> int:
    if settings.arena.time_limit is not None:
        return round(1000 * settings.arena.time_limit)
    return mission.time_limit_ms or rules.DEFAULT_TIME_LIMIT_MS


def _lack_of_opponents(fight: Fight, landscape: Landscape) -> Iterator[str]:
    if not (fight.opponents or fight.spawners or fight.goal.name == "reach"):
        yield ERASED_OPPONENT if landscape.erased else NO_OPPONENT


def _unsimulated_creatures(fight: Fight) -> Iterator[str]:
    for kind in fight.kinds:
        if not kind.simulated:
            why = f"{kind.why_not}, and " if kind.why_not else ""
            yield f"Its {kind.name} {why}is not simulated."
    for name in dict.fromkeys(prop.kind for prop in fight.props):
        yield f"Its {name} is not simulated."


def _notes_on(fight: Fight, mission: Mission, settings: Settings) -> Iterator[str]:
    if mission.time_limit_ms is None and settings.arena.time_limit is None:
        yield f"It has no time limit, so an episode lasts {fight.time_limit_ms / 1000:g} s at most."
    if fight.objectives.pays and not settings.rewards.mission:
        yield "The mission's own rewards are not used. To add them, set rewards.mission=1."
    if fight.is_creative:
        yield "The player is in Creative mode, so nothing can hurt them and no mob attacks."
    elif mission.mode == "Survival":
        yield "Breaking and placing blocks is not simulated."
    if fight.spawners:
        followed = fight.mob_columns - len(fight.mobs)
        yield f"At most {followed} mobs from spawners are followed at once, without random gear."
    if fight.arena and fight.goal.name == "kill":
        starts = (mob.start.pose for mob in fight.opponents if mob.start)
        if outside := sum(not fight.arena.holds(pose) for pose in starts):
            yield f"{outside} of its mobs start outside the arena, and may be out of reach."
