"""Draws an arena and its fighters from above: x to the right, z downwards, as on a map."""

import math

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform

from app import widgets
from app.models.arena_frame import PLAYER_KIND, ArenaFrame, Event, Fighter
from app.panels.arena import art
from app.panels.arena.floor_plan import FloorPlan
from app.theme import Colours, translucent
from core import rules
from core.kinds.mobs import ARROW, MOB_NAMES, MOBS
from core.report import palette

SPRITE_MARGIN = 0.45  # blocks by which a sprite is wider than the body, for the sake of its face
SMALLEST_SPRITE = 18  # pixels
VIEW_HALF_ANGLE = 14  # degrees; the wedge that shows yaw and reach
SWING_ANGLE = 100
ARROW_LENGTH, BLAST_RADIUS = 0.9, 3.5  # blocks
RISE_PER_BLOCK = 0.3  # how far a body in the air is drawn above its shadow
WOOD, IRON = "#a9743b", "#c9d1da"
_WIDTHS: list[float] = MOBS["width"].tolist()


def _ahead(yaw: float) -> QPointF:
    return QPointF(-math.sin(math.radians(yaw)), math.cos(math.radians(yaw)))


def _square(centre: QPointF, radius: float) -> QRectF:
    return QRectF(centre.x() - radius, centre.y() - radius, 2 * radius, 2 * radius)


def _arc(yaw: float, degrees: float) -> tuple[int, int]:
    """Around a yaw. Qt's angles are sixteenths of a degree, anticlockwise from the right."""
    return round(16 * (-90 - yaw % 360 - degrees / 2)), round(16 * degrees)


