from types import SimpleNamespace

import numpy as np
import polars as pl
from pytest import approx

from core import api
from core.report.series import load_series
from core.report.statistics import (
    bootstrap_interval,
    chance_of_beating,
    comparisons_table,
    mean_curve,
    results_table,
)
from core.storage.curves import Curves, XAxis
from core.storage.manifest import Totals
from core.storage.outcomes import Outcomes
from core.studies.runner import Study


def test_a_studys_statistics_are_over_seeds(tmp_path):
    experiment = api.load_experiment("one-zombie", {"training.episodes": 60, "training.arenas": 4})
    outcomes = list(Study(experiment, tmp_path, ["scripted", "random"], 3, {}).run(workers=1))
    series, rates = (
        load_series([tmp_path])[0],
        [100 * each.held_out.win_rate for each in outcomes[3:]],
    )
    random = results_table(series).row(1, named=True)
    assert (random["seeds"], random["episodes"], random["win_percent"]) == (
        3,
        3000,
        approx(np.mean(rates)),
    )
    assert (
        min(rates) - 1e-9
        <= random["win_percent_low"]
        < random["win_percent_high"]
        <= max(rates) + 1e-9
    )
    assert comparisons_table(series).row(0) == ("scripted", "random", 1, 1, 1)
    band = mean_curve(series[1], "return", XAxis.EPISODES)
    assert band.mean[-1] == approx(
        np.mean([run.episodes["return"].tail(band.window).mean() for run in series[1].runs])
    )
    assert band.low[-1] < band.mean[-1] < band.high[-1]
    assert band.x == approx(np.arange(1, 201) * 60 / 200)


def test_the_chance_of_beating_counts_ties_half():
    assert chance_of_beating(np.array([1, 2, 3]), np.array([2, 0])) == approx((1 + 1.5 + 2) / 6)


def test_the_bootstrap_interval_of_a_large_sample_is_the_normal_one():
    sample = np.random.default_rng(0).normal(size=400)
    margin = 1.96 * sample.std() / 20
    assert bootstrap_interval((sample,), np.mean) == approx(
        (sample.mean() - margin, sample.mean() + margin), abs=0.012
    )


def test_a_single_run_gets_wilsons_interval_and_plain_means():
    outcomes = ["win"] * 6 + ["death"] * 3 + ["timeout"]
    numbers = dict.fromkeys(("return", "ticks", "kills", "damage_dealt", "damage_taken"), range(10))
    summary = api.summarise(pl.DataFrame({"outcome": outcomes, **numbers}))
    assert summary["win_rate_interval"] == approx([0.3127, 0.8318], abs=1e-4)
    assert [summary[key] for key in ("win_rate", "deaths", "timeouts", "mean_ticks")] == [
        0.6,
        3,
        1,
        4.5,
    ]


def test_outcomes_add_up_and_read_as_a_sentence():
    total = Outcomes(wins=1000, deaths=1, timeouts=2) + Outcomes(wins=990, deaths=0, timeouts=7)
    assert (total.episodes, total.win_rate) == (2000, 0.995)
    assert str(total) == "1,990 wins, 1 death and 9 time-outs"
    assert str(total + total) == "3,980 wins, 2 deaths and 18 time-outs"


def series_of(*outcomes):
    """A seed for each text of wins and deaths, such as "wwd". Its episode n lasts n seconds."""
    runs = []
    for letters in outcomes:
        number = np.arange(1, len(letters) + 1)
        columns = ("episode", "end_decisions", "return", "kills", "damage_dealt", "damage_taken")
        frame = pl.DataFrame(
            dict.fromkeys(columns, number)
            | {"decisions": number - 1, "seconds": number - 1.0, "ticks": 20 * number}
            | {"outcome": ["win" if letter == "w" else "death" for letter in letters]}
        )
        curves = Curves.of(frame, Totals(decisions=len(frame)), arenas=1)
        record = SimpleNamespace(
            curves=curves, manifest=SimpleNamespace(world="simulator", is_outside=False)
        )
        runs.append(SimpleNamespace(record=record, episodes=frame, held_out=frame))
    return SimpleNamespace(label="ours", runs=runs)


def test_a_mean_curve_covers_only_the_stretch_that_every_seed_has():
    band = mean_curve(series_of("w" * 20, "d" * 40), "wins", XAxis.EPISODES)
    assert band.x[-1] == 20
    assert np.isnan(band.mean[band.x < 1]).all() and set(band.mean[band.x >= 1]) == {50}


def test_a_seed_without_wins_is_left_out_of_the_time_to_kill():
    series = series_of("w" * 10, "w" * 5 + "d" * 5, "d" * 10)
    band = mean_curve(series, "time_to_kill", XAxis.EPISODES)
    assert (band.mean[-1], results_table([series])["time_to_kill"][0]) == ((5.5 + 3) / 2,) * 2


def test_the_results_of_one_run_have_wilsons_interval_in_per_cent():
    (row,) = results_table([series_of("w" * 6 + "d" * 4)]).rows(named=True)
    interval = [row[f"win_percent{end}"] for end in ("", "_low", "_high")]
    assert interval == approx([60, 31.27, 83.18], abs=0.01)
    assert (row["phase"], row["wins"], row["deaths"]) == ("held-out", 6, 4)
