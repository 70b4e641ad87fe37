"""The way to a goal that must be reached, around walls and hazards."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from core.compiled import subroutine
from core.experiment.fight import Fight
from core.experiment.goal import columns_meeting
from core.experiment.survey import JUMP_HEIGHT
from core.records import Array


class Route(NamedTuple):
    steps: Array  # from each column at [x, z] to the nearest goal; infinite where there is no way
    x: int  # of steps[0, 0]
    z: int

    @classmethod
    def of(cls, fight: Fight) -> "Route":
        if not fight.goal.wins:
            return cls(np.full((1, 1), np.inf), 0, 0)
        terrain, ground = fight.terrain, fight.ground
        is_goal = np.any([columns_meeting(each, terrain, ground) for each in fight.goal.wins], 0)
        is_safe = is_goal | ~terrain.is_harmful_at(ground.reached)
        return cls(
            _steps_to(is_goal, np.where(is_safe, ground.reached, np.nan)), *terrain.origin[::2]
        )


def _steps_to(is_goal: Array, heights: Array) -> Array:
    """Breadth first, backwards from the goals."""
    floors = np.pad(heights, 1, constant_values=np.nan).tolist()
    steps = np.pad(np.where(is_goal, 0, np.inf), 1, constant_values=np.inf).tolist()
    pending = deque((np.argwhere(is_goal) + 1).tolist())
    while pending:
        x, z = pending.popleft()
        for from_x, from_z in ((x + 1, z), (x - 1, z), (x, z + 1), (x, z - 1)):
            is_new = steps[from_x][from_z] == math.inf
            if is_new and floors[x][z] - floors[from_x][from_z] <= JUMP_HEIGHT:
                steps[from_x][from_z] = steps[x][z] + 1
                pending.append([from_x, from_z])
    return np.array(steps)[1:-1, 1:-1].copy()


@subroutine
def way_from(route: Route, x: float, z: float) -> tuple[float, float, float]:
    """The blocks that are left to walk, and the direction (x, z) in which to go; NaN if unknown."""
    width, depth = route.steps.shape
    x, z = x - route.x, z - route.z
    here_x, here_z = math.floor(x), math.floor(z)
    left, way_x, way_z = math.nan, 0.0, 0.0
    if 0 < here_x < width - 1 and 0 < here_z < depth - 1:
        here, least = route.steps[here_x, here_z], math.inf
        for dx, dz in ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)):
            steps = route.steps[here_x + dx, here_z + dz]
            to_x, to_z = here_x + dx + 0.5 - x, here_z + dz + 0.5 - z
            distance = math.sqrt(to_x**2 + to_z**2) + 1e-6
            if (steps < here or steps == 0) and steps + distance < least:
                left = least = steps + distance
                way_x, way_z = to_x / distance, to_z / distance
    return left, way_x, way_z
