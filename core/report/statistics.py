"""Statistics over seeds. Episodes of one run share a policy, so the seed is the unit."""

import itertools
import warnings
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import stats

from core.records import Array
from core.report.series import Series
from core.runs.curves import XAxis, metric_means
from core.training.evaluation import summarise

RESAMPLES = 2000
CURVE_POINTS = 200


class Band(NamedTuple):
    x: Array
    mean: Array
    low: Array
    high: Array
    window: int  # episodes in each seed's moving mean


def bootstrap_interval(samples: tuple[Array, ...], statistic: Any) -> tuple[Array, Array]:
    """The 95% percentile interval, resampling each sample along its last axis."""
    with warnings.catch_warnings(action="ignore"):  # of seeds that all agree, or all lack a value
        result = stats.bootstrap(
            samples, statistic, n_resamples=RESAMPLES, axis=-1, method="percentile", rng=0
        )
    return result.confidence_interval.low, result.confidence_interval.high


def mean_curve(series: Series, metric: str, axis: XAxis) -> Band:
    """The mean of the seeds' moving means, as far as all of them go."""
    span = (0.0, min(run.record.curves.extent(axis) for run in series.runs))
    curves = [run.record.curves.sample(metric, axis, CURVE_POINTS, span) for run in series.runs]
    x = curves[0].x[curves[0].x <= span[1]]
    seeds = np.stack([np.interp(x, curve.x, curve.mean) for curve in curves], axis=-1)
    with warnings.catch_warnings(action="ignore"):  # of stretches without a win, or a loss
        mean = np.nanmean(seeds, axis=-1)
    average = np.nanmean if np.isnan(seeds).any() else np.mean  # which is far quicker
    low, high = bootstrap_interval((seeds,), average) if len(curves) > 1 else (mean, mean)
    return Band(x, mean, low, high, curves[0].window)


def _held_out_means(series: Series) -> pl.DataFrame:
    return pl.DataFrame([metric_means(run.held_out) for run in series.runs if len(run.held_out)])


def results_table(all_series: list[Series]) -> pl.DataFrame:
    """Held-out results. The interval is over seeds; for a single run, over its episodes."""
    rows = []
    for series in all_series:
        seeds = _held_out_means(series)
        if len(seeds) > 1:
            low, high = bootstrap_interval((seeds["wins"].to_numpy(),), np.mean)
        elif len(seeds) == 1:
            only = next(run.held_out for run in series.runs if len(run.held_out))
            low, high = 100 * np.array(summarise(only)["win_rate_interval"])
        else:
            continue
        means = seeds.fill_nan(None).mean().row(0, named=True)
        episodes = sum(len(run.held_out) for run in series.runs)
        wins = {
            "win_percent": means.pop("wins"),
            "win_percent_low": float(low),
            "win_percent_high": float(high),
        }
        counts = {"series": series.label, "seeds": len(seeds), "episodes": episodes}
        worlds = {"trained_in": series.runs[0].record.manifest.world, "evaluated_in": "simulator"}
        rows.append(counts | wins | means | worlds)
    return pl.DataFrame(rows)


def chance_of_beating(ours: Array, theirs: Array, axis: int = -1) -> Array:
    """That a random seed of ours scores above one of theirs; a tie counts half."""
    duels = np.sign(ours[..., :, None] - theirs[..., None, :])
    chance: Array = (duels.mean(axis=(-2, -1)) + 1) / 2
    return chance


def comparisons_table(all_series: list[Series]) -> pl.DataFrame:
    """Each pair of series with several seeds, by held-out win rate."""
    means = {series.label: _held_out_means(series) for series in all_series}
    wins = {label: seeds["wins"].to_numpy() for label, seeds in means.items() if len(seeds) > 1}
    rows = []
    for ours, theirs in itertools.combinations(wins, 2):
        low, high = bootstrap_interval((wins[ours], wins[theirs]), chance_of_beating)
        chance = float(chance_of_beating(wins[ours], wins[theirs]))
        chances = {"chance": chance, "low": float(low), "high": float(high)}
        rows.append({"series": ours, "against": theirs, **chances})
    return pl.DataFrame(rows)
