"""The policy's values as heatmaps on one colour scale."""

import html
import math
from functools import cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPixmap,
)
from PySide6.QtWidgets import QToolTip, QWidget

from app import widgets
from app.models.inspector import Answer, Inspector
from app.panels.heat import heat_image, heat_share
from app.theme import Theme
from core.inspection.heatmap import Heatmap, colour_range

GAP = 8
BAR_WIDTH = 12
SMALLEST_MARK = 0.55  # of the usual type; smaller cells get none
LONGEST_LABEL = 20  # characters beside a row
CENTRE = Qt.AlignmentFlag.AlignCenter
MIDDLE = Qt.AlignmentFlag.AlignVCenter


@cache
def _margins(font_description: str, y_labels: tuple[str, ...]) -> tuple[int, int, int]:
    """The height of a line, and the room for the labels on the left and the bar on the right."""
    font = QFont()
    font.fromString(font_description)
    metrics = QFontMetrics(font)
    beside = metrics.height() + GAP
    left = beside + max(metrics.horizontalAdvance(text[:LONGEST_LABEL]) for text in y_labels)
    return metrics.height(), left, beside + BAR_WIDTH + metrics.horizontalAdvance("−88,888")


class HeatmapView(QWidget):
    def __init__(self, inspector: Inspector, theme: Theme) -> None:
        super().__init__()
        self._inspector, self._theme = inspector, theme
        self._shown = Answer()
        self._picture: QPixmap | None = None  # all but the mark on the current state
        self.setMinimumSize(380, 160)
        self.setMouseTracking(True)
        self.setAccessibleName("Q-values")
        inspector.answered.connect(self._follow)
        inspector.monitor.replaced.connect(self._redraw)
        theme.changed.connect(self._redraw)

    def cell_rect(
        self, heatmap: Heatmap, panel: int, row: int | None = None, column: int | None = None
    ) -> QRectF:
        """None stands for the whole panel's rows or columns."""
        panels, rows, columns = heatmap.values.shape
        line, left, right = _margins(self.font().toString(), tuple(heatmap.y_labels))
        width = (self.width() - left - right) / panels
        area = QRectF(left + panel * width, line + 2, width - GAP, self.height() - 3 * line - 6)
        if row is not None:
            area.setHeight(area.height() / rows)
            area.translate(0, row * area.height())
        if column is not None:
            area.setWidth(area.width() / columns)
            area.translate(column * area.width(), 0)
        return area

    def paintEvent(self, event: QPaintEvent) -> None:
        heatmap, cell = self._shown[:2]
        if heatmap is None:
            record = self._inspector.monitor.record
            if record and record.manifest.is_outside:
                with QPainter(self) as painter:
                    painter.setPen(QColor(self._theme.colours.faint))
                    painter.drawText(self.rect(), CENTRE, "The policy is in another program.")
            return
        size = self.size() * self.devicePixelRatio()
        if self._picture is None or self._picture.size() != size:
            self._picture = QPixmap(size)
            self._picture.setDevicePixelRatio(self.devicePixelRatio())
            self._picture.fill(QColor(self._theme.colours.panel))
            with QPainter(self._picture) as painter:
                self._paint(painter, heatmap)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._picture)
            if cell and heatmap.view is None:
                # The cells are of a duel, so this one shows what it does in the fight on show.
                painter.fillRect(self.cell_rect(heatmap, *cell), QColor(self._theme.colours.panel))
                painter.drawText(self.cell_rect(heatmap, *cell), CENTRE, self._shown.choice)
            if cell:
                painter.setPen(QPen(QColor(self._theme.colours.danger), 2.5))
                painter.drawRect(self.cell_rect(heatmap, *cell))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        heatmap, at = self._shown.heatmap, event.position()
        for panel in range(len(heatmap.titles)) if heatmap else ():
            if heatmap and (area := self.cell_rect(heatmap, panel)).contains(at):
                _, rows, columns = heatmap.values.shape
                row = min(rows - 1, int(rows * (at.y() - area.y()) / area.height()))
                column = min(columns - 1, int(columns * (at.x() - area.x()) / area.width()))
                value, note = heatmap.values[panel, row, column], heatmap.notes[panel, row, column]
                where = f"{heatmap.y_labels[row]}; {heatmap.x_labels[column]}"
                known = f"{heatmap.quantity.symbol} = {value:,.2f}, {note}"
                worth = "never tried" if np.isnan(value) else known
                tip = f"<nobr>{html.escape(f'{where}: {worth}')}</nobr>"
                QToolTip.showText(event.globalPosition().toPoint(), tip, self)
                return
        key = widgets.plain_tip(heatmap.key if heatmap else "")
        QToolTip.showText(event.globalPosition().toPoint(), key, self)

    def _follow(self) -> None:
        answer, before = self._inspector.answer, self._shown
        self._shown = answer
        if answer.heatmap is not before.heatmap:
            self._redraw()
        elif (answer.cell, answer.choice) != (before.cell, before.choice):
            self.update()

    def _redraw(self) -> None:
        self._picture = None
        self.update()

    def _paint(self, painter: QPainter, heatmap: Heatmap) -> None:
        scale, font = colour_range(heatmap), self.font()
        cell, marks = self.cell_rect(heatmap, 0, 0, 0), QFont(font)
        widest = max(map(self.fontMetrics().horizontalAdvance, np.unique(heatmap.marks).tolist()))
        room = min(
            1, cell.width() / max(1, widest), 1.2 * cell.height() / self.fontMetrics().height()
        )
        marks.setPointSizeF(max(room, SMALLEST_MARK) * font.pointSizeF())
        painter.setFont(marks)
        for panel in range(len(heatmap.titles)):
            self._paint_cells(painter, heatmap, panel, scale, has_marks=room >= SMALLEST_MARK)
        font.setPointSizeF(0.85 * font.pointSizeF())
        painter.setFont(font)
        for panel in range(len(heatmap.titles)):
            self._paint_panel_labels(painter, heatmap, panel)
        last = self.cell_rect(heatmap, len(heatmap.titles) - 1)
        self._paint_bar(
            painter, QRectF(last.right() + GAP, last.y(), BAR_WIDTH, last.height()), *scale
        )
        self._paint_axes(painter, heatmap)

    def _paint_cells(
        self,
        painter: QPainter,
        heatmap: Heatmap,
        panel: int,
        scale: tuple[float, float],
        has_marks: bool,
    ) -> None:
        colours = self._theme.colours
        area = self.cell_rect(heatmap, panel)
        values = heatmap.values[panel]
        painter.fillRect(area, QBrush(QColor(colours.line), Qt.BrushStyle.BDiagPattern))
        painter.drawImage(area, heat_image(values, *scale))
        inks = np.where(heat_share(values, *scale) > 0.6, "black", "white")
        inks = np.where(np.isnan(values), colours.text, inks)
        for row, column in np.argwhere(heatmap.marks[panel] != "").tolist() if has_marks else ():
            mark = str(heatmap.marks[panel, row, column])
            painter.setPen(QColor(str(inks[row, column])))
            painter.drawText(self.cell_rect(heatmap, panel, row, column), CENTRE, mark)

    def _paint_panel_labels(self, painter: QPainter, heatmap: Heatmap, panel: int) -> None:
        def write(over: QRectF, top: float, text: str) -> None:
            place = QRectF(0, top, metrics.horizontalAdvance(text) + 2, self.fontMetrics().height())
            place.moveLeft(over.center().x() - place.width() / 2)
            painter.drawText(place, CENTRE, text)

        area, metrics = self.cell_rect(heatmap, panel), painter.fontMetrics()
        painter.setPen(QColor(self._theme.colours.text))
        room = round(area.width()) + GAP - 2
        write(
            area, 0, metrics.elidedText(heatmap.titles[panel], Qt.TextElideMode.ElideMiddle, room)
        )
        painter.setPen(QColor(self._theme.colours.faint))

        def columns_for(labels: list[str]) -> int:
            """That one of them takes."""
            widest = max(map(metrics.horizontalAdvance, labels)) + 2
            return math.ceil(widest * len(labels) / max(1, area.width()))

        labels = heatmap.x_labels if columns_for(heatmap.x_labels) == 1 else heatmap.x_symbols
        every = columns_for(labels) if all(labels) else 1
        for column in range((every - 1) // 2, len(labels), every):
            write(self.cell_rect(heatmap, panel, None, column), area.bottom(), labels[column])

    def _paint_axes(self, painter: QPainter, heatmap: Heatmap) -> None:
        line = self.fontMetrics().height()
        area, metrics = self.cell_rect(heatmap, 0), painter.fontMetrics()
        every = math.ceil(0.85 * metrics.height() * len(heatmap.y_labels) / max(1, area.height()))
        for row in range(0, len(heatmap.y_labels), every):
            middle, room = self.cell_rect(heatmap, 0, row).center().y(), round(area.x()) - line - 4
            text = metrics.elidedText(heatmap.y_labels[row], Qt.TextElideMode.ElideMiddle, room)
            beside = QRectF(0, middle - line / 2, area.x() - 4, line)
            painter.drawText(beside, MIDDLE | Qt.AlignmentFlag.AlignRight, text)
        key = f"{heatmap.x_title}.   Mark: {heatmap.quantity.marked}.   Outline: now."
        if np.isnan(heatmap.values).any():
            key += "   Hatched: never tried."
        key = metrics.elidedText(key, Qt.TextElideMode.ElideRight, self.width())
        painter.drawText(QRectF(0, area.bottom() + line, self.width(), line), CENTRE, key)
        painter.rotate(-90)
        unit = f"{heatmap.quantity.symbol} ({heatmap.quantity.unit})".removesuffix(" ()")
        for left, title in ((0, heatmap.y_title), (self.width() - line - 2, unit)):
            painter.drawText(
                QRectF(-self.height(), left, self.height() + line, line), CENTRE, title
            )

    def _paint_bar(self, painter: QPainter, bar: QRectF, low: float, high: float) -> None:
        painter.drawImage(bar, heat_image(np.linspace(high, low, 64)[:, None], low, high))
        labels = bar.adjusted(BAR_WIDTH + 3, 0, 200, 0)
        places = (Qt.AlignmentFlag.AlignTop, MIDDLE, Qt.AlignmentFlag.AlignBottom)
        for place, value in zip(places, (high, (low + high) / 2, low), strict=True):
            painter.drawText(labels, place, widgets.compact(value))
