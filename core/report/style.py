"""The look of exported figures."""

import itertools
import textwrap
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from core.report import palette
from core.storage.files import replacing

FORMATS = ("png", "svg", "pdf")
WIDTH = 7.2  # inches: a page between its margins
TITLE_WIDTH, LEGEND_WIDTH = 66, 105  # characters
_STYLE: Any = {
    "text.parse_math": False,  # a run's name is text, whatever dollar signs it holds
    "font.size": 9,
    "axes.titlesize": 10,
    "figure.titlesize": 12,
    "figure.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "figure.dpi": 200,
    "savefig.dpi": "figure",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "svg.fonttype": "none",
}


def report_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(_STYLE)


def series_styles() -> Iterator[tuple[str, str]]:
    """The dashes and the colour of each series in turn. Dashes change when the colours run out."""
    return itertools.cycle(itertools.product(("-", "--", "-.", ":"), palette.SERIES))


def wrapped(text: str, width: int) -> str:
    """A swept list may be longer than a line, and then breaks after its commas."""
    words = (word.replace(",", ", ") if len(word) > width / 2 else word for word in text.split(" "))
    return textwrap.fill(" ".join(map(str.rstrip, words)), width)


def new_figure(title: str, height: float = 4.0) -> Figure:
    figure = Figure((WIDTH, height), layout="constrained")
    # Not matplotlib's own wrapping, which reads dollar signs as mathematics.
    figure.suptitle(wrapped(title, TITLE_WIDTH))
    return figure


def add_legend(figure: Figure, entries: dict[str, Any]) -> None:
    """Below the plots, where it hides nothing."""
    labels = [wrapped(entry, LEGEND_WIDTH - 8) for entry in entries]
    widths = [8 + len(label) for label in labels]  # characters, with the handle
    columns = len(widths) if sum(widths) <= LEGEND_WIDTH else max(1, LEGEND_WIDTH // max(widths))
    rows = -(-len(entries) // columns) + sum(label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.19 * rows)
    figure.legend(entries.values(), labels, loc="outside lower center", ncols=columns)


def label_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.margins(x=0.01)
    axes.locator_params(axis="x", nbins=4 if axes.get_position().width < 0.5 else 7)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.10g}")


def save_figure(figure: Figure, stem: Path) -> tuple[str, Path]:
    """In every format. Returns its title and the PNG."""
    paths = {suffix: stem.with_name(f"{stem.name}.{suffix}") for suffix in FORMATS}
    with report_style():
        # Laid out once. While a figure has an engine, each saving draws it twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        for suffix, path in paths.items():
            with replacing(path) as file:
                figure.savefig(file, format=suffix)
    return figure.get_suptitle(), paths["png"]
