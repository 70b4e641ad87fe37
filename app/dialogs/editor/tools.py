"""The editor's tools, and what a drag of the mouse does with each."""

import itertools
import math
from enum import Enum

import numpy as np

from core.editing.draft import Draft
from core.editing.sketch import Cell, Tile, cell_of, yaw_toward
from core.experiment.places import Pose

PILLAR_SIDE = 2  # blocks
_PAINTING_HINT = "Drag to paint, or with Shift to fill a rectangle. The right button erases."
_PLACING_HINT = "Click to place, and drag to turn. The right button erases."


class Tool(Enum):
    WALL = "Wall"
    PILLAR = "Pillar"
    STEP = "Step"
    LAVA = "Lava"
    WATER = "Water"
    ERASE = "Erase"
    PLAYER = "Player"
    MOB = "Mob"

    @property
    def tile(self) -> Tile | None:
        return Tile.FLOOR if self is Tool.ERASE else Tile.__members__.get(self.name)

    @property
    def hint(self) -> str:
        if self is Tool.ERASE:
            return "Click a mob to remove it, or drag to lay plain floor."
        return _PAINTING_HINT if self.tile else _PLACING_HINT

    def cells_at(self, place: Pose) -> list[Cell]:
        """Those that a click there would change."""
        side = PILLAR_SIDE if self is Tool.PILLAR else 1
        x, z = cell_of(Pose(place.x - (side - 1) / 2, place.z - (side - 1) / 2))
        return list(itertools.product(range(x, x + side), range(z, z + side)))


class Stroke:
    """One drag, from the draft as it was before."""

    def __init__(self, before: Draft, tool: Tool, kind: str, start: Pose, fills: bool) -> None:
        self._before, self._tool, self._kind, self._fills = before, tool, kind, fills
        self._start = self._last = start
        self._cells: set[Cell] = set()

    def to(self, place: Pose) -> Draft:
        """The draft once the mouse has come so far."""
        draft, tool, cell = self._before, self._tool, cell_of(self._start)
        if tool is Tool.ERASE and draft.has_mob_in(cell):
            return draft.without_mob(cell)
        if tool.tile:
            return draft.painted(self._painted(place), tool.tile)
        is_dragged = cell_of(place) != cell
        yaw = yaw_toward(Pose(cell[0] + 0.5, cell[1] + 0.5), place) if is_dragged else None
        if tool is Tool.MOB:
            return draft.with_mob(self._kind, cell, yaw)
        return draft.with_player(cell, draft.shown.player.pose.yaw if yaw is None else yaw)

    def _painted(self, place: Pose) -> set[Cell]:
        if self._fills:
            corners = zip(cell_of(self._start), cell_of(place), strict=True)
            xs, zs = (range(min(ends), max(ends) + 1) for ends in corners)
            return set(itertools.product(xs, zs))
        # The mouse may have jumped, and a wall must have no gaps.
        points = 2 + math.ceil(4 * math.dist(self._last[:2], place[:2]))
        for x, z in np.linspace(self._last[:2], place[:2], points).tolist():
            self._cells.update(self._tool.cells_at(Pose(x, z)))
        self._last = place
        return self._cells
