"""Which fight the arena shows, and which moment of it: live, a replay, or the user's own."""

import asyncio
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from app.models.demos import Demos
from app.models.monitor import Monitor
from core import rules
from core.errors import InputError
from core.experiment.curriculum import stages_of
from core.experiment.experiment import Experiment
from core.records import Array
from core.storage.trajectory import Trajectory

MOST_FRAMES_BEHIND = 3
# The ticks for which a watched run's fight shows its end, and may keep a newer one waiting.
END_TICKS, LONGEST_RECORDED = 16, 240


class Mode(Enum):
    LIVE = auto()
    REPLAY = auto()
    PLAY = auto()


class Viewer(QObject):
    changed = Signal()  # the mode, or whether a replay is rolling

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.mode = Mode.LIVE
        self.trajectory: Trajectory | None = None
        self.position = 0.0  # a frame of the trajectory, or a moment between two
        self.caption = ""
        self.rolling = False
        self.demos = Demos(monitor)
        self._times_real = 1.0
        self._recorded: Trajectory | None = None  # the last one shown of a watched run
        self._ticks_shown = 0.0
        self._stage: int | None = None  # of the curriculum; None: the experiment's own fight
        self._stages: list[Experiment] = []
        monitor.replaced.connect(self._restart)

    @property
    def frame(self) -> int:
        return int(self.position)

    @property
    def experiment(self) -> Experiment:
        """Of the fight on show, which may be a stage of the run's curriculum."""
        own = self.monitor.experiment
        if self._stage is None:
            return own
        if not self._stages or self._stages[-1] is not own:
            self._stages = stages_of(own)
        return self._stages[self._stage]

    def advance(self, seconds: float) -> None:
        """Move on by the time since the last frame was drawn."""
        monitor = self.monitor
        self.demos.direct(
            is_watched=self.mode is not Mode.REPLAY and not self._training_trajectory()
        )
        ticks = seconds * rules.TICKS_PER_SECOND
        if self.mode is Mode.REPLAY:
            if self.rolling:
                self.seek(self.position + ticks * (self.monitor.pace.times_real or 1), rolling=True)
        elif self.mode is Mode.LIVE and monitor.progress.fight and not monitor.baseline:
            self._roll_recorded(monitor.progress.fight, ticks * (not monitor.paused))
        elif trajectory := self._live_trajectory():
            # A little behind the newest frame, so that there is always a next one to move toward.
            newest = len(trajectory.players) - 1.0
            is_same = (
                self.trajectory
                and trajectory.episode == self.trajectory.episode
                and self.position <= newest
            )
            wanted = self.position + ticks * self._times_real if is_same else newest
            self.trajectory = trajectory
            self.position = min(max(wanted, newest - MOST_FRAMES_BEHIND, 0), newest)

    async def replay(self, episode: int, nearest: int | None = None) -> None:
        """Show the episode. If it has no replay, show `nearest`, or else the nearest by number."""
        run, record = self.monitor.run_token, self.monitor.record
        if not (record and record.replays):
            raise InputError("This run has no replay yet.")
        if episode in record.replays or nearest is None or nearest not in record.replays:
            nearest = min(record.replays, key=lambda number: abs(number - episode))
        trajectory = await asyncio.to_thread(record.replays[nearest].load)
        if run is not self.monitor.run_token:
            return
        self.trajectory, self._stage = trajectory, record.manifest.stage_of(nearest)
        self.demos.restart(human=False)
        self.caption = f"Replay of episode {nearest:,}"
        if nearest != episode:
            self.caption += f", the nearest kept to {episode:,}"
        self.position, self.rolling = 0.0, True
        self._enter(Mode.REPLAY)

    def seek(self, position: float, rolling: bool = False) -> None:
        last = len(self.trajectory.players) - 1 if self.trajectory else 0
        self.position = min(max(position, 0.0), last)
        rolling &= position < last
        if rolling != self.rolling:
            self.rolling = rolling
            self.changed.emit()

    def toggle_rolling(self) -> None:
        at_end = self.trajectory and self.frame == len(self.trajectory.players) - 1
        self.seek(0 if at_end else self.position, not self.rolling)

    def step(self, direction: int) -> None:
        """To the next decision, or the one before."""
        if self.trajectory:
            self._jump(self.trajectory.decision_frames(), direction)

    def jump_to_hit(self, direction: int) -> None:
        if self.trajectory:
            self._jump(self.trajectory.hits(), direction)

    def play(self, wanted: bool) -> None:
        """Hand the demo's player to the keyboard, or take it back."""
        self.demos.restart(human=wanted)
        self._enter(Mode.PLAY if wanted else Mode.LIVE)

    def go_live(self) -> None:
        self.play(False)

    def _roll_recorded(self, newest: Trajectory, ticks: float) -> None:
        """Play a fight to its end, or for a while, and then the newest."""
        shown, record = self.trajectory, self.monitor.record
        self._ticks_shown += ticks
        if shown and shown is self._recorded:
            limit = len(shown.players) + END_TICKS
            if self._ticks_shown < (limit if shown is newest else min(limit, LONGEST_RECORDED)):
                self.position = min(self._ticks_shown, len(shown.players) - 1)
                return
        self.trajectory = self._recorded = newest
        self.position = self._ticks_shown = 0.0
        self.caption = f"Training: episode {newest.episode:,}"
        self._stage = record.manifest.stage_of(newest.episode) if record else None

    def _jump(self, frames: Array, direction: int) -> None:
        beyond = frames[frames > self.frame] if direction > 0 else frames[frames < self.frame][::-1]
        self.seek(float(beyond[0]) if len(beyond) else self.frame)

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        self.changed.emit()

    def _restart(self) -> None:
        self.trajectory, self.caption, self._stage = None, "", None
        self.go_live()

    def _training_trajectory(self) -> Trajectory | None:
        """The training's own fight, where it is slow enough to follow."""
        monitor = self.monitor
        has_ended = monitor.is_finished and not monitor.games
        if monitor.session and self.mode is Mode.LIVE and not has_ended:
            return monitor.session.trajectory
        return None

    def _live_trajectory(self) -> Trajectory | None:
        monitor = self.monitor
        if trajectory := self._training_trajectory():
            game = next(iter(monitor.progress.games), None)
            self._times_real = (
                game.nominal_rate / rules.TICKS_PER_SECOND if game else monitor.pace.times_real or 1
            )
            who = "Random baseline" if monitor.baseline else "Training"
            self.caption, self._stage = f"{who}: episode {trajectory.episode:,}", None
            if (record := monitor.record) and game:  # the baseline shares the game's stage
                self._stage = len(record.manifest.stage_ends)
            elif record and not monitor.baseline:
                self._stage = record.manifest.stage_of(trajectory.episode)
            return trajectory
        if showing := self.demos.showing:
            trajectory, demo = showing
            self._times_real, self.caption, self._stage = demo.times_real, demo.title, None
            return trajectory
        return None
