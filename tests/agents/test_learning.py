"""Learners must beat random play, on episodes that they have never seen."""

from pathlib import Path

import pytest

from core import api
from core.errors import InputError, RunError
from core.storage.record import RunRecord
from tests.helpers import EXAMPLES, read_csv


def played(experiment, policy=None, episodes=1000):
    return api.summarise(api.evaluate(experiment, policy, episodes))


def test_the_duel_is_learned(trained):
    record = trained("boss-duel")
    assert played(record.experiment, record.policy)["win_rate"] >= 0.95
    assert played(record.experiment.with_agent("random"))["win_rate"] < 0.1


def test_aiming_at_one_zombie_is_learned(trained):
    record = trained("one-zombie")
    learned = played(record.experiment, record.policy)
    random = played(record.experiment.with_agent("random"))
    assert learned["win_rate"] >= 0.99
    assert learned["mean_ticks"] < 0.65 * random["mean_ticks"]
    assert learned["mean_damage_taken"] < 0.25 * random["mean_damage_taken"]


def test_a_small_horde_is_learned_and_the_policy_plays_any_number(trained):
    record = trained("horde")
    assert played(record.experiment, record.policy)["win_rate"] >= 0.95
    assert played(record.experiment.with_agent("random"))["win_rate"] < 0.1
    crowd = record.experiment.with_settings({"mobs.count": 200})
    assert played(crowd, record.policy, 4)["mean_damage_dealt"] > 0
    assert record.policy.differences(crowd) == ["mobs.count was 3 in training and is 200 here"]


@pytest.mark.parametrize(
    ("preset", "agent"),
    [
        ("boss-duel", "sarsa"),
        ("boss-duel", "dqn"),
        ("one-zombie", "q-learning"),
        ("one-zombie", "dqn"),
        ("boss-duel", "ppo"),
        ("one-zombie", "ppo"),
    ],
)
def test_each_learner_also_learns_the_other_small_task(preset, agent, tmp_path):
    budget = {"training.decisions": 150_000, "training.arenas": 128, "training.evaluate_every": 200}
    experiment = api.load_experiment(preset, {"agent": agent, **budget})
    assert played(experiment, api.train(experiment, tmp_path).policy, 200)["win_rate"] >= 0.9


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie"])
def test_the_small_presets_policies_win_at_every_delay(preset, trained, command):
    line = f"evaluate {preset} --episodes 300 --delays 1-3,4 --out table.csv --json --policy"
    by_delay = command(line, trained(preset).folder.path).json["by_delay"]
    assert [each["delay"] for each in by_delay] == [1, 2, 3, 4]
    assert min(each["win_rate"] for each in by_delay) >= 0.9
    assert len({each["mean_ticks"] for each in by_delay}) == 4
    assert read_csv(Path("table.csv"))["win_rate_delay_4"][0] == by_delay[3]["win_rate"]


def test_ppo_learns_to_beat_mixed_mobs_that_random_play_cannot(tmp_path):
    settings = {"mobs.count": 1, "training.decisions": 80_000, "training.evaluate_every": 0}
    experiment = api.load_experiment("mixed-mobs", settings)
    assert played(experiment, api.train(experiment, tmp_path).policy, 200)["win_rate"] >= 0.6
    assert played(experiment.with_agent("random"), episodes=200)["win_rate"] < 0.45


@pytest.mark.parametrize(
    ("preset", "least"),
    [
        *((preset, 0.95) for preset in ("boss-duel", "one-zombie", "horde", "archery")),
        ("mixed-mobs", 0.7),
        ("lava-pit", 0.5),
    ],
)
def test_the_scripted_fighters_are_strong(preset, least):
    scripted = api.load_experiment(preset, {"agent": "scripted"})
    assert played(scripted, episodes=100)["win_rate"] >= least


def test_the_example_agent_learns_and_its_code_runs_only_when_named(tmp_path):
    plain = api.load_experiment("boss-duel", {"training.decisions": 400_000})
    experiment = plain.with_agent(f"{EXAMPLES / 'my_agent.py'}:MyAgent")
    folder = api.train(experiment, tmp_path).folder
    policy = api.Policy.load(folder.policy)
    assert played(experiment, policy, 200)["win_rate"] >= 0.8
    assert RunRecord.read(folder).missing_code() == f"--agent {tmp_path / 'my_agent.py'}:MyAgent"
    with pytest.raises(InputError, match=r"If you trust it, add --agent my_agent\.py:MyAgent"):
        played(plain, policy)


def test_the_example_task_adds_a_feature_and_a_reward(tmp_path):
    experiment = api.load_experiment(
        "horde", {"training.episodes": 100, "training.evaluate_every": 0}
    )
    record = api.train(experiment.with_task(f"{EXAMPLES / 'my_task.py'}:Central"), tmp_path)
    assert list(record.policy.about.task_spec.features)[-1] == "off_centre"
    assert read_csv(record.folder.episodes)["reward_custom"].max() < 0
    with pytest.raises(InputError, match=r"add --task my_task\.py:Central"):
        played(experiment, record.policy)


@pytest.mark.parametrize(
    ("old", "new", "error", "words"),
    [
        (
            "after = self.values(steps.next_features)",
            "after = 1 / 0",
            RunError,
            r"bad\.py, line 28: ZeroDivisionError",
        ),
        ("import math", "import math as", InputError, r"bad\.py, line 3: SyntaxError"),
        (
            "class MyAgent(Agent)",
            "class Other(Agent)",
            InputError,
            "no class MyAgent that extends Agent",
        ),
        (
            "return self.table[self.task.states(features)]",
            "return [1, 2]",
            RunError,
            r"shape \(2,\), not",
        ),
        ('policy_arrays = ("table",)', "pass", InputError, "must name what it learns"),
        ("def learn(", "def study(", InputError, "needs a method `learn`"),
        ("1000.0", "math.nan", RunError, "no longer finite"),
    ],
)
def test_a_fault_in_a_users_agent_is_pointed_at(old, new, error, words, tmp_path):
    (tmp_path / "bad.py").write_text((EXAMPLES / "my_agent.py").read_text().replace(old, new))
    experiment = api.load_experiment("boss-duel").with_agent(f"{tmp_path / 'bad.py'}:MyAgent")
    with pytest.raises(error, match=words):
        api.train(experiment, tmp_path / "run")


@pytest.mark.parametrize("example", ["my_agent.py", "my_task.py"])
def test_the_manual_shows_the_examples_as_they_are(example):
    code = (EXAMPLES / example).read_text().split("\n", 2)[2]
    assert code in (EXAMPLES.parent / "your-own-agent.md").read_text(encoding="utf-8")
