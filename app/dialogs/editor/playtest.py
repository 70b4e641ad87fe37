"""The user's own fights in the arena that is being edited."""

import time

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent

from app.dialogs.editor.canvas import Canvas
from app.frame_clock import FRAME_MS
from app.models.arena_frame import frame_of
from app.panels.arena.keyboard import Steering
from core import rules
from core.experiment.experiment import Experiment
from core.live.demos import Demo, DemoPlayer, HumanAgent
from core.worlds.contract import Status

_ENDINGS = {Status.WIN: "You won.", Status.DEATH: "You died.", Status.TIMEOUT: "Time is up."}


class Playtest(QObject):
    told = Signal(str)
    ended = Signal()

    def __init__(self, canvas: Canvas, experiment: Experiment) -> None:
        super().__init__(canvas)
        self._canvas, self._experiment = canvas, experiment
        self.human = human = HumanAgent(experiment)
        self._steering = Steering(lambda: human)
        self._newest = (0, 0.0)  # the number of frames, and when the last one came
        self._player = DemoPlayer(lambda: Demo(self, lambda: human, ""), lambda *_: None)
        self._timer = QTimer(self, interval=FRAME_MS)
        self._timer.timeout.connect(self._show)
        self._timer.start()
        canvas.installEventFilter(self)
        canvas.setFocus()

    def stop(self) -> None:
        self._timer.stop()
        self._player.stop()
        self._canvas.removeEventFilter(self)
        self._canvas.fight = None
        self._canvas.update()
        self.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_press = event.type() == QEvent.Type.KeyPress
        if is_press and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            self.ended.emit()
            return True
        return self._steering.takes(event)

    def _show(self) -> None:
        if not (showing := self._player.showing):
            failure = self._player.failure
            self.told.emit(failure.message if failure else "Getting ready…")
            return
        trajectory, now = showing[0], time.perf_counter()
        frames, player = len(trajectory.players), trajectory.players[-1]
        if frames != self._newest[0]:
            self._newest = (frames, now)
        share = min(1.0, (now - self._newest[1]) * rules.TICKS_PER_SECOND)
        shown = frame_of(trajectory, max(0, frames - 2), self._experiment)
        self._canvas.fight = shown.after(share)
        self._canvas.update()
        state = f"Health {player.health:.0f}." if self.human.is_ready else "Press a key to begin."
        state = _ENDINGS.get(Status(player.status), state)
        self.told.emit(f"{state} {self.human.instructions} Esc stops.")
