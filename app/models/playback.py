"""One recorded fight, at some moment."""

from app.models.arena_frame import ArenaFrame, frame_of
from core.experiment.experiment import Experiment
from core.storage.trajectory import Trajectory
from core.worlds.contract import Status


class Playback:
    """It reads each frame once, however often that is painted."""

    def __init__(self, experiment: Experiment, trajectory: Trajectory, caption: str) -> None:
        self.experiment, self.trajectory, self.caption = experiment, trajectory, caption
        self.ticks = 0.0  # since it began, which may be beyond its end
        self._read: tuple[int, ArenaFrame] | None = None

    @property
    def last(self) -> int:
        return len(self.trajectory.players) - 1

    @property
    def position(self) -> float:
        return min(self.ticks, self.last)

    @property
    def status(self) -> Status:
        return Status(self.trajectory.players[int(self.position)].status)

    def arena_frame(self, is_plain: bool = False) -> ArenaFrame:
        if self._read is None or self._read[0] != int(self.position):
            frame = int(self.position)
            self._read = frame, frame_of(self.trajectory, frame, self.experiment, is_plain)
        return self._read[1].after(self.position % 1)
