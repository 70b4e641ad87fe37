"""Figures of metrics and reward terms over training."""

import textwrap
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from core.experiment.learners import BASELINES
from core.report import palette
from core.report.palette import Chart
from core.report.series import Series
from core.report.statistics import mean_curve
from core.report.style import TITLE_WIDTH, add_legend, label_axes, new_figure, series_styles
from core.storage.curves import OUTCOME_METRICS, XAxis, metric_means
from core.storage.episodes import IN_MINECRAFT
from core.storage.manifest import StageEnd
from core.storage.policy import conditions_of
from core.storage.record import RunRecord

RAW_POINTS = 1200
TERM_BINS = 100
MOST_TERM_PANELS = 6
_EPISODE_DOTS: Any = {"color": palette.SKY, "alpha": 0.5, "markersize": 3, "markeredgewidth": 0}
_GREEDY_LINE: Any = {"color": palette.GREEN, "markersize": 3, "linewidth": 1}
_PANEL_TITLES = {
    "deaths": "Deaths",
    "timeouts": "Time-outs",
    "damage_dealt": "Dealt",
    "damage_taken": "Taken",
    "time_to_kill": "Time to kill (wins)",
    "time_survived": "Time survived (losses)",
}


def chart_figure(chart: Chart, all_series: list[Series], axis: XAxis) -> Figure:
    """A panel for each of the chart's metrics."""
    names = {run.record.manifest.experiment for series in all_series for run in series.runs}
    records = [series.runs[0].record for series in all_series]
    first = records[0]
    share_a_baseline = all(_setting_of(record) == _setting_of(first) for record in records)
    agents = [record.manifest.agent for record in records]
    has_learner = not {*agents} <= {*BASELINES}
    figure = new_figure(f"{chart.title}: {', '.join(sorted(names))}")
    legend: dict[str, Any] = {}
    for index, metric in enumerate(chart.metrics):
        axes = figure.add_subplot(
            1, len(chart.metrics), index + 1, title=_PANEL_TITLES.get(metric, "")
        )
        for series, (dashes, colour) in zip(all_series, series_styles(), strict=False):
            record = series.runs[0].record
            if has_learner and record.manifest.agent in BASELINES:  # it stays as it is
                played = pl.concat(run.episodes for run in series.runs)
                legend |= _plot_level(axes, played, metric, series.label, colour)
                continue
            legend |= _plot_series(axes, series, metric, axis, colour, dashes)
            if all_series[1:] and not series.runs[1:] and len(greedy := record.evaluations):
                (dots,) = axes.plot(
                    greedy[axis.column], greedy[metric], ".", color=colour, alpha=0.6
                )
                legend[f"{series.label}: greedy"] = dots
            if not (share_a_baseline or series.runs[1:]):
                random = record.baselines.filter(agent="random")
                legend |= _plot_level(axes, random, metric, f"{series.label}: random", colour)
        if len(all_series) == 1 and len(all_series[0].runs) == 1:
            legend |= _plot_details(axes, first, metric, axis)
        else:
            legend |= _plot_stages(axes, all_series, axis)
        if share_a_baseline:
            legend |= _plot_baselines(
                axes, first.baselines.filter(~pl.col("agent").is_in(agents)), metric
            )
        label_axes(axes, axis.label, chart.unit)
        if metric in OUTCOME_METRICS:
            axes.set_ylim(-3, 103)
    add_legend(figure, legend)
    return figure


def _setting_of(record: RunRecord) -> object:
    """All on which a baseline's results depend."""
    experiment, manifest = record.experiment, record.manifest
    task = manifest.digests.get(manifest.user_task or "")
    return conditions_of(experiment), experiment.fight, manifest.world, manifest.user_task, task


def _plot_series(
    axes: Axes, series: Series, metric: str, axis: XAxis, colour: str, dashes: str
) -> dict[str, Any]:
    band = mean_curve(series, metric, axis)
    marker = "." if len(band.x) < 30 else ""
    (line,) = axes.plot(band.x, band.mean, color=colour, linestyle=dashes, marker=marker, zorder=3)
    if not all(run.record.curves.episodes for run in series.runs):
        return {f"{series.label} (too short for a curve: no episode ended)": line}
    if len(series.runs) == 1:
        window = min(band.window, len(series.runs[0].episodes))
        return {f"{series.label} (mean of {window:,} episodes)": line}
    interval = axes.fill_between(band.x, band.low, band.high, color=colour, alpha=0.2, linewidth=0)
    return {f"{series.label} ({len(series.runs)} seeds, 95% interval)": (interval, line)}


