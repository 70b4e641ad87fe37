import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from core.storage.curves import CurveBuilder, Curves, XAxis
from core.storage.manifest import Totals


def episodes(count):
    """Episode n runs from decision 7(n - 1) to 7n, scores n, and is won if n is odd."""
    number = np.arange(1, count + 1)
    return pl.DataFrame(
        {
            "episode": number,
            "decisions": 7 * (number - 1),
            "end_decisions": 7 * number,
            "seconds": (number - 1) / 10,
            "return": 1.0 * number,
            "outcome": np.where(number % 2, "win", np.where(number % 10, "death", "timeout")),
            "ticks": np.where(number % 2, 400, 20),
            **dict.fromkeys(("kills", "damage_dealt", "damage_taken"), 0.0),
        }
    )


def test_moving_means_and_separate_times_for_wins_and_losses():
    curves = Curves.of(episodes(100), Totals(decisions=700, seconds=10), arenas=1)
    score = curves.sample("return", XAxis.DECISIONS, points=500)
    assert (score.window, score.x[99], score.raw[99]) == (10, 700, 100)
    assert score.mean[[0, 2, -1]].tolist() == [1, 2, 95.5]
    metrics = ("wins", "deaths", "timeouts", "time_to_kill", "time_survived")
    assert [curves.recent(metric) for metric in metrics] == [50, 40, 10, 20, 1]


def test_an_episode_lies_where_it_ended_and_the_curve_goes_on_to_the_end_of_training():
    curves = Curves.of(episodes(20), Totals(decisions=1000, seconds=50), arenas=1)
    ends = {axis: curves.sample("return", axis, 500) for axis in XAxis}
    assert [ends[axis].x[[0, -1]].tolist() for axis in XAxis] == [[7, 1000], [1, 20], [0.1, 50]]
    assert ends[XAxis.DECISIONS].mean[-2:].tolist() == [15.5, 15.5]
    assert ends[XAxis.DECISIONS].episodes[:3].tolist() == [1, 2, 3]


def test_a_mean_spans_at_least_one_episode_an_arena():
    curves = Curves.of(episodes(100), Totals(decisions=700), arenas=64)
    assert (curves.window, curves.recent("return")) == (64, (37 + 100) / 2)


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8))
def test_a_summary_of_fixed_size_keeps_exact_means(block_sizes):
    frame, builder, added = episodes(sum(block_sizes)), CurveBuilder(1, most_columns=32), 0
    for size in block_sizes:
        builder.add(frame.slice(added, size))
        added += size
    curves = builder.curves(Totals(decisions=7 * added))
    x, raw, mean, window, _ = curves.sample("return", XAxis.EPISODES, points=50)
    assert curves.table.shape[1] <= 33 and curves.episodes == x[-1] == added
    assert raw[:-1].tolist() == x[:-1].tolist()
    assert mean[:-1].tolist() == [(at + max(1, at - window + 1)) / 2 for at in x[:-1]]
    assert mean[-1] == (added + max(1, x[-2] - window + 1)) / 2


def test_a_zoomed_curve_has_a_point_beyond_each_edge_and_a_window_that_suits_the_view():
    curves = Curves.of(episodes(5000), Totals(decisions=35_000), arenas=1)
    spans = [(1001, 1798), (1001, 1797), (1001, 2998), (0, 5000)]
    zoomed = [curves.sample("return", XAxis.EPISODES, 10_000, span) for span in spans]
    assert zoomed[0].x.tolist() == list(range(1000, 1800))
    assert [curve.window for curve in zoomed] == [20, 10, 50, 100]


def test_a_long_curve_is_thinned_to_the_same_episodes_wherever_the_view_begins():
    curves = Curves.of(episodes(1000), Totals(decisions=7000), arenas=1)
    whole, part = (curves.sample("return", XAxis.EPISODES, 100, (x, 990)).x for x in (0, 100))
    assert whole.tolist() == [*range(1, 991, 16), 991]
    assert part.tolist() == whole[whole > 100].tolist()


def test_an_evaluation_is_placed_on_any_axis_by_its_decisions():
    curves = Curves.of(episodes(20), Totals(decisions=140, seconds=2), arenas=1)
    assert [curves.position(np.array([70]), axis)[0] for axis in XAxis] == [70, 10, 1]
    assert [axis.column for axis in XAxis] == ["decisions", "episode", "seconds"]
    assert [axis.label for axis in XAxis] == ["Decisions", "Episodes", "Training time (s)"]
