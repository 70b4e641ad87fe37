"""The arena from above, with the fight's health bars and last action."""

import math

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.models.arena_frame import ArenaFrame, frame_of, probed_frame
from app.models.inspector import Inspector
from app.models.viewer import Mode, Viewer
from app.panels.arena import camera
from app.panels.arena import text as arena_text
from app.panels.arena.floor_plan import floor_plan
from app.panels.arena.painter import ArenaPainter
from app.panels.arena.probe_layer import paint_reading, paint_scale
from app.theme import Theme
from core import rules
from core.inspection.probe import Reading
from core.live.messages import SessionState
from core.storage.trajectory import Trajectory

MARGIN = 10
FOOTER_FRAMES = 2
LARGEST_ZOOM = 6.0
PROBE_CAPTION = "Drag to move, right-drag to turn. Arrows: its step; dots: its turn."


class ArenaView(QWidget):
    def __init__(self, viewer: Viewer, inspector: Inspector, theme: Theme) -> None:
        super().__init__()
        self._viewer, self._inspector, self._theme = viewer, inspector, theme
        self._zoom = 1.0
        self._scene: object = None  # a change in this repaints everything
        self._position, self._footer_frame = math.nan, 0
        self._read: tuple[int, bool] | None = None  # a frame, and whether it was the last
        self._arena_frame: ArenaFrame | None = None  # at that frame
        self._busy = QRect()  # all that the fighters cover until the next one
        self._floor_area = QRectF()
        self._backdrop_look: object = None
        self._pixmap = QPixmap()
        self.setMinimumSize(300, 280)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Arena")
        inspector.answered.connect(lambda: inspector.probe and self.update())
        inspector.probing_changed.connect(self._redraw)
        theme.changed.connect(self._redraw)

    def refresh(self) -> None:
        """Ask to repaint only what has changed, as painting keeps the training waiting."""
        viewer, probing = self._viewer, self._inspector.probe is not None
        trajectory, progress = viewer.trajectory, viewer.monitor.progress
        experiment = viewer.experiment
        scene = (viewer.caption, id(experiment), progress.state, trajectory and trajectory.episode)
        if scene != self._scene:
            self._scene = scene
            self._redraw()
        if probing or trajectory is None or viewer.position == self._position:
            return
        self._position, dirty = viewer.position, self._busy
        # A frame is on show for several paintings, so it is read only once.
        if (read := (viewer.frame, viewer.frame == len(trajectory.players) - 1)) != self._read:
            self._read = read
            self._read_frame(trajectory, *read)
        self.update(dirty.united(self._busy))

    def _read_frame(self, trajectory: Trajectory, frame: int, is_last: bool) -> None:
        self._arena_frame = self._frame_of(trajectory, frame)
        arena, area = self.geometry_now(), self._floor_area
        self._busy = (
            area if self._is_moving() else arena.extent(self._arena_frame) & area
        ).toRect()
        # The footer has no motion to keep smooth.
        is_settled = is_last or self._viewer.mode is Mode.REPLAY
        if is_settled or abs(frame - self._footer_frame) >= FOOTER_FRAMES:
            self._footer_frame = frame
            self.update(0, int(area.bottom()), self.width(), self.height())

    def _frame_of(self, trajectory: Trajectory, frame: int) -> ArenaFrame:
        experiment = self._viewer.experiment
        if self._inspector.probe:
            return probed_frame(self._inspector.probe, experiment.full_health)
        return frame_of(trajectory, frame, experiment)

    def _redraw(self) -> None:
        line = self.fontMetrics().height()
        margins = (MARGIN, 2 * line + MARGIN, -MARGIN, -3 * line - 2.6 * MARGIN)
        self._floor_area = QRectF(self.rect()).adjusted(*margins)
        self._position, self._read = math.nan, None
        self.update()

    def geometry_now(self) -> ArenaPainter:
        return self._painter_at(self._viewer.trajectory, self._viewer.position)

    def _is_moving(self) -> bool:
        return camera.is_moving(self._viewer.experiment.fight, self._zoom)

    def _painter_at(self, trajectory: Trajectory | None, position: float) -> ArenaPainter:
        """A probe's arrows cover all of an arena, so it is shown whole."""
        fight = self._viewer.experiment.fight
        if self._inspector.probe and fight.arena and self._zoom == 1:
            trajectory = None
        view = camera.view_at(fight, self._zoom, trajectory, position)
        return ArenaPainter(view, self._floor_area)

    def paintEvent(self, event: QPaintEvent) -> None:
        trajectory, frame, arena_frame = self._viewer.trajectory, self._viewer.frame, None
        if trajectory and self._inspector.probe:
            arena_frame = self._frame_of(trajectory, frame)
        elif trajectory and self._arena_frame:
            arena_frame = self._arena_frame.after(self._viewer.position % 1)
        with QPainter(self) as painter:
            self._paint(painter, event.rect(), trajectory, self._viewer.position, arena_frame)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._redraw()

    def _paint(
        self,
        painter: QPainter,
        dirty: QRect,
        trajectory: Trajectory | None,
        position: float,
        arena_frame: ArenaFrame | None,
    ) -> None:
        colours, area = self._theme.colours, self._floor_area
        arena = self._painter_at(trajectory, position)
        painter.drawPixmap(0, 0, self._backdrop(arena))
        painter.setFont(self.font())
        painter.setClipRect(area)
        if self._is_moving():
            arena.floor(painter, floor_plan(self._viewer.experiment.fight, colours))
        if reading := self._reading():
            paint_reading(painter, arena, reading, colours.text)
        if arena_frame:
            arena.fighters(painter, colours, arena_frame)
        else:
            painter.setPen(QColor(colours.text))
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._waiting_text())
        painter.setClipping(False)

        if dirty.top() < area.top():
            caption = PROBE_CAPTION if self._inspector.probe else self._viewer.caption
            arena_text.write(
                painter,
                self._line(MARGIN / 2 + self.fontMetrics().height()),
                caption,
                colours.faint,
            )
        if trajectory and arena_frame and dirty.bottom() > area.bottom():
            self._paint_footer(painter, trajectory, int(position), arena_frame)

    def _backdrop(self, arena: ArenaPainter) -> QPixmap:
        """The heading, the legend and a floor that stays put, drawn only when they change."""
        colours, ratio, experiment = (
            self._theme.colours,
            self.devicePixelRatio(),
            self._viewer.experiment,
        )
        fight, is_moving = experiment.fight, self._is_moving()
        look = (is_moving or arena.to_screen, id(experiment), self._floor_area, colours, ratio)
        if look != self._backdrop_look:
            self._backdrop_look, self._pixmap = look, QPixmap(self.size() * ratio)
            self._backdrop_of = experiment  # so that its id is not used again
            self._pixmap.setDevicePixelRatio(ratio)
            self._pixmap.fill(QColor(colours.panel))
            with QPainter(self._pixmap) as painter:
                painter.setFont(self.font())
                plan, below = floor_plan(fight, colours), self._floor_area.bottom() + MARGIN / 2
                arena_text.paint_legend(painter, colours, self._line(below), fight, plan)
                arena_text.paint_heading(painter, colours, self._line(MARGIN / 2), experiment)
                painter.setClipRect(self._floor_area)
                if not is_moving:
                    arena.floor(painter, plan)
        return self._pixmap

    def wheelEvent(self, event: QWheelEvent) -> None:
        wanted = self._zoom * math.exp(event.angleDelta().y() / 600)
        self._zoom = min(max(wanted, 1.0), LARGEST_ZOOM)
        self._redraw()

    def _line(self, top: float) -> QRectF:
        return QRectF(MARGIN, top, self.width() - 2 * MARGIN, self.fontMetrics().height())

    def _paint_footer(
        self, painter: QPainter, trajectory: Trajectory, frame: int, arena_frame: ArenaFrame
    ) -> None:
        colours, experiment = self._theme.colours, self._viewer.experiment
        line = self._line(self._floor_area.bottom() + self.fontMetrics().height() + MARGIN)
        arena_text.paint_health(painter, colours, line, experiment, arena_frame, trajectory.mobs[0])
        line.translate(0, line.height() + MARGIN)
        seconds = trajectory.players[frame].tick / rules.TICKS_PER_SECOND
        arena_text.write(painter, line, f"{seconds:.1f} s", colours.faint, right=True)
        action = arena_text.action_text(trajectory, frame, self._reading())
        arena_text.write(painter, line, action, colours.text)
        if reading := self._reading():
            above = self._line(self._floor_area.bottom() + MARGIN / 2)
            paint_scale(painter, colours, above, reading)

    def _reading(self) -> Reading | None:
        return self._inspector.answer.reading if self._inspector.probe else None

    def _waiting_text(self) -> str:
        monitor = self._viewer.monitor
        if monitor.progress.state is SessionState.PREPARING:
            return "Getting ready…\nThe first start compiles the simulator."
        if monitor.progress.state is SessionState.WATCHING:
            return "Waiting for a fight to end…"
        return "Waiting for Minecraft…" if monitor.games else ""
