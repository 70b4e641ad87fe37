import math
import os
import signal
import sys
import threading
from functools import cache
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import settings

from app.cli import main
from core import api
from core.report import delays, export, style
from core.training import evaluator
from tests.helpers import SHARED, RunningStandIn, json_lines

os.environ["QT_QPA_PLATFORM"] = os.environ.get("ZOMBIE_ARENA_TEST_PLATFORM", "offscreen")
# The tests themselves take every core. Those of threads set `training.threads`.
os.environ["OMP_NUM_THREADS"] = "1"
# Short evaluations take most of a small run's time, so only the tests that ask for them have them.
NO_SHORT_EVALUATIONS = {"CHANGE": math.inf, "SHORT_GROWTH": math.inf, "FIRST_GAP": 1}
USUAL_EVALUATIONS = {name: getattr(evaluator, name) for name in NO_SHORT_EVALUATIONS}
vars(evaluator).update(NO_SHORT_EVALUATIONS)
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


class Result(NamedTuple):
    status: int
    out: str
    error: str

    @property
    def json(self):
        """The last object that a successful command printed."""
        assert self.status == 0, self.error
        return json_lines(self.out)[-1]


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test sees the user's runs, or leaves a thread of ours behind."""
    monkeypatch.setenv("ZOMBIE_ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    monkeypatch.delenv("MALMO_XSD_PATH", raising=False)
    yield
    ours = (
        "session",
        "demo player",
        "checkpoint writer",
        "inspector",
        "recorder",
        "helper",
        "game player",
        "stand-in",
    )
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith(ours)]


@pytest.fixture(scope="session")
def evaluating_as_usual():
    """For fixtures: a context in which there are short evaluations."""
    return lambda: patch.multiple(evaluator, **USUAL_EVALUATIONS)


@pytest.fixture
def short_evaluations(evaluating_as_usual):
    with evaluating_as_usual():
        yield


def save_if_wanted(figure, stem):
    """Every figure is made, but only those that some test looks at are drawn."""
    if stem.name in ("score", "wins", "q_values", "reward_terms"):
        return style.save_figure(figure, stem)
    stem.with_suffix(".png").write_bytes(b"")
    return "", stem.with_suffix(".png")


@pytest.fixture(autouse=True)
def _small_figures(request, monkeypatch):
    """Drawing takes most of an export. Only the report's own tests need every format at size."""
    if request.path.name != "test_report.py":
        monkeypatch.setattr(style, "FORMATS", ("png", "svg"))
        monkeypatch.setitem(style._STYLE, "figure.dpi", 40)
        monkeypatch.setattr(delays, "EPISODES", delays.FEWEST_A_SEED)
        monkeypatch.setattr(export, "save_figure", save_if_wanted)


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs a command in this process. Returns the exit status, standard output and error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(line, *more):
        monkeypatch.setattr(sys, "argv", ["zombie-arena", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def shared():
    if not SHARED.exists():
        pytest.skip(f"needs other people's missions, recordings and schemas in {SHARED}")
    return SHARED


@pytest.fixture
def stand_in(_isolated):
    """Starts stand-ins, each on a port of its own."""
    started = []

    def start(**options):
        started.append(RunningStandIn(**options))
        return started[-1]

    yield start
    for running in started:
        running.stop()


@pytest.fixture(scope="session")
def trained(tmp_path_factory, evaluating_as_usual):
    """A preset's finished run, trained once for all tests. They must not change its folder."""
    budgets = {"horde": {"mobs.count": 3, "training.decisions": 300_000}}
    budgets["horde"] |= {"agent": "dqn", "training.arenas": 64, "training.threads": 2}

    @cache
    def run_of(preset):
        experiment = api.load_experiment(preset, budgets.get(preset))
        with evaluating_as_usual():
            return api.train(experiment, tmp_path_factory.mktemp("trained") / preset)

    return run_of
