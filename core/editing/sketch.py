"""An arena as it is being drawn: a mission's world with changed columns, and who stands where."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property

import numpy as np

from core import rules
from core.editing.mission_xml import cuboids_between, redrawn
from core.errors import InputError
from core.experiment.mission import Mission
from core.experiment.places import Bounds, Pose, Spawn
from core.experiment.settings import MOST_MOBS
from core.experiment.terrain import Terrain
from core.kinds.blocks import BLOCK_KINDS, SOLID, Material
from core.kinds.mobs import MOB_KINDS
from core.records import Array

OPEN_RADIUS = 12  # blocks around the start that can be painted in an open field
OPEN_WALL = 3  # blocks high, where there is no roof
FLOOR_BLOCK = "stone"

Cell = tuple[int, int]  # x and z


class Tile(Enum):
    """What a column can be made, by the block that it takes. None of them can catch fire."""

    FLOOR = "air"
    WALL = "cobblestone"
    PILLAR = "quartz_block"
    STEP = "sandstone"
    LAVA = "lava"
    WATER = "water"


@dataclass(frozen=True)
class Sketch:
    """It never changes, so earlier ones serve to undo."""

    source: Mission
    unpainted: Terrain  # the part of the source's that can be painted
    terrain: Terrain
    player: Spawn
    mobs: tuple[Spawn, ...]

    @classmethod
    def of(cls, mission: Mission) -> Sketch:
        landscape = mission.landscape
        player = _player_of(mission)
        terrain = _paintable(landscape.terrain, _area_of(mission), math.floor(player.y))
        return cls(mission, terrain, terrain, player, landscape.mobs)

    @property
    def floor_y(self) -> int:
        return math.floor(self.source.landscape.start_y)

    @cached_property
    def mission(self) -> Mission:
        source, is_unpainted = self.source, self.terrain == self.unpainted
        if is_unpainted and (self.player, self.mobs) == (_player_of(source), source.landscape.mobs):
            return source
        cuboids = cuboids_between(self.unpainted, self.terrain)
        return redrawn(source, cuboids, self.mobs, self.player)

    def holds(self, cell: Cell) -> bool:
        area = self.terrain.bounds
        return area.min_x <= cell[0] < area.max_x and area.min_z <= cell[1] < area.max_z

    def painted(self, cells: Iterable[Cell], tile: Tile) -> Sketch:
        """Whoever stood there steps aside, or onto the new ground."""
        if not self.source.landscape.is_known:
            raise InputError(
                "This mission's world is not a flat one, so it cannot be painted. "
                "To put a room in its place, give the arena a width and a depth."
            )
        if not (chosen := {cell for cell in cells if self.holds(cell)}):
            return self
        terrain, floor = self.terrain, self.floor_y - self.terrain.origin[1]
        xs, zs = (np.array([*chosen]) - terrain.origin[::2]).T
        columns, kinds = terrain.blocks[xs, :, zs], terrain.kinds[xs, :, zs]
        air, ground, own = (
            terrain.materials.index(Material(name)) for name in ("air", FLOOR_BLOCK, tile.value)
        )
        is_liquid = tile in (Tile.LAVA, Tile.WATER)
        if (bed := floor - 1 - is_liquid) >= 0:
            columns[kinds[:, bed] != SOLID, bed] = ground
        columns[:, floor : floor + self._height] = air
        height = {Tile.STEP: 1, Tile.WALL: self._height, Tile.PILLAR: self._height}.get(tile, 0)
        columns[:, max(0, floor - is_liquid) : floor + height] = own
        blocks = terrain.blocks.copy()
        blocks[xs, :, zs] = columns
        return replace(self, terrain=replace(terrain, blocks=blocks))._settled_near(chosen)

    def with_player(self, cell: Cell, yaw: float) -> Sketch:
        return replace(self, player=self._standing("", cell, yaw))

    def with_mob(self, kind: str, cell: Cell, yaw: float | None = None) -> Sketch:
        """In place of any in that cell. Without a `yaw` it faces the player."""
        others = self.without_mobs([cell]).mobs
        if len(others) >= MOST_MOBS:
            raise InputError(f"A fight has at most {MOST_MOBS} mobs.")
        if yaw is None:
            yaw = yaw_toward(Pose(cell[0] + 0.5, cell[1] + 0.5), self.player.pose)
        return replace(self, mobs=(*others, self._standing(kind, cell, yaw)))

    def without_mobs(self, cells: Sequence[Cell]) -> Sketch:
        return replace(self, mobs=tuple(mob for mob in self.mobs if cell_of(mob.pose) not in cells))

    @cached_property
    def _height(self) -> int:
        """Of the space above the floor, up to the roof over the mission's own start."""
        x, y, z = self.unpainted.index(*_place_of(_player_of(self.source)))
        floor = self.floor_y - self.unpainted.origin[1]
        roof = np.flatnonzero(self.unpainted.by_kind("top")[x, y + 2 :, z])
        return y + 2 + int(roof[0]) - floor if len(roof) else OPEN_WALL

    @cached_property
    def _is_free(self) -> Array:
        """For each column, whether one can stand there unharmed, on the floor or on a step."""
        floor, kinds = self.floor_y - self.terrain.origin[1], self.terrain.kinds
        tops, is_harmful = (
            np.array([getattr(kind, name) for kind in BLOCK_KINDS])[kinds[:, : floor + 2]]
            for name in ("top", "is_harmful")
        )
        has_room = (tops[:, floor] <= 1) & (tops[:, floor + 1] == 0)
        ground = floor + 1 - (tops > 0)[:, ::-1].argmax(axis=1)
        is_exposed = np.arange(floor + 2)[:, None] >= ground[:, None]
        is_free: Array = has_room & tops.any(axis=1) & ~(is_harmful & is_exposed).any(axis=1)
        return is_free

    def _standing(self, kind: str, cell: Cell, yaw: float) -> Spawn:
        origin_x, _, origin_z = self.terrain.origin
        if not (self.holds(cell) and self._is_free[cell[0] - origin_x, cell[1] - origin_z]):
            raise InputError("Nobody can start there. Choose floor, a step or water.")
        return self._landed(Spawn(kind, Pose(cell[0] + 0.5, cell[1] + 0.5, yaw), self.floor_y + 1))

    def _landed(self, spawn: Spawn) -> Spawn:
        row = MOB_KINDS.get(spawn.kind)
        size = (row.width, row.height) if row else (2 * rules.HALF_WIDTH, rules.PLAYER_HEIGHT)
        x, y, z = self.terrain.settled(*_place_of(spawn), *size) or _place_of(spawn)
        return Spawn(spawn.kind, Pose(x, z, spawn.pose.yaw), y)

    def _settled_near(self, cells: set[Cell]) -> Sketch:
        free = np.argwhere(self._is_free) + self.terrain.origin[::2]
        taken = {cell_of(each.pose) for each in (self.player, *self.mobs)}

        def settled(spawn: Spawn) -> Spawn:
            if (own := cell_of(spawn.pose)) not in cells:
                return spawn
            by_distance = free[np.argsort(((free - own) ** 2).sum(axis=1), kind="stable")]
            for x, z in by_distance[: len(taken) + 1].tolist():
                if (x, z) == own or (x, z) not in taken:
                    taken.add((x, z))
                    return self._standing(spawn.kind, (x, z), spawn.pose.yaw)
            raise InputError("That would leave no room to stand.")

        return replace(self, player=settled(self.player), mobs=tuple(map(settled, self.mobs)))


