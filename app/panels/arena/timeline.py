"""The controls of a replay. They show only while there is one."""

from collections.abc import Callable

from PySide6.QtCore import QLineF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSlider, QStyle, QWidget

from app import widgets
from app.models.viewer import Mode, Viewer
from core.report import palette

HANDLE, MARK = 14, 5  # pixels


class _Scrubber(QSlider):
    """Jumps to where it is clicked, and marks the hits."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._viewer = viewer
        self.setMinimumHeight(26)
        self.setAccessibleName("Replay position")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = int(event.position().x()) - HANDLE // 2
        self.setValue(
            QStyle.sliderValueFromPosition(0, self.maximum(), pixel, self.width() - HANDLE)
        )
        super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (trajectory := self._viewer.trajectory) is None:
            return
        taken = trajectory.players["damage_taken"]
        with QPainter(self) as painter:
            for frame in trajectory.hits().tolist():
                hurt = taken[frame] > taken[frame - 1]
                x = HANDLE / 2 + (self.width() - HANDLE) * frame / max(1, self.maximum())
                top = self.height() - MARK if hurt else 0
                painter.setPen(QPen(QColor(palette.VERMILION if hurt else palette.BLUE), 2))
                painter.drawLine(QLineF(x, top, x, top + MARK))


class Timeline(QWidget):
    def __init__(self, viewer: Viewer, export_clip: Callable[[], None]) -> None:
        super().__init__()
        self._viewer = viewer
        self.scrubber = _Scrubber(viewer)
        self.scrubber.valueChanged.connect(viewer.seek)
        self._roll = widgets.button("Stop", viewer.toggle_rolling)
        buttons = [
            widgets.button("« Hit", lambda: viewer.jump_to_hit(-1)),
            widgets.button("‹ Step", lambda: viewer.step(-1)),
            self._roll,
            widgets.button("Step ›", lambda: viewer.step(1)),
            widgets.button("Hit »", lambda: viewer.jump_to_hit(1)),
            widgets.button("Clip…", export_clip),
            widgets.button("Live", viewer.go_live),
        ]
        for button in buttons:
            button.setMinimumWidth(44)
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(widgets.column(self.scrubber, widgets.row(*buttons), margin=4))
        self.hide()
        viewer.changed.connect(self._follow_mode)

    def refresh(self) -> None:
        if self.isVisible() and self._viewer.trajectory:
            with QSignalBlocker(self.scrubber):
                self.scrubber.setMaximum(len(self._viewer.trajectory.players) - 1)
                self.scrubber.setValue(self._viewer.frame)

    def _follow_mode(self) -> None:
        self.setVisible(self._viewer.mode is Mode.REPLAY)
        self._roll.setText("Stop" if self._viewer.rolling else "Run")
        self.refresh()
