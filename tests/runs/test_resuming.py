import errno
import random
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from core import api
from core.errors import InputError, RunError
from core.runs.create import open_run
from core.runs.resume import experiment_to_resume
from core.storage import files as storage
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from tests.helpers import MAIN, closed_port, read_csv


def assert_same_run(one, other):
    for name in ("episodes", "baselines"):
        assert (
            read_csv(getattr(one, name))
            .drop("seconds")
            .equals(read_csv(getattr(other, name)).drop("seconds"))
        )
    assert read_csv(one.metrics).equals(read_csv(other.metrics))
    policies = [api.Policy.load(folder.policy) for folder in (one, other)]
    assert policies[0].about == policies[1].about
    np.testing.assert_equal(*(policy.arrays for policy in policies))


@pytest.mark.parametrize(
    ("preset", "decisions"),
    [("boss-duel", 300_000), ("one-zombie", 200_000), ("horde", 50_000), ("mixed-mobs", 40_000)],
)
@pytest.mark.usefixtures("short_evaluations")
def test_a_killed_run_resumes_to_the_same_episodes_and_policy(preset, decisions, tmp_path):
    settings = {
        "training.decisions": decisions,
        "training.checkpoint_seconds": 0.03,
        "training.evaluation_episodes": 20,
        "training.evaluate_every": 1000,
        "training.threads": 2,
        "arena.time_limit": 30,
    } | ({"agent": "dqn", "dqn.memory": 20_000} if preset == "horde" else {})
    experiment, killed = api.load_experiment(preset, settings), RunFolder(tmp_path / "killed")
    unbroken = api.train(experiment, tmp_path / "unbroken").folder

    options = [f"--set={key}={value}" for key, value in settings.items()]
    with subprocess.Popen([*MAIN, "train", preset, "--out", killed.path, *options]) as process:
        while process.poll() is None and not (
            killed.manifest_file.exists() and killed.manifest().totals.episodes
        ):
            time.sleep(0.005)
        time.sleep(random.Random(preset).uniform(0, 0.1))
        process.kill()
    assert not killed.manifest().finished

    api.train(experiment, killed.path, resume=True)
    assert_same_run(killed, unbroken)


def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch):
    experiment = api.load_experiment("boss-duel", {"training.episodes": 600})
    folder = RunFolder(tmp_path / "run")
    api.train(experiment, folder.path, should_stop=lambda trainer: trainer.rollout.ended > 200)
    before = folder.checkpoint.read_bytes()

    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storage.np, "savez", fill_the_disk)
        with pytest.raises(OSError, match="No space"):
            api.train(experiment, folder.path, resume=True)
    assert folder.checkpoint.read_bytes() == before
    api.train(experiment, folder.path, resume=True)
    assert_same_run(folder, api.train(experiment, tmp_path / "unbroken").folder)


def test_a_run_is_never_overwritten_or_written_twice_at_once(tmp_path):
    experiment = api.load_experiment("boss-duel", {"training.episodes": 5})
    with (
        closing(open_run(experiment, RunFolder(tmp_path / "run"))),
        pytest.raises(InputError, match="is in use"),
    ):
        api.train(experiment, tmp_path / "run", resume=True)
    with pytest.raises(InputError, match=r"not empty\. Add --resume"):
        api.train(experiment, tmp_path / "run")
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(InputError, match=r"not empty\. Choose another"):
        api.train(experiment, tmp_path, resume=True)


def test_resuming_keeps_the_runs_settings_and_takes_a_new_budget(tmp_path):
    named = api.load_experiment("boss-duel")
    folder = api.train(
        named.with_settings({"training.episodes": 5, "mobs.damage": 1}), tmp_path
    ).folder
    longer = experiment_to_resume(folder, named.with_settings({"training.episodes": 9}))
    assert (
        longer.settings.mobs.damage,
        api.train(longer, tmp_path, resume=True).manifest.totals.episodes,
    ) == (1, 9)
    with pytest.raises(InputError, match=r"was trained with mobs\.damage=1"):
        experiment_to_resume(folder, named.with_settings({"mobs.damage": 2}))
    with pytest.raises(InputError, match="a run of boss-duel, not of horde"):
        experiment_to_resume(folder, api.load_experiment("horde"))


def test_a_learner_that_diverges_keeps_its_last_good_policy(tmp_path):
    def poison(trainer):
        if trainer.rollout.decisions > 2000:
            trainer.agent.q[:] = np.nan

    experiment = api.load_experiment("boss-duel", {"training.evaluate_every": 0})
    with pytest.raises(RunError, match="no longer finite"):
        api.train(experiment, tmp_path, should_stop=poison)
    assert np.isfinite(RunRecord.read(RunFolder(tmp_path)).policy.arrays["q"]).all()


def test_episodes_wait_while_a_spreadsheet_holds_the_log(tmp_path, monkeypatch):
    experiment, usual_open = api.load_experiment("boss-duel", {"training.episodes": 300}), Path.open

    def lock_the_log(trainer):
        def refuse(path, *arguments, **options):
            if path == tmp_path / "episodes.csv":
                raise PermissionError
            return usual_open(path, *arguments, **options)

        monkeypatch.setattr(Path, "open", refuse)

    with pytest.raises(RunError, match="Another program holds"):
        api.train(experiment, tmp_path, should_stop=lock_the_log)
    monkeypatch.setattr(Path, "open", usual_open)
    assert api.train(experiment, tmp_path, resume=True).manifest.totals.episodes == 300


def test_training_goes_on_while_a_spreadsheet_holds_the_evaluations(tmp_path, monkeypatch):
    def refuse(source, target, usual=storage.move):
        if target.name == "evaluations.csv":
            raise PermissionError
        usual(source, target)

    (tmp_path / ".DS_Store").touch()  # nor does a file browser's litter get in the way
    monkeypatch.setattr(storage, "move", refuse)
    with pytest.raises(RunError, match=r"Another program holds .*evaluations\.csv"):
        api.train(api.load_experiment("boss-duel", {"training.episodes": 300}), tmp_path)
    assert RunFolder(tmp_path).manifest().finished


def test_a_run_goes_on_only_in_its_own_world(tmp_path):
    experiment = api.load_experiment("boss-duel", {"training.episodes": 2})
    api.train(experiment, tmp_path)
    with closed_port() as game, pytest.raises(InputError, match="goes on only in the simulator"):
        api.train(experiment, tmp_path, [game], resume=True)
