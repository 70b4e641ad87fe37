"""Moves the fighters of a frozen scene about, and asks the policy what it would do."""

from typing import NamedTuple

import numpy as np

from core import rules
from core.agents import Agent
from core.experiment.places import Bounds, Pose
from core.inspection.scenes import appraise, nearest_mob, repeated
from core.records import Array
from core.tasks import Action, Scene
from core.worlds.contract import View

PLAYER = -1  # where a mob's column is asked for
SPOTS_ACROSS = 14


class Reading(NamedTuple):
    actions: tuple[Action, ...]
    values: Array  # of each action, in the scene as it is
    state_value: float | None  # where those are probabilities
    # The same scene with the player standing at each spot of a grid:
    spots: Array  # (x, z)
    spacing: float
    best_actions: Array
    best_values: Array
    yaws: Array  # where the player would face there


def fighter(scene: Scene, who: int, earlier: bool = False) -> View:
    snapshots = scene.before if earlier else scene.now
    return snapshots.players[0] if who == PLAYER else snapshots.mobs[0][who]


def moved(scene: Scene, who: int, pose: Pose, walls: Bounds) -> Scene:
    """A copy with one fighter at `pose`, within the walls, and as fast as before."""
    copy = repeated(scene, 1)
    now, before = fighter(copy, who), fighter(copy, who, earlier=True)
    x = min(max(pose.x, walls.min_x + rules.HALF_WIDTH), walls.max_x - rules.HALF_WIDTH)
    z = min(max(pose.z, walls.min_z + rules.HALF_WIDTH), walls.max_z - rules.HALF_WIDTH)
    before.x, before.z = before.x + x - now.x, before.z + z - now.z
    now.x, now.z, now.yaw = x, z, pose.yaw
    return copy


def read(agent: Agent, scene: Scene) -> Reading:
    area = agent.task.experiment.fight.start_area
    spacing = max(area.size) / SPOTS_ACROSS
    xs = np.arange(area.min_x + spacing / 2, area.max_x, spacing)
    zs = np.arange(area.min_z + spacing / 2, area.max_z, spacing)
    spots = np.stack(np.meshgrid(xs, zs), axis=-1).reshape(-1, 2)

    everywhere = repeated(scene, 1 + len(spots))
    for snapshots in everywhere[:2]:
        for axis, name in enumerate("xz"):
            snapshots.players[name][1:] += spots[:, axis] - scene.now.players[name][0]
    yaws = everywhere.now.players["yaw"][1:]
    if agent.task.faces_mob:
        yaws += nearest_mob(everywhere)[1:, 1]
    values, state_values, has_probabilities = appraise(agent, everywhere)
    here = (values[0], float(state_values[0]) if has_probabilities else None)
    best = (values[1:].argmax(1), state_values[1:])
    return Reading(agent.task.actions, *here, spots, spacing, *best, yaws)
