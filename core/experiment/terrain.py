"""A world's blocks. Beyond its edges, the outermost blocks repeat for ever."""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.experiment.places import Bounds, Point
from core.kinds.blocks import BLOCK_KINDS, BLOCKS, Material, block_number
from core.records import Array

WORLD_HEIGHT = 256
ROOM_HEIGHT = 4
SKY_LEVELS = 3  # of air that are kept above the highest block
SHIFT_BLOCKS = 3  # how far a body is moved to free it from a wall


@dataclass(frozen=True)
class Terrain:
    materials: tuple[Material, ...]
    blocks: Array = field(compare=False, repr=False)  # an index into `materials` at [x, y, z]
    origin: Point  # of blocks[0, 0, 0]
    digest: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        digest = hashlib.sha1(self.blocks.tobytes(), usedforsecurity=False)
        object.__setattr__(self, "digest", f"{self.blocks.shape} {digest.hexdigest()}")

    @classmethod
    def flat(cls, floor_y: int) -> Terrain:
        column = np.array([1] + [0] * SKY_LEVELS, np.uint16).reshape(1, -1, 1)
        return cls((Material("air"), Material("stone")), column, (0, floor_y - 1, 0))

    @classmethod
    def room(cls, inside: Bounds, floor_y: int, block: str) -> Terrain:
        width, depth = inside.size
        hollow = np.zeros((width, ROOM_HEIGHT, depth), np.uint16)
        blocks = np.pad(np.pad(hollow, 1, constant_values=1), ((1, 1), (0, SKY_LEVELS), (1, 1)))
        origin = (inside.min_x - 2, floor_y - 1, inside.min_z - 2)
        return cls((Material("air"), Material(block)), blocks, origin)

    @property
    def bounds(self) -> Bounds:
        (x, _, z), (width, _, depth) = self.origin, self.blocks.shape
        return Bounds(x, z, x + width, z + depth)

    def columns(self, area: Bounds) -> tuple[Array, ...]:
        """The index of an area in any map by x and z. Beyond the edges, the outermost repeat."""
        xs, zs = (
            np.clip(np.arange(area[axis], area[axis + 2]) - self.origin[2 * axis], 0, size - 1)
            for axis, size in enumerate(self.blocks.shape[::2])
        )
        return np.ix_(xs, zs)

    @cached_property
    def kinds(self) -> Array:
        """Each cell's row in BLOCK_KINDS."""
        return self.by_material(block_number, np.uint8)

    @cached_property
    def kinds_used(self) -> list[int]:
        used: list[int] = np.flatnonzero(np.bincount(self.kinds.ravel())).tolist()
        return used

    def by_material(self, value: Callable[[Material], int], dtype: type = np.bool_) -> Array:
        """A value for each cell."""
        values: Array = np.array([value(each) for each in self.materials], dtype)[self.blocks]
        return values

    def by_kind(self, name: str, dtype: type = np.bool_) -> Array:
        """A column of BLOCK_KINDS for each cell."""
        values: Array = BLOCKS[name].astype(dtype)[self.kinds]
        return values

    def index(self, x: float, y: float, z: float) -> Point:
        """Of the cell that holds a place."""
        x, y, z = (
            min(max(math.floor(at) - low, 0), size - 1)
            for at, low, size in zip((x, y, z), self.origin, self.blocks.shape, strict=True)
        )
        return x, y, z

    def cropped(self, area: Bounds) -> Terrain:
        x, _, z = self.index(area.min_x, 0, area.min_z)
        far_x, _, far_z = self.index(area.max_x, 0, area.max_z)
        origin = (self.origin[0] + x, self.origin[1], self.origin[2] + z)
        return Terrain(self.materials, self.blocks[x : far_x + 1, :, z : far_z + 1].copy(), origin)

    def settled(
        self, x: float, y: float, z: float, width: float, height: float
    ) -> tuple[float, float, float] | None:
        """Where a body that is put there stands, clear of every block. None above the void.

        One that overlaps a block is moved to the nearest free cell, or else upwards.
        """
        for lift, (free_x, free_z) in itertools.product(
            range(WORLD_HEIGHT), _places_around(x, z, width)
        ):
            level = max(y + lift, self.origin[1])
            tops = self._tops_under(free_x, free_z, width)
            reaching = [top for base, top in tops if base < level + height]
            if max(reaching, default=-math.inf) <= level:
                return (free_x, max(reaching), free_z) if reaching else None
        return None

    def _tops_under(self, x: float, z: float, width: float) -> list[tuple[int, float]]:
        """The bottom and the top of each solid cell in the columns that a body overlaps."""
        half = width / 2 - 1e-6
        (low_x, _, low_z), (high_x, _, high_z) = (
            self.index(x + side, 0, z + side) for side in (-half, half)
        )
        kinds = self.kinds[low_x : high_x + 1, :, low_z : high_z + 1]
        tops = enumerate(BLOCKS["top"][kinds].max(axis=(0, 2)).tolist(), self.origin[1])
        return [(base, base + top) for base, top in tops if top]

    @cached_property
    def is_harmful(self) -> Array:
        """The cells that hurt a body in them, or one on top of them."""
        harmful: Array = np.array([kind.is_harmful for kind in BLOCK_KINDS])[self.kinds]
        return harmful


def _places_around(x: float, z: float, width: float) -> Iterator[tuple[float, float]]:
    """The place itself, and then those in which the body fills whole cells, nearest first."""
    yield x, z
    offsets, middle = range(-SHIFT_BLOCKS, SHIFT_BLOCKS + 1), math.ceil(width) / 2 % 1
    places = [(x // 1 + dx + middle, z // 1 + dz + middle) for dx in offsets for dz in offsets]
    yield from sorted(places, key=lambda place: math.dist(place, (x, z)))


def shifted(cells: Array, axis: int, step: int) -> Array:
    """What each cell's neighbour holds, `step` cells along an axis."""
    size = cells.shape[axis]
    neighbours: Array = cells.take(np.clip(np.arange(size) + step, 0, size - 1), axis)
    return neighbours
