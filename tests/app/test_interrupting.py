"""Ctrl-C at the points where a command is busiest. Left alone, each would take over an hour."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from app import PARENT_VARIABLE
from core import api
from core.storage.folder import RunFolder
from tests.helpers import MAIN, read_csv, write_class

pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")

ENDLESS_FIGHT = ["mobs.count=200", "mobs.damage=0", "mobs.health=1000000", "arena.time_limit=5000"]
STUCK = """
    policy_arrays = ("table",)

    def __init__(self, task, settings, rng):
        super().__init__(task, settings, rng)
        self.table = np.zeros(4)

    def values(self, features):
        return np.tile(self.table, (len(features), 1))

    def learn(self, steps, learning_rate):
        import pathlib, time
        self.table += 1
        pathlib.Path("stuck").touch()
        time.sleep(3600)
"""


def interrupted(arguments, when, folder):
    with subprocess.Popen(
        [*MAIN, *arguments], cwd=folder, stderr=subprocess.PIPE, text=True
    ) as ours:
        try:
            while ours.poll() is None and not when():
                time.sleep(0.01)
            ours.send_signal(signal.SIGINT)
            error = ours.communicate(timeout=60)[1]
        finally:
            ours.kill()
    assert "Traceback" not in error
    return ours.returncode


def test_during_the_opening_baseline(tmp_path):
    folder = RunFolder(tmp_path / "run")
    arguments = ["train", "horde", "--out=run", *(f"--set={each}" for each in ENDLESS_FIGHT)]
    assert interrupted(arguments, folder.policy.exists, tmp_path) == 130
    assert folder.manifest().settings["mobs"]["count"] == 200


@pytest.mark.parametrize("arguments", [["train", "--out=data/runs/a"], ["window", "--simulator"]])
def test_within_a_users_code_that_never_returns(arguments, tmp_path):
    arguments = [*arguments, "boss-duel", "--agent", write_class(tmp_path, "Agent", STUCK)]
    assert interrupted(arguments, (tmp_path / "stuck").exists, tmp_path) == 130
    (run,) = (tmp_path / "data" / "runs").iterdir()
    assert not api.Policy.load(run).arrays["table"].any()  # half a step is never saved


def test_in_python_the_run_is_saved_between_two_steps_and_goes_on_exactly(tmp_path):
    def press(trainer):
        if trainer.rollout.ended == 10:
            signal.raise_signal(signal.SIGINT)

    experiment = api.load_experiment("boss-duel", {"training.episodes": 30})
    with pytest.raises(KeyboardInterrupt):
        api.train(experiment, tmp_path / "a", should_stop=press)
    assert RunFolder(tmp_path / "a").manifest().totals.episodes == 10
    runs = [api.train(experiment, tmp_path / name, resume=True).folder for name in "ab"]
    one, other = (read_csv(run.episodes).drop("seconds") for run in runs)
    assert one.equals(other)


def test_a_study_ends_with_the_window_that_started_it(tmp_path):
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3600)"]) as window:
        study = subprocess.Popen(
            [*MAIN, "study", "horde", "--out=st", "--seconds=3600", "--workers=2"],
            cwd=tmp_path,
            env=os.environ | {PARENT_VARIABLE: str(window.pid)},
        )
        try:
            while study.poll() is None and not list(tmp_path.glob("st/runs/*/*/run.json")):
                time.sleep(0.05)
            workers = psutil.Process(study.pid).children()
            window.kill()
            assert study.wait(60) == 1
            while any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers):
                time.sleep(0.05)
        finally:
            window.kill()
            study.kill()