def _plot_details(axes: Axes, record: RunRecord, metric: str, axis: XAxis) -> dict[str, Any]:
    """What there is room for when one run is alone in the figure."""
    legend: dict[str, Any] = {}
    if metric not in OUTCOME_METRICS:
        curve = record.curves.sample(metric, axis, RAW_POINTS)
        (legend["single episodes"],) = axes.plot(curve.x, curve.raw, ".", **_EPISODE_DOTS)
    if len(greedy := record.evaluations):
        x, y = greedy[axis.column], greedy[metric]
        (legend["greedy evaluation"],) = axes.plot(x, y, "o:", **_GREEDY_LINE)
    return legend | _plot_marks(axes, record, axis)


def _plot_marks(axes: Axes, record: RunRecord, axis: XAxis) -> dict[str, Any]:
    legend = {}
    for totals, label in record.manifest.marks:
        name = "stage begins" if isinstance(totals, StageEnd) else "setting changed"
        colour = palette.PURPLE if isinstance(totals, StageEnd) else palette.ORANGE
        legend[name] = axes.axvline(getattr(totals, axis), color=colour, linestyle=":")
        axes.annotate(
            label,
            (getattr(totals, axis), 0.02),
            xytext=(2, 0),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            rotation=90,
            fontsize=7,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5},
        )
    return legend


def _plot_stages(axes: Axes, all_series: list[Series], axis: XAxis) -> dict[str, Any]:
    """Among several runs, a small mark on the axis for each, in the colour of its series."""
    legend = {}
    for series, (_, colour) in zip(all_series, series_styles(), strict=False):
        ends = [end for run in series.runs for end in run.record.manifest.stage_ends]
        if x := [getattr(end, axis) for end in ends]:
            place: Any = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            (marks,) = axes.plot(x, np.zeros(len(x)), "^", color=colour, markersize=5, **place)
            legend[f"{series.label}: a stage begins"] = marks
    return legend


def _plot_baselines(axes: Axes, baselines: pl.DataFrame, metric: str) -> dict[str, Any]:
    legend: dict[str, Any] = {}
    for (agent,), episodes in baselines.group_by("agent", maintain_order=True):
        colour = palette.baseline_colour(agent)
        legend |= _plot_level(
            axes, episodes, metric, agent if agent == IN_MINECRAFT else f"{agent} baseline", colour
        )
    return legend


def _plot_level(
    axes: Axes, episodes: pl.DataFrame, metric: str, label: str, colour: str
) -> dict[str, Any]:
    if not np.isfinite(mean := metric_means(episodes)[metric]):
        return {}
    return {label: axes.axhline(mean, color=colour, linestyle="--", linewidth=1.2)}


def reward_figure(all_series: list[Series], axis: XAxis) -> Figure:
    shown = all_series[:MOST_TERM_PANELS]
    part = f": the first {len(shown)} series of {len(all_series)}" * (len(shown) < len(all_series))
    figure = new_figure(f"Reward by term{part}", 1.6 + 2.0 * len(shown))
    legend: dict[str, Any] = {}
    for index, series in enumerate(shown):
        title = textwrap.shorten(series.label, TITLE_WIDTH + 20, placeholder=" …")
        axes = figure.add_subplot(len(shown), 1, index + 1, title=title)
        episodes = pl.concat(
            run.episodes.select(
                pl.col("^reward_.*$"),
                x=run.record.curves.position(run.episodes["end_decisions"].to_numpy(), axis),
            )
            for run in series.runs
        )
        x = pl.col("x")
        means = episodes.group_by(bin=(x * TERM_BINS / (x.max() + 1e-9)).floor()).mean().sort("bin")
        for term, (name, colour) in palette.TERMS.items():
            if ((earned := means[f"reward_{term}"]) != 0).any():
                (legend[name],) = axes.plot(means["x"], earned, color=colour)
        if len(series.runs) == 1:
            legend |= _plot_marks(axes, series.runs[0].record, axis)
        unit = "Mean reward per episode (points)" if len(shown) == 1 else "Reward (points)"
        label_axes(axes, axis.label, unit)
    if legend:
        add_legend(figure, legend)
    return figure
