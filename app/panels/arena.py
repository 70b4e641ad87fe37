"""The arena from above, with the fight's health bars and last action."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.models.inspector import Inspector
from app.models.viewer import Viewer
from app.panels.arena_painter import ArenaPainter, Moment, moment_of
from app.panels.probe_layer import paint_reading, probed_moment
from app.theme import Theme
from core import rules
from core.report import palette
from core.runs.film import ACTION, EXPLORED, Film
from core.tasks import actions_of
from core.training.session import State
from core.worlds.contract import Status

MARGIN = 10
LARGEST_ZOOM = 6.0
ENDINGS = {Status.WIN: "Won", Status.DEATH: "Died", Status.TIMEOUT: "Out of time"}
PROBE_CAPTION = (
    "Drag to move a fighter; right-drag to turn it. Arrows show the best step from each spot."
)


class Arena(QWidget):
    def __init__(self, viewer: Viewer, inspector: Inspector, theme: Theme) -> None:
        super().__init__()
        self._viewer, self._inspector, self._theme = viewer, inspector, theme
        self._zoom = 1.0
        self._drawn: object = None
        self.setMinimumSize(300, 280)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Arena")
        inspector.answered.connect(lambda: inspector.probe and self.update())
        inspector.probing_changed.connect(self.update)
        theme.changed.connect(self.update)

    def refresh(self) -> None:
        viewer = self._viewer
        shown = (
            viewer.position,
            viewer.caption,
            viewer.film and viewer.film.episode,
            viewer.monitor.progress.state,
        )
        if shown != self._drawn:
            self._drawn = shown
            self.update()

    def moment(self, film: Film | None, position: float) -> Moment | None:
        mob_health = self._viewer.monitor.experiment.settings.mobs.health
        if self._inspector.probe:
            return probed_moment(self._inspector.probe, mob_health)
        return moment_of(film, position, mob_health) if film else None

    def painter_for(self, moment: Moment | None) -> ArenaPainter:
        # A probe must not slide away under the mouse, so it never follows the player.
        follows = moment.player if moment and not self._inspector.probe else None
        return ArenaPainter(
            self._viewer.monitor.experiment, self._floor_area(), self._zoom, follows
        )

    def paint(self, painter: QPainter, film: Film | None, position: float) -> None:
        colours, moment = self._theme.colours, self.moment(film, position)
        arena, area = self.painter_for(moment), self._floor_area()
        painter.fillRect(self.rect(), QColor(colours.panel))
        painter.setFont(self.font())
        painter.setClipRect(area)
        arena.floor(painter, colours)
        if self._inspector.probe and (reading := self._inspector.answer.reading):
            paint_reading(
                painter, arena, reading, actions_of(self._viewer.monitor.experiment), colours.text
            )
        if moment:
            arena.fighters(painter, colours, moment)
        painter.setClipping(False)

        caption = PROBE_CAPTION if self._inspector.probe else self._viewer.caption
        self._write(painter, self._line(MARGIN / 2), caption, colours.text)
        if film and moment:
            self._paint_footer(painter, film, int(position), moment, area.bottom() + 2)
        else:
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._waiting_text())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(painter, self._viewer.film, self._viewer.position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom = min(
            max(self._zoom * math.exp(event.angleDelta().y() / 600), 1.0), LARGEST_ZOOM
        )
        self.update()

    def _floor_area(self) -> QRectF:
        line = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(
            MARGIN, line + MARGIN, -MARGIN, -2 * line - 1.8 * MARGIN
        )

    def _line(self, top: float) -> QRectF:
        return QRectF(MARGIN, top, self.width() - 2 * MARGIN, self.fontMetrics().height())

    def _write(
        self, painter: QPainter, line: QRectF, text: str, colour: str, right: bool = False
    ) -> None:
        painter.setPen(QColor(colour))
        fitted = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(line.width()))
        painter.drawText(
            line, Qt.AlignmentFlag.AlignRight if right else Qt.AlignmentFlag.AlignLeft, fitted
        )

    def _paint_footer(
        self, painter: QPainter, film: Film, frame: int, moment: Moment, top: float
    ) -> None:
        colours, experiment = self._theme.colours, self._viewer.monitor.experiment
        player, mobs, line = film.players[frame], len(experiment.fight.mobs), self._line(top)
        living = [mob.health for mob in moment.mobs if mob.health > 0]
        left = sum(living) * experiment.settings.mobs.health
        bars = (
            (f"Player {player.health:.0f}", moment.player.health, colours.accent),
            (
                f"Zombie {left:,.0f}" if mobs == 1 else f"{len(living)} of {mobs} mobs",
                sum(living) / mobs,
                palette.GREEN,
            ),
        )
        half = line.width() / 2
        for index, (text, share, colour) in enumerate(bars):
            cell = QRectF(
                line.left() + index * (half + MARGIN / 2), top, half - MARGIN / 2, line.height()
            )
            self._write(painter, cell, text, colours.text)
            bar = QRectF(cell.bottomLeft() + QPointF(0, 1), cell.bottomRight() + QPointF(0, 6))
            painter.fillRect(bar, QColor(colours.line))
            bar.setWidth(bar.width() * min(1.0, share))
            painter.fillRect(bar, QColor(colour))

        line = self._line(top + line.height() + MARGIN)
        self._write(
            painter,
            line,
            f"{player.tick / rules.TICKS_PER_SECOND:.1f} s",
            colours.faint,
            right=True,
        )
        self._write(
            painter,
            line,
            ENDINGS.get(Status(player.status)) or self._action_text(film, frame),
            colours.text,
        )

    def _action_text(self, film: Film, frame: int) -> str:
        actions = actions_of(self._viewer.monitor.experiment)
        if self._inspector.probe and (reading := self._inspector.answer.reading):
            return f"Would choose: {actions[int(reading.values.argmax())].name}"
        if not len(film.trace):
            return ""
        decision = film.trace[film.decision_at(frame)]
        return f"Action: {actions[int(decision[ACTION])].name}" + " (exploring)" * int(
            decision[EXPLORED]
        )

    def _waiting_text(self) -> str:
        monitor = self._viewer.monitor
        if monitor.progress.state is State.PREPARING:
            return "Getting ready…\nThe first start compiles the simulator."
        return "Waiting for Minecraft…" if monitor.games else ""
