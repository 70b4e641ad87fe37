import csv
import json
import os
import shlex
import shutil

import pytest
from lxml import etree, html
from scipy.stats import binomtest

from core import api
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.report.export import export
from core.runs.repeat import Repetition
from core.storage.folder import RunFolder
from core.training.evaluation import wilson_interval
from tests.helpers import EXAMPLES, HOSTILE_NAMES, json_lines, read_csv, run_main

FIGURES = ("score", "wins", "damage", "losses", "run_time", "reward_terms", "q_values", "delays")


def texts_in(svg):
    return {"".join(text.itertext()) for text in etree.parse(svg).iterfind(".//{*}text")}


def test_a_report_of_two_runs_with_awkward_names(trained, tmp_path):
    record = trained("boss-duel")
    runs = [RunFolder(shutil.copytree(record.folder.path, tmp_path / name)) for name in "ab"]
    for run, name in zip(runs, HOSTILE_NAMES, strict=True):
        run.rename(name)
    out = tmp_path / "report"
    page = html.parse(export([run.path for run in runs], out))

    for name in FIGURES:
        assert (out / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    texts = texts_in(out / "score.svg")
    assert {
        "Score per episode: boss-duel",
        "Decisions",
        "Return (reward points)",
        "random baseline",
    } <= texts
    assert all(any(text.startswith(f"{name} (mean of") for text in texts) for name in HOSTILE_NAMES)
    assert {"Time to kill (wins)", "Time survived (losses)", "Game time (s)"} <= texts_in(
        out / "run_time.svg"
    )
    assert f"Q-values: {HOSTILE_NAMES[0]}" in texts_in(out / "q_values.svg")

    at_two = api.evaluate(record.experiment, record.policy, 200)
    delays = read_csv(out / "delays.csv")
    assert delays["delay"].to_list() == [1, 2, 3, 4] * 2 and delays["return"].n_unique() == 4
    assert delays["wins"][1] == (at_two["outcome"] == "win").sum()

    with (out / "episodes.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["run"] for row in rows} == {HOSTILE_NAMES[0], "'=1+1"}
    assert sum(row["phase"] == "training" for row in rows) == 2 * record.manifest.totals.episodes

    assert set(HOSTILE_NAMES) <= {cell.text for cell in page.iterfind(".//td")}
    assert page.find(".//b") is None
    assert {picture.get("src")[:5] for picture in page.iterfind(".//img")} == {"data:"}
    assert page.findtext(".//pre").splitlines() == [
        "zombie-arena train experiment.toml --out again",
        "zombie-arena repeat .",
    ]


def test_a_report_holds_all_that_it_takes_to_check_it(tmp_path):
    settings = {"training.episodes": 12, "training.arenas": 4, "training.evaluate_every": 0}
    own = api.load_experiment("horde", settings).with_task(f"{EXAMPLES / 'my_task.py'}:Central")
    runs = [api.train(own, tmp_path / name / "run").folder.path for name in "ab"]
    out = tmp_path / "report"
    export(runs, out, trusted=own.user_code)
    assert "Kills per episode: horde" in texts_in(out / "kills.svg")

    handed_in = out / "policies" / "run (2)"
    repetition = Repetition(
        RunFolder(handed_in), [UserClass.named(f"{handed_in / 'my_task.py'}:Central")]
    )
    assert repetition.train().has_arrays_of(repetition.saved)


def test_an_agent_and_a_task_in_files_of_one_name_are_both_handed_in(tmp_path):
    files = {"agents": "my_agent.py", "tasks": "my_task.py"}
    for folder, example in files.items():
        (tmp_path / folder).mkdir()
        source = (EXAMPLES / example).read_text().replace("Horde", "BossDuel")
        (tmp_path / folder / "mine.py").write_text(source)
    experiment = api.load_experiment("boss-duel", {"training.episodes": 4, "training.arenas": 4})
    experiment = experiment.with_agent(f"{tmp_path}/agents/mine.py:MyAgent")
    experiment = experiment.with_task(f"{tmp_path}/tasks/mine.py:Central")
    run = api.train(experiment, tmp_path / "run").folder.path
    (tmp_path / "secret.txt").write_text("not the run's")
    if os.name == "posix":  # elsewhere it takes rights to make a link
        (run / "task" / "link.py").symlink_to(tmp_path / "secret.txt")
    page = html.parse(export([run], tmp_path / "report", trusted=experiment.user_code))

    handed_in = tmp_path / "report" / "policies" / "run"
    assert len(list(handed_in.rglob("*.py"))) == 2
    _, *arguments = shlex.split(page.findtext(".//pre").splitlines()[-1])
    (result,) = json_lines(run_main(*arguments, "--json", cwd=handed_in).stdout)
    assert result["same_code"] and result["same_policy"]


def test_a_study_cannot_name_folders_outside_its_own(tmp_path):
    plan = {"format": 1, "command": "", "arms": [{"label": "a", "runs": ["runs/../../seed-0"]}]}
    (tmp_path / "study.json").write_text(json.dumps(plan))
    with pytest.raises(InputError, match="damaged"):
        export([tmp_path], tmp_path / "report")


def test_a_runs_own_experiment_file_repeats_it(tmp_path):
    first = api.train(
        api.load_experiment("one-zombie", {"training.episodes": 40, "training.seed": 3}),
        tmp_path / "first",
    )
    again = api.train(
        api.load_experiment(first.folder.path / "experiment.toml"), tmp_path / "again"
    )
    assert (
        read_csv(first.folder.episodes)
        .drop("seconds")
        .equals(read_csv(again.folder.episodes).drop("seconds"))
    )


def test_exporting_never_overwrites_a_run(trained):
    folder = trained("boss-duel").folder.path
    with pytest.raises(InputError, match=r"episodes\.csv would be lost"):
        export([folder], folder)


@pytest.mark.parametrize(("wins", "episodes"), [(0, 7), (1, 1), (13, 40), (999, 1000)])
def test_the_interval_of_one_run_is_wilsons(wins, episodes):
    expected = binomtest(wins, episodes).proportion_ci(method="wilson")
    assert wilson_interval(wins, episodes) == pytest.approx(list(expected), abs=1e-12)
