"""Scenes that no world is playing: taken from a trajectory, or laid out on a grid."""

import math
from typing import NamedTuple

import numpy as np

from core import rules
from core.agents import Agent
from core.agents.agent import checked_state_values, checked_values
from core.compiled import kernel
from core.experiment.experiment import Experiment
from core.experiment.fight import Fight
from core.experiment.places import Pose
from core.experiment.roster import with_figures
from core.kinds.mobs import MOB_NAMES, MobKind
from core.records import Array, Table
from core.storage.trajectory import ACTION, TICK, Trajectory
from core.tasks.reflex import note_controls
from core.tasks.scene import Scene
from core.tasks.sightings import note_sightings
from core.worlds.contract import Controls, Snapshots
from core.worlds.geometry import bearing, nearest_living, squared_distance

MOST_SCENES = 256  # in one question, so the arenas for which an inspected agent must be made


def scene_at(trajectory: Trajectory, frame: int, bow_slot: int | None = None) -> Scene:
    """What the agent knew at the decision that is in force at `frame`."""
    row, ticks = trajectory.decision_at(frame), trajectory.players["tick"]

    def snapshot(decision: int) -> Snapshots:
        at = min(int(np.searchsorted(ticks, trajectory.trace[max(0, decision), TICK])), frame)
        return Snapshots(
            trajectory.players[at : at + 1].copy(), trajectory.mobs[at : at + 1].copy()
        )

    scene = Scene.around(snapshot(row))._replace(before=snapshot(row - 1))
    action_state = scene.action_states[0]
    if row >= 1:
        action_state.action = int(trajectory.trace[row - 1, ACTION])
    if row >= 2:
        action_state.previous_action = int(trajectory.trace[row - 2, ACTION])
    bow_slot = -1 if bow_slot is None else bow_slot
    earlier = slice(int(np.searchsorted(ticks, scene.now.players[0].tick)))
    frames = Snapshots(trajectory.players[earlier], trajectory.mobs[earlier])
    _recall(bow_slot, scene, trajectory.controls[earlier], frames)
    return scene


@kernel
def _recall(bow_slot: int, scene: Scene, answers: Table[Controls], frames: Snapshots) -> None:
    for frame, player in enumerate(frames.players):
        note_controls(bow_slot, scene.action_states[0], answers[frame], player.tick)
        note_sightings(player, frames.mobs[frame], scene.sightings[0])


def repeated(scene: Scene, times: int) -> Scene:
    """Copies of a one-arena scene."""
    rows = np.zeros(times, np.int64)
    now, before = (Snapshots(seen.players[rows], seen.mobs[rows]) for seen in scene[:2])
    return Scene(now, before, scene.action_states[rows], scene.sightings[rows])


def first_opponent(experiment: Experiment) -> MobKind:
    names = [kind.name for kind in experiment.fight.opposing_kinds]
    return with_figures(names[0] if names else MOB_NAMES[0], experiment.settings.mobs)


def _viewpoint(fight: Fight) -> Pose:
    """In mid-arena; but where the mobs keep to their own side, in the player's and facing them."""
    area, (own, theirs) = fight.start_area, np.isfinite(fight.start_floor)
    if np.array_equal(own, theirs):
        return Pose(*area.centre[:2])
    (x, z), (far_x, far_z) = (np.argwhere(side).mean(axis=0) + 0.5 for side in (own, theirs))
    return Pose(area.min_x + x, area.min_z + z, math.degrees(math.atan2(x - far_x, far_z - z)))


def duels(experiment: Experiment, distances: Array, angles: Array, turns_mob: bool) -> Scene:
    """A rested player, and one healthy opponent walking at each distance.

    The angle is its bearing, or with `turns_mob` how far it looks past the player.
    """
    now, kind = Snapshots.blank(len(distances), 1), first_opponent(experiment)
    now.players["x"], now.players["z"], now.players["yaw"] = pose = _viewpoint(experiment.fight)
    now.players["health"] = rules.PLAYER_HEALTH
    bearings = np.radians(pose.yaw + angles * (not turns_mob))[:, None]
    now.mobs["x"] = now.players["x"][:, None] - distances[:, None] * np.sin(bearings)
    now.mobs["z"] = now.players["z"][:, None] + distances[:, None] * np.cos(bearings)
    now.mobs["yaw"] = pose.yaw + 180 + angles[:, None]
    now.mobs["health"], now.mobs["present"] = kind.health, True
    now.mobs["kind"] = MOB_NAMES.index(kind.name)

    scene = Scene.around(now)
    ticks = now.players["tick"] = experiment.settings.task.decision_ticks
    walked = ticks * rules.walking_step(kind.speed)
    scene.before.mobs["x"] += walked * np.sin(np.radians(now.mobs["yaw"]))
    scene.before.mobs["z"] -= walked * np.cos(np.radians(now.mobs["yaw"]))
    return scene


class Appraisal(NamedTuple):
    """What an agent makes of some scenes, a row each."""

    values: Array  # of each action: its Q-value, or else its probability
    state_values: Array  # the best Q-value, or else the agent's own estimate
    has_probabilities: bool


def appraise(agent: Agent, scene: Scene) -> Appraisal:
    features = agent.task.observe(scene, np.arange(len(scene.action_states)))
    values, own = checked_values(agent, features), checked_state_values(agent, features)
    return Appraisal(values, own if len(own) else values.max(axis=1), len(own) > 0)


def nearest_mob(scene: Scene) -> Array:
    """A row an arena: its distance, its bearing, and the player's bearing from it."""
    rows = np.empty((len(scene.action_states), 3))
    _measure_nearest(scene.now, rows)
    return rows


@kernel
def _measure_nearest(now: Snapshots, rows: Array) -> None:
    for arena in range(len(rows)):
        player, mobs = now.players[arena], now.mobs[arena]
        mob = mobs[nearest_living(player, mobs)]
        rows[arena, 0] = math.sqrt(squared_distance(player, mob))
        rows[arena, 1], rows[arena, 2] = bearing(player, mob), bearing(mob, player)
