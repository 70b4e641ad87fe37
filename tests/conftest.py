import os
import threading
from functools import cache

import pytest
from hypothesis import settings

from core import api
from tests.helpers import SHARED, RunningStandIn

os.environ["QT_QPA_PLATFORM"] = os.environ.get("ZOMBIE_ARENA_TEST_PLATFORM", "offscreen")
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """No test sees the user's runs, or leaves a thread of ours behind."""
    monkeypatch.setenv("ZOMBIE_ARENA_DATA", str(tmp_path / "data"))
    monkeypatch.delenv("MALMO_XSD_PATH", raising=False)
    yield
    ours = ("session", "stage", "archive", "inspector", "stand-in")
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith(ours)]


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
def trained(tmp_path_factory):
    """A preset's finished run, trained once for all tests. They must not change its folder."""
    budgets = {"horde": {"mobs.count": 3, "training.decisions": 300_000}}

    @cache
    def run_of(preset):
        experiment = api.load_experiment(preset, budgets.get(preset))
        return api.train(experiment, tmp_path_factory.mktemp("trained") / preset)

    return run_of
