"""The plain room that settings put in place of a mission's world, and room for random starts."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.errors import InputError
from core.experiment.goal import Goal, footholds_meeting
from core.experiment.mission.model import Landscape
from core.experiment.places import Bounds, Pose
from core.experiment.settings import Settings
from core.experiment.survey import foothold_at, survey
from core.experiment.terrain import Terrain
from core.kinds.mobs import HOSTILE, MOB_KINDS
from core.records import Array

OPEN_FIELD_RADIUS = 10  # blocks around the start in which random mobs appear
SMALLEST_SIDE = 2.0  # blocks from its middle to a corner; less is a cage or a pedestal
LIT_BLOCK, DARK_BLOCK = "sea_lantern", "stone"


def plain_room(landscape: Landscape, settings: Settings) -> tuple[str, Landscape] | None:
    """The block that it is made of, and the world with it. None if the settings ask for none."""
    width, depth, arena = settings.arena.width, settings.arena.depth, landscape.ground.arena
    usual = arena or Bounds.around(landscape.start or Pose(0, 0), OPEN_FIELD_RADIUS)
    size = (width or usual.size[0], depth or usual.size[1])
    if (width is None and depth is None) or (arena and size == usual.size):
        return None
    min_x, min_z = round(usual.centre.x - size[0] / 2), round(usual.centre.z - size[1] / 2)
    inside, floor_y = Bounds(min_x, min_z, min_x + size[0], min_z + size[1]), int(landscape.start_y)

    if settings.task.protect:
        raise InputError("A plain room has no mob to protect. Leave out arena.width and depth.")
    mobs = tuple(mob for mob in landscape.mobs if mob.kind in HOSTILE)
    kinds = settings.mobs.kinds or [mob.kind for mob in mobs]
    block = DARK_BLOCK if any(MOB_KINDS[kind].needs_darkness for kind in kinds) else LIT_BLOCK
    terrain = Terrain.room(inside, floor_y, block)
    ground = survey(terrain, inside.centre.x, floor_y, inside.centre.z)
    note = "A plain room replaces the mission's drawing, so it has no animals or spawners."
    return block, Landscape(terrain, ground, True, None, floor_y, mobs, (), 0, (note,), ())


def start_floor(
    landscape: Landscape, goal: Goal, area: Bounds, width: float, distance: float
) -> Array:
    """The heights at [x, z] in `area` on which the player, and then mobs, may start; else NaN.

    That is the safe ground, or where that is too small, as on a dais, all that does no harm. Mobs
    that the mission keeps apart from the player, as behind a trench, stay on their own side.
    """
    terrain, ground, footholds = landscape.terrain, landscape.ground, landscape.ground.footholds
    is_allowed = ~(footholds.is_harmful | footholds.is_wet)
    for end in (*goal.wins, *goal.losses):
        is_allowed &= ~footholds_meeting(end, terrain, ground)

    def heights_of(chosen: Array) -> Array:
        heights: Array = ground.heights_of(chosen & is_allowed)[terrain.columns(area)]
        return heights

    safe = heights_of(ground.is_safe)
    sides = np.stack([safe, heights_of(_far_side(landscape))])
    if min(_farthest_start(side, width) for side in sides) >= SMALLEST_SIDE:
        return sides
    for heights in (safe, heights_of(ground.is_reached)):
        if distance <= (farthest := _farthest_start(heights, width)):
            return np.stack([heights] * 2)
    if farthest < 0:
        raise InputError(f"The arena has no safe, level floor for a body {width:g} blocks wide.")
    raise InputError(
        f"Mobs cannot start {distance:g} blocks from the player in a {area.size[0]} x "
        f"{area.size[1]} arena. Set arena.start_distance to {math.floor(farthest)} or less."
    )


def _far_side(landscape: Landscape) -> Array:
    """The footholds around the drawn monsters, if all share a ground that is not the player's."""
    terrain, ground = landscape.terrain, landscape.ground
    places = [(mob.pose.x, mob.y, mob.pose.z) for mob in landscape.mobs if mob.kind in HOSTILE]
    stands = np.array([foothold_at(terrain, ground.footholds, *place) for place in places], int)
    if places and stands.min() >= 0 and not ground.is_safe[stands].any():
        theirs = survey(terrain, *places[0]).is_safe
        if theirs[stands].all():
            return theirs
    return np.zeros_like(ground.is_safe)


def _farthest_start(heights: Array, width: float) -> float:
    """From the middle, with a margin so that drawing places ends quickly. -1 if there is none."""
    cells = int(width + 1)
    if min(heights.shape) < cells:
        return -1
    places = np.argwhere(np.ptp(sliding_window_view(heights, (cells, cells)), (2, 3)) == 0)
    return 0.9 * math.hypot(*np.ptp(places, axis=0)) / 2 if len(places) else -1
