"""Collects the frames of an arena that is being watched."""

import numpy as np

from core.records import Floats, Table, table
from core.storage.trajectory import Trajectory
from core.tasks import Task
from core.worlds.contract import Controls, Snapshots


class FrameRecorder:
    """Earlier frames never change, so the trajectories that it gives may share them."""

    def __init__(self, mobs: int) -> None:
        self._frames = Snapshots.blank(0, mobs)
        self._controls = table(Controls, 0)
        self.length = 0

    def record(self, snapshots: Snapshots, controls: Table[Controls], arena: int) -> None:
        """Add the arena's newest tick, or bring its frame up to date."""
        frame = self.length
        if frame and self._frames.players[frame - 1].tick == snapshots.players[arena].tick:
            frame -= 1
        elif frame == len(self._controls):
            self._grow(2 * frame + 256)
        self._frames.players[frame] = snapshots.players[arena]
        self._frames.mobs[frame] = snapshots.mobs[arena]
        self._controls[frame] = controls[arena]
        self.length = frame + 1

    def trajectory(self, episode: int, task: Task, trace: Floats) -> Trajectory:
        players, mobs, frames = *self._frames, slice(self.length)
        who = (task.experiment.agent_name, task.spec.action_names)
        return Trajectory(
            episode, *who, players[frames], mobs[frames], self._controls[frames], trace
        )

    def _grow(self, frames: int) -> None:
        longer = Snapshots.blank(frames, np.asarray(self._frames.mobs).shape[1])
        controls = table(Controls, frames)
        longer.players[: self.length], longer.mobs[: self.length] = self._frames
        controls[: self.length] = self._controls
        self._frames, self._controls = longer, controls
