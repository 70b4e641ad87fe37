"""A metric over training: raw values, their moving mean, greedy evaluations and baselines."""

import math
from collections.abc import Callable, Coroutine
from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor

from app.models.comparison import Comparison, Overlay
from app.models.viewer import Viewer
from app.panels.plots.dots import Dots, Shading
from app.panels.plots.fight_plots import health_ratio
from app.panels.plots.plot import Plot, pen
from app.theme import Theme, translucent
from core.experiment.learners import BASELINES
from core.records import Array
from core.report import palette
from core.report.palette import Chart
from core.storage.curves import METRICS, OUTCOME_METRICS, XAxis
from core.storage.record import RunRecord

POINTS = 400
FEW_POINTS = 20  # as early in the real game, where each episode took minutes and must show
METRIC_COLOURS = (palette.BLUE, palette.VERMILION)
MOST_BASELINE_DOTS = 300
CLICK_RADIUS, TICK_HEIGHT = 12, 6  # pixels

Playing = Callable[[int], Coroutine[Any, Any, None]]


class CurvePlot(Plot):
    """Follows the whole run until the user pans or zooms; a right click makes it follow again."""

    def __init__(self, chart: Chart, viewer: Viewer, comparison: Comparison, theme: Theme) -> None:
        self._two_scales = "damage_taken" in chart.metrics
        super().__init__(theme, "Dealt (health)" if self._two_scales else chart.unit)
        self._chart, self._viewer, self._comparison = chart, viewer, comparison
        self._span: tuple[float, float] | None = None
        self._heights: list[Array] = []
        self._clickable: list[tuple[Array, Array, Array, Playing]] = []  # x, y, and what to play
        self._baselines: tuple[pl.DataFrame | None, dict[str, pl.DataFrame]] = None, {}
        self.item.setMouseEnabled(True, False)
        self.item.vb.sigRangeChangedManually.connect(self._leave_overview)
        self.view.scene().sigMouseClicked.connect(self._click)
        self.view.setToolTip(
            "Click a dot, or a tick on the axis, to play it. "
            "Drag and scroll to look closer; right-click to see all."
        )
        for signal in (viewer.monitor.replaced, comparison.changed):
            signal.connect(self._overview)

    def state(self) -> object:
        record, comparison = self._viewer.monitor.record, self._comparison
        counts = record and (record.manifest.totals, len(record.baselines), len(record.evaluations))
        run = record and (record.folder, len(record.manifest.marks), len(record.replays))
        return run, counts, comparison.view(), self._span

    def draw(self) -> str:
        record, axis = self._viewer.monitor.record, self._comparison.axis
        series = self._comparison.series(record)
        learners = [each for each in series if each.records[0].manifest.agent not in BASELINES]
        end = max((each.records[0].curves.extent(axis) for each in learners or series), default=0)
        self.x_title, self._clickable = axis.label, []
        span = self._span or (0.0, _headroom(end, 1 if axis is XAxis.SECONDS else 10))
        if self._span is None:
            self.item.setXRange(*span, padding=0.02)

        self._heights, note = [], ""
        if self._two_scales:
            self.second_scale("Taken (health)", self._scale("damage_taken"), palette.VERMILION)
        if record:
            note = self._draw_run(record, axis, span, series[0].label * (len(series) > 1))
            self._draw_baselines(record, axis, span)
            self._draw_marks(record, axis)
        for overlay in series[bool(record) :]:
            for index, (metric, name) in enumerate(self._chart.metrics.items()):
                self._draw_overlay(overlay, metric, name, span, dashed=index > 0)
        self._fit_heights()
        return note

    def _draw_run(
        self, record: RunRecord, axis: XAxis, span: tuple[float, float], label: str
    ) -> str:
        for (metric, name), colour in zip(
            self._chart.metrics.items(), METRIC_COLOURS, strict=False
        ):
            curve = record.curves.sample(metric, axis, POINTS, span, self._comparison.smoothing)
            if len(curve.x) <= FEW_POINTS or metric not in OUTCOME_METRICS:
                self._offer(metric, curve.x, curve.raw, curve.episodes, self._viewer.replay)
            if len(curve.x) <= FEW_POINTS:
                self._dots(metric, metric, curve.x, curve.raw, translucent(colour, 0.7), 5)
            elif metric not in OUTCOME_METRICS:
                self._dots(
                    metric,
                    metric,
                    curve.x,
                    curve.raw,
                    translucent(colour, 0.6 if self.theme.dark else 0.25),
                    3,
                )
            self._mean(f"{label} {name}".strip() or "training", metric, curve.x, curve.mean, colour)
        if len(greedy := record.evaluations) and len(self._chart.metrics) == 1:
            x, y = greedy[axis.column].to_numpy(), greedy[metric].to_numpy()
            self._mean("greedy", metric, x, y, palette.GREEN)
            self._dots("greedy", metric, x, y, QColor(palette.GREEN), 5)
            self._offer(metric, x, y, greedy["decisions"].to_numpy(), self._viewer.play_policy)
        return f"mean of {min(curve.window, record.curves.episodes):,}" * bool(
            record.curves.episodes
        )

    def _draw_overlay(
        self, overlay: Overlay, metric: str, name: str, span: tuple[float, float], dashed: bool
    ) -> None:
        """A study's arm is the mean of its seeds, in a band from the lowest to the highest."""
        axis, smoothing = self._comparison.axis, self._comparison.smoothing
        curves = [
            run.curves.sample(metric, axis, POINTS, span, smoothing) for run in overlay.records
        ]
        entry, x, mean = f"{overlay.label} {name}".strip(), curves[0].x, curves[0].mean
        entry += " (overlaid)" * (entry in self.lines)
        is_level = overlay.records[0].manifest.agent in BASELINES
        if is_level:
            mean = np.concatenate([curve.raw for curve in curves])
        elif len(curves) > 1 and all(len(curve.x) for curve in curves):
            seeds = np.array([np.interp(x, each.x, each.mean, np.nan, np.nan) for each in curves])
            mean, band = seeds.mean(axis=0), self.keep(("band", entry), Shading)
            low, high = (end * self._scale(metric) for end in (seeds.min(0), seeds.max(0)))
            band.show_between(x, low, high, translucent(overlay.colour, 0.22))
            self._heights += [low, high]
        if is_level:
            level = np.nanmean(mean) if np.isfinite(mean).any() else np.nan
            x, mean, dashed = np.array(span), np.full(2, level), True
        self._mean(entry, metric, x, mean, overlay.colour, dashed)

    def _offer(self, metric: str, x: Array, y: Array, numbers: Array, play: Playing) -> None:
        self._clickable.append((x, y * self._scale(metric), numbers, play))

    def _draw_baselines(self, record: RunRecord, axis: XAxis, span: tuple[float, float]) -> None:
        if self._baselines[0] is not record.baselines:
            measured = record.baselines.select("agent", *(each.column for each in XAxis), **METRICS)
            groups = measured.partition_by("agent", as_dict=True)
            self._baselines = (
                record.baselines,
                {str(key[0]): group for key, group in groups.items()},
            )
        for agent, episodes in self._baselines[1].items():
            colour = palette.baseline_colour(agent)
            for index, metric in enumerate(self._chart.metrics):
                values = episodes[metric].to_numpy()
                if not np.isfinite(values).any():
                    continue
                level = np.full(2, np.nanmean(values))
                if agent in self.lines:
                    height = level * self._scale(metric)
                    self.keep((agent, index), pg.PlotCurveItem).setData(
                        np.array(span), height, pen=pen(colour, dashed=True)
                    )
                    self._heights.append(height)
                else:
                    self._mean(agent, metric, np.array(span), level, colour, dashed=True)
                x = episodes[axis.column].to_numpy()[-MOST_BASELINE_DOTS:]
                if metric not in OUTCOME_METRICS or agent != "random":
                    size, opacity = (3, 0.25) if agent == "random" else (6, 1)
                    y, ink = values[-MOST_BASELINE_DOTS:], translucent(colour, opacity)
                    self._dots((agent, metric), metric, x, y, ink, size)

    def _draw_marks(self, record: RunRecord, axis: XAxis) -> None:
        colours = self.theme.colours
        for index, (totals, label) in enumerate(record.manifest.marks):
            mark = self.keep((index, label, colours, self.theme.large), pg.InfiniteLine)
            if not hasattr(mark, "label"):
                look = {"color": colours.text, "fill": translucent(colours.panel, 0.8)}
                mark.label = pg.InfLineLabel(mark, label, position=0.8 - 0.2 * (index % 4), **look)
                mark.setZValue(2)
            mark.setPen(pen(colours.faint, dashed=True))
            mark.setPos(getattr(totals, axis))
        ticks = self.keep("replays", pg.VTickGroup)
        ticks.setPen(pen(colours.accent))
        ticks.setYRange([0, 0.025])
        ticks.setXVals(_replay_positions(record, axis).tolist())

    def _scale(self, metric: str) -> float:
        return health_ratio(self._viewer.monitor.experiment) if metric == "damage_taken" else 1.0

    def _mean(
        self, name: str, metric: str, x: Array, y: Array, colour: str, dashed: bool = False
    ) -> None:
        self.line(name, x, y, colour, self._scale(metric), dashed)
        self._heights.append(y * self._scale(metric))

    def _dots(
        self, key: object, metric: str, x: Array, y: Array, colour: QColor, size: float
    ) -> None:
        self.keep(("dots", key), Dots).show_at(x, y * self._scale(metric), colour, size)
        self._heights.append(y * self._scale(metric))

    def _fit_heights(self) -> None:
        is_share = not self._chart.metrics.keys().isdisjoint(OUTCOME_METRICS)
        heights = np.concatenate([[0, 100 if is_share else 1], *self._heights])
        low, high = np.nanmin(heights), np.nanmax(heights)
        unit = 10 ** math.floor(math.log10(high - low)) / 2  # round limits change seldom
        self.item.setYRange(
            unit * math.floor(low / unit), unit * math.ceil(high / unit), padding=0.05
        )

    def _leave_overview(self) -> None:
        low, high = self.item.vb.viewRange()[0]
        self._span = low, high

    def _overview(self) -> None:
        self._span = None

    def _click(self, event: Any) -> None:
        record = self._viewer.monitor.record
        is_on_axis = event.scenePos().y() > self.item.vb.sceneBoundingRect().bottom() - TICK_HEIGHT
        if event.button() == Qt.MouseButton.RightButton:
            self._overview()
        elif not is_on_axis and self._play_dot_at(event.scenePos()):
            return
        elif record and record.replays:
            x = self.item.vb.mapSceneToView(event.scenePos()).x()
            distances = np.abs(_replay_positions(record, self._comparison.axis) - x)
            nearest = list(record.replays)[distances.argmin()]
            self._viewer.monitor.notices.run(self._viewer.replay(nearest))

    def _play_dot_at(self, position: QPointF) -> bool:
        at, (width, height) = self.item.vb.mapSceneToView(position), self.item.vb.viewPixelSize()
        best, nearest = None, float(CLICK_RADIUS)
        for x, y, numbers, play in self._clickable:
            pixels = np.nan_to_num(
                np.hypot((x - at.x()) / width, (y - at.y()) / height), nan=np.inf
            )
            if len(x) and pixels.min() <= nearest:
                best, nearest = (play, int(numbers[pixels.argmin()])), pixels.min()
        if best:
            self._viewer.monitor.notices.run(best[0](best[1]))
        return best is not None


def _replay_positions(run: RunRecord, axis: XAxis) -> Array:
    ends = np.array([replay.end_decisions for replay in run.replays.values()])
    return run.curves.position(ends, axis)


def _headroom(end: float, smallest: float) -> float:
    """An end for the x-axis that grows in steps of a fifth, not with every episode."""
    return smallest * 1.2 ** math.ceil(math.log(max(end / smallest, 1), 1.2))
