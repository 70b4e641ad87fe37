"""Scenes that no world is playing: taken from a trajectory, or laid out on a grid."""

import math

import numpy as np

from core import rules
from core.agents import Agent
from core.agents.agent import checked_values
from core.compiled import kernel
from core.experiment.experiment import Experiment
from core.experiment.roster import with_figures
from core.kinds.mobs import MOB_NAMES, MobKind
from core.records import Array, Table
from core.storage.trajectory import ACTION, TICK, Trajectory
from core.tasks.reflex import note_controls
from core.tasks.scene import ActionState, Scene
from core.tasks.task import checked_features
from core.worlds.contract import Controls, PlayerView, Snapshots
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
    _recall(
        bow_slot, scene.action_states, trajectory.controls[earlier], trajectory.players[earlier]
    )
    return scene


@kernel
def _recall(
    bow_slot: int, states: Table[ActionState], answers: Table[Controls], players: Table[PlayerView]
) -> None:
    for frame in range(len(answers)):
        note_controls(bow_slot, states[0], answers[frame], players[frame].tick)


def repeated(scene: Scene, times: int) -> Scene:
    """Copies of a one-arena scene."""
    rows = np.zeros(times, np.int64)
    now, before = (Snapshots(seen.players[rows], seen.mobs[rows]) for seen in scene[:2])
    return Scene(now, before, scene.action_states[rows])


def first_opponent(experiment: Experiment) -> MobKind:
    names = [kind.name for kind in experiment.fight.opposing_kinds]
    return with_figures(names[0] if names else MOB_NAMES[0], experiment.settings.mobs)


def duels(experiment: Experiment, distances: Array, angles: Array, turns_mob: bool) -> Scene:
    """A rested player in mid-arena, and one healthy opponent walking at each distance.

    The angle is its bearing, or with `turns_mob` how far it looks past the player.
    """
    now, kind = Snapshots.blank(len(distances), 1), first_opponent(experiment)
    now.players["x"], now.players["z"], _ = experiment.fight.start_area.centre
    now.players["health"] = rules.PLAYER_HEALTH
    bearings = np.radians(angles * (not turns_mob))[:, None]
    now.mobs["x"] = now.players["x"][:, None] - distances[:, None] * np.sin(bearings)
    now.mobs["z"] = now.players["z"][:, None] + distances[:, None] * np.cos(bearings)
    now.mobs["yaw"] = 180 + angles[:, None]
    now.mobs["health"], now.mobs["present"] = kind.health, True
    now.mobs["kind"] = MOB_NAMES.index(kind.name)

    scene = Scene.around(now)
    ticks = now.players["tick"] = experiment.settings.task.decision_ticks
    walked = ticks * rules.walking_step(kind.speed)
    scene.before.mobs["x"] += walked * np.sin(np.radians(now.mobs["yaw"]))
    scene.before.mobs["z"] -= walked * np.cos(np.radians(now.mobs["yaw"]))
    return scene


def values_in(agent: Agent, scene: Scene) -> Array:
    """The agent's action values, a row an arena."""
    features = checked_features(agent.task, scene, np.arange(len(scene.action_states)))
    return checked_values(agent, features)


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
