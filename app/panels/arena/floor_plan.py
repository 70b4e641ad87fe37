"""The terrain from above, as an image with a pixel for each column of blocks."""

from functools import lru_cache

import numpy as np
from PySide6.QtGui import QColor, QImage

from app.theme import Colours
from core.experiment.fight import Fight
from core.experiment.goal import Goal, footholds_of_goal
from core.experiment.places import Bounds
from core.experiment.survey import Ground
from core.experiment.terrain import Terrain
from core.kinds.blocks import BLOCK_KINDS
from core.records import Array

BLOCK_COLOURS = {
    "lava": "#e25822",
    "fire": "#f5a623",
    "magma": "#a33b1c",
    "cactus": "#4f7d2b",
    "water": "#3f76e4",
    "ice": "#a5d8ff",
    "web": "#d9d9e3",
    "soul_sand": "#6b5443",
    "fence": "#9c7a4a",
    "mob_spawner": "#5b3f8c",
}
GOAL_COLOUR = "#f2d13a"
SHADE_PER_BLOCK = 0.16  # higher ground is blended toward the walls' colour, and lower toward black


def floor_plan(fight: Fight, colours: Colours) -> tuple[Bounds, QImage] | None:
    """The area that the image covers, and the image. None where there is nothing but floor."""
    if fight.is_bare_floor and not (fight.goal.wins or fight.spawners):
        return None
    return _plan(
        fight.terrain, fight.ground, fight.goal, fight.floor_y, colours.floor, colours.faint
    )


def terrain_plan(terrain: Terrain, floor_y: int, colours: Colours) -> tuple[Bounds, QImage]:
    """All of a terrain, whether or not one can get there."""
    return _plan(terrain, None, None, floor_y, colours.floor, colours.faint)


def _rgb(colour: str) -> Array:
    return np.array([QColor(colour).red(), QColor(colour).green(), QColor(colour).blue()], float)


@lru_cache(maxsize=4)
def _plan(
    terrain: Terrain, ground: Ground | None, goal: Goal | None, floor_y: int, floor: str, wall: str
) -> tuple[Bounds, QImage]:
    # Each column shows its highest block that is no higher than the player's head would be there.
    levels = np.arange(terrain.blocks.shape[1]) + terrain.origin[1]
    reached = ground.reached if ground else np.full(terrain.blocks.shape[::2], np.nan)
    is_reached = ~np.isnan(reached)
    head = np.where(is_reached, reached, np.nanmax(reached, initial=floor_y)) + 1
    is_shown = (terrain.kinds != 0) & (levels[:, None] <= head[:, None, :])
    highest = len(levels) - 1 - is_shown[:, ::-1].argmax(axis=1)
    xs, zs = np.indices(highest.shape)

    rise = np.where(is_shown.any(axis=1), levels[highest] + 1 - floor_y, -np.inf)[..., None]
    share = np.clip(SHADE_PER_BLOCK * np.abs(rise), 0, 0.6)
    pixels = (1 - share) * _rgb(floor) + share * (rise > 0) * _rgb(wall)
    pixels[~is_reached & (rise[..., 0] > (0 if ground else 1))] = _rgb(wall)
    kinds = np.array([kind.name for kind in BLOCK_KINDS])[terrain.kinds[xs, highest, zs]]
    names = np.array([each.name for each in terrain.materials])[terrain.blocks[xs, highest, zs]]
    for name, colour in BLOCK_COLOURS.items():
        pixels[(kinds == name) | (names == name)] = _rgb(colour)
    for trigger in goal.wins if goal else ():
        assert ground
        heights = ground.heights_of(footholds_of_goal(trigger, terrain, ground))
        pixels[~np.isnan(heights)] = _rgb(GOAL_COLOUR)

    area, (left, _, top) = (ground and ground.arena) or terrain.bounds, terrain.origin
    pixels = pixels[area.min_x - left : area.max_x - left, area.min_z - top : area.max_z - top]
    data, (width, depth) = pixels.transpose(1, 0, 2).astype(np.uint8).tobytes(), area.size
    return area, QImage(data, width, depth, 3 * width, QImage.Format.Format_RGB888).copy()
