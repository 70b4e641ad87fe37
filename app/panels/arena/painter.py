"""Draws an arena and its fighters from above: x to the right, z downwards, as on a map."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTransform

from app.panels.arena.floor_plan import floor_plan
from app.panels.arena.frame import ArenaFrame, Fighter
from app.theme import Colours, translucent
from core import rules
from core.experiment.fight import Fight
from core.experiment.places import Bounds
from core.kinds.mobs import ARROW, MOB_NAMES, MOBS, Family
from core.report import palette

SMALLEST_BODY = 7  # pixels from centre to edge
VIEW_HALF_ANGLE = 14  # degrees; the wedge that shows yaw and reach
ARROW_LENGTH = 0.9  # blocks
FAMILY_COLOURS = {
    Family.ZOMBIE: palette.GREEN,
    Family.SKELETON: "#c8ccd2",
    Family.SPIDER: palette.PURPLE,
    Family.CREEPER: palette.YELLOW,
    Family.BUG: palette.SKY,
    Family.ANIMAL: "#e8c39e",
    Family.OTHER: palette.ORANGE,
}


class ArenaPainter:
    """`to_screen` maps blocks to pixels."""

    def __init__(self, area: QRectF, centre: QPointF, scale: float, names_kinds: bool) -> None:
        """`centre` is in blocks, and `scale` in pixels a block."""
        self.scale = scale = max(1e-3, scale)
        offset = area.center() - centre * scale
        self.to_screen = QTransform(scale, 0, 0, scale, offset.x(), offset.y())
        self.radius = max(SMALLEST_BODY, rules.HALF_WIDTH * scale)
        self._area, self._names_kinds, self.follows = area, names_kinds, False

    @classmethod
    def showing(cls, blocks: QRectF, area: QRectF, names_kinds: bool) -> ArenaPainter:
        scale = min(area.width() / blocks.width(), area.height() / blocks.height())
        return cls(area, blocks.center(), scale, names_kinds)

    @classmethod
    def of(cls, fight: Fight, area: QRectF, zoom: float, follow: Fighter | None) -> ArenaPainter:
        width, depth = fight.start_area.size
        scale = zoom * min(area.width() / (width + 0.8), area.height() / (depth + 0.8))
        follows = zoom > 1 or fight.arena is None
        x, z = (follow.x, follow.z) if follow and follows else fight.start_area.centre[:2]
        result = cls(area, QPointF(x, z), scale, len(fight.kinds) > 1)
        result.follows = follows
        return result

    def point(self, x: float, z: float) -> QPointF:
        return self.to_screen.map(QPointF(x, z))

    def extent(self, arena_frame: ArenaFrame) -> QRectF:
        """All that `fighters` draws on, from this moment until the next frame."""
        bodies = (arena_frame.player, *arena_frame.mobs)
        places = [body.after(share)[:2] for body in bodies for share in (0, 1)]
        spots = np.concatenate([places, *arena_frame.trails])
        blocks = QRectF(QPointF(*spots.min(axis=0)), QPointF(*spots.max(axis=0)))
        margin = max(rules.REACH * self.scale, 3 * self.radius, 10) + 3
        return self.to_screen.mapRect(blocks).adjusted(-margin, -margin, margin, margin)

    def floor(self, painter: QPainter, colours: Colours, fight: Fight) -> None:
        min_x, min_z, max_x, max_z = fight.walls
        visible = self.to_screen.inverted()[0].mapRect(self._area)
        blocks = QRectF(QPointF(min_x, min_z), QPointF(max_x, max_z))
        shown = self.to_screen.mapRect(blocks.intersected(visible))
        if fight.arena:
            wall = self.to_screen.mapRect(blocks).adjusted(-3, -3, 4, 4)
            painter.fillRect(wall.intersected(self._area), QColor(colours.faint))
        painter.fillRect(shown, QColor(colours.floor))
        if plan := floor_plan(fight, colours):
            self.plan(painter, colours, *plan)
        else:
            self._grid(painter, colours, blocks)

    def plan(self, painter: QPainter, colours: Colours, bounds: Bounds, image: QImage) -> None:
        blocks = QRectF(bounds.min_x, bounds.min_z, *bounds.size)
        painter.drawImage(self.to_screen.mapRect(blocks), image)
        self._grid(painter, colours, blocks)

    def _grid(self, painter: QPainter, colours: Colours, blocks: QRectF) -> None:
        visible = self.to_screen.inverted()[0].mapRect(self._area)
        shown = self.to_screen.mapRect(blocks.intersected(visible))
        gap = 1 if self.scale > 14 else 2 if self.scale > 7 else 8  # blocks between grid lines
        blocks = blocks.intersected(visible)
        xs = range(gap * (math.floor(blocks.left() / gap) + 1), math.ceil(blocks.right()), gap)
        zs = range(gap * (math.floor(blocks.top() / gap) + 1), math.ceil(blocks.bottom()), gap)
        left, top, right, bottom = shown.left(), shown.top(), shown.right(), shown.bottom()
        columns = [x * self.scale + self.to_screen.dx() for x in xs]
        rows = [z * self.scale + self.to_screen.dy() for z in zs]
        painter.setPen(QPen(translucent(colours.line, 0.55), 1))
        painter.drawLines(
            [QLineF(x, top, x, bottom) for x in columns] + [QLineF(left, y, right, y) for y in rows]
        )

    def fighters(self, painter: QPainter, colours: Colours, arena_frame: ArenaFrame) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = painter.font()
        font.setPixelSize(round(1.35 * self.radius))
        painter.setFont(font)
        offset = (self.to_screen.dx(), self.to_screen.dy())
        for index, trail in enumerate(arena_frame.trails):
            painter.setPen(QPen(translucent(palette.GREEN if index else colours.accent, 0.55), 1))
            painter.drawPolyline([QPointF(x, y) for x, y in (trail * self.scale + offset).tolist()])

        player, reach = arena_frame.player, rules.REACH * self.scale
        centre = self.point(player.x, player.z)
        painter.setPen(QPen(translucent(colours.accent, 0.45), 1, Qt.PenStyle.DotLine))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawEllipse(centre, reach, reach)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(colours.accent, 0.6 if arena_frame.swinging else 0.22))
        # Qt's angles are sixteenths of a degree, anticlockwise from the right.
        start, span = round(16 * (-90 - player.yaw % 360 - VIEW_HALF_ANGLE)), 32 * VIEW_HALF_ANGLE
        painter.drawPie(
            QRectF(centre.x() - reach, centre.y() - reach, 2 * reach, 2 * reach), start, span
        )

        for mob in arena_frame.mobs:
            if mob.kind == ARROW:
                self._arrow(painter, colours, mob)
            else:
                colour = FAMILY_COLOURS[Family(MOBS[mob.kind].family)]
                self._body(painter, colours, mob, colour, round_=False)
        self._body(painter, colours, player, colours.accent, round_=True)
        if arena_frame.using:
            size = 2 * self.radius
            painter.setPen(QPen(QColor(colours.text), 3))
            around = QRectF(centre.x() - size, centre.y() - size, 2 * size, 2 * size)
            painter.drawArc(around, start + span // 2 - 16 * 60, 16 * 120)
        painter.restore()

    def _arrow(self, painter: QPainter, colours: Colours, arrow: Fighter) -> None:
        tip, length = self.point(arrow.x, arrow.z), max(10, ARROW_LENGTH * self.scale)
        ahead = QPointF(-math.sin(math.radians(arrow.yaw)), math.cos(math.radians(arrow.yaw)))
        painter.setPen(QPen(QColor(colours.text), 2))
        painter.drawLine(tip - ahead * length, tip)

    def _body(
        self, painter: QPainter, colours: Colours, body: Fighter, colour: str, round_: bool
    ) -> None:
        """The player is round and mobs are square, so that colour is not the only difference."""
        centre, radius = self.point(body.x, body.z), self.radius
        x, y = centre.x(), centre.y()
        if not round_:
            radius = max(radius, MOBS[body.kind].width / 2 * self.scale)
        painter.setPen(Qt.PenStyle.NoPen)
        if body.flash:
            painter.setBrush(translucent(colours.danger, 0.7 * body.flash))
            painter.drawEllipse(centre, radius * (2.6 - body.flash), radius * (2.6 - body.flash))
        fill = QColor(colour) if body.health > 0 else translucent(colours.faint, 0.45)
        if round_:
            painter.setBrush(fill)
            painter.drawEllipse(centre, radius, radius)
        else:
            painter.fillRect(QRectF(x - radius, y - radius, 2 * radius, 2 * radius), fill)
        if body.health > 0:
            ahead_x, ahead_y = -math.sin(math.radians(body.yaw)), math.cos(math.radians(body.yaw))
            painter.setPen(QPen(QColor(colours.text), 2))
            inner = radius * (self._names_kinds and not round_)  # leaves room for the letters
            nose = QLineF(
                inner * ahead_x, inner * ahead_y, 1.7 * radius * ahead_x, 1.7 * radius * ahead_y
            )
            painter.drawLine(nose.translated(centre))
            if inner:
                painter.setPen(QColor("black"))
                square = QRectF(x - 2 * radius, y - radius, 4 * radius, 2 * radius)
                painter.drawText(square, Qt.AlignmentFlag.AlignCenter, MOB_NAMES[body.kind][:2])
        if 0 < body.health < 1:
            bar = QRectF(x - 1.3 * radius, y - radius - 6, 2.6 * radius, 3)
            painter.fillRect(bar, QColor(colours.line))
            bar.setWidth(bar.width() * body.health)
            painter.fillRect(bar, QColor(colours.danger))
