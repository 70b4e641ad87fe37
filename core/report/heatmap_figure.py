"""Early and late values, on one colour scale."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from core.inspection.heatmap import Heatmap, colour_range, heatmap_of
from core.inspection.scenes import MOST_SCENES
from core.report import palette
from core.report.style import add_legend, new_figure
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.training.evaluation import playing_agent

EARLY_SHARE = 0.05  # of the training behind the saved policy
UNVISITED_HATCH = "////"


def heatmap_figure(label: str, record: RunRecord, late: Policy) -> Figure:
    earlier = [at for at in sorted(record.history) if at <= late.about.decisions * EARLY_SHARE]
    first = earlier[-1] if any(earlier) else min(filter(None, record.history), default=None)
    stages = {"Early": late if first is None else record.history[first](), "Saved policy": late}
    heatmaps = [
        heatmap_of(playing_agent(record.experiment, policy, MOST_SCENES))
        for policy in stages.values()
    ]
    scale = Normalize(*colour_range(*heatmaps))

    quantity = heatmaps[0].quantity
    figure = new_figure(f"{quantity.name}s: {label}", 6.2)
    grid = figure.subplots(2, len(heatmaps[0].titles), sharex=True, sharey=True, squeeze=False)
    for row, (stage, policy), heatmap in zip(grid, stages.items(), heatmaps, strict=True):
        images = [_draw_panel(axes, heatmap, panel, scale) for panel, axes in enumerate(row)]
        row[0].set_ylabel(f"{stage}: {policy.about.decisions:,} decisions\n{heatmap.y_title}")
    for axes, title in zip(grid[0], heatmaps[0].titles, strict=True):
        axes.set_title(title, fontsize=9 if len(grid[0]) < 5 else 7)
    grid[-1][len(grid[-1]) // 2].set_xlabel(heatmaps[0].x_title if len(grid[-1]) % 2 else "")
    unit = f"{quantity.name} (discounted reward points)"
    figure.colorbar(images[0], ax=grid, label=unit, shrink=0.8)

    legend: dict[str, object] = {
        f"↑ ↓ ← → step, ↺ ↻ turn, · stand: the {quantity.marked}": Patch(visible=False)
    }
    if any(np.isnan(heatmap.values).any() for heatmap in heatmaps):
        legend["never tried"] = Patch(facecolor="white", edgecolor="#999999", hatch=UNVISITED_HATCH)
    add_legend(figure, legend)
    return figure


def _draw_panel(axes: Axes, heatmap: Heatmap, panel: int, scale: Normalize) -> AxesImage:
    values = heatmap.values[panel]
    axes.patch.set(hatch=UNVISITED_HATCH, edgecolor="#cccccc")
    axes.grid(visible=False)
    image = axes.imshow(
        values, matplotlib.colormaps[palette.HEAT], scale, aspect="auto", interpolation="none"
    )
    slant = 90 if len(heatmap.titles) > 1 else 0
    axes.set_xticks(range(values.shape[1]), heatmap.x_labels, rotation=slant)
    axes.set_yticks(range(values.shape[0]), heatmap.y_labels)
    for (row, column), mark in np.ndenumerate(heatmap.marks[panel]):
        if mark:
            ink = "white" if scale(values[row, column]) < 0.6 else "black"
            axes.text(column, row, mark, color=ink, ha="center", va="center", fontsize=11)
    return image
