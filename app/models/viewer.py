"""Which fight the arena shows, and which moment of it: live, a replay, or the user's own."""

import asyncio
from contextlib import suppress
from enum import Enum, auto

from PySide6.QtCore import QObject, Signal

from app.models.demos import Demos
from app.models.monitor import Monitor
from app.models.notices import Offer
from core import rules
from core.errors import InputError
from core.experiment.curriculum import stages_of
from core.experiment.experiment import Experiment
from core.inspection.fights import play_fights
from core.records import Array
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.trajectory import Trajectory

MOST_FRAMES_BEHIND = 3
# The ticks for which a watched run's fight shows its end, and may keep a newer one waiting.
END_TICKS, LONGEST_RECORDED = 16, 240


class Mode(Enum):
    LIVE = auto()
    REPLAY = auto()
    PLAY = auto()
    WALL = auto()
    SIDE_BY_SIDE = auto()


class Viewer(QObject):
    changed = Signal()  # the mode, or whether a replay is rolling

    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self.monitor = monitor
        self.mode = Mode.LIVE
        self.trajectory: Trajectory | None = None
        self.position = 0.0  # a frame of the trajectory, or a moment between two
        self.caption = ""
        self.policy: Policy | None = None  # that plays the fight on show, where that is known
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
        return self.monitor.experiment if self._stage is None else self._in_stage(self._stage)

    @property
    def is_gallery(self) -> bool:
        return self.mode in (Mode.WALL, Mode.SIDE_BY_SIDE)

    def experiment_of(self, episode: int) -> Experiment:
        """Of a training episode."""
        record = self.monitor.record
        return self._in_stage(record.manifest.stage_of(episode) if record else -1)

    def _in_stage(self, stage: int) -> Experiment:
        own, stages = self.monitor.experiment, self._stages
        if not stages or stages[-1] is not own:
            stages = self._stages = stages_of(own)
        return stages[min(stage, len(stages) - 1)]

    def advance(self, seconds: float) -> None:
        """Move on by the time since the last frame was drawn."""
        monitor = self.monitor
        self.demos.direct(
            is_watched=self.mode in (Mode.LIVE, Mode.PLAY) and not self._training_trajectory()
        )
        ticks = seconds * rules.TICKS_PER_SECOND
        if self.is_gallery:
            return
        if self.mode is Mode.REPLAY:
            if self.rolling:
                self.seek(self.position + ticks * (self.monitor.pace.times_real or 1), rolling=True)
        elif (
            self.mode is Mode.LIVE
            and monitor.progress.fight
            and not (monitor.baseline or monitor.game_player)
        ):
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

    async def replay(self, episode: int) -> None:
        """If the episode was not kept, say so, and offer the nearest that was."""
        run, record = self.monitor.run_token, self.monitor.record
        if not (record and record.replays):
            raise InputError("This run has no replay yet.")
        notices = self.monitor.notices
        if episode not in record.replays:
            nearest = min(record.replays, key=lambda number: abs(number - episode))
            offer = Offer(f"Play episode {nearest:,}", lambda: notices.run(self.replay(nearest)))
            notices.tell(
                f"Episode {episode:,} was not kept. Ticks on the axis mark those that are.", offer
            )
            return
        trajectory = await asyncio.to_thread(record.replays[episode].load)
        if run is self.monitor.run_token:
            notices.clear()
            self.show_training_fight(trajectory)

    async def play_policy(self, decisions: int) -> None:
        """A greedy fight of the policy that was kept after so many decisions."""
        run, record = self.monitor.run_token, self.monitor.record
        if not (record and decisions in record.history and self.monitor.progress.latest):
            raise InputError(f"The policy after {decisions:,} decisions cannot be played here.")
        policy = await asyncio.to_thread(record.history[decisions])
        fights = await asyncio.to_thread(play_fights, record.experiment, policy, 1)
        if fights and run is self.monitor.run_token:
            self.show_fight(await asyncio.to_thread(fights[0].load), "A fight of", policy)

    def show_fight(self, trajectory: Trajectory, what: str, policy: Policy) -> None:
        self._stage, self.policy = None, policy
        self._roll(trajectory, f"{what} {self._name_of(policy)}")

    def show_training_fight(self, trajectory: Trajectory) -> None:
        """The other panels get the policy that was kept nearest to its end."""
        record, episode = self.monitor.record, trajectory.episode
        self._stage = record.manifest.stage_of(episode) if record else None
        self.policy = (
            _policy_near(record, episode) if record and self.monitor.progress.latest else None
        )
        self._roll(trajectory, f"Replay of episode {episode:,}")

    def _roll(self, trajectory: Trajectory, caption: str) -> None:
        self.demos.restart(human=False)
        self.trajectory, self.caption, self.position, self.rolling = trajectory, caption, 0.0, True
        self._enter(Mode.REPLAY)

    def _name_of(self, policy: Policy | None) -> str:
        monitor = self.monitor
        if policy is None or not policy.about.learns:
            return f"the agent {monitor.agent_name}"
        if policy.about.decisions_per_arena <= 1:
            return "the untrained policy"
        is_best = monitor.is_finished and policy is monitor.best_policy
        return f"the {'best ' * is_best}policy after {policy.about.decisions:,} decisions"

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
        if self.is_gallery:
            self.trajectory = None
        self._enter(Mode.PLAY if wanted else Mode.LIVE)

    def show_gallery(self, mode: Mode) -> None:
        self.demos.restart(human=False)
        self.trajectory = self.policy = self._stage = None
        self._enter(mode)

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
        self.position, self._ticks_shown, self.policy = 0.0, 0.0, None
        self.caption = f"Training: episode {newest.episode:,}"
        self._stage = record.manifest.stage_of(newest.episode) if record else None

    def _jump(self, frames: Array, direction: int) -> None:
        beyond = frames[frames > self.frame] if direction > 0 else frames[frames < self.frame][::-1]
        self.seek(float(beyond[0]) if len(beyond) else self.frame)

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        self.changed.emit()

    def _restart(self) -> None:
        self.trajectory, self.caption, self._stage, self.policy = None, "", None, None
        self.show_gallery(self.mode) if self.is_gallery else self.go_live()

    def _training_trajectory(self) -> Trajectory | None:
        """The training's own fight, where it is slow enough to follow."""
        monitor = self.monitor
        has_ended = monitor.is_finished and not monitor.games
        if monitor.session and self.mode is Mode.LIVE and not has_ended:
            return monitor.session.trajectory
        return None

    def _live_trajectory(self) -> Trajectory | None:
        monitor = self.monitor
        if self.mode is Mode.LIVE and (player := monitor.game_player) and player.trajectory:
            self._times_real = rules.MS_PER_TICK / monitor.experiment.ms_per_tick
            self._stage, self.policy = None, player.policy
            self.caption = f"In Minecraft: {self._name_of(player.policy)}"
            return player.trajectory
        if trajectory := self._training_trajectory():
            game = next(iter(monitor.progress.games), None)
            self._times_real = (
                game.nominal_rate / rules.TICKS_PER_SECOND if game else monitor.pace.times_real or 1
            )
            who = f"{monitor.baseline.capitalize()} baseline" if monitor.baseline else "Training"
            self.policy = None
            self.caption, self._stage = f"{who}: episode {trajectory.episode:,}", None
            if (record := monitor.record) and game:  # the baseline shares the game's stage
                self._stage = len(record.manifest.stage_ends)
            elif record and not monitor.baseline:
                self._stage = record.manifest.stage_of(trajectory.episode)
            return trajectory
        if showing := self.demos.showing:
            trajectory, demo = showing
            self._times_real, self._stage, self.policy = demo.times_real, None, demo.policy
            self.caption = demo.title or "T" + self._name_of(demo.policy)[1:]
            self.caption += f", at {demo.times_real:g}× speed" * (demo.times_real != 1)
            return trajectory
        return None


def _policy_near(record: RunRecord, episode: int) -> Policy | None:
    if not (record.history and episode in record.replays):
        return None
    end = record.replays[episode].end_decisions
    with suppress(InputError):
        return record.history[min(record.history, key=lambda kept: abs(kept - end))]()
    return None
