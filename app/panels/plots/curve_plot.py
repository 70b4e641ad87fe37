"""A metric over training: raw values, their moving mean, greedy evaluations and baselines."""

import itertools
import math
from typing import Any

import numpy as np
import polars as pl
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from app.models.comparison import OVERLAY_COLOURS, Comparison
from app.models.viewer import Viewer
from app.panels.plots.dots import Dots
from app.panels.plots.fight_plots import health_ratio
from app.panels.plots.plot import Plot, pen
from app.theme import Theme, translucent
from core.records import Array
from core.report import palette
from core.report.palette import Chart
from core.storage.curves import METRICS, OUTCOME_METRICS, XAxis
from core.storage.record import RunRecord

POINTS = 400
FEW_POINTS = 20  # as early in the real game, where each episode took minutes and must show
METRIC_COLOURS = (palette.BLUE, palette.VERMILION)
MOST_BASELINE_DOTS = 300


class CurvePlot(Plot):
    """Follows the whole run until the user pans or zooms; a right click makes it follow again."""

    def __init__(self, chart: Chart, viewer: Viewer, comparison: Comparison, theme: Theme) -> None:
        self._two_scales = "damage_taken" in chart.metrics
        super().__init__(theme, "Dealt (health)" if self._two_scales else chart.unit)
        self._chart, self._viewer, self._comparison = chart, viewer, comparison
        self._span: tuple[float, float] | None = None
        self._heights: list[Array] = []
        self._baselines: tuple[pl.DataFrame | None, dict[str, pl.DataFrame]] = None, {}
        self.item.setMouseEnabled(True, False)
        self.item.vb.sigRangeChangedManually.connect(self._leave_overview)
        self.view.scene().sigMouseClicked.connect(self._click)
        self.view.setToolTip(
            "Click to replay an episode. Drag and scroll to look closer; right-click to see all."
        )
        for signal in (viewer.monitor.replaced, comparison.changed):
            signal.connect(self._overview)

    def state(self) -> object:
        record, comparison = self._viewer.monitor.record, self._comparison
        counts = record and (record.manifest.totals, len(record.baselines), len(record.evaluations))
        run = record and (record.folder, len(record.manifest.marks), len(record.replays))
        return run, counts, comparison.axis, tuple(comparison.overlays.values()), self._span

    def draw(self) -> str:
        record, axis = self._viewer.monitor.record, self._comparison.axis
        overlays = list(self._comparison.overlays.values())
        self.label("bottom", axis.label)
        end = max(
            (run.curves.extent(axis) for run in [*overlays, *filter(None, [record])]), default=0
        )
        span = self._span or (0.0, _headroom(end, 1 if axis is XAxis.SECONDS else 10))
        if self._span is None:
            self.item.setXRange(*span, padding=0.02)

        self._heights, note = [], ""
        if self._two_scales:
            self.second_scale("Taken (health)", self._scale("damage_taken"), palette.VERMILION)
        if record:
            note = self._draw_run(record, axis, span)
            self._draw_baselines(record, axis, span)
            self._draw_marks(record, axis)
        for run, colour in zip(overlays, itertools.cycle(OVERLAY_COLOURS)):
            for index, (metric, name) in enumerate(self._chart.metrics.items()):
                curve = run.curves.sample(metric, axis, POINTS, span)
                entry = f"{run.manifest.name} {name}".strip()
                entry += " (2)" * (entry in self.lines)
                self._mean(entry, metric, curve.x, curve.mean, colour, dashed=index > 0)
        self._fit_heights()
        return note

    def _draw_run(self, record: RunRecord, axis: XAxis, span: tuple[float, float]) -> str:
        for (metric, name), colour in zip(
            self._chart.metrics.items(), METRIC_COLOURS, strict=False
        ):
            curve = record.curves.sample(metric, axis, POINTS, span)
            if len(curve.x) <= FEW_POINTS:
                self._dots(metric, metric, curve.x, curve.raw, translucent(colour, 0.7), 5)
            elif metric not in OUTCOME_METRICS:
                self._dots(metric, metric, curve.x, curve.raw, translucent(colour, 0.22), 3)
            self._mean(name or "training", metric, curve.x, curve.mean, colour)
        if len(greedy := record.evaluations) and len(self._chart.metrics) == 1:
            x, y = greedy[axis.column].to_numpy(), greedy[metric].to_numpy()
            self._mean("greedy", metric, x, y, palette.GREEN)
            self._dots("greedy", metric, x, y, QColor(palette.GREEN), 5)
        return f"mean of {min(curve.window, record.curves.episodes):,}" * bool(
            record.curves.episodes
        )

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
        if event.button() == Qt.MouseButton.RightButton:
            self._overview()
        elif record and record.replays:
            x = self.item.vb.mapSceneToView(event.scenePos()).x()
            axis = self._comparison.axis
            nearest = list(record.replays)[np.abs(_replay_positions(record, axis) - x).argmin()]
            episode = record.curves.episode_at(x, axis)
            self._viewer.monitor.notices.run(self._viewer.replay(episode, nearest))


def _replay_positions(run: RunRecord, axis: XAxis) -> Array:
    ends = np.array([replay.end_decisions for replay in run.replays.values()])
    return run.curves.position(ends, axis)


def _headroom(end: float, smallest: float) -> float:
    """An end for the x-axis that grows in steps of a fifth, not with every episode."""
    return smallest * 1.2 ** math.ceil(math.log(max(end / smallest, 1), 1.2))
