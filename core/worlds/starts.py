"""Where everyone stands when an episode begins. A seed gives the same start in both worlds."""

from typing import NamedTuple

import numpy as np

from core.compiled import kernel
from core.experiment.fight import Fight
from core.records import Array, Table, table
from core.rng import Rng, reseed, uniform

WALL_CLEARANCE = 0.5  # blocks from a wall to a random start


class StartPlan(NamedTuple):
    fixed: Array  # (x, z, yaw) of the player and then each mob; NaN where it is random
    area: Array  # min x, min z, max x, max z
    distance: float

    @classmethod
    def of(cls, fight: Fight, distance: float) -> "StartPlan":
        fixed = np.full((1 + len(fight.mobs), 3), np.nan)
        if fight.player_start:
            fixed[0] = fight.player_start
        if fight.mob_starts:
            fixed[1:] = fight.mob_starts
        area = np.add(fight.start_area, WALL_CLEARANCE * np.array([1, 1, -1, -1]))
        return cls(fixed, area, float(distance))

    def draw(self, seed: int) -> Array:
        """(x, z, yaw) of the player and then each mob."""
        rng: Table[Rng] = table(Rng, 1)
        poses = np.empty_like(self.fixed)
        draw_start(self, rng[0], seed, poses)
        return poses


@kernel
def draw_start(plan: StartPlan, rng: Rng, seed: int, poses: Array) -> None:
    reseed(rng, seed)
    for index in range(len(poses)):
        x, z, yaw = plan.fixed[index, 0], plan.fixed[index, 1], plan.fixed[index, 2]
        placed = not np.isnan(x)
        while not placed:
            x = uniform(rng, plan.area[0], plan.area[2])
            z = uniform(rng, plan.area[1], plan.area[3])
            yaw = uniform(rng, -180.0, 180.0)
            apart = (x - poses[0, 0]) ** 2 + (z - poses[0, 1]) ** 2
            placed = index == 0 or apart >= plan.distance**2
        poses[index, 0], poses[index, 1], poses[index, 2] = x, z, yaw
