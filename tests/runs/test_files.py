import json
import shutil
import zipfile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import api
from core.errors import InputError
from core.runs.curves import CurveBuilder, Curves, XAxis
from core.runs.episodes import read_csv
from core.runs.folder import RunFolder
from core.runs.record import RunRecord
from tests.helpers import ROOT

FORMAT_1 = ROOT / "tests" / "runs" / "format-1" / "q-learning"


def test_a_run_of_format_1_opens_whole_and_goes_on(tmp_path):
    """The folder was written by the first release. Never make it anew."""
    record = RunRecord.read(RunFolder(shutil.copytree(FORMAT_1, tmp_path / "run")))
    assert (record.manifest.totals.episodes, record.curves.episodes, len(record.baselines)) == (
        12,
        12,
        200,
    )
    assert (
        all(len(replay.load().players) > 1 for replay in record.replays.values()) and record.replays
    )
    assert [load().about.decisions for load in record.history.values()] == record.evaluations[
        "decisions"
    ].to_list()
    assert len(api.evaluate(record.experiment, record.policy, 5)) == 5
    longer = api.train(
        record.experiment.with_settings({"training.episodes": 20}), record.folder.path, resume=True
    )
    assert read_csv(longer.folder.episodes).head(12).equals(read_csv(FORMAT_1 / "episodes.csv"))
    assert longer.manifest.totals.episodes == 20


def spoil(kind, good, path):
    arrays = dict(np.load(good))
    about = json.loads(arrays["about"].item())
    if kind in ("empty", "cut"):
        path.write_bytes(good.read_bytes()[: 500 * (kind == "cut")])
    elif kind == "bomb":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("q.npy", bytes(70 * 2**20))
    else:
        changes = {
            "pickle": {"q": np.array([print], object)},
            "nan": {"q": arrays["q"] * np.nan},
            "shape": {"q": np.zeros(3)},
            "later": {"about": json.dumps(about | {"format": 99})},
            "replay": {"about": json.dumps(about | {"kind": "replay"})},
        }
        np.savez(path, **arrays | changes[kind])


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        *[(kind, "is damaged") for kind in ("empty", "cut", "pickle")],
        ("bomb", "unpacks to more than"),
        ("nan", "not finite"),
        ("shape", r"no array 'q' of shape \(24, 4\)"),
        ("later", "format 99.*Upgrade"),
        ("replay", "is a replay, not a policy"),
    ],
)
def test_a_bad_policy_is_refused_with_the_reason(kind, words, tmp_path):
    spoil(kind, FORMAT_1 / "policy.npz", tmp_path / "bad.npz")
    with pytest.raises(InputError, match=words):
        api.Policy.load(tmp_path / "bad.npz").agent_for(api.load_experiment("boss-duel"))


def test_a_policy_for_another_task_is_refused():
    with pytest.raises(
        InputError, match="for the boss-duel task, whose features and actions differ"
    ):
        api.Policy.load(FORMAT_1).agent_for(api.load_experiment("one-zombie"))


def test_a_line_that_is_still_being_written_is_left_out(tmp_path):
    (tmp_path / "cut.csv").write_bytes((FORMAT_1 / "episodes.csv").read_bytes()[:-9])
    assert read_csv(tmp_path / "cut.csv").equals(read_csv(FORMAT_1 / "episodes.csv").head(11))


def episodes(count):
    number = np.arange(1, count + 1)
    zeros = dict.fromkeys(("kills", "damage_dealt", "damage_taken"), 0.0)
    outcomes = np.where(number % 2, "win", "death")
    columns = {
        "episode": number,
        "decisions": 7 * number,
        "seconds": number / 10,
        "return": 1.0 * number,
    }
    return pl.DataFrame(
        columns | zeros | {"outcome": outcomes, "ticks": np.where(number % 2, 400, 20)}
    )


def test_moving_means_and_separate_times_for_wins_and_losses():
    curves = Curves.of(episodes(100))
    score = curves.sample("return", XAxis.DECISIONS, points=500)
    assert (score.window, score.x[-1], score.raw[-1], score.mean[[0, 2, -1]].tolist()) == (
        10,
        700,
        100,
        [1, 2, 95.5],
    )
    assert [curves.recent(metric, 10) for metric in ("wins", "time_to_kill", "time_survived")] == [
        50,
        20,
        1,
    ]


@given(st.lists(st.integers(1, 300), min_size=1, max_size=8))
def test_a_summary_of_fixed_size_keeps_exact_means(block_sizes):
    frame, builder, added = episodes(sum(block_sizes)), CurveBuilder(most_rows=32), 0
    for size in block_sizes:
        builder.add(frame.slice(added, size))
        added += size
    curve = builder.curves.sample("return", XAxis.EPISODES, points=50)
    assert builder.curves.table.shape[1] <= 32
    assert added - builder.curves.stride < curve.x[-1] <= added
    assert curve.raw.tolist() == curve.x.tolist()
    assert curve.mean.tolist() == [(x + max(1, x - curve.window + 1)) / 2 for x in curve.x]
