"""Figures of how fights end: final results, outcomes over training, and paths in the arena."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from core.experiment.fight import Fight
from core.experiment.synopsis import synopsis
from core.inspection.fights import play_fights
from core.report import palette
from core.report.series import Series
from core.report.statistics import mean_curve
from core.report.style import add_legend, label_axes, new_figure, series_styles, wrapped
from core.storage.curves import OUTCOME_METRICS, XAxis
from core.worlds.contract import Status

MOST_PANELS, PATHS = 6, 12
_OUTCOMES = {"won": palette.BLUE, "died": palette.VERMILION, "timed out": palette.PURPLE}
_ENDS = {Status.WIN: ("won", "o"), Status.DEATH: ("died", "X"), Status.TIMEOUT: ("timed out", "^")}
_GROUND = ListedColormap(["#f6f6f4", "#9aa0a8", "#f7c9a5"])  # floor, wall and hazard


def results_figure(all_series: list[Series], results: pl.DataFrame) -> Figure:
    looks = dict(zip((series.label for series in all_series), series_styles(), strict=False))
    rows = results.rows(named=True)
    labels = [
        wrapped(row["series"] + f" ({row['phase']})" * (row["phase"] != "held-out"), 36)
        for row in rows
    ]
    lines = max(label.count("\n") for label in labels) + 1
    figure = new_figure("Final results", 1.1 + (0.16 + 0.15 * lines) * len(rows))
    axes = figure.add_subplot(xlabel="Episodes won (%), with 95% interval", xlim=(-2, 112))
    for place, row in enumerate(rows):
        low, high, colour = row["win_percent_low"], row["win_percent_high"], looks[row["series"]][1]
        axes.hlines(place, low, high, colour, linewidth=2)
        axes.plot(row["win_percent"], place, "o", color=colour)
        axes.text(high + 2, place, f"{row['win_percent']:.1f}", va="center", fontsize=8)
    axes.set(xticks=range(0, 101, 20), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), labels)
    return figure


def outcomes_figure(all_series: list[Series], axis: XAxis) -> Figure:
    shown = all_series[:MOST_PANELS]
    figure = new_figure(
        "Outcomes of training episodes" + _part(shown, all_series), 1.2 + 1.7 * len(shown)
    )
    legend: dict[str, Any] = {}
    for index, series in enumerate(shown):
        axes = figure.add_subplot(len(shown), 1, index + 1, title=wrapped(series.label, 80))
        bands = [
            mean_curve(series, metric, axis, with_interval=False) for metric in OUTCOME_METRICS
        ]
        layers = axes.stackplot(
            bands[0].x, *(each.mean for each in bands), colors=[*_OUTCOMES.values()]
        )
        legend = dict(zip(_OUTCOMES, layers, strict=True))
        label_axes(axes, axis.label * (series is shown[-1]), "Episodes (%)")
        axes.set_ylim(0, 100)
    add_legend(figure, legend)
    return figure


def paths_figure(playable: list[Series]) -> Figure:
    """Of each series' first seed, from the same starts."""
    shown = playable[:MOST_PANELS]
    columns = min(len(shown), 3 if len(shown) != 4 else 2)
    rows = -(-len(shown) // columns)
    title = f"The player's paths in {PATHS} greedy fights{_part(shown, playable)}"
    figure, legend = new_figure(title, 0.9 + rows * min(4.6, 0.6 + 6.4 / columns)), dict[str, Any]()
    for index, series in enumerate(shown):
        record = series.runs[0].record
        assert record.policy
        name = series.label if shown[1:] else synopsis(record.experiment)
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(wrapped(name, 84 // columns), fontsize=9)
        legend |= _draw_ground(axes, record.experiment.fight)
        for fight in play_fights(record.experiment, record.policy, PATHS):
            path, (outcome, marker) = fight.load().players, _ENDS[fight.outcome]
            colour = _OUTCOMES[outcome]
            axes.plot(path["x"], path["z"], color=colour, linewidth=0.7, alpha=0.6)
            (legend[f"where it {outcome}"],) = axes.plot(
                path[-1].x, path[-1].z, marker, color=colour, markersize=5
            )
    add_legend(figure, legend)
    return figure


def _draw_ground(axes: Axes, fight: Fight) -> dict[str, Any]:
    ground, bounds, area = fight.ground, fight.terrain.bounds, fight.start_area.grown(1)
    is_hazard = np.isfinite(ground.heights_of(ground.is_reached & ground.footholds.is_harmful))
    sorts = np.where(is_hazard, 2, np.isnan(ground.reached))
    extent = (bounds.min_x, bounds.max_x, bounds.max_z, bounds.min_z)
    axes.imshow(sorts.T, _GROUND, vmin=0, vmax=2, extent=extent, interpolation="none")
    axes.set(xlabel="x (blocks)", ylabel="z (blocks)")
    axes.grid(visible=False)
    if fight.arena:
        axes.set(xlim=(area.min_x, area.max_x), ylim=(area.max_z, area.min_z))
    named = {"wall": 1, "hazard": 2}
    return {
        name: Patch(color=_GROUND(sort)) for name, sort in named.items() if (sorts == sort).any()
    }


def _part(shown: list[Series], whole: list[Series]) -> str:
    return f": the first {len(shown)} series of {len(whole)}" * (len(shown) < len(whole))
