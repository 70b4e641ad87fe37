"""Reads Malmo's records, and our own Minecraft runs, as poses and controls tick by tick."""

import math
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from core import rules
from core.errors import InputError
from core.experiment.mission import read_mission
from core.experiment.terrain import Terrain
from core.fidelity.malmo_record import record_files, stamped_lines
from core.records import Array, Table, table
from core.storage.folder import RunFolder
from core.storage.record import stored_replays
from core.worlds.contract import HELD_CONTROLS, Controls
from core.worlds.minecraft.observation import Observation

LONGEST_RECORD = 1_000_000  # ticks
STATISTICS_LAG = 1  # ticks by which XPos trails the client's own pose


class Recording(NamedTuple):
    poses: (
        Array  # x, y, z and yaw in each tick, as the game counts them; NaN where none was observed
    )
    answers: Table[Controls]  # the controls in force after each tick's observation
    disturbed: Array  # ticks with a jump, fall, knock-back or teleport
    terrain: Terrain
    lag: int  # ticks by which the poses trail a Snapshot's


def read_recordings(path: Path) -> list[Recording]:
    folder = RunFolder(path)
    if folder.manifest_file.exists():
        return _of_run(folder)
    return [_of_malmo(record_files(path), str(path))]


def _of_run(folder: RunFolder) -> list[Recording]:
    fight, recordings = folder.experiment().fight, []
    episodes = folder.table(folder.episodes, folder.manifest())
    for replay in stored_replays(folder, episodes, None).values():
        trajectory = replay.load()
        ticks = trajectory.players["tick"]
        poses = np.full((ticks[-1] + 1, 4), np.nan)
        poses[ticks] = np.column_stack(
            [trajectory.players[name] for name in ("x", "y", "z", "yaw")]
        )
        in_force = np.maximum(0, np.searchsorted(ticks, np.arange(len(poses)), "right") - 1)
        poses[:, 1] += fight.floor_y
        answers = trajectory.controls[in_force]
        recordings.append(Recording(poses, answers, _is_off_level(poses), fight.terrain, 0))
    return recordings


def _is_off_level(poses: Array) -> Array:
    rises: Array = np.abs(np.diff(poses[:, 1], prepend=poses[0, 1])) > 1e-3
    return rises


def _of_malmo(files: dict[str, bytes], source: str) -> Recording:
    mission = read_mission(files["missionInit.xml"], f"{source}/missionInit.xml", has_run=True)
    lines = stamped_lines(files["observations.txt"], f"{source}/observations.txt")
    observations = [
        (time, seen) for time, text in lines if (seen := Observation.read(text.encode()))
    ]
    rows = np.array(
        [(time, o.total_time, o.x, o.y, o.z, o.yaw) for time, o in observations], float
    ).reshape(-1, 6)
    rows = rows[~np.isnan(rows).any(axis=1)]
    if not len(rows) or np.ptp(rows[:, 1]) > LONGEST_RECORD:
        raise InputError(
            f"{source} needs ObservationFromFullStats, over at most {LONGEST_RECORD:,} ticks."
        )
    times, ticks = rows[:, 0], (rows[:, 1] - rows[:, 1].min()).astype(np.int64)
    poses = np.full((ticks.max() + 1, 4), np.nan)
    poses[ticks] = rows[:, 2:]

    turning = mission.turn_speed / rules.TURN_DEGREES_PER_SECOND
    scales = dict.fromkeys(HELD_CONTROLS, 1.0) | {"turn": turning, "pitch": turning}
    changes = {verb: np.full(len(poses), np.nan) for verb in scales}
    answers, disturbed = table(Controls, len(poses)), np.zeros(len(poses), np.bool_)
    for time, command in stamped_lines(files["commands.txt"], f"{source}/commands.txt"):
        # A command answers the last observation before it.
        tick = ticks[max(0, int(np.searchsorted(times, time)) - 1)]
        verb, _, argument = command.lower().partition(" ")
        with suppress(ValueError):
            if verb in changes:
                changes[verb][tick] = np.clip(float(argument), -1, 1) * scales[verb]
            elif verb == "setyaw":
                answers[tick].yaw, answers[tick].set_yaw = float(argument), True
            disturbed[tick] |= verb.startswith("tp")

    held = {
        verb: pl.Series(values).fill_nan(None).forward_fill().fill_null(0).to_numpy()
        for verb, values in changes.items()
    }
    for verb in HELD_CONTROLS:
        answers[verb] = held[verb]
    disturbed |= _is_off_level(poses)
    terrain = mission.landscape.terrain
    if not mission.landscape.is_known:
        terrain = Terrain.flat(math.floor(np.nanmin(poses[:, 1])))
    return Recording(poses, answers, disturbed, terrain, STATISTICS_LAG)
