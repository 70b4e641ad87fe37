"""The learners' diagnostics and the user's own scalars, in a small plot each."""

import math
import textwrap
from typing import Any

from matplotlib.figure import Figure

from core.report.series import Series
from core.report.style import add_legend, new_figure, series_styles
from core.storage.curves import XAxis

COLUMNS, MOST_PLOTS = 3, 18


def metrics_figure(all_series: list[Series], axis: XAxis) -> Figure:
    """Of each series' first seed."""
    runs = [series.runs[0] for series in all_series]
    found = dict.fromkeys(name for run in runs for name in run.record.metrics.columns[1:])
    names = list(found)[:MOST_PLOTS]
    columns, rows = min(COLUMNS, len(names)), math.ceil(len(names) / COLUMNS)
    title = "Diagnostics" + f", the first {MOST_PLOTS} of {len(found)}" * (len(found) > MOST_PLOTS)
    figure, legend = new_figure(title, 0.8 + 1.7 * rows), dict[str, Any]()
    for index, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.set_title(textwrap.fill(name, 84 // columns), fontsize=9)
        axes.set_xlabel(axis.label if index >= len(names) - columns else "")
        axes.locator_params(nbins=3)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.tick_params(labelsize=7)
        for series, run, (dashes, colour) in zip(all_series, runs, series_styles(), strict=False):
            if name in run.record.metrics and len(
                logged := run.record.metrics["decisions", name].drop_nulls()
            ):
                x = run.record.curves.position(logged["decisions"].to_numpy(), axis)
                label = series.label + f", seed {run.record.manifest.seed}" * (len(series.runs) > 1)
                (legend[label],) = axes.plot(
                    x, logged[name], "." * (len(x) < 30) + dashes, color=colour, linewidth=1
                )
    add_legend(figure, legend)
    return figure
