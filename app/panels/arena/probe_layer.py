"""Draws the probe over the arena: a map of what the policy would do."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app import widgets
from app.panels.arena.painter import ArenaPainter
from app.panels.heat import heat_image
from app.theme import Colours
from core.inspection.probe import Reading
from core.tasks.reflex import controls_of


def paint_reading(painter: QPainter, arena: ArenaPainter, reading: Reading, ink: str) -> None:
    """Colour is the value of each spot. The arrow is the step from there, and a dot its turn."""
    half, spots = reading.spacing / 2, reading.spots
    values = reading.best_values.reshape(len(np.unique(spots[:, 1])), -1)
    painter.setOpacity(0.45)
    corners = QRectF(arena.point(*(spots[0] - half)), arena.point(*(spots[-1] + half)))
    painter.drawImage(corners, heat_image(values, values.min(), values.max()))
    painter.setOpacity(1)

    best = controls_of(reading.actions)[reading.best_actions]
    move, strafe, turn = best["move"], best["strafe"], best["turn"]
    ahead = np.exp(1j * np.radians(reading.yaws + 90))  # screen directions, as complex numbers
    step = np.where((move == 0) & (strafe == 0), 0, ahead * np.exp(1j * np.arctan2(strafe, move)))
    size, origin = 0.3 * reading.spacing * arena.scale, arena.point(0, 0)
    centre = (spots[:, 0] + 1j * spots[:, 1]) * arena.scale + complex(origin.x(), origin.y())
    tip, side = centre + size * step, centre + 1.1j * size * ahead * np.sign(turn)
    strokes = [(centre - size * step, tip)]
    strokes += [(tip, tip - 0.6 * size * step * np.exp(way * 0.5j)) for way in (-1, 1)]
    ends = np.concatenate(
        [np.column_stack([a.real, a.imag, b.real, b.imag])[a != b] for a, b in strokes]
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(ink), 1))
    painter.drawLines([QLineF(*line) for line in ends.tolist()])
    painter.setPen(QPen(QColor(ink), 4, c=Qt.PenCapStyle.RoundCap))
    painter.drawPoints([QPointF(dot.real, dot.imag) for dot in side[turn != 0].tolist()])


def paint_scale(painter: QPainter, colours: Colours, line: QRectF, reading: Reading) -> None:
    """In the legend's place."""
    low, high = float(reading.best_values.min()), float(reading.best_values.max())
    label = f"Value of standing there:  {widgets.compact(low)} "
    bar = QRectF(
        line.x() + painter.fontMetrics().horizontalAdvance(label),
        line.y() + 2,
        110,
        line.height() - 4,
    )
    painter.fillRect(line.adjusted(-2, -5, 0, 5), QColor(colours.panel))
    painter.setPen(QColor(colours.faint))
    painter.drawText(line, label)
    painter.drawText(line.adjusted(bar.right() - line.x(), 0, 0, 0), f" {widgets.compact(high)}")
    painter.setOpacity(0.6)
    painter.drawImage(bar, heat_image(np.linspace(low, high, 64)[None], low, high))
    painter.setOpacity(1)
