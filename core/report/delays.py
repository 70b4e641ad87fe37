"""Wins by delay: how much of a result would survive a game that answers sooner or later."""

import math
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from core import api
from core.report.series import Series
from core.report.statistics import results_over
from core.report.style import add_legend, new_figure, series_styles

DELAYS = (1, 2, 3, 4)  # ticks
EPISODES, FEWEST_A_SEED = 200, 50  # at each delay


def delays_table(all_series: list[Series]) -> pl.DataFrame:
    """A row for each series that can be played here, at each delay."""
    rows = []
    for series in all_series:
        records = [run.record for run in series.runs]
        if any(run.record.missing_code() or not run.can_be_scored for run in series.runs):
            continue
        episodes = max(FEWEST_A_SEED, math.ceil(EPISODES / len(records)))
        for delay in DELAYS:
            seeds = [
                api.evaluate(each.experiment, each.policy, episodes, delay=delay)
                for each in records
            ]
            rows.append({"series": series.label, "delay": delay} | results_over(seeds))
    return pl.DataFrame(rows, infer_schema_length=None)


def delay_figure(table: pl.DataFrame) -> Figure:
    figure = new_figure("Greedy wins of the saved policy, by delay")
    axes = figure.add_subplot(
        xlabel="Delay from an observation to its answer's effect (ticks)",
        ylabel="Episodes won (%), with 95% interval",
        xticks=DELAYS,
        ylim=(-3, 103),
    )
    legend: dict[str, Any] = {}
    groups = table.partition_by("series")
    for index, (rows, (dashes, colour)) in enumerate(zip(groups, series_styles(), strict=False)):
        x = rows["delay"] + 0.2 * (index - (len(groups) - 1) / 2) / len(groups)  # side by side
        axes.vlines(x, rows["win_percent_low"], rows["win_percent_high"], colour, alpha=0.5)
        (legend[f"{rows['series'][0]} ({rows['episodes'][0]:,} episodes at each)"],) = axes.plot(
            x, rows["win_percent"], color=colour, linestyle=dashes, marker="o", markersize=4
        )
    add_legend(figure, legend)
    return figure
