"""Places in Minecraft's coordinates: yaw 0 faces +z, and yaw 90 faces -x."""

from typing import NamedTuple

Point = tuple[int, int, int]


class Pose(NamedTuple):
    x: float
    z: float
    yaw: float = 0.0


class Bounds(NamedTuple):
    """The inner faces of an arena's walls. Blocks -2 to 3 give -2 and 4."""

    min_x: int
    min_z: int
    max_x: int
    max_z: int

    @classmethod
    def around(cls, pose: Pose, radius: int) -> Bounds:
        x, z = round(pose.x), round(pose.z)
        return cls(x - radius, z - radius, x + radius, z + radius)

    @property
    def size(self) -> tuple[int, int]:
        return self.max_x - self.min_x, self.max_z - self.min_z

    @property
    def centre(self) -> Pose:
        return Pose((self.min_x + self.max_x) / 2, (self.min_z + self.max_z) / 2)

    def holds(self, pose: Pose) -> bool:
        return self.min_x <= pose.x <= self.max_x and self.min_z <= pose.z <= self.max_z

    def grown(self, margin: int) -> Bounds:
        min_x, min_z, max_x, max_z = self
        return Bounds(min_x - margin, min_z - margin, max_x + margin, max_z + margin)

    def joined(self, *others: Bounds) -> Bounds:
        """The smallest that hold all of them."""
        min_xs, min_zs, max_xs, max_zs = zip(self, *others, strict=True)
        return Bounds(min(min_xs), min(min_zs), max(max_xs), max(max_zs))


class Spawn(NamedTuple):
    kind: str  # as Malmo names it: "Zombie"
    pose: Pose
    y: float  # of its feet
