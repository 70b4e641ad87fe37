"""The terrain from above, as an image with a texture for each column of blocks."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QImage

from app.panels.arena.art import TEXTURE_PIXELS, block_look, image_of, rgb
from app.theme import Colours
from core.experiment.fight import Fight
from core.experiment.goal import Goal, footholds_of_goal
from core.experiment.places import Bounds
from core.experiment.survey import Ground
from core.experiment.terrain import Terrain
from core.kinds.blocks import BLOCK_KINDS, block_number
from core.records import Array

GOAL_COLOUR = "#f2d13a"
OPEN_MARGIN = 24  # blocks of an open field around where fights begin
LARGEST_IMAGE = 1024  # pixels across; a larger terrain gets a pixel a block
# The share of a block's own look, the rest being the theme's floor: level ground is faint, so
# that the fighters stand out.
FLOOR_SHARE, SHARE_PER_BLOCK = 0.36, 0.4
DARKER_PER_BLOCK, SHADOW, SHADOW_PIXELS = 0.1, 0.74, 2


class FloorPlan(NamedTuple):
    bounds: Bounds
    image: QImage
    legend: dict[str, QImage]  # a block of each sort that does something, by name


def floor_plan(fight: Fight, colours: Colours) -> FloorPlan:
    """The arena with its walls."""
    open_field = fight.start_area.grown(OPEN_MARGIN).joined(fight.terrain.bounds)
    area = fight.arena.grown(1) if fight.arena else open_field
    return _plan(fight.terrain, area, fight.floor_y, colours.floor, fight.ground, fight.goal)


def terrain_plan(terrain: Terrain, floor_y: int, colours: Colours) -> FloorPlan:
    """All of a terrain, whether or not one can get there."""
    return _plan(terrain, terrain.bounds, floor_y, colours.floor)


@lru_cache(maxsize=4)
def _plan(
    terrain: Terrain,
    area: Bounds,
    floor_y: int,
    floor: str,
    ground: Ground | None = None,
    goal: Goal | None = None,
) -> FloorPlan:
    within = terrain.columns(area)
    materials, rise, is_wall = (each[within] for each in _tops(terrain, floor_y, ground))
    looks = [block_look(m.name, BLOCK_KINDS[block_number(m)].name) for m in terrain.materials]
    textures = np.array([(look.texture, look.as_wall) for look in looks], np.float32)
    if max(area.size) * TEXTURE_PIXELS > LARGEST_IMAGE:
        textures = textures.mean(axis=(2, 3), keepdims=True)
    is_vivid = np.array([bool(look.vivid) for look in looks])[materials]
    share = np.where(is_vivid, 1, np.clip(FLOOR_SHARE + SHARE_PER_BLOCK * np.abs(rise), 0, 1))
    light = np.clip(1 + DARKER_PER_BLOCK * np.minimum(rise, 0) * ~is_vivid, 0.2, 1)
    share, light = (each[..., None, None, None] for each in (share, light))
    tiles = light * (share * textures[materials, is_wall.astype(int)] + (1 - share) * rgb(floor))

    legend = {looks[n].vivid: looks[n].texture for n in np.unique(materials[is_vivid]).tolist()}
    for trigger in goal.wins if goal and ground else ():
        assert ground
        is_goal = ~np.isnan(ground.heights_of(footholds_of_goal(trigger, terrain, ground)))
        tiles[is_goal[within]] = legend["goal"] = _chequered(tiles.shape[2])
    if tiles.shape[2] > 1:  # the light comes from the north-west
        tiles[1:, :, :SHADOW_PIXELS][rise[:-1] > rise[1:]] *= SHADOW
        tiles[:, 1:, :, :SHADOW_PIXELS][rise[:, :-1] > rise[:, 1:]] *= SHADOW
    width, depth, side = tiles.shape[:3]
    pixels = tiles.transpose(1, 3, 0, 2, 4).reshape(depth * side, width * side, 3)
    keys = {name: image_of(texture.transpose(1, 0, 2)) for name, texture in legend.items()}
    return FloorPlan(area, image_of(pixels), keys)


def _tops(terrain: Terrain, floor_y: int, ground: Ground | None) -> tuple[Array, Array, Array]:
    """Of each column's highest block that is no higher than the player's head would be there.

    Its material, the height of its top above the floor, and whether it is a wall.
    """
    levels = np.arange(terrain.blocks.shape[1]) + terrain.origin[1]
    reached = ground.reached if ground else np.full(terrain.blocks.shape[::2], np.nan)
    is_reached = ~np.isnan(reached)
    head = np.where(is_reached, reached, np.nanmax(reached, initial=floor_y)) + 1
    is_shown = (terrain.kinds != 0) & (levels[:, None] <= head[:, None, :])
    highest = len(levels) - 1 - is_shown[:, ::-1].argmax(axis=1)
    xs, zs = np.indices(highest.shape)
    rise = np.where(is_shown.any(axis=1), levels[highest] + 1 - floor_y, -len(levels) - 10)
    return terrain.blocks[xs, highest, zs], rise, ~is_reached & (rise > 1)


def _chequered(side: int) -> Array:
    squares = np.indices((side, side)) * 2 // side
    return np.where((squares.sum(axis=0) % 2)[..., None], 0.75, 1) * rgb(GOAL_COLOUR)
