"""Learning curves whose cost to draw does not grow with the run.

An episode lies where it ended. A column is kept for every `stride`-th episode, with its own values
and the running totals of all episodes so far. The mean of any stretch is then a difference of two
columns.
"""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from core import rules
from core.records import Array
from core.storage.manifest import Totals

LIVE_COLUMNS = 2**15
SMALLEST_WINDOW = 10  # episodes in a moving mean
WINDOWS_IN_VIEW = 40


class XAxis(StrEnum):
    """Decisions come first, as the default: by episodes, quick deaths take most of the axis."""

    DECISIONS = "decisions"
    EPISODES = "episodes"
    SECONDS = "seconds"

    @property
    def column(self) -> str:
        """In the tables of evaluations and baselines."""
        return "episode" if self is XAxis.EPISODES else self.value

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
    "deaths": 100.0 * (pl.col("outcome") == "death"),
    "timeouts": 100.0 * (pl.col("outcome") == "timeout"),
}
OUTCOME_METRICS = ("wins", "deaths", "timeouts")  # in per cent

# The rows of a table: the episodes so far, these columns of the log, each metric, and its total.
_PLACES = ("episode", "end_decisions", "decisions", "seconds")
_COUNT, _EPISODE, _END_DECISIONS, _START_DECISIONS, _START_SECONDS, _RAW = range(len(_PLACES) + 2)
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
    episodes: Array  # the numbers of the sampled ones


@dataclass(frozen=True, eq=False)
class Curves:
    """It never changes, so any thread may read it."""

    table: Array  # the first column is the start of training, and the last is where it stands now
    stride: int
    arenas: int

    @classmethod
    def of(cls, frame: pl.DataFrame, totals: Totals, arenas: int) -> Curves:
        builder = CurveBuilder(arenas, min(len(frame) + 2, 2**20))
        builder.add(frame)
        return builder.curves(totals)

    @property
    def episodes(self) -> int:
        return int(self.table[_COUNT, -1])

    @property
    def window(self) -> int:
        """The episodes in each mean of the whole run's curve."""
        return self._columns_back(self.episodes) * self.stride

    def extent(self, axis: XAxis) -> float:
        return float(self._positions(axis)[-1])

    def position(self, decisions: Array, axis: XAxis) -> Array:
        """Where along an axis the run was after so many decisions."""
        positions: Array = np.interp(decisions, self.table[_END_DECISIONS], self._positions(axis))
        return positions

    def sample(
        self,
        metric: str,
        axis: XAxis,
        points: int,
        span: tuple[float, float] = (0, np.inf),
        smoothing: float = 1,
    ) -> Curve:
        """Up to `points` points within `span`, averaged over a window that suits it."""
        xs = self._positions(axis)
        first = max(1, int(np.searchsorted(xs, span[0])) - 1)
        last = min(len(xs) - 1, int(np.searchsorted(xs, span[1], "right")))
        # A power of two keeps the same episodes on screen while the run grows.
        step = 1 << int(max(0, last - first) // points).bit_length()
        columns = np.arange(first + (1 - first) % step, last + 1, step)
        if len(columns) and columns[-1] != last:
            columns = np.append(columns, last)
        back = self._columns_back(self.table[_COUNT, last] - self.table[_COUNT, first - 1])
        back, raw = max(1, round(back * smoothing)), self.table[_RAW + _INDEX[metric], columns]
        mean = self._mean(metric, columns, back)
        return Curve(xs[columns], raw, mean, back * self.stride, self.table[_EPISODE, columns])

    def recent(self, metric: str) -> float:
        """Where the whole run's curve ends."""
        last = np.array([self.table.shape[1] - 1])
        return float(self._mean(metric, last, self._columns_back(self.episodes))[0])

    def _positions(self, axis: XAxis) -> Array:
        if axis is XAxis.SECONDS:
            return self._end_seconds
        positions: Array = self.table[_COUNT if axis is XAxis.EPISODES else _END_DECISIONS]
        return positions

    @cached_property
    def _end_seconds(self) -> Array:
        """The log has the clock at each episode's start, which is also where another ended."""
        decisions, clock = np.sort(self.table[[_START_DECISIONS, _START_SECONDS]])
        seconds: Array = np.interp(self.table[_END_DECISIONS], decisions, clock)
        seconds[0] = 0
        return seconds

    def _columns_back(self, episodes_in_view: float) -> int:
        # Arenas that start together end their deaths first and their time-outs last, in waves.
        # A window of one episode an arena spans such a wave.
        window = max(_round_window(episodes_in_view / WINDOWS_IN_VIEW), self.arenas)
        return max(1, window // self.stride)

    def _mean(self, metric: str, ends: Array, back: int) -> Array:
        # The last column adds no stride of episodes, so its window starts with its neighbour's.
        starts = np.maximum(0, np.minimum(ends, self.table.shape[1] - 2) - back)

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
    def __init__(self, arenas: int, most_columns: int = LIVE_COLUMNS) -> None:
        self._table = np.zeros((_TOTALS + len(METRICS), most_columns))
        self._totals = np.zeros(len(METRICS))
        self._arenas, self._stride, self._episodes, self._last_episode = arenas, 1, 0, 0

    def add(self, frame: pl.DataFrame) -> None:
        if frame.is_empty():
            return
        before = self._episodes
        self._episodes, self._last_episode = before + len(frame), frame["episode"][-1]
        while self._episodes // self._stride >= self._table.shape[1]:
            self._stride *= 2
            kept = self._table[:, ::2].copy()
            self._table[:, : kept.shape[1]] = kept

        chosen = slice(-(before + 1) % self._stride, None, self._stride)
        new = self._table[:, before // self._stride + 1 : self._episodes // self._stride + 1]
        new[_COUNT] = np.arange(before + 1, self._episodes + 1)[chosen]
        # A row at a time, as copies of the whole table would take longer than the sums.
        for row, name in enumerate(_PLACES, _EPISODE):
            new[row] = frame[name].to_numpy()[chosen]
        for index, metric in enumerate(frame.select(**METRICS)):
            totals = self._totals[index] + np.cumsum(metric.fill_null(0).to_numpy())
            new[_RAW + index], new[_TOTALS + index] = metric.to_numpy()[chosen], totals[chosen]
            self._totals[index] = totals[-1]

    def curves(self, totals: Totals) -> Curves:
        """Up to where training stands."""
        now = np.full(len(self._table), np.nan)
        now[_COUNT], now[_EPISODE], now[_TOTALS:] = self._episodes, self._last_episode, self._totals
        now[_END_DECISIONS] = now[_START_DECISIONS] = totals.decisions
        now[_START_SECONDS] = totals.seconds
        kept = self._table[:, : self._episodes // self._stride + 1]
        return Curves(np.column_stack([kept, now]), self._stride, self._arenas)
