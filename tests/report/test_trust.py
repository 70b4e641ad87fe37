"""A report holds every result, scores each run as it was trained, and harms no one's files."""

import shutil

import numpy as np
import pytest
from lxml import html
from pytest import approx

from core import api
from core.errors import InputError
from core.report import export
from core.storage.curves import XAxis
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from tests.helpers import QUICK_FIGHT, read_csv, snapshot_of, write_class

PAID = "def custom_reward(self, scene, arenas):\n    return np.full(len(arenas), {})"


@pytest.fixture
def without_figures(monkeypatch):
    for figures in ("_training_figures", "_result_figures"):
        monkeypatch.setattr(export, figures, lambda *_: [])


def test_every_finished_episode_is_logged_and_counted(command, tmp_path):
    seen = []
    experiment = api.load_experiment("boss-duel", {"training.arenas": 4096})
    record = api.train(experiment, tmp_path, should_stop=seen.append)
    logged, manifest = read_csv(record.folder.episodes), record.folder.manifest()
    assert len(logged) == manifest.totals.episodes == seen[-1].rollout.ended > 15_000
    endings = dict(logged["outcome"].value_counts().rows())
    assert [count for _, count in manifest.outcomes] == [
        endings.get(ending, 0) for ending in ("win", "death", "timeout")
    ]
    assert logged["end_decisions"].max() > 0.99 * manifest.totals.decisions
    for curves in (record.curves, RunRecord.read(record.folder).curves):
        assert curves.sample("wins", XAxis.DECISIONS, 100).x[-1] == manifest.totals.decisions


def test_time_outs_are_counted_wherever_a_result_is_given(command, tmp_path):
    fight = "boss-duel --set arena.time_limit=1"
    trained = command(f"train {fight} --out run --episodes 30 --json").json
    assert (trained["timeouts"], trained["best"]) == (30, {"wins": 0, "deaths": 0, "timeouts": 100})
    assert (
        "0 wins, 0 deaths and 100 time-outs" in command(f"train {fight} --out b --episodes 3").out
    )
    played = command(f"evaluate {fight} --policy run --episodes 9 --out t.csv --json").json
    assert (played["deaths"], played["timeouts"]) == (0, 9)
    assert read_csv(tmp_path / "t.csv").select("deaths", "timeouts").row(0) == (0, 9)
    assert command("repeat run --json").json["repeated_timeouts"] == 1000
    command("export run --out report")
    results = read_csv(tmp_path / "report" / "results.csv")
    assert results.select("wins", "deaths", "timeouts").rows() == [(0, 0, 1000)]
    assert read_csv(tmp_path / "run" / "evaluations.csv")["timeouts"][-1] == 100


def test_a_study_reports_runs_in_which_no_episode_ended(command, tmp_path):
    line = "study boss-duel --out st --agents q-learning,scripted --seeds 2 --workers 1 --arenas 64"
    assert command(line, "--set", "training.decisions=200").status == 0
    runs = sorted((tmp_path / "st").glob("runs/*/*"))
    assert [len(read_csv(run / "episodes.csv")) for run in runs] == [0] * 4
    rates = [100 * (read_csv(run / "held_out.csv")["outcome"] == "win").mean() for run in runs]
    results = read_csv(tmp_path / "st" / "report" / "results.csv")
    assert results.select("series", "seeds").rows() == [("q-learning", 2), ("scripted", 2)]
    assert results["win_percent"].to_list() == approx([np.mean(rates[:2]), np.mean(rates[2:])])

    shutil.rmtree(runs[1])
    status, _, error = command("export st --out partial")
    assert status == 2 and "q-learning/seed-1" in error.replace("\\", "/")
    page = html.parse(tmp_path / "partial" / "report.html").getroot().text_content()
    assert "has not finished these runs: q-learning/seed-1" in page


def test_each_run_is_scored_with_the_code_that_it_was_trained_with(
    command, tmp_path, without_figures
):
    fight = "boss-duel --set arena.time_limit=1 --set rewards.idle=0"
    for run, pay in (("v1", 0), ("v2", -0.1)):
        task = write_class(tmp_path, "BossDuel", PAID.format(pay))
        command(f"train {fight} --out {run} --episodes 4 --task", task)
    for line in ("export v1 v2 --out r", "export v1 v2 --out r --task t.py:T"):
        status, _, error = command(line)
        assert status == 2 and "--task v1/t.py:T" in error.replace("\\", "/")
    assert not (tmp_path / "r").exists()
    status, _, error = command(f"evaluate {fight} --policy v1 --task t.py:T")
    assert status == 2 and "t.py:T has changed since the policy was trained" in error
    assert "as it was then" in command(f"train {fight} --out v1 --resume --task t.py:T").error

    assert command("export v1 v2 --out r --task t.py:T --task v1/t.py:T").status == 0
    paid = read_csv(tmp_path / "r" / "episodes.csv").filter(phase="held-out")
    assert dict(paid.select("run", "reward_custom").group_by("run").mean().rows()) == approx(
        {"v1": 0, "v2": -0.5}
    )
    assert "arenas), 0)" in (tmp_path / "r" / "policies" / "v1" / "t.py").read_text()


