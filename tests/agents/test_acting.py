"""How agents choose, and what they report."""

import numpy as np
import pytest
from pytest import approx

from core import api
from core.agents import ActContext, make_agent
from core.errors import RunError
from core.inspection.heatmap import heatmap_of
from core.records import table
from core.rng import Rng
from core.tasks import make_task
from core.training.evaluation import playing_agent
from tests.helpers import read_csv, write_class

CHOOSER = """
    policy_arrays = ("seen",)

    def __init__(self, task, settings, rng):
        super().__init__(task, settings, rng)
        self.seen = np.zeros(4)

    def act(self, features, context):
        return context.arenas % 2 if context.training else np.full(len(features), 3)

    def learn(self, steps, learning_rate):
        assert (steps.actions == steps.arenas % 2).all()
        np.add.at(self.seen, steps.actions, 1)

    def metrics(self):
        late = {"late": 2} if self.seen.sum() > 300 else {}
        return {"steps": self.seen.sum(), "unknown": np.nan} | late
"""


def choices(values, epsilon, rows=4000):
    agent = make_agent(make_task(api.load_experiment("boss-duel")))
    agent.q[:] = values
    generators = table(Rng, rows)
    generators["rng_state"] = np.random.default_rng(0).integers(2**63, size=rows)
    context = ActContext(np.arange(rows), True, epsilon, generators)
    return agent.act(np.zeros((rows, 3), np.float32), context)


@pytest.mark.parametrize(
    ("values", "epsilon", "shares"),
    [
        ([0, 2, 1, -5], 0, [0, 1, 0, 0]),
        ([0, 2, 1, -5], 0.4, [0.1, 0.7, 0.1, 0.1]),
        ([2, 2, 1, 2], 0, [1 / 3, 1 / 3, 0, 1 / 3]),
    ],
)
def test_by_default_an_agent_is_epsilon_greedy_and_breaks_ties_evenly(values, epsilon, shares):
    chosen = choices(values, epsilon)
    assert np.bincount(chosen.actions, minlength=4) / 4000 == approx(shares, abs=0.025)
    assert chosen.explored.mean() == approx(epsilon, abs=0.025)
    assert chosen.values[0].tolist() == values


def test_an_agent_may_choose_its_own_actions_and_report_its_own_metrics(tmp_path):
    settings = {"training.decisions": 400, "training.arenas": 4, "training.evaluation_episodes": 2}
    experiment = api.load_experiment("boss-duel", settings)
    experiment = experiment.with_agent(write_class(tmp_path, "Agent", CHOOSER))
    api.train(experiment, tmp_path / "run", should_stop=lambda run: run.rollout.decisions > 200)
    record = api.train(experiment, tmp_path / "run", resume=True)

    metrics = read_csv(record.folder.metrics)
    assert metrics.columns == ["decisions", "epsilon", "learning_rate", "steps", "late"]
    assert len(metrics) >= 10 and (metrics["steps"] == metrics["decisions"]).all()
    assert metrics["late"].is_null().to_list() == (metrics["decisions"] <= 300).to_list()
    assert metrics["epsilon"].to_list() == approx(
        (1 - 0.98 * metrics["decisions"] / 4000).to_list()
    )
    assert set(heatmap_of(playing_agent(experiment, record.policy, 256)).marks.ravel()) == {"→"}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("context.arenas % 2 if", "context.arenas + 4 if", r"act\(\) must return whole numbers"),
        ('"steps":', '"=1+1":', "cannot be named '=1"),
        ('"steps": self.seen.sum()', '"steps": "many"', "must be one number"),
    ],
)
def test_what_an_agent_returns_is_checked(old, new, words, tmp_path):
    agent = write_class(tmp_path, "Agent", CHOOSER.replace(old, new))
    experiment = api.load_experiment("boss-duel", {"training.evaluate_every": 0})
    with pytest.raises(RunError, match=words):
        api.train(experiment.with_agent(agent), tmp_path / "run")


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie", "horde"])
def test_every_learner_logs_its_diagnostics_to_the_end(preset, trained):
    record = trained(preset)
    metrics = read_csv(record.folder.metrics)
    assert {"epsilon", "learning_rate", "loss", "td_error", "mean_value"} <= set(metrics.columns)
    assert 50 < len(metrics) < 400
    assert metrics["decisions"][-1] > 0.97 * record.manifest.totals.decisions
    assert metrics["td_error"][-1] > 0 and metrics["mean_value"][-1] > 0


def test_an_agent_takes_settings_of_its_own_with_their_types(command, tmp_path):
    body = """
        learns = False

        def act(self, features, context):
            assert (self.settings.pick, self.settings.layers) == (2, [8, 4.5])
            assert (self.settings.kind, self.settings.label) == ("wide", "a b")
            assert self.settings.on is True
            return np.full(len(features), self.settings.pick)
    """
    own = ["pick=2", "layers=[8, 4.5]", "kind=wide", 'label="a b"', "on=true"]
    line = [
        "--agent",
        write_class(tmp_path, "Agent", body),
        *(f"--set=custom.{each}" for each in own),
    ]
    assert command("train one-zombie --out run --episodes 2", *line).status == 0
    assert command("evaluate one-zombie --episodes 2 --policy run", *line[:2]).status == 0
    result = command("train one-zombie --out other --set custom.pikc=1", *line)
    assert "custom.pikc has no effect, as t.py never names it" in result.error
    assert "number within quotes" in command('check horde --set custom.clip="0.2"').error
    assert "as the agent is sarsa" in command("train one-zombie --out b --set custom.x=1").error
