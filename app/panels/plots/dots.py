"""Plot items that are drawn in one call: many equal dots, and a band."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter, QPolygonF

from app.panels.plots.plot import pen
from core.records import Array


class Dots(pg.GraphicsObject):  # type: ignore[misc]
    """A ScatterPlotItem would style and hit-test each dot on its own."""

    def __init__(self) -> None:
        super().__init__()
        self._points, self._pen = QPolygonF(), pen("k")

    def show_at(self, x: Array, y: Array, colour: QColor, size: float) -> None:
        known = np.isfinite(y)
        self._points = pg.functions.create_qpolygonf(int(known.sum()))
        if known.any():
            pg.functions.ndarray_from_qpolygonf(self._points)[:] = np.column_stack(
                [x[known], y[known]]
            )
        self._pen = pen(colour, size)
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setPen(self._pen)
        painter.drawPoints(self._points)


class Shading(Dots):
    """The area between two lines."""

    def show_between(self, x: Array, low: Array, high: Array, colour: QColor) -> None:
        self.show_at(np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]]), colour, 1)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setPen(pen("#00000000"))
        painter.setBrush(self._pen.color())
        painter.drawPolygon(self._points)
