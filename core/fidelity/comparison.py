"""Replays a recording's commands in the simulator, and measures how far the player drifts.

From every observed tick, the simulator's player is put where the real one was and then left to
the recorded commands for HORIZON ticks. Only the player is compared: a mob's path is a matter of
chance, so the same commands never give the same one.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.files import load_experiment
from core.experiment.places import Pose, Spawn
from core.fidelity.recordings import Recording
from core.records import Array
from core.worlds.simulator.state import PLAYER
from core.worlds.simulator.tick import tick_each
from core.worlds.simulator.world import Simulator

HORIZON = 20  # ticks
RUN_UP = 16  # ticks of commands before that, which fill the delay queue and bring the speed up
MOST_STARTS = 4096  # in one recording
MOTIONS = ("standing", "straight", "turning", "jumping or hit")


class Drift(NamedTuple):
    """A row for each start."""

    ticks: Array
    motions: Array  # an index into MOTIONS
    position_errors: Array  # blocks, after each tick up to HORIZON; NaN where none was observed
    yaw_errors: Array  # degrees, at HORIZON


def measure(recording: Recording, delay: int) -> Drift:
    poses, observed = recording.poses, ~np.isnan(recording.poses[:, 0])
    starts = np.flatnonzero(observed[:-HORIZON] & observed[HORIZON:])
    starts = starts[:: math.ceil(len(starts) / MOST_STARTS) or 1]
    world = _empty_arena(recording, len(starts))
    players = np.asarray(world.state.bodies)[:, PLAYER]
    world.state.arenas["delay"] = delay + recording.lag

    def play(offset: int) -> None:
        world.controls[:] = recording.answers[np.maximum(0, starts + offset)]
        world.controls[starts + offset < 0] = 0
        # Directly, since the World would stop at once where there is no mob to kill.
        tick_each(world.state, world.snapshots, world.controls, np.arange(len(starts)))

    def correct(offset: int) -> None:
        real = poses[np.maximum(0, starts + offset)]
        known = ~np.isnan(real[:, 0])
        for column, name in enumerate(("x", "y", "z", "yaw")):
            players[name][known] = real[known, column]
        players["level"] = np.floor(players["y"])

    for offset in range(-RUN_UP, 0):
        correct(offset)
        play(offset)
    correct(0)
    errors = np.empty((len(starts), HORIZON))
    for offset in range(HORIZON):
        play(offset)
        real = poses[starts + offset + 1]
        errors[:, offset] = np.hypot(players["x"] - real[:, 0], players["z"] - real[:, 2])
    yaw_errors = np.abs((players["yaw"] - poses[starts + HORIZON, 3] + 180) % 360 - 180)
    return Drift(starts, _motions(recording, starts, delay + recording.lag), errors, yaw_errors)


def _empty_arena(recording: Recording, arenas: int) -> Simulator:
    experiment = load_experiment("horde", {"delay.turn_noise": 0})
    # Heights are counted from 0, as in the recording, and nothing can hurt or slow the player.
    anywhere = Spawn("", Pose(0, 0), 0)
    fight = replace(experiment.fight, mobs=(), floor_y=0, is_creative=True, turn_speed=math.inf)
    fight = replace(fight, terrain=recording.terrain, player_start=anywhere)
    world = Simulator(fight, experiment.settings, arenas)
    world.begin(np.arange(arenas), np.arange(arenas))
    return world


def _motions(recording: Recording, starts: Array, delay: int) -> Array:
    def ever(flags: Array, before: int) -> Array:
        counts = np.concatenate([[0], np.cumsum(flags)])
        happened: Array = counts[starts + HORIZON] > counts[np.maximum(0, starts - before)]
        return happened

    answers = recording.answers
    walks = ever((answers["move"] != 0) | (answers["strafe"] != 0), delay)
    turns = ever((answers["turn"] != 0) | answers["set_yaw"], delay + 1)
    return np.select([ever(recording.disturbed, RUN_UP), turns, walks], [3, 2, 1], 0)


def compare(recordings: list[Recording], delay: int) -> Drift:
    """The drifts of all recordings, laid end to end."""
    drifts, elapsed = [], 0
    for recording in recordings:
        if len(recording.poses) > HORIZON:
            drift = measure(recording, delay)
            drifts.append(drift._replace(ticks=drift.ticks + elapsed))
        elapsed += len(recording.poses)
    if not any(len(drift.ticks) for drift in drifts):
        raise InputError(f"Nothing to compare: no recording lasts more than {HORIZON} ticks.")
    return Drift(*map(np.concatenate, zip(*drifts, strict=True)))


def summary(recordings: list[Recording], drift: Drift) -> dict[str, Any]:
    def errors(chosen: Array) -> dict[str, Any]:
        return {
            "starts": int(chosen.sum()),
            "position_error": float(drift.position_errors[chosen, -1].mean()),
            "yaw_error": float(drift.yaw_errors[chosen].mean()),
        }

    return {
        "ticks": sum(len(recording.poses) for recording in recordings),
        **errors(drift.motions >= 0),
        "by_motion": {
            MOTIONS[kind]: errors(drift.motions == kind) for kind in np.unique(drift.motions)
        },
    }
