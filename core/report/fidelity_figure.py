"""How far the simulator drifts from a recording."""

import numpy as np
from matplotlib.figure import Figure

from core.fidelity.comparison import HORIZON, MOTIONS, Drift
from core.report import palette
from core.report.style import add_legend, label_axes, new_figure


def fidelity_figure(name: str, drift: Drift) -> Figure:
    figure = new_figure(f"The simulator against {name}")
    along, growth = figure.subplots(1, 2, width_ratios=(3, 2), sharey=True)
    legend = {}
    for kind in np.unique(drift.motions):
        chosen, colour = drift.motions == kind, palette.SERIES[kind]
        errors = drift.position_errors[chosen]
        along.plot(drift.ticks[chosen], errors[:, -1], ".", color=colour, markersize=3)
        legend[MOTIONS[kind]] = growth.plot(
            range(1, HORIZON + 1),
            np.nansum(errors, axis=0) / np.maximum(1, np.isfinite(errors).sum(axis=0)),
            color=colour,
        )[0]
    along.set_title(f"After {HORIZON} ticks, from each start")
    growth.set_title("Mean, as it grows")
    label_axes(along, "Start (tick of the recording)", "Position error (blocks)")
    label_axes(growth, "Ticks without correction", "")
    add_legend(figure, legend)
    return figure
