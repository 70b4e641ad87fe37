"""Which fight the arena shows, and which moment of it: live, a replay, or the user's own."""

import asyncio
from enum import Enum, auto
from functools import partial

import polars as pl
from PySide6.QtCore import QObject, Signal

from app.models.monitor import Monitor
from core import rules
from core.errors import InputError
from core.records import Array
from core.runs.film import Film
from core.training.evaluation import random_agent
from core.training.session import State
from core.training.stage import Act, HumanAgent, Stage

# While the budget is paced, exhibitions are quick and short so that several fit in.
TOUR_TIMES_REAL, TOUR_FIGHT_SECONDS = 3, 9
LONGEST_EXHIBITION = 45  # seconds, while there may be a newer policy to show
MOST_FRAMES_BEHIND = 3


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
        self.film: Film | None = None
        self.position = 0.0  # a frame of the film, or a moment between two
        self.caption = ""
        self.rolling = False
        self.human: HumanAgent | None = None
        self._times_real = 1.0
        self._stage = Stage(self._next_act, self._log_human)
        self._shown = (False, False)  # whatever must not change during an exhibition
        self._stage_error = ""
        monitor.replaced.connect(self._restart)

    @property
    def frame(self) -> int:
        return int(self.position)

    def advance(self, seconds: float) -> None:
        """Move on by the time since the last frame was drawn."""
        self._direct_stage()
        if self.mode is Mode.REPLAY:
            if self.film and self.rolling:
                speed = self.monitor.pace.times_real or 1
                self.seek(self.position + seconds * rules.TICKS_PER_SECOND * speed, rolling=True)
            return
        film = self._live_film()
        if film:
            newest = len(film.players) - 1.0
            is_same = self.film and film.episode == self.film.episode and self.position <= newest
            wanted = (
                self.position + seconds * rules.TICKS_PER_SECOND * self._times_real
                if is_same
                else newest
            )
            self.film, self.position = (
                film,
                min(max(wanted, newest - MOST_FRAMES_BEHIND, 0), newest),
            )

    async def replay(self, episode: int) -> None:
        """Show the episode, or the nearest one that has a replay."""
        replays = self.monitor.record.replays if self.monitor.record else {}
        if not replays:
            raise InputError("This run has no replay yet.")
        nearest = min(replays, key=lambda number: abs(number - episode))
        self.film = await asyncio.to_thread(replays[nearest].load)
        self.caption = f"Replay of episode {nearest:,}" + f", the nearest kept to {episode:,}" * (
            nearest != episode
        )
        self.position, self.rolling = 0.0, True
        self._enter(Mode.REPLAY)

    def seek(self, position: float, rolling: bool = False) -> None:
        last = len(self.film.players) - 1 if self.film else 0
        self.position = min(max(position, 0.0), last)
        rolling &= position < last
        if rolling != self.rolling:
            self.rolling = rolling
            self.changed.emit()

    def toggle_rolling(self) -> None:
        at_end = self.film and self.frame == len(self.film.players) - 1
        self.seek(0 if at_end else self.position, not self.rolling)

    def step(self, direction: int) -> None:
        """To the next decision, or the one before."""
        if self.film:
            self._jump(self.film.decision_frames(), direction)

    def jump_to_hit(self, direction: int) -> None:
        if self.film:
            self._jump(self.film.hits(), direction)

    def play(self, wanted: bool) -> None:
        """Hand the exhibition's player to the keyboard, or take it back."""
        self.human = HumanAgent(self.monitor.experiment) if wanted else None
        self._stage.cut()
        self._enter(Mode.PLAY if wanted else Mode.LIVE)

    def go_live(self) -> None:
        self.play(False)

    async def close(self) -> None:
        await asyncio.wrap_future(self._stage.stop())

    def _jump(self, frames: Array, direction: int) -> None:
        beyond = frames[frames > self.frame] if direction > 0 else frames[frames < self.frame][::-1]
        self.seek(float(beyond[0]) if len(beyond) else self.frame)

    def _enter(self, mode: Mode) -> None:
        self.mode = mode
        self.changed.emit()

    def _restart(self) -> None:
        self.film, self.caption = None, ""
        self.go_live()

    def _training_film(self) -> Film | None:
        """The training's own fight, where it is slow enough to follow."""
        session = self.monitor.session
        return (
            session.film if session and self.mode is Mode.LIVE and not self._has_rested() else None
        )

    def _has_rested(self) -> bool:
        return self.monitor.is_resting and not self.monitor.games

    def _live_film(self) -> Film | None:
        monitor = self.monitor
        if film := self._training_film():
            game = next(iter(monitor.progress.games), None)
            self._times_real = (
                game.nominal_rate / rules.TICKS_PER_SECOND if game else monitor.pace.times_real or 1
            )
            self.caption = (
                f"{'Random baseline' if monitor.baseline else 'Training'}: episode {film.episode:,}"
            )
            return film
        if showing := self._stage.showing:
            film, act = showing
            self._times_real, self.caption = act.times_real, act.title
            return film
        return None

    def _direct_stage(self) -> None:
        monitor, stage = self.monitor, self._stage
        unseen = self.mode is Mode.REPLAY or self._training_film() is not None
        stage.frozen = self.mode is not Mode.PLAY and (
            unseen or (monitor.paused and stage.showing is not None)
        )
        shown = (monitor.baseline, monitor.is_resting)
        if shown != self._shown and self.mode is Mode.LIVE and not monitor.paused:
            self._shown = shown
            stage.cut()
        if stage.error != self._stage_error:
            self._stage_error = stage.error
            if stage.error:
                monitor.notices.warn(stage.error)

    def _next_act(self) -> Act | None:
        """Called on the stage's thread, so it only reads."""
        monitor, human = self.monitor, self.human
        experiment, progress = monitor.experiment, monitor.progress
        if experiment.fight.reasons or progress.state is State.PREPARING:
            return None
        if human:
            return Act(lambda: human, f"Your fight. {human.instructions}")
        if monitor.games or progress.latest is None:
            return None
        if monitor.baseline:
            return Act(partial(random_agent, experiment), "Random baseline; learning stands still")
        policy = (monitor.best_policy if monitor.is_resting else None) or progress.latest
        make_agent, decisions = partial(policy.agent_for, experiment), policy.about.decisions
        if monitor.is_resting:
            return Act(make_agent, f"The best policy, after {decisions:,} decisions")
        title = (
            f"The policy after {decisions:,} decisions"
            if policy.about.rounds > 1
            else "The untrained policy"
        )
        if monitor.pace.tour:
            return Act(
                make_agent,
                f"{title}, at {TOUR_TIMES_REAL}× speed",
                TOUR_TIMES_REAL,
                TOUR_FIGHT_SECONDS,
            )
        return Act(make_agent, title, seconds=LONGEST_EXHIBITION)

    def _log_human(self, results: pl.DataFrame) -> None:
        """Called on the stage's thread."""
        if session := self.monitor.session:
            session.add_baseline(results)