def test_a_games_own_results_are_shown_as_the_games(stand_in, tmp_path, without_figures):
    experiment = api.load_experiment("one-zombie", QUICK_FIGHT | {"training.episodes": 3})
    run = api.train(experiment, tmp_path / "run", [stand_in().address])
    page = html.parse(export.export([run.folder.path], tmp_path / "report"))
    results = read_csv(tmp_path / "report" / "results.csv")
    assert results.select("evaluated_in", "episodes").rows() == [
        ("minecraft", 3),
        ("simulator", 1000),
    ]
    assert results["wins"][0] == (read_csv(run.folder.episodes)["outcome"] == "win").sum()
    assert "Minecraft, training" in [
        cell.text.strip() for cell in page.iterfind(".//td") if cell.text
    ]


def test_runs_of_different_fights_or_rewards_share_no_baseline(tmp_path):
    runs = [
        api.train(
            api.load_experiment("boss-duel", {"training.episodes": 2} | change), tmp_path / name
        )
        for name, change in (("a", {}), ("b", {"rewards.death": -1}))
    ]
    series, _ = export.load_series([run.folder.path for run in runs])
    for shown, has_baseline in ((series[:1], True), (series, False)):
        figure = export.chart_figure(export.palette.CHARTS["score"], shown, XAxis.DECISIONS)
        entries = [text.get_text() for text in figure.legends[0].get_texts()]
        assert ("random baseline" in entries) == has_baseline


def test_a_report_replaces_only_its_own_unchanged_files(trained, tmp_path, without_figures):
    run, final = (shutil.copytree(trained("boss-duel").folder.path, tmp_path / n) for n in "rf")
    thesis = tmp_path / "thesis"
    thesis.mkdir()
    for name in ("report.html", "results.csv", "comparisons.csv", "kills.png"):
        (thesis / name).write_text("mine")
    mine = snapshot_of(thesis)
    with pytest.raises(
        InputError, match=r"someone else wrote or changed: report\.html, results\.csv"
    ):
        export.export([run], thesis)
    assert snapshot_of(thesis) == mine

    for name in ("report.html", "results.csv"):
        (thesis / name).unlink()
    export.export([run], thesis)
    export.export([final], thesis)
    assert [path.name for path in (thesis / "policies").iterdir()] == ["f"]
    assert [(thesis / name).read_text() for name in ("comparisons.csv", "kills.png")] == [
        "mine"
    ] * 2

    (thesis / "results.csv").write_text("with my marks")
    with pytest.raises(InputError, match=r"changed: results\.csv"):
        export.export([run], thesis)


def test_a_list_of_files_cannot_lead_out_of_its_folder(trained, tmp_path, without_figures):
    export.export([trained("boss-duel").folder.path], tmp_path / "report")
    shutil.copy(tmp_path / "report" / "results.csv", tmp_path / "outside.csv")
    (listing,) = (tmp_path / "report").glob(".*.json")
    listing.write_text(listing.read_text().replace('"results.csv"', '"../outside.csv"'))
    with pytest.raises(InputError, match="someone else"):
        export.export([trained("boss-duel").folder.path], tmp_path / "report")
    assert (tmp_path / "outside.csv").exists()


def test_other_commands_replace_only_their_own_files(command, trained, tmp_path):
    line = "evaluate boss-duel --agent random --episodes 3 --out marks.csv"
    assert [command(line).status for _ in range(2)] == [0, 0]
    marks = (tmp_path / "marks.csv").read_text().replace("random", "late: minus 10")
    (tmp_path / "marks.csv").write_text(marks)
    assert "someone else wrote or changed: marks.csv" in command(line).error
    (tmp_path / "fidelity.png").write_text("mine")
    assert "fidelity.png" in command("fidelity --out .", trained("boss-duel").folder.path).error
    assert (tmp_path / "marks.csv").read_text() == marks
    assert (tmp_path / "fidelity.png").read_text() == "mine"


def test_a_policy_from_another_run_is_not_reported_as_this_ones(command, tmp_path):
    for seed in (0, 1):
        command(f"train boss-duel --out run{seed} --episodes 2 --seed {seed}")
    shutil.copy(RunFolder(tmp_path / "run1").policy, tmp_path / "run0")
    assert "the policy of another run" in command("export run0 --out report").error
