"""Which two dimensions of a Q-table a heatmap shows, and what becomes of the others."""

import math
from typing import NamedTuple

from core.errors import InputError, nearest_name
from core.tasks.spec import TaskSpec

ACTION = "action"
MOST_PANELS = 8
FEW_ACTIONS, FEW_BINS = 9, 4


class Dimension(NamedTuple):
    name: str
    title: str
    labels: tuple[str, ...]


def dimensions_of(spec: TaskSpec) -> dict[str, Dimension]:
    """The table's axes, and last the action."""
    axes = [Dimension(axis.feature, axis.title, axis.labels) for axis in spec.axes or ()]
    return {each.name: each for each in (*axes, Dimension(ACTION, "Action", spec.action_names))}


class TableView(NamedTuple):
    """A dimension that it does not name is merged: averaged by visits, or the best action."""

    rows: str
    columns: str
    panels: tuple[str, ...] = ()  # side by side
    fixed: tuple[tuple[str, int], ...] = ()  # each with its bin, from 0

    @classmethod
    def usual(cls, dimensions: dict[str, Dimension]) -> TableView:
        """All of a small table, or else its first axes."""
        first, *others, _ = dimensions
        size = {name: len(each.labels) for name, each in dimensions.items()}
        is_small = len(others) <= 2 and math.prod(size[name] for name in others) <= MOST_PANELS
        if not others or (is_small and size[ACTION] <= FEW_ACTIONS):
            return cls(first, ACTION, tuple(others))
        return cls(first, others[0], tuple(name for name in others[1:2] if size[name] <= FEW_BINS))

    @classmethod
    def parse(cls, text: str) -> TableView:
        """From `ROWS,COLUMNS`, and any of `,PANELS` and `,NAME=BIN`, where bins count from 1."""
        parts = [[word.strip() for word in part.split("=")] for part in text.split(",")]
        shown = [part[0] for part in parts if len(part) == 1]
        fixed = [part for part in parts if len(part) > 1]
        if len(shown) < 2 or not all(len(part) == 2 and part[1].isdecimal() for part in fixed):
            raise InputError(
                f"'{text:.60}' names no heatmap. Write ROWS,COLUMNS, and then any features to show "
                "side by side or in one bin, as in mob1_distance,mob1_bearing,charge,health=2."
            )
        bins = tuple((name, int(number[:9]) - 1) for name, number in fixed)
        return cls(shown[0], shown[1], tuple(shown[2:]), bins)

    def __str__(self) -> str:
        fixed = (f"{name}={index + 1}" for name, index in self.fixed)
        return ",".join([self.rows, self.columns, *self.panels, *fixed])

    def misfit(self, dimensions: dict[str, Dimension]) -> str:
        """Why it cannot show a table; empty if it can."""
        names = [self.rows, self.columns, *self.panels, *(name for name, _ in self.fixed)]
        for name in names:
            if name not in dimensions:
                close = nearest_name(name, dimensions)
                cure = f"Did you mean {close}?" if close else f"It has {', '.join(dimensions)}."
                return f"The table has no axis '{name:.60}'. {cure}"
            if names.count(name) > 1:
                return f"A heatmap can show {name} only once."
        for name, index in self.fixed:
            if not 0 <= index < len(dimensions[name].labels):
                return f"The bins of {name} count from 1 to {len(dimensions[name].labels)}."
        panels = math.prod(len(dimensions[name].labels) for name in self.panels)
        if panels > MOST_PANELS or ACTION in self.panels:
            return f"A heatmap has at most {MOST_PANELS} panels, and they are of features."
        return ""

    def without(self, name: str) -> TableView:
        """With a dimension merged, unless it is that of the rows or the columns."""
        return self._replace(
            panels=tuple(each for each in self.panels if each != name),
            fixed=tuple(each for each in self.fixed if each[0] != name),
        )

    def with_axes(self, rows: str, columns: str) -> TableView:
        """To name the other axis's dimension swaps the two."""
        if rows == columns:
            rows, columns = self.columns, self.rows
        return self.without(rows).without(columns)._replace(rows=rows, columns=columns)

    def with_bin(self, name: str, index: int) -> TableView:
        view = self.without(name)
        return view._replace(fixed=(*view.fixed, (name, index)))

    def with_panels(self, name: str, dimensions: dict[str, Dimension]) -> TableView:
        """Earlier panels give way if there would be too many."""
        view = self.without(name)
        view = view._replace(panels=(*view.panels, name))
        while view.panels and view.misfit(dimensions):
            view = view.without(view.panels[0])
        return view
