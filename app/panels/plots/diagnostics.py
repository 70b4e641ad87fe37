"""The learner's diagnostics and the user's own scalars, one at a time."""

import numpy as np
import polars as pl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QWidget

from app import widgets
from app.models.comparison import SMOOTHINGS, Comparison
from app.models.monitor import Monitor
from app.panels.plots.dots import Dots
from app.panels.plots.plot import Plot
from app.theme import Theme, translucent
from core.report import palette

MOST_POINTS, USUAL_WINDOWS = 1000, 40
HELP = {
    "loss": "What the learner minimises. Its targets move, so it need not fall.",
    "td_error": "By how much a value misses its target. Growing without end means divergence.",
    "mean_value": "The return that it expects. It should rise with the score, and not far beyond.",
    "epsilon": "The share of random actions, which lose fights that the greedy policy would win.",
    "learning_rate": "The size of each step. Too large, and wins swing; too small, and they crawl.",
    "entropy": "How undecided the policy is. Near 0 before it wins, it has stopped exploring.",
    "kl": "How far one update moves the policy. Spikes above about 0.05 undo learning.",
}
OWN_HELP = "A scalar of your own."


class DiagnosticsPlot(Plot):
    def __init__(self, monitor: Monitor, comparison: Comparison, theme: Theme) -> None:
        super().__init__(theme, "")
        self._monitor, self._comparison = monitor, comparison
        self.item.setMouseEnabled(False, False)
        self.scalars, self.help = QComboBox(), widgets.fixed_height(widgets.label(name="hint"))
        self.scalars.setAccessibleName("Scalar")
        self.scalars.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.smoothing = QSlider(Qt.Orientation.Horizontal)
        self.smoothing.setRange(0, len(SMOOTHINGS) - 1)
        self.smoothing.setPageStep(1)
        self.smoothing.setAccessibleName("Smoothing")
        self.smoothing.setToolTip("Of every curve over training")
        self.smoothing.setFixedWidth(90)
        self.smoothing.valueChanged.connect(lambda at: comparison.set_smoothing(SMOOTHINGS[at]))
        comparison.changed.connect(self._follow_smoothing)
        self._follow_smoothing()
        gap = QWidget()
        controls = widgets.row(
            self.scalars, gap, widgets.label("Smoothing"), self.smoothing, stretch=gap
        )
        self.box.insertLayout(0, controls)
        self.box.addWidget(self.help)

    def smooth(self, steps: int) -> None:
        self.smoothing.setValue(self.smoothing.value() + steps)

    def state(self) -> object:
        record, comparison = self._monitor.record, self._comparison
        own = record and (record.folder, len(record.metrics))
        return own, self.scalars.currentText(), comparison.view()

    def draw(self) -> str:
        record, comparison = self._monitor.record, self._comparison
        series = comparison.series(record)
        self._list([name for each in series for name in each.records[0].metrics.columns[1:]])
        name, xs, ys = self.scalars.currentText(), [np.zeros(1)], []
        self.help.setText(HELP.get(name, OWN_HELP) if name else "Nothing has been logged yet.")
        for label, (run, *_), colour in series:
            if name in run.metrics and len(logged := run.metrics["decisions", name].drop_nulls()):
                window = max(1, round(comparison.smoothing * len(logged) / USUAL_WINDOWS))
                mean = pl.col(name).rolling_mean(window, min_samples=1, center=True)
                rows = logged.with_columns(**{"(mean)": mean})[:: len(logged) // MOST_POINTS + 1]
                decisions, raw, smooth = (column.to_numpy() for column in rows)
                xs.append(x := run.curves.position(decisions, comparison.axis))
                ys.append(raw if run is record else smooth)
                self.line(label, x, smooth, colour)
                if run is record:
                    self.keep("dots", Dots).show_at(x, raw, translucent(palette.BLUE, 0.4), 3)
        if ys:
            self.item.setXRange(0, np.concatenate(xs).max() or 1, padding=0.02)
            self.item.setYRange(min(0, *map(np.min, ys)), max(map(np.max, ys)) or 1, padding=0.05)
        self.x_title = comparison.axis.label
        return ""

    def _list(self, names: list[str]) -> None:
        """Those that the schedule sets come last."""
        names = sorted(dict.fromkeys(names), key=("epsilon", "learning_rate").__contains__)
        if names != [self.scalars.itemText(index) for index in range(self.scalars.count())]:
            chosen = self.scalars.currentText() if self.scalars.currentIndex() else ""
            self.scalars.clear()
            self.scalars.addItems(names)
            self.scalars.setCurrentText(chosen)

    def _follow_smoothing(self) -> None:
        self.smoothing.setValue(SMOOTHINGS.index(self._comparison.smoothing))