def cell_of(pose: Pose) -> Cell:
    return math.floor(pose.x), math.floor(pose.z)


def yaw_toward(viewer: Pose, target: Pose) -> float:
    """In whole degrees."""
    return float(round(math.degrees(math.atan2(viewer.x - target.x, target.z - viewer.z))))


def _place_of(spawn: Spawn) -> tuple[float, float, float]:
    return spawn.pose.x, spawn.y, spawn.pose.z


def _player_of(mission: Mission) -> Spawn:
    return Spawn("", mission.landscape.start or Pose(0.5, 0.5), mission.landscape.start_y)


def _area_of(mission: Mission) -> Bounds:
    """The arena with its walls, and whatever else is drawn near it."""
    landscape, terrain = mission.landscape, mission.landscape.terrain
    arena, start = landscape.ground.arena, _player_of(mission).pose
    area = arena.grown(1) if arena else Bounds.around(start, OPEN_RADIUS)
    drawn = np.argwhere((terrain.blocks != terrain.blocks[:1, :, :1]).any(axis=1))
    if len(drawn):
        low, high = (drawn.min(0) + terrain.origin[::2], drawn.max(0) + terrain.origin[::2] + 1)
        area = area.joined(Bounds(*low.tolist(), *high.tolist()))
    return area


def _paintable(terrain: Terrain, area: Bounds, floor_y: int) -> Terrain:
    """That area, from under a pool's bed to above an open wall, with every tile's block known."""
    low = max(0, min(terrain.origin[1], floor_y - 2))
    high = max(terrain.origin[1] + terrain.blocks.shape[1], floor_y + OPEN_WALL + 3)
    spans = ((area.min_x, area.max_x), (low, high), (area.min_z, area.max_z))
    # Beyond its edges, a terrain's outermost blocks repeat.
    indices = (
        np.clip(np.arange(*span) - origin, 0, size - 1)
        for span, origin, size in zip(spans, terrain.origin, terrain.blocks.shape, strict=True)
    )
    ours = map(Material, (FLOOR_BLOCK, *(tile.value for tile in Tile)))
    materials = tuple(dict.fromkeys([*terrain.materials, *ours]))
    return Terrain(materials, terrain.blocks[np.ix_(*indices)], (area.min_x, low, area.min_z))