class ArenaPainter:
    """Fits `blocks` into the pixels of `area`. `to_screen` maps the one to the other."""

    def __init__(self, blocks: QRectF, area: QRectF, smallest: float = SMALLEST_SPRITE) -> None:
        self._smallest = smallest
        scale = min(area.width() / blocks.width(), area.height() / blocks.height())
        self.scale = scale = max(1e-3, scale)
        offset = area.center() - blocks.center() * scale
        self.to_screen = QTransform(scale, 0, 0, scale, offset.x(), offset.y())
        self.radius = self._width_of(PLAYER_KIND) / 2

    def point(self, x: float, z: float) -> QPointF:
        return self.to_screen.map(QPointF(x, z))

    def extent(self, arena_frame: ArenaFrame) -> QRectF:
        """All that `fighters` draws on, from this moment until the next frame."""
        bodies = (arena_frame.player, *arena_frame.mobs)
        places = [body.after(share)[:2] for body in bodies for share in (0, 1)]
        places += [event[:2] for event in (*arena_frame.wounds, *arena_frame.blasts)]
        spots = np.concatenate([places, *arena_frame.trails])
        blocks = QRectF(QPointF(*spots.min(axis=0)), QPointF(*spots.max(axis=0)))
        margin = max(BLAST_RADIUS * self.scale, 4 * self.radius + 30) + 3
        return self.to_screen.mapRect(blocks).adjusted(-margin, -margin, margin, margin)

    def floor(self, painter: QPainter, plan: FloorPlan) -> None:
        blocks = QRectF(plan.bounds.min_x, plan.bounds.min_z, *plan.bounds.size)
        area, hint = self.to_screen.mapRect(blocks), QPainter.RenderHint.SmoothPixmapTransform
        is_shrunk = area.width() * painter.device().devicePixelRatioF() < plan.image.width()
        painter.setRenderHint(hint, is_shrunk)  # or the textures would make moiré patterns
        painter.drawImage(area, plan.image)
        painter.setRenderHint(hint, False)

    def fighters(self, painter: QPainter, colours: Colours, arena_frame: ArenaFrame) -> None:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        offset = (self.to_screen.dx(), self.to_screen.dy())
        for index, trail in enumerate(arena_frame.trails):
            painter.setPen(QPen(translucent(colours.faint if index else colours.accent, 0.55), 1))
            painter.drawPolyline([QPointF(x, y) for x, y in (trail * self.scale + offset).tolist()])
        self._aim(painter, colours, arena_frame.player)
        for mob in sorted(arena_frame.mobs, key=lambda mob: (mob.health > 0, mob.z)):
            (self._arrow if mob.kind == ARROW else self._body)(painter, colours, mob)
        self._body(painter, colours, arena_frame.player)
        self._hands(painter, colours, arena_frame)
        for blast in arena_frame.blasts:
            self._blast(painter, blast)
        self._wounds(painter, colours, arena_frame.wounds)
        painter.restore()

    def _width_of(self, kind: int) -> float:
        """Of a sprite, in pixels."""
        blocks = 2 * rules.HALF_WIDTH if kind == PLAYER_KIND else _WIDTHS[kind]
        return max(self._smallest, (blocks + SPRITE_MARGIN) * self.scale)

    def _aim(self, painter: QPainter, colours: Colours, player: Fighter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(translucent(colours.accent, 0.25))
        reach = _square(self.point(player.x, player.z), rules.REACH * self.scale)
        painter.drawPie(reach, *_arc(player.yaw, 2 * VIEW_HALF_ANGLE))

    def _hands(self, painter: QPainter, colours: Colours, arena_frame: ArenaFrame) -> None:
        player = arena_frame.player
        centre = self.point(player.x, player.z)
        around, flat = _square(centre, 1.7 * self.radius), Qt.PenCapStyle.FlatCap
        if (swing := arena_frame.swing) is not None:
            painter.setPen(
                QPen(translucent(colours.text, 0.8 - 0.6 * swing), self.scale / 5, c=flat)
            )
            sweep = _arc(player.yaw + SWING_ANGLE * (swing - 0.5) / 2, SWING_ANGLE / 2)
            painter.drawArc(_square(centre, 0.7 * rules.REACH * self.scale), *sweep)
        if arena_frame.using == "shield":
            for colour, width in ((art.OUTLINE, 0.62), (IRON, 0.46), (WOOD, 0.24)):
                painter.setPen(QPen(QColor(colour), width * self.radius))
                painter.drawArc(around, *_arc(player.yaw, 110))
        elif arena_frame.using == "bow":
            painter.setPen(QPen(QColor(WOOD), 0.25 * self.radius))
            painter.drawArc(around, *_arc(player.yaw, 100))
            painter.setPen(QPen(QColor(colours.text), 1))
            tips = (centre + _ahead(player.yaw + side) * 1.7 * self.radius for side in (-50, 50))
            painter.drawLine(*tips)

    def _arrow(self, painter: QPainter, colours: Colours, arrow: Fighter) -> None:
        tip, length = self.point(arrow.x, arrow.z), max(12, ARROW_LENGTH * self.scale)
        painter.setPen(QPen(QColor(colours.text), 2))
        shaft = QLineF(tip - _ahead(arrow.yaw) * length, tip)
        barbs = [QLineF(tip, tip - _ahead(arrow.yaw + side) * length / 3.5) for side in (-30, 30)]
        painter.drawLines([shaft, *barbs])

    def _body(self, painter: QPainter, colours: Colours, body: Fighter) -> None:
        ratio = painter.device().devicePixelRatioF()
        zoom = max(1, round(self._width_of(body.kind) * ratio / art.SPRITE_PIXELS))
        radius, ground = zoom * art.SPRITE_PIXELS / ratio / 2, self.point(body.x, body.z)
        centre = ground - QPointF(0, body.lift * RISE_PER_BLOCK * self.scale)
        painter.setPen(Qt.PenStyle.NoPen)
        if body.lift:
            painter.setBrush(translucent(art.OUTLINE, 0.25))
            painter.drawEllipse(ground + QPointF(0, radius / 2), radius, radius / 2)
        if body.health > 0:  # a pointer for its yaw, as a sprite is always upright
            painter.setBrush(QColor(colours.text))
            corners = ((0, 1.55), (-22, 1.0), (22, 1.0))
            painter.drawPolygon([centre + _ahead(body.yaw + a) * radius * r for a, r in corners])
        name = "Player" if body.kind == PLAYER_KIND else MOB_NAMES[body.kind]
        painter.setOpacity(1 if body.health > 0 else 0.3)
        corner = QPointF(*(round((at - radius) * ratio) / ratio for at in (centre.x(), centre.y())))
        painter.drawPixmap(corner, art.sprite(name, zoom, ratio, body.flash > 0))
        painter.setOpacity(1)
        if 0 < body.health < 1:
            bar = QRectF(corner.x(), corner.y() - 5, 2 * radius, 3)
            painter.fillRect(bar, QColor(art.OUTLINE))
            bar.setWidth(bar.width() * body.health)
            painter.fillRect(bar, QColor(colours.danger))

    def _blast(self, painter: QPainter, blast: Event) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        radius = BLAST_RADIUS * self.scale * min(1, 0.4 + 1.5 * blast.age)
        for colour, share in ((palette.VERMILION, 1), (palette.ORANGE, 0.7), ("white", 0.35)):
            painter.setBrush(translucent(colour, 0.6 * (1 - blast.age)))
            painter.drawEllipse(_square(self.point(blast.x, blast.z), share * radius))

    def _wounds(self, painter: QPainter, colours: Colours, wounds: tuple[Event, ...]) -> None:
        """The points lost rise above whoever lost them, the player's in the colour of danger."""
        font = painter.font()
        font.setBold(True)
        font.setPixelSize(round(min(max(12, 0.6 * self.scale), 2.2 * self.radius)))
        painter.setFont(font)
        for wound in wounds:
            text = f"−{widgets.compact(round(wound.points, 1))}"
            at = self.point(wound.x, wound.z) - QPointF(0, (1.3 + 1.5 * wound.age) * self.radius)
            at -= QPointF(painter.fontMetrics().horizontalAdvance(text) / 2, 0)
            painter.setOpacity(min(1, 3 * (1 - wound.age)))
            painter.setPen(QColor(colours.panel))
            painter.drawText(at + QPointF(1, 1), text)
            painter.setPen(QColor(colours.danger if wound.is_players else colours.text))
            painter.drawText(at, text)
