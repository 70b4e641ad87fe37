"""Who stands where when an episode begins. A seed gives the same start in both worlds."""

import math
from typing import NamedTuple

import numpy as np

from core import rules
from core.compiled import inner_kernel, kernel
from core.experiment.fight import Fight
from core.kinds.mobs import MOB_NAMES, MOBS
from core.records import Array, Struct, Table, table
from core.rng import Rng, random_between, random_index, reseed, uniform

WALL_CLEARANCE = 0.5  # blocks from the arena's bounds to a random start
MOST_TRIES = 2000  # after so many, each asks for a little less distance
RELENTING = 0.99
ABSENT = -1  # in place of the kind of a mob that takes no part in an episode


class Start(Struct):
    x: float  # in a plan, NaN where the start is random
    y: float  # above the floor
    z: float
    yaw: float
    kind: int
    choices: int  # in a plan, how many kinds it is drawn from


class StartPlan(NamedTuple):
    fixed: Table[Start]  # the player, and then each mob
    kinds: Array  # for each of them, the kinds that it may be
    heights: Array  # of the player's safe floor and the mobs', at [x, z] from the corner; else NaN
    corner: tuple[int, int]
    distance: float
    opponents: tuple[int, int]  # the fewest and the most

    @classmethod
    def of(cls, fight: Fight, distance: float) -> StartPlan:
        choices = [("Zombie",), *(mob.kinds for mob in fight.mobs)]  # the player is as wide as one
        fixed = table(Start, len(choices))
        kinds = np.zeros((len(choices), max(map(len, choices))), np.int64)
        starts = [fight.player_start, *(mob.start for mob in fight.mobs)]
        for row, (start, names) in enumerate(zip(starts, choices, strict=True)):
            x, z, yaw = start.pose if start else (math.nan,) * 3
            fixed[row] = (x, start.y - fight.floor_y if start else 0, z, yaw, 0, len(names))
            kinds[row, : len(names)] = list(map(MOB_NAMES.index, names))
        area, heights = fight.start_area, fight.start_floor - fight.floor_y
        corner = (area.min_x, area.min_z)
        return cls(fixed, kinds, heights, corner, float(distance), fight.opponent_counts)

    def draw(self, seed: int) -> Table[Start]:
        """The player, and then each mob."""
        rng: Table[Rng] = table(Rng, 1)
        starts = self.fixed.copy()
        draw_start(self, rng[0], seed, starts)
        return starts


@inner_kernel
def _floor_under(heights: Array, x: float, z: float, half_width: float) -> float:
    """Its height, if it is safe and level under all of a body; else NaN."""
    low_x, high_x = math.floor(x - half_width), math.floor(x + half_width)
    low_z, high_z = math.floor(z - half_width), math.floor(z + half_width)
    if min(low_x, low_z) < 0 or high_x >= heights.shape[0] or high_z >= heights.shape[1]:
        return math.nan
    height: float = heights[low_x, low_z]
    for cell_x in range(low_x, high_x + 1):
        for cell_z in range(low_z, high_z + 1):
            if heights[cell_x, cell_z] != height:
                return math.nan
    return height


@kernel
def draw_start(plan: StartPlan, rng: Rng, seed: int, starts: Table[Start]) -> None:
    reseed(rng, seed)
    _, width, depth = plan.heights.shape
    fewest, most = plan.opponents
    count = random_between(rng, plan.opponents) if fewest < most else most
    for index in range(len(starts)):
        starts[index] = plan.fixed[index]
        start, player = starts[index], starts[0]
        if count < index <= most:
            start.kind = ABSENT
            continue
        start.kind = plan.kinds[index, random_index(rng, start.choices) if start.choices > 1 else 0]
        half_width = max(rules.HALF_WIDTH, MOBS[start.kind].width / 2)
        distance, tries = plan.distance * (index > 0), 0
        while math.isnan(start.x):
            x = uniform(rng, WALL_CLEARANCE, width - WALL_CLEARANCE)
            z = uniform(rng, WALL_CLEARANCE, depth - WALL_CLEARANCE)
            start.yaw = uniform(rng, -180.0, 180.0)
            start.y = _floor_under(plan.heights[min(index, 1)], x, z, half_width)
            x, z = x + plan.corner[0], z + plan.corner[1]
            is_too_near = (x - player.x) ** 2 + (z - player.z) ** 2 < distance**2
            if not (is_too_near or math.isnan(start.y)):
                start.x, start.z = x, z
            tries += is_too_near
            distance *= RELENTING if tries > MOST_TRIES else 1
