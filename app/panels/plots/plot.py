"""What all plots share: themed axes, a legend line above, and a readout under the mouse."""

import html
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPen, QResizeEvent
from PySide6.QtWidgets import QApplication, QLabel, QSizePolicy, QWidget

from app import widgets
from app.theme import Theme
from core.records import Array

ROOMY_LINES = 7  # of text; a lower plot gets fewer ticks


class _Axis(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, side: str) -> None:
        super().__init__(side)
        # Before there is a label, or pyqtgraph keeps the factor that suits the range at the time.
        self.enableAutoSIPrefix(False)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        thousands = spacing * scale >= 1000 and max(map(abs, values), default=0) * scale >= 10_000
        if spacing * scale >= 100_000 and max(map(abs, values), default=0) * scale >= 1e6:
            return [f"{value * scale / 1e6:g}M" if value else "0" for value in values]
        return [
            f"{value * scale / 1000:g}k" if thousands and value else f"{value * scale:.7g}"
            for value in values
        ]


def pen(colour: str | QColor, width: float = 1, dashed: bool = False) -> QPen:
    """`width` is in the pixels of a usual screen, where Qt would take those of the device."""
    ratio = max(screen.devicePixelRatio() for screen in QApplication.screens())
    result: QPen = pg.mkPen(
        colour, width=width * ratio, style=Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    )
    return result


class Plot(QWidget):
    """Subclasses draw in `draw`, by key, and whatever they leave out disappears."""

    def __init__(self, theme: Theme, y_label: str) -> None:
        super().__init__()
        self.theme, self._y_label = theme, y_label
        self.view = pg.PlotWidget(
            axisItems={side: _Axis(side) for side in ("left", "bottom", "right")}
        )
        self.item = self.view.getPlotItem()
        self.item.hideAxis("right")
        self.item.getAxis("bottom").setTickDensity(1.2)
        self.item.setMenuEnabled(False)
        self.item.hideButtons()
        self.item.disableAutoRange()
        self.header = widgets.fixed_height(QLabel(" "))
        self.header.setTextFormat(Qt.TextFormat.RichText)
        self.header.setWordWrap(True)
        self.header.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.box = widgets.column(self.header, self.view, stretch=self.view, margin=4)
        self.setLayout(self.box)
        self.x_title = ""  # it stands in the legend's line, which leaves the plot more room
        self.setMinimumSize(190, 110)
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

        self.lines: dict[str, tuple[Array, Array, str]] = {}  # by legend entry: x, y and colour
        self._items: dict[object, Any] = {}
        self._used: set[object] = set()
        self._drawn: object = None
        self._labels: dict[str, str] = {}
        self._note = ""
        self._hover: float | None = None
        self.view.scene().sigMouseMoved.connect(self._follow_mouse)
        theme.changed.connect(self._restyle)
        self._restyle()

    def state(self) -> object:
        """Whatever the picture depends on."""
        raise NotImplementedError

    def draw(self) -> str:
        """Returns a note for the legend."""
        raise NotImplementedError

    def refresh(self) -> bool:
        """Draw again if something has changed. Tells whether it did."""
        if self.visibleRegion().isEmpty() or (state := self.state()) == self._drawn:
            return False
        self._drawn, self._used, self.lines = state, set(), {}
        self._note = self.draw()
        for key in self._items.keys() - self._used:
            self.item.removeItem(self._items.pop(key))
        self._write_header()
        return True

    def keep(self, key: object, kind: type) -> Any:
        """The item that was drawn under this key last time, or a new one."""
        if key not in self._items:
            self._items[key] = kind()
            self.item.addItem(self._items[key], ignoreBounds=True)
        self._used.add(key)
        return self._items[key]

    def line(
        self, name: str, x: Array, y: Array, colour: str, scale: float = 1, dashed: bool = False
    ) -> None:
        """A line with a legend entry. It is drawn `scale` times as high as it reads out."""
        self.lines[name] = x, y, colour
        curve = self.keep(name, pg.PlotCurveItem)
        curve.setData(x, y * scale, pen=pen(colour, 1 if dashed else 2, dashed), connect="finite")
        curve.setZValue(1)

    def label(self, side: str, text: str, colour: str | None = None) -> None:
        if self._axis_metrics.horizontalAdvance(text) > self._plot_height():
            name, _, unit = text.removesuffix(")").partition(" (")
            text = unit if len(unit) == 1 else name  # the panel's title says the rest
        if self._labels.get(side) != text:
            self._labels[side] = text
            self.item.setLabel(side, text, color=colour or self.theme.colours.faint)
            self.item.getAxis(side).resizeEvent()  # or a title of another length is off centre

    def second_scale(self, text: str, scale: float, colour: str) -> None:
        """An axis on the right, for lines that are drawn `scale` times as high."""
        self.item.showAxis("right")
        self.label("right", text, colour)
        self.item.getAxis("right").setScale(1 / scale)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_axes()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self._write_header()

    def _follow_mouse(self, position: QPointF) -> None:
        self._hover = self.item.vb.mapSceneToView(position).x()
        self._write_header()

    def _write_header(self) -> None:
        entries = []
        for name, (x, y, colour) in self.lines.items():
            value = ""
            if self._hover is not None and len(x):
                value = " " + widgets.compact(y[abs(x - self._hover).argmin()]).replace("nan", "–")
            entries.append(f'<span style="color:{colour}">■</span>&nbsp;{html.escape(name)}{value}')
        note = f"by {self.x_title[:1].lower()}{self.x_title[1:]}" + f"; {self._note}" * bool(
            self._note
        )
        note = note if self._hover is None else f"at {widgets.compact(self._hover)}"
        entries.append(f'<span style="color:{self.theme.colours.faint}">{note}</span>')
        self.header.setText(f"<small>{'&nbsp; '.join(entries)}</small>")

    def _restyle(self) -> None:
        colours = self.theme.colours
        self.view.setBackground(colours.panel)
        font = self.font()
        font.setPointSizeF(0.88 * QApplication.font().pointSizeF())
        for side in ("left", "bottom", "right"):
            axis = self.item.getAxis(side)
            axis.setPen(colours.line)
            axis.setTextPen(colours.faint)
            axis.setStyle(tickFont=font, maxTickLevel=0, tickLength=4)
            axis.label.setFont(font)
        self._axis_metrics, self._labels = QFontMetrics(font), {}
        self._fit_axes()

    def _fit_axes(self) -> None:
        lines = self._plot_height() / self._axis_metrics.height()
        for side in ("left", "right"):
            self.item.getAxis(side).setTickDensity(1.6 if lines > ROOMY_LINES else 1.0)
        self.label("left", self._y_label)
        self._drawn = None

    def _plot_height(self) -> int:
        """Less the legend above, and the x-axis below."""
        return self.height() - 3 * self._axis_metrics.height()
