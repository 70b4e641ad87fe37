"""The arena being edited, from above."""

import math
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.dialogs.editor.tools import Stroke, Tool
from app.models.arena_frame import PLAYER_KIND, ArenaFrame, Fighter
from app.panels.arena.floor_plan import terrain_plan
from app.panels.arena.painter import ArenaPainter
from app.theme import Theme
from core.editing.draft import Draft
from core.editing.sketch import Sketch
from core.errors import InputError
from core.experiment.places import Pose, Spawn
from core.kinds.mobs import MOB_KINDS, MOB_NAMES

FEWEST_BLOCKS = 8  # across the view, when zoomed in


def _fighter(spawn: Spawn) -> Fighter:
    return Fighter(*spawn.pose, 1.0, MOB_NAMES.index(spawn.kind) if spawn.kind else PLAYER_KIND)


class Canvas(QWidget):
    drawn = Signal(Draft)  # a stroke has ended
    refused = Signal(str)

    def __init__(self, draft: Draft, theme: Theme) -> None:
        super().__init__()
        self._draft, self._theme = draft, theme
        self.tool, self.kind = Tool.WALL, "Zombie"
        self.fight: ArenaFrame | None = None  # while the user plays
        self._stroke: Stroke | None = None
        self._drawing: Draft | None = None  # the draft with the stroke so far
        self._hover: Pose | None = None
        self._zoomed: QRectF | None = None  # the blocks in view
        self.setMinimumSize(320, 320)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Arena being edited")

    def display(self, draft: Draft) -> None:
        if draft.shown.terrain.bounds != self._draft.shown.terrain.bounds:
            self._zoomed = None
        self._draft = draft
        self.update()

    def geometry_now(self) -> ArenaPainter:
        view = self._zoomed or self._all_blocks()
        return ArenaPainter(view, QRectF(self.rect()))

    def paintEvent(self, event: QPaintEvent) -> None:
        arena, colours, sketch = self.geometry_now(), self._theme.colours, self._sketch()
        mobs = [_fighter(mob) for mob in sketch.mobs if mob.kind in MOB_KINDS]
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colours.panel))
            arena.floor(painter, terrain_plan(sketch.terrain, sketch.floor_y, colours))
            arena.fighters(
                painter, colours, self.fight or ArenaFrame(_fighter(sketch.player), mobs)
            )
            painter.setPen(QPen(QColor(colours.accent), 2))
            for x, z in self.tool.cells_at(self._hover) if self._hover and not self.fight else ():
                if sketch.holds((x, z)):
                    painter.drawRect(arena.to_screen.mapRect(QRectF(x, z, 1, 1)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.fight is None and self._stroke is None:
            tool = Tool.ERASE if event.button() == Qt.MouseButton.RightButton else self.tool
            fills = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._stroke = Stroke(
                self._draft, tool, self.kind, self._place(event.position()), fills
            )
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = self._place(event.position())
        if self._stroke:
            try:
                self._drawing = self._stroke.to(self._hover)
            except InputError as error:
                self.refused.emit(str(error))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        drawing, self._stroke, self._drawing = self._drawing, None, None
        if drawing and drawing.sketch != self._draft.sketch:
            self.drawn.emit(drawing)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The place under the mouse stays there, so zooming out and in moves the view."""
        view, whole = self._zoomed or self._all_blocks(), self._all_blocks()
        factor = max(math.exp(-event.angleDelta().y() / 600), FEWEST_BLOCKS / view.width())
        at = QPointF(*self._place(event.position())[:2])
        zoomed = QRectF(at + (view.topLeft() - at) * factor, view.size() * factor)
        self._zoomed = zoomed if zoomed.width() < whole.width() else None
        self.update()

    def _sketch(self) -> Sketch:
        """Random mobs keep their places during a stroke, as drawing them anew takes time."""
        if self._drawing is None:
            return self._draft.shown
        sketch = self._drawing.sketch
        is_random = self._drawing.draws_mobs_at_random
        return replace(sketch, mobs=self._draft.shown.mobs) if is_random else sketch

    def _all_blocks(self) -> QRectF:
        area = self._draft.shown.terrain.bounds
        return QRectF(area.min_x, area.min_z, *area.size)

    def _place(self, position: QPointF) -> Pose:
        """No further out than just beyond the arena, wherever the mouse is dragged."""
        blocks = self.geometry_now().to_screen.inverted()[0].map(position)
        area = self._draft.shown.terrain.bounds.grown(2)
        x, z = (
            min(max(blocks.x(), area.min_x), area.max_x),
            min(max(blocks.y(), area.min_z), area.max_z),
        )
        return Pose(x, z)
