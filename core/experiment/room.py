"""The plain room that settings put in place of a mission's world, and room for random starts."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.errors import InputError
from core.experiment.mission.model import Landscape
from core.experiment.places import Bounds, Pose
from core.experiment.settings import Settings
from core.experiment.survey import survey
from core.experiment.terrain import Terrain
from core.kinds.mobs import HOSTILE, MOB_KINDS
from core.records import Array

OPEN_FIELD_RADIUS = 10  # blocks around the start in which random mobs appear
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

    mobs = tuple(mob for mob in landscape.mobs if mob.kind in HOSTILE)
    kinds = settings.mobs.kinds or [mob.kind for mob in mobs]
    block = DARK_BLOCK if any(MOB_KINDS[kind].needs_darkness for kind in kinds) else LIT_BLOCK
    terrain = Terrain.room(inside, floor_y, block)
    ground = survey(terrain, inside.centre.x, floor_y, inside.centre.z)
    note = "A plain room replaces the mission's drawing, with its animals and spawners."
    return block, Landscape(terrain, ground, True, None, floor_y, mobs, (), 0, (note,), ())


def start_heights(terrain: Terrain, safe: Array, area: Bounds) -> Array:
    """The height of the safe ground at [x, z] in an area; NaN where there is none."""
    xs, zs = (
        np.clip(np.arange(low, high) - origin, 0, size - 1)
        for low, high, origin, size in zip(
            area[:2], area[2:], terrain.origin[::2], safe.shape, strict=True
        )
    )
    heights: Array = safe[np.ix_(xs, zs)]
    return heights


def require_room_to_start(
    landscape: Landscape, area: Bounds, width: float, distance: float
) -> None:
    """So that drawing places until one fits a mob of this width ends quickly."""
    heights, cells = start_heights(landscape.terrain, landscape.ground.safe, area), int(width + 1)
    places: Array = np.empty((0, 2))
    if min(heights.shape) >= cells:
        places = np.argwhere(np.ptp(sliding_window_view(heights, (cells, cells)), (2, 3)) == 0)
    if not len(places):
        raise InputError(f"The arena has no safe, level floor for a mob {width:g} blocks wide.")
    # From the middle, with a margin.
    farthest = 0.9 * math.hypot(*np.ptp(places, axis=0)) / 2
    if distance > farthest:
        raise InputError(
            f"Mobs cannot start {distance:g} blocks from the player in a {area.size[0]} x "
            f"{area.size[1]} arena. Set arena.start_distance to {math.floor(farthest)} or less."
        )
