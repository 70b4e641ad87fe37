"""Early and late values, on one colour scale."""

import math
import textwrap

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from core.inspection.fights import early_policy
from core.inspection.heatmap import Heatmap, colour_range, heatmap_of
from core.inspection.scenes import MOST_SCENES
from core.inspection.table_view import TableView
from core.report import palette
from core.report.style import add_legend, new_figure
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.training.evaluation import playing_agent

UNVISITED_HATCH = "////"
# What fits into the figure:
TITLE_CHARACTERS, LONGEST_LABEL, MOST_COLUMNS, MOST_ROWS = 80, 24, 36, 16
PLOT_POINTS, SMALLEST_MARK = (380, 150), 3.5  # the width of all panels, and the height of one


def heatmap_figure(
    label: str, record: RunRecord, late: Policy, view: TableView | None = None
) -> Figure:
    stages = {"Early": early_policy(record, late), "Saved policy": late}
    heatmaps = [
        heatmap_of(playing_agent(record.experiment, policy, MOST_SCENES), view)
        for policy in stages.values()
    ]
    scale, titles = Normalize(*colour_range(*heatmaps)), heatmaps[0].titles

    quantity = heatmaps[0].quantity
    figure = new_figure(f"{quantity.name}s: {label}", 6.2)
    grid = figure.subplots(2, len(titles), sharex=True, sharey=True, squeeze=False)
    for row, (stage, policy), heatmap in zip(grid, stages.items(), heatmaps, strict=True):
        images = [_draw_panel(axes, heatmap, panel, scale) for panel, axes in enumerate(row)]
        row[0].set_ylabel(f"{stage}: {policy.about.decisions:,} decisions\n{heatmap.y_title}")
    for axes, title in zip(grid[0], titles, strict=True):
        room = TITLE_CHARACTERS // len(titles)
        lines = textwrap.wrap(title, room, break_long_words=False)
        size = min(9 if len(titles) < 5 else 7, 8 * room / max(map(len, lines), default=1))
        axes.set_title("\n".join(lines), fontsize=size)
    for axes in grid[-1] if len(titles) < 3 else [grid[-1][len(titles) // 2]]:
        axes.set_xlabel(heatmaps[0].x_title)
    unit = quantity.name + " (discounted reward points)" * bool(quantity.unit)
    figure.colorbar(images[0], ax=grid, label=unit, shrink=0.8)

    remarks = [f"{heatmaps[0].key}: the {quantity.marked}", heatmaps[0].unseen]
    legend: dict[str, object] = {text: Patch(visible=False) for text in remarks if text}
    if any(np.isnan(heatmap.values).any() for heatmap in heatmaps):
        legend["never tried"] = Patch(facecolor="white", edgecolor="#999999", hatch=UNVISITED_HATCH)
    add_legend(figure, legend)
    return figure


def _draw_panel(axes: Axes, heatmap: Heatmap, panel: int, scale: Normalize) -> AxesImage:
    values, (panels, rows, columns) = heatmap.values[panel], heatmap.values.shape
    axes.patch.set(hatch=UNVISITED_HATCH, edgecolor="#cccccc")
    axes.grid(visible=False)
    image = axes.imshow(
        values, matplotlib.colormaps[palette.HEAT], scale, aspect="auto", interpolation="none"
    )
    fits = max(map(len, heatmap.x_labels)) <= LONGEST_LABEL and panels * columns <= MOST_COLUMNS
    x_labels = heatmap.x_labels if fits else heatmap.x_symbols
    slant = 90 if panels * columns * (max(map(len, x_labels)) + 1) > TITLE_CHARACTERS else 0
    across = math.ceil(panels * columns / (MOST_COLUMNS if slant else TITLE_CHARACTERS))
    down = math.ceil(rows / MOST_ROWS)
    axes.set_xticks(range(0, columns, across), x_labels[::across], rotation=slant)
    axes.set_yticks(range(0, rows, down), heatmap.y_labels[::down])

    marks = heatmap.marks[panel]
    widest = max(1, int(np.strings.str_len(heatmap.marks).max()))
    size = min(11, PLOT_POINTS[0] / (panels * columns * widest), PLOT_POINTS[1] / rows)
    for row, column in np.argwhere(marks != "") if size >= SMALLEST_MARK else ():
        ink = "white" if scale(values[row, column]) < 0.6 else "black"
        axes.text(column, row, marks[row, column], color=ink, ha="center", va="center", size=size)
    return image
