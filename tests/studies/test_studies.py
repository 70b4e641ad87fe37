import shutil

import pytest

from core import api
from core.errors import InputError, RunError
from core.storage.folder import RunFolder
from core.studies import workers
from core.studies.runner import Study
from tests.helpers import EXAMPLES, ROOT, read_csv

BRIEF = {"training.episodes": 30, "training.evaluate_every": 0, "arena.time_limit": 10}


def study(folder, agents=("q-learning", "random"), seeds=2, sweeps=None, **settings):
    return Study(
        api.load_experiment("boss-duel", BRIEF | settings), folder, agents, seeds, sweeps or {}
    )


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """One worker of one thread, in a process of its own."""
    from distributed import LocalCluster

    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    quiet = {"dashboard_address": None, "worker_dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(
        n_workers=1, threads_per_worker=1, local_directory=str(tmp_path / "dask"), **quiet
    ) as running:
        yield running


def test_a_lost_scheduler_is_one_message_and_loses_no_finished_run(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    results = study(tmp_path / "study", seeds=9).run(1, cluster.scheduler_address)
    first = next(results)
    cluster.close()
    with pytest.raises(RunError, match=r"scheduler at .* was lost\. Repeat the command"):
        list(results)
    assert first.job.is_done(tmp_path / "study")


def test_a_failed_run_loses_no_other_and_repeating_finishes_what_is_missing(tmp_path):
    code = tmp_path / "mine.py"
    code.write_text(
        (EXAMPLES / "my_agent.py").read_text().replace("after = self", "after = nothing")
    )
    agents, sweeps = ["random", f"{code}:MyAgent"], {"mobs.damage": ["1", "7"]}
    outcomes = list(study(tmp_path / "study", agents, 1, sweeps).run(workers=1))
    assert ["line 28: NameError" in outcome.error for outcome in outcomes] == [
        False,
        False,
        True,
        True,
    ]

    shutil.copy(EXAMPLES / "my_agent.py", code)
    again = list(study(tmp_path / "study", agents, 1, sweeps).run(workers=1))
    assert [(o.job.label, o.error) for o in again] == [
        (f"mine.py:MyAgent, mobs.damage={d}, seed 0", "") for d in (1, 7)
    ]
    runs = [RunFolder(path.parent) for path in (tmp_path / "study").glob("runs/*/*/run.json")]
    assert sorted(run.manifest().settings["mobs"]["damage"] for run in runs) == [1, 1, 7, 7]
    assert {len(read_csv(run.held_out)) for run in runs} == {1000}
    code.write_text(code.read_text() + "# edited\n")
    with pytest.raises(InputError, match="an earlier version of your code"):
        study(tmp_path / "study", agents, 1, sweeps)


def test_a_dask_cluster_with_no_shared_disk_gives_the_same_runs(cluster, tmp_path, monkeypatch):
    code = shutil.copy(EXAMPLES / "my_agent.py", tmp_path)
    here, there = (study(tmp_path / name, [f"{code}:MyAgent"]) for name in ("here", "there"))
    (tmp_path / "my_agent.py").unlink()  # so the worker can have it only from us
    with monkeypatch.context() as patch:
        patch.setattr(api, "train", None)  # in this process, where nothing may be trained
        assert [outcome.error for outcome in there.run(scheduler=cluster.scheduler_address)] == [
            "",
            "",
        ]
    list(here.run(workers=1))
    for job in here.jobs:
        one, other = (
            read_csv(RunFolder(each.folder / job.folder).episodes).drop("seconds")
            for each in (here, there)
        )
        assert len(one) == 30
        assert one.equals(other)


def test_a_study_never_mixes_settings(tmp_path):
    list(study(tmp_path, ["random"], 1).run(workers=1))
    with pytest.raises(InputError, match="a study with other settings"):
        study(tmp_path, ["random"], 2, **{"mobs.damage": 1})
    with pytest.raises(InputError, match="'random, seed 0', which this command leaves out"):
        study(tmp_path, ["scripted"], 1)


@pytest.mark.parametrize(
    ("agents", "sweeps", "words"),
    [
        (["qlearning"], {}, "agent cannot be"),
        (["dqn"], {"dqn.gamma": ["0.9", "2"]}, "dqn.gamma cannot be '2'"),
    ],
)
def test_mistakes_are_found_before_anything_runs(agents, sweeps, words, tmp_path):
    with pytest.raises(InputError, match=words):
        study(tmp_path / "study", agents, 1, sweeps)
    assert not (tmp_path / "study").exists()


def test_every_arm_has_the_same_arenas_whatever_is_swept(tmp_path):
    sweeps = {"q_learning.epsilon_decisions": ["100", "10000"]}
    planned = study(tmp_path, ["q-learning", "dqn"], 1, sweeps, **{"training.episodes": 200})
    assert [job.experiment.settings.training.arenas for job in planned.jobs] == [2, 2, 2]
    assert "arenas = 2" in planned.plan.experiment_toml


def test_a_new_arm_gets_the_defaults_that_the_stored_ones_had(tmp_path):
    budget = {"training.episodes": 160}
    list(study(tmp_path, ["q-learning"], 1, **budget).run(workers=1))
    grown = study(tmp_path, ["q-learning", "dqn"], 1, **budget)
    assert [job.experiment.settings.training.arenas for job in grown.jobs] == [2, 2]


def test_runs_that_differ_in_more_than_their_seeds_are_not_pooled(command, tmp_path):
    list(study(tmp_path / "st", ["random"]).run(workers=1))
    first, second = sorted((tmp_path / "st").glob("runs/*/*"))
    command("train boss-duel --resume --episodes 40 --out", first)
    assert "differ in more than their seeds" in command("export st --out report").error
    shutil.rmtree(first)
    shutil.copytree(second, first)
    assert "holds the run of seed 1" in command("export st --out report").error
