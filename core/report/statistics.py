"""Statistics over seeds. Episodes of one run share a policy, so the seed is the unit."""

import itertools
import math
import warnings
from typing import Any, NamedTuple

import numpy as np
import polars as pl
lazy from scipy import stats

from core.records import Array
from core.report.series import ReportedRun, Series
from core.storage.curves import OUTCOME_METRICS, XAxis, metric_means
from core.storage.outcomes import Outcomes
from core.training.evaluation import summarise

RESAMPLES = 2000
CURVE_POINTS = 200
LAST_EPISODES = 1000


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


def mean_curve(series: Series, metric: str, axis: XAxis, with_interval: bool = True) -> Band:
    """The mean of the seeds' moving means, as far as all of them go."""
    runs = [run.record.curves for run in series.runs]
    end = min(curves.extent(axis) for curves in runs)
    curves = [each.sample(metric, axis, CURVE_POINTS, (0.0, end)) for each in runs]
    if len(curves) == 1:
        x, _, mean, window, _ = curves[0]
        return Band(x, mean, mean, mean, window)
    x = np.linspace(0, end, CURVE_POINTS + 1)[1:]
    seeds = np.stack([np.interp(x, curve.x, curve.mean, left=np.nan) for curve in curves], axis=-1)
    # Until every seed has ended an episode, the mean would be of the seeds that die soonest.
    seeds[x < max(curve.x[0] for curve in curves)] = np.nan
    with warnings.catch_warnings(action="ignore"):  # of stretches without a win, or a loss
        mean = np.nanmean(seeds, axis=-1)
    if not with_interval:
        return Band(x, mean, mean, mean, curves[0].window)
    has_gaps = np.isnan(seeds[np.isfinite(mean)]).any()
    low, high = bootstrap_interval((seeds,), np.nanmean if has_gaps else np.mean)  # far quicker
    return Band(x, mean, low, high, curves[0].window)


def _held_out_means(series: Series) -> pl.DataFrame:
    return pl.DataFrame([metric_means(run.held_out) for run in series.runs if len(run.held_out)])


def _last_episodes(run: ReportedRun) -> pl.DataFrame:
    """The last tenth to end. By the order of their starts, the last would be the short ones."""
    return run.episodes.tail(min(LAST_EPISODES, math.ceil(len(run.episodes) / 10)))


def results_table(all_series: list[Series]) -> pl.DataFrame:
    """A row for each series' held-out episodes, after one for any that it played in the game."""
    rows = []
    for series in all_series:
        world = series.runs[0].record.manifest.world
        in_game = [run.episodes for run in series.runs if world == "minecraft"]
        held_out = [run.held_out for run in series.runs]
        last = [_last_episodes(run) for run in series.runs if run.record.manifest.is_outside]
        for played_in, phase, seeds in (
            ("minecraft", "training", in_game),
            (world, "end of training", last),
            ("simulator", "held-out", held_out),
        ):
            if seeds := [episodes for episodes in seeds if len(episodes)]:
                where = {"trained_in": world, "evaluated_in": played_in, "phase": phase}
                rows.append({"series": series.label} | results_over(seeds) | where)
    return pl.DataFrame(rows, infer_schema_length=None)


def results_over(seeds: list[pl.DataFrame]) -> dict[str, Any]:
    """The interval is over seeds; for one run, or seeds that all agree, over episodes."""
    by_seed = pl.DataFrame([metric_means(episodes) for episodes in seeds])
    if by_seed["wins"].n_unique() > 1:
        low, high = bootstrap_interval((by_seed["wins"].to_numpy(),), np.mean)
    else:
        low, high = 100 * np.array(summarise(pl.concat(seeds))["win_rate_interval"])
    means = by_seed.fill_nan(None).mean().row(0, named=True)
    outcomes = sum(map(Outcomes.of, seeds), Outcomes())
    return {
        "seeds": len(seeds),
        "episodes": outcomes.episodes,
        "win_percent": means["wins"],
        "win_percent_low": float(low),
        "win_percent_high": float(high),
        **outcomes.model_dump(),
        **{name: mean for name, mean in means.items() if name not in OUTCOME_METRICS},
    }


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
