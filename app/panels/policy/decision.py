"""Why the agent acted: each action's value or probability, and the reward that followed."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app import widgets
from app.models.inspector import Inspector
from app.models.viewer import Mode, Viewer
from app.theme import Theme
from core.records import Array
from core.report import palette
from core.storage.trajectory import ACTION, EXPLORED, STATE_VALUE, VALUES, Trajectory
from core.worlds.contract import Status


class _Bars(QWidget):
    """The best actions that fit, and always the chosen one. Bars begin at the line for zero."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.names: list[str] = []
        self.values: Array = np.zeros(0)
        self.chosen = 0
        self.are_probabilities = False

    def paintEvent(self, event: QPaintEvent) -> None:
        if not len(self.values):
            return
        colours, metrics = self._theme.colours, self.fontMetrics()
        line, share = metrics.height() + 2, self.height() // len(self.values)
        if 0.9 * metrics.height() <= share < line:  # closer, if all then fit
            line = share
        order = np.argsort(-self.values, kind="stable").tolist()[: max(1, self.height() // line)]
        if self.chosen not in order:
            order[-1] = self.chosen
        right = metrics.horizontalAdvance(" −88,888.88")
        left = min(max(map(metrics.horizontalAdvance, self.names)) + 8, self.width() - right - 20)
        low, high = min(0, self.values.min()), max(0, self.values.max(), self.are_probabilities)
        scale = max(0, self.width() - left - right) / ((high - low) or 1)
        zero, form = float(left - low * scale), ".1%" if self.are_probabilities else ",.2f"
        with QPainter(self) as painter:
            painter.fillRect(QRectF(zero - 0.5, 0, 1, len(order) * line), QColor(colours.faint))
            for place, action in enumerate(order):
                row, is_chosen = QRectF(0, place * line, self.width(), line), action == self.chosen
                painter.fillRect(
                    QRectF(zero, row.y() + 3, self.values[action] * scale, line - 6).normalized(),
                    QColor(colours.accent if is_chosen else colours.line),
                )
                painter.setPen(QColor(colours.text if is_chosen else colours.faint))
                name = metrics.elidedText(self.names[action], Qt.TextElideMode.ElideMiddle, left)
                painter.drawText(row, Qt.AlignmentFlag.AlignVCenter, name)
                painter.drawText(
                    row,
                    Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight,
                    format(self.values[action], form),
                )


class DecisionPanel(QWidget):
    def __init__(self, viewer: Viewer, inspector: Inspector, theme: Theme) -> None:
        super().__init__()
        self._viewer, self._inspector = viewer, inspector
        self._drawn: object = None
        self.summary = widgets.fixed_height(widgets.label())
        self.reward = widgets.fixed_height(widgets.label(name="hint"))
        self.meaning = widgets.fixed_height(widgets.label(name="hint"))
        self.bars = _Bars(theme)
        lines = (self.summary, self.meaning, self.bars, self.reward)
        self.setLayout(widgets.column(*lines, stretch=self.bars, margin=4))
        self.setMinimumSize(260, 110)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        inspector.answered.connect(self.refresh)

    def refresh(self) -> None:
        if not self.isVisible():
            return
        trajectory, reading = self._viewer.trajectory, self._inspector.answer.reading
        if reading and self._inspector.probe:
            if reading.values is not self.bars.values:
                self._drawn, best = None, int(reading.values.argmax())
                names = [action.name for action in reading.actions]
                self._show(names, reading.values, best, f"Probe: it would choose {names[best]}")
                self._name_values(reading.state_value)
        elif trajectory is None or not len(trajectory.trace):
            self._drawn = None
            self._show([], np.zeros(0), 0, "")
            self._name_values(None)
        else:
            self._show_decision(trajectory, self._viewer.frame)

    def _show_decision(self, trajectory: Trajectory, frame: int) -> None:
        row = trajectory.decision_at(frame)
        if trajectory.players[frame].status != Status.FIGHTING:
            row = max(0, row - 1)  # the last row is the end, where nothing was decided
        has_followed = len(trajectory.trace) > row + 1
        shown = (trajectory.episode, row, has_followed, self._viewer.mode)
        if shown == self._drawn:
            return
        self._drawn, decision, reward = shown, trajectory.trace[row], ""
        if has_followed:
            terms = zip(palette.TERMS.values(), trajectory.rewards()[row + 1], strict=True)
            earned = ", ".join(f"{name} {value:+.4g}" for (name, _), value in terms if value)
            reward = f"Reward that followed: {earned or 'none'}"
        action, how = int(decision[ACTION]), "exploring" if decision[EXPLORED] else "greedy"
        how = "your keys" if self._viewer.mode is Mode.PLAY else how
        summary = f"Decision {row + 1} ({how}): {trajectory.actions[action]}"
        self._show(list(trajectory.actions), decision[VALUES:], action, summary, reward)
        self._name_values(None if np.isnan(value := decision[STATE_VALUE]) else value)

    def _name_values(self, state_value: float | None) -> None:
        """Q-values go without saying, and leave the line to the bars."""
        self.bars.are_probabilities = state_value is not None
        self.meaning.setText(f"Probabilities. The state's value V is {state_value or 0:,.2f}.")
        self.meaning.setVisible(state_value is not None)

    def _show(
        self, names: list[str], values: Array, chosen: int, summary: str, reward: str = ""
    ) -> None:
        self.bars.names = names
        self.bars.values, self.bars.chosen = values, chosen
        self.bars.update()
        metrics, width = self.summary.fontMetrics(), self.summary.width()
        self.summary.setText(metrics.elidedText(summary, Qt.TextElideMode.ElideRight, width))
        self.reward.setText(reward)
