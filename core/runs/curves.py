"""Learning curves whose cost to draw does not grow with the run.

A row is kept for every `stride`-th episode, with its own values and the running totals of all
episodes so far. The mean of any stretch is then a difference of two rows.
"""

from enum import StrEnum
from typing import NamedTuple

import numpy as np
import polars as pl

from core import rules
from core.records import Array

LIVE_ROWS = 2**15
SMALLEST_WINDOW = 10  # episodes in a moving mean


class XAxis(StrEnum):
    EPISODES = "episodes"
    DECISIONS = "decisions"
    SECONDS = "seconds"

    @property
    def column(self) -> str:
        return "episode" if self is XAxis.EPISODES else self.value

    @property
    def row(self) -> int:
        """In the table of a `Curves`."""
        return list(XAxis).index(self)

    @property
    def label(self) -> str:
        return "Training time (s)" if self is XAxis.SECONDS else self.value.capitalize()


_WON = pl.col("outcome") == "win"
_GAME_SECONDS = pl.col("ticks") / rules.TICKS_PER_SECOND
# Quick deaths would look like quick kills, so wins and losses are timed apart.
METRICS = {
    "return": pl.col("return"),
    "wins": 100.0 * _WON,
    "kills": pl.col("kills").cast(pl.Float64),
    "damage_dealt": pl.col("damage_dealt"),
    "damage_taken": pl.col("damage_taken"),
    "time_to_kill": pl.when(_WON).then(_GAME_SECONDS),
    "time_survived": pl.when(~_WON).then(_GAME_SECONDS),
}
_COUNT = len(XAxis)  # the rows of a table: the x axes, the count, each metric, then their totals
_RAW = _COUNT + 1
_TOTALS = _RAW + len(METRICS)
_INDEX = {name: index for index, name in enumerate(METRICS)}


def metric_means(frame: pl.DataFrame) -> dict[str, float]:
    """NaN where there is no episode to average."""
    means = frame.select(**METRICS).mean().row(0, named=True)
    return {name: np.nan if mean is None else mean for name, mean in means.items()}


class Curve(NamedTuple):
    x: Array
    raw: Array  # the sampled episodes' own values
    mean: Array  # over the `window` episodes up to each; NaN where none of them counts
    window: int


class Curves(NamedTuple):
    """A view that never changes, so any thread may read it."""

    table: Array  # column 0 stands for the time before the first episode
    stride: int

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Curves":
        builder = CurveBuilder(min(len(frame) + 2, 2**20))
        builder.add(frame)
        return builder.curves

    @property
    def episodes(self) -> int:
        return int(self.table.shape[1] - 1) * self.stride

    def extent(self, axis: XAxis) -> float:
        return float(self.table[axis.row, -1])

    def position(self, episode: int, axis: XAxis) -> float:
        """Where an episode lies along an axis."""
        column = min(int(np.searchsorted(self.table[0], episode)), self.table.shape[1] - 1)
        return episode if axis is XAxis.EPISODES else float(self.table[axis.row, column])

    def episode_at(self, position: float, axis: XAxis) -> int:
        column = int(np.searchsorted(self.table[axis.row, :-1], position))
        return max(1, round(position) if axis is XAxis.EPISODES else int(self.table[0, column]))

    def sample(
        self, metric: str, axis: XAxis, points: int, span: tuple[float, float] = (0, np.inf)
    ) -> Curve:
        """Up to `points` points within `span`, averaged over a window that suits it."""
        xs = self.table[axis.row]
        first = max(1, int(np.searchsorted(xs, span[0])) - 1)
        last = min(len(xs) - 1, int(np.searchsorted(xs, span[1], "right")))
        # A power of two keeps the same episodes on screen while the run grows.
        step = 1 << int(max(0, last - first) // points).bit_length()
        columns = np.arange(first + (1 - first) % step, last + 1, step)
        if len(columns) and columns[-1] != last:
            columns = np.append(columns, last)
        back = max(1, _round_window((last - first) * self.stride / 40) // self.stride)
        return Curve(
            xs[columns],
            self.table[_RAW + _INDEX[metric], columns],
            self._mean(metric, np.maximum(0, columns - back), columns),
            back * self.stride,
        )

    def recent(self, metric: str, episodes: int) -> float:
        last = self.table.shape[1] - 1
        first = max(0, last - max(1, episodes // self.stride))
        return float(self._mean(metric, np.array([first]), np.array([last]))[0])

    def _mean(self, metric: str, starts: Array, ends: Array) -> Array:
        def gained(row: int) -> Array:
            difference: Array = self.table[row, ends] - self.table[row, starts]
            return difference

        count, wins = gained(_COUNT), gained(_TOTALS + _INDEX["wins"]) / 100
        counted = {"time_to_kill": wins, "time_survived": count - wins}.get(metric, count)
        means: Array = gained(_TOTALS + _INDEX[metric]) / np.where(counted > 0.5, counted, np.nan)
        return means


def _round_window(episodes: float) -> int:
    """The largest of 10, 20, 50, 100, ... that is no more than this."""
    power = 10 ** int(np.log10(max(episodes, SMALLEST_WINDOW)))
    return int(power * (5 if episodes >= 5 * power else 2 if episodes >= 2 * power else 1))


class CurveBuilder:
    def __init__(self, most_rows: int = LIVE_ROWS) -> None:
        self._table = np.zeros((_TOTALS + len(METRICS), most_rows))
        self._totals = np.zeros((len(METRICS), 1))
        self._episodes = 0
        self.curves = Curves(self._table[:, :1], 1)

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        stride, before = self.curves.stride, self._episodes
        self._episodes += len(frame)
        while self._episodes // stride >= self._table.shape[1]:
            stride *= 2
            kept, self._table = self._table[:, ::2], np.zeros_like(self._table)
            self._table[:, : kept.shape[1]] = kept

        raw = frame.select(**METRICS).to_numpy(order="fortran").T
        totals = self._totals + np.cumsum(np.where(np.isnan(raw), 0, raw), axis=1)
        self._totals = totals[:, -1:]
        chosen = slice(-(before + 1) % stride, None, stride)
        new = self._table[:, before // stride + 1 : self._episodes // stride + 1]
        new[:_COUNT] = (
            frame.select(axis.column for axis in XAxis).to_numpy(order="fortran").T[:, chosen]
        )
        new[_COUNT] = np.arange(before + 1, self._episodes + 1)[chosen]
        new[_RAW:_TOTALS], new[_TOTALS:] = raw[:, chosen], totals[:, chosen]
        self.curves = Curves(self._table[:, : self._episodes // stride + 1], stride)
