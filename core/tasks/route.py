"""The way to a goal that must be reached, around walls, hazards and whatever else would lose."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from core.compiled import subroutine
from core.experiment.fight import Fight
from core.experiment.goal import footholds_meeting, footholds_of_goal
from core.records import Array
from core.worlds.contract import View


class Route(NamedTuple):
    landings: Array  # for each cell, the foothold onto which a body in it falls; else -1
    origin: tuple[int, int, int]  # of that first cell, as in a Snapshot
    # For each foothold: the (x, z) to head for, and the blocks left from there; NaN without a way.
    ways: Array

    @classmethod
    def of(cls, fight: Fight) -> Route:
        if not fight.goal.wins:
            return cls(np.full((1, 1, 1), -1, np.int32), (0, 0, 0), np.empty((0, 3)))
        terrain, ground, footholds = fight.terrain, fight.ground, fight.ground.footholds
        (x, y, z), (xs, _, zs) = terrain.origin, footholds.cells
        aims, is_goal = np.column_stack([xs + x + 0.5, zs + z + 0.5]), np.zeros(len(xs), np.bool_)
        for trigger in fight.goal.wins:
            meeting = footholds_of_goal(trigger, terrain, ground)
            is_goal |= meeting
            if trigger.place:
                aims[meeting] = trigger.place[::2]
        is_open = ground.is_reached & ~footholds.is_harmful
        for trigger in fight.goal.losses:
            is_open &= ~footholds_meeting(trigger, terrain, ground)

        nexts, steps = _search_back(footholds.steps, is_goal, is_open)
        ways = np.column_stack([aims[nexts], steps[nexts]])
        ways[nexts < 0] = np.nan
        return cls(footholds.landings, (x, y - fight.floor_y, z), ways)


def _search_back(neighbours: Array, is_goal: Array, is_open: Array) -> tuple[Array, Array]:
    """Breadth first, from the goals: each foothold's next, or -1, and its steps to a goal.

    A foothold that is not open leads to one that is, but no way passes through it.
    """
    sources: list[list[int]] = [[] for _ in range(len(neighbours) + 1)]  # the last stands for -1
    for foothold, targets in enumerate(neighbours.tolist()):
        for target in targets:
            sources[target].append(foothold)
    nexts, steps = np.where(is_goal, np.arange(len(is_goal)), -1).tolist(), [0] * len(is_goal)
    pending = deque(np.flatnonzero(is_goal).tolist())
    while pending:
        foothold = pending.popleft()
        for source in sources[foothold]:
            if nexts[source] < 0:
                nexts[source], steps[source] = foothold, steps[foothold] + 1
                pending.extend([source] if is_open[source] else [])
    return np.array(nexts), np.array(steps)


@subroutine
def way_from(route: Route, player: View) -> tuple[float, float, float]:
    """The blocks that are left to walk, and the direction (x, z) in which to go; NaN if unknown."""
    (width, height, depth), (left, bottom, top) = route.landings.shape, route.origin
    x, z = math.floor(player.x) - left, math.floor(player.z) - top
    y = min(max(math.floor(player.y + 0.5) - bottom, 0), height - 1)
    if not (0 <= x < width and 0 <= z < depth) or route.landings[x, y, z] < 0:
        return math.nan, 0.0, 0.0
    way = route.ways[route.landings[x, y, z]]
    to_x, to_z = way[0] - player.x, way[1] - player.z
    distance = math.sqrt(to_x**2 + to_z**2) + 1e-6
    return way[2] + distance, to_x / distance, to_z / distance
