"""Why the agent acted: each action's value, the one taken, and the reward that followed."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app import widgets
from app.models.inspector import Inspector
from app.models.viewer import Viewer
from app.theme import Theme
from core.records import Array
from core.report import palette
from core.runs.film import ACTION, EXPLORED, VALUES
from core.tasks import actions_of
from core.worlds.contract import Status


class _Bars(QWidget):
    """The best actions that fit, and always the chosen one."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.names: list[str] = []
        self.values: Array = np.zeros(0)
        self.chosen = 0

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.values):
            return
        colours, metrics = self._theme.colours, self.fontMetrics()
        line = metrics.height() + 2
        order = np.argsort(-self.values, kind="stable").tolist()[: max(1, self.height() // line)]
        if self.chosen not in order:
            order[-1] = self.chosen
        left, right = (
            max(map(metrics.horizontalAdvance, self.names)) + 8,
            metrics.horizontalAdvance(" −88,888.88"),
        )
        shares = (self.values - self.values.min()) / (np.ptp(self.values) or 1)
        with QPainter(self) as painter:
            for place, action in enumerate(order):
                row, is_chosen = QRectF(0, place * line, self.width(), line), action == self.chosen
                length = max(0, self.width() - left - right) * (0.03 + 0.97 * shares[action])
                painter.fillRect(
                    QRectF(left, row.y() + 3, length, line - 6),
                    QColor(colours.accent if is_chosen else colours.line),
                )
                painter.setPen(QColor(colours.text if is_chosen else colours.faint))
                painter.drawText(row, Qt.AlignmentFlag.AlignVCenter, self.names[action])
                painter.drawText(
                    row,
                    Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                    f"{self.values[action]:,.2f}",
                )


class Decision(QWidget):
    def __init__(self, viewer: Viewer, inspector: Inspector, theme: Theme) -> None:
        super().__init__()
        self._viewer, self._inspector = viewer, inspector
        self._drawn: object = None
        self.summary, self.reward = (
            widgets.yielding(widgets.label()),
            widgets.yielding(widgets.label(name="hint")),
        )
        self.bars = _Bars(theme)
        self.setLayout(
            widgets.column(self.summary, self.bars, self.reward, stretch=self.bars, margin=8)
        )
        self.setMinimumSize(260, 130)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        inspector.answered.connect(self.refresh)

    def refresh(self) -> None:
        film, frame, reading = self._viewer.film, self._viewer.frame, self._inspector.answer.reading
        if not self.isVisible() or film is None or not len(film.trace):
            return
        row = film.decision_at(frame)
        if reading and self._inspector.probe:
            self._show(
                reading.values, int(reading.values.argmax()), "Probe: it would choose {}", ""
            )
        elif (film.episode, row, len(film.trace) > row + 1) != self._drawn:
            self._drawn = film.episode, row, len(film.trace) > row + 1
            if film.players[frame].status != Status.FIGHTING:
                row = max(0, row - 1)  # the last row is the end, where nothing was decided
            decision, how = film.trace[row], "exploring" if film.trace[row, EXPLORED] else "greedy"
            terms = zip(
                palette.TERMS.values(),
                film.rewards()[row + 1 : row + 2].ravel().tolist(),
                strict=False,
            )
            earned = (
                ", ".join(f"{name} {value:+.4g}" for (name, _), value in terms if value) or "none"
            )
            reward = f"Reward that followed: {earned}" if len(film.trace) > row + 1 else ""
            self._show(
                decision[VALUES:],
                int(decision[ACTION]),
                f"Decision {row + 1}: {{}} ({how})",
                reward,
            )
            return
        self._drawn = None if self._inspector.probe else self._drawn

    def _show(self, values: Array, chosen: int, summary: str, reward: str) -> None:
        names = [action.name for action in actions_of(self._viewer.monitor.experiment)]
        self.bars.names, self.bars.values, self.bars.chosen = names, values, chosen
        self.bars.update()
        self.summary.setText(summary.format(names[chosen]))
        self.reward.setText(reward)
