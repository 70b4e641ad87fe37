"""A user's task: its state, and what is done when it does not fit."""

from dataclasses import replace

import numpy as np
import pytest

from core import api
from core.errors import InputError, RunError
from core.experiment.files import PRESET_FOLDER
from core.gym import VectorArena
from core.inspection.heatmap import heatmap_of
from core.inspection.scenes import MOST_SCENES
from core.training.evaluation import playing_agent
from tests.helpers import EXAMPLES, FORMAT_1, read_csv, write_class

STATEFUL = """
    policy_arrays = ("mean",)

    class Counter:
        def __init__(self):
            self.calls = 0

    def __init__(self, experiment):
        super().__init__(experiment)
        self.mean, self.last = np.zeros(3), np.zeros(self.arenas)
        self.counter, self.visits, self.rng = self.Counter(), {}, np.random.default_rng(0)

    def features(self, scene, arenas):
        features = super().features(scene, arenas)
        self.mean += 0.01 * (features.mean(axis=0) - self.mean)
        self.last[arenas] = 0.9 * self.last[arenas] + features[:, 0]
        self.counter.calls += 1
        self.visits[int(arenas[0])] = self.visits.get(int(arenas[0]), 0) + 1
        return features - 0.1 * self.mean

    def custom_reward(self, scene, arenas):
        counts = self.counter.calls + sum(self.visits.values())
        return 0.01 * (self.last[arenas] + counts + self.rng.random())
"""


def with_task(tmp_path, base, body, **settings):
    preset = {"BossDuel": "boss-duel", "Horde": "horde"}[base]
    experiment = api.load_experiment(preset, {"training.episodes": 4} | settings)
    return experiment.with_task(write_class(tmp_path, base, body))


def test_a_tasks_state_is_training_alone_and_is_checkpointed(tmp_path):
    settings = {"training.episodes": 40, "training.arenas": 4, "training.evaluate_every": 50}
    experiment = with_task(tmp_path, "BossDuel", STATEFUL, **settings)
    plain = api.train(experiment, tmp_path / "plain")
    fewer = experiment.with_settings({"training.evaluation_episodes": 21})
    api.train(fewer, tmp_path / "broken", should_stop=lambda trainer: trainer.rollout.ended > 15)
    broken = api.train(fewer, tmp_path / "broken", resume=True)
    logs = [read_csv(run.folder.episodes).drop("seconds") for run in (plain, broken)]
    assert logs[0].equals(logs[1])

    policy = api.Policy.load(plain.folder.policy)
    agent = playing_agent(experiment, policy, MOST_SCENES)
    assert agent.task.mean.tolist() == policy.arrays["task.mean"].tolist() != [0, 0, 0]
    assert heatmap_of(agent).values.shape == (4, 6, 4)
    assert len(api.evaluate(experiment, policy, 300)) == 300
    assert VectorArena(experiment, 300).reset()[0].shape == (300, 3)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("actions = Horde.actions[:4]", "needs actions that t.py:T lacks"),
        (
            "feature_sizes = {'one': 1}\n"
            "def features(self, scene, arenas): return np.ones((len(arenas), 1))",
            "needs features that t.py:T changes",
        ),
        (
            "def features(self, scene, arenas): return 2 * super().features(scene, arenas)",
            "needs features that t.py:T changes",
        ),
    ],
)
def test_a_script_that_does_not_fit_a_task_is_no_baseline(body, words, tmp_path):
    with pytest.raises(InputError, match=words):
        api.evaluate(with_task(tmp_path, "Horde", body, agent="scripted"), episodes=1)


def test_a_script_finds_its_actions_and_features_by_name(tmp_path):
    body = """
        actions = (Action("wait", turn=0.5), *reversed(Horde.actions))
        feature_sizes = {"one": 1} | Horde.feature_sizes

        def features(self, scene, arenas):
            features = super().features(scene, arenas)
            return np.column_stack([np.ones(len(arenas)), features])
    """
    own = api.evaluate(with_task(tmp_path, "Horde", body, agent="scripted"), episodes=20)
    assert own.equals(api.evaluate(api.load_experiment("horde", {"agent": "scripted"}), None, 20))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "def reward_terms(self, scene, arenas): return np.zeros((len(arenas), 9))",
            r"reward_terms\(\) returned an array of shape \(\d+, 9\)",
        ),
        ("def custom_reward(self, scene, arenas): return [[1, 2]]", r"custom_reward\(\) returned"),
        (
            "def custom_reward(self, scene, arenas): return np.nan",
            "reward_terms.* no longer finite",
        ),
        ("def states(self, features): return np.full(len(features), 24)", "from 0 to 23"),
        (
            "def features(self, scene, arenas): return np.full((len(arenas), 3), np.inf)",
            "features.* no longer finite",
        ),
    ],
)
def test_no_kernel_sees_an_array_that_does_not_fit(body, words, tmp_path):
    with pytest.raises(RunError, match=words):
        api.train(with_task(tmp_path, "BossDuel", body), tmp_path / "run")


def test_a_nan_is_noticed_in_any_column(tmp_path):
    body = "learns = False\ndef values(self, features): return [[1, 0, np.nan, 0]] * len(features)"
    agent = write_class(tmp_path, "Agent", body)
    with pytest.raises(RunError, match=r"values.* no longer finite"):
        api.evaluate(api.load_experiment("boss-duel").with_agent(agent), episodes=1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("axes = (Axis('distance', 'D', (1, 2), ('a', 'b')),)", "one more label"),
        ("axes = (Axis('height', 'H', (1,), ('a', 'b')),)", "no such feature"),
        ("actions = (Action('fly', fly=1),)", "no control 'fly'. Use move, strafe, turn"),
        ("actions = (Action('run', move=2),)", "between -1 and 1"),
    ],
)
def test_a_task_that_contradicts_itself_is_refused(body, words, tmp_path):
    with pytest.raises(InputError, match=words):
        api.train(with_task(tmp_path, "BossDuel", body), tmp_path / "run")


@pytest.mark.parametrize("agent", ["q-learning", "sarsa"])
def test_a_feature_that_a_table_would_never_see_is_refused(agent, tmp_path):
    source = (EXAMPLES / "my_task.py").read_text().replace("Horde", "BossDuel")
    (tmp_path / "t.py").write_text(source)
    experiment = api.load_experiment("boss-duel", {"agent": agent, "training.episodes": 4})
    with pytest.raises(InputError, match=r"never see the feature 'off_centre'.*add an Axis"):
        api.train(experiment.with_task(f"{tmp_path}/t.py:Central"), tmp_path / "run")

    axis = "Axis('off_centre', 'Off centre', (10,), ('in', 'out'))"
    source = source.replace("import BossDuel", "import Axis, BossDuel")
    (tmp_path / "t.py").write_text(f"{source}\n    axes = (*BossDuel.axes, {axis})\n")
    policy = api.train(experiment.with_task(f"{tmp_path}/t.py:Central"), tmp_path / "run").policy
    assert 48 in np.shape(next(iter(policy.arrays.values())))


def test_a_policy_names_every_difference_in_its_fight(tmp_path):
    settings = {"arena.random_start": False, "arena.time_limit": 10, "training.episodes": 1}
    policy = api.train(api.load_experiment("boss-duel", settings), tmp_path / "run").policy
    assert policy.differences(api.load_experiment("boss-duel")) == [
        "arena.time_limit was 10.0 in training and is 120.0 here",
        "arena.random_start was False in training and is True here",
    ]
    moved = (
        (PRESET_FOLDER / "boss-duel.xml").read_text().replace('<DrawEntity x="', '<DrawEntity x="1')
    )
    (tmp_path / "m.xml").write_text(moved)
    (tmp_path / "m.toml").write_text('preset = "boss-duel"\nmission = "m.xml"')
    (difference,) = policy.differences(api.load_experiment(tmp_path / "m.toml", settings))
    assert difference.startswith("mobs.starts was")


@pytest.mark.parametrize(
    ("body", "part"),
    [
        (
            "axes = (*BossDuel.axes[:2], Axis('boss_speed', 'S', (0.05,), ('a', 'b')))",
            "bins",
        ),
        ("actions = (Action('forward', move=0.5), *BossDuel.actions[1:])", "actions"),
        ("feature_sizes = BossDuel.feature_sizes | {'distance': 9}", "features"),
    ],
)
def test_a_policy_is_refused_where_its_numbers_would_mean_something_else(
    body, part, trained, tmp_path
):
    policies = [trained("boss-duel").policy]
    policies += [api.Policy.load(FORMAT_1 / "q-learning")] * (part == "bins")
    for policy in policies:
        with pytest.raises(InputError, match=f"whose {part} differ"):
            policy.agent_for(with_task(tmp_path, "BossDuel", body))


REMEMBERING = """
    import collections, dataclasses, random

    @dataclasses.dataclass
    class Entry:
        distance: float

    Pair = collections.namedtuple("Pair", "first second")

    def __init__(self, experiment):
        super().__init__(experiment)
        self.entries, self.pairs = self.collections.deque(maxlen=5), []
        self.dice = self.random.Random(0), np.random.RandomState(0)

    def custom_reward(self, scene, arenas):
        self.entries.append(self.Entry(float(scene.now.players["x"][0])))
        self.pairs = [*self.pairs[-3:], self.Pair(np.ones(2), self.dice[0].random())]
        remembered = sum(entry.distance for entry in self.entries) + self.pairs[0].second
        return remembered + self.dice[1].rand()
"""


def test_collections_that_fill_with_a_users_own_objects_are_checkpointed(tmp_path):
    experiment = with_task(tmp_path, "BossDuel", REMEMBERING, **{"training.episodes": 6})
    source = experiment.user_task.path
    pair = '    Pair = collections.namedtuple("Pair", "first second")\n'
    source.write_text(source.read_text().replace(pair, pair + '    Pair.__qualname__ = "T.Pair"\n'))
    experiment = experiment.with_code_read_again()
    api.train(experiment, tmp_path / "a", should_stop=lambda trainer: trainer.rollout.ended == 3)
    one, other = (api.train(experiment, tmp_path / name, resume=True).folder for name in "ab")
    assert read_csv(one.episodes).drop("seconds").equals(read_csv(other.episodes).drop("seconds"))


def test_a_policy_is_never_scored_with_someone_elses_code(tmp_path):
    mine = (EXAMPLES / "my_agent.py").read_text()
    for name, source in {"alice": mine, "copy": mine, "bob": mine.replace("1000.0", "0.0")}.items():
        (tmp_path / f"{name}.py").write_text(source)
    body = "def features(self, scene, arenas): return -super().features(scene, arenas)"
    experiment = with_task(tmp_path, "BossDuel", body)
    alice, copy, bob = (
        experiment.with_agent(f"{tmp_path}/{n}.py:MyAgent") for n in ("alice", "copy", "bob")
    )
    policy = api.train(alice, tmp_path / "run").policy
    assert len(api.evaluate(copy, policy, 2)) == 2
    for other, cure in ((bob, "--agent alice.py"), (replace(alice, user_task=None), "--task t.py")):
        with pytest.raises(InputError, match=f"needs its own code.*{cure}"):
            api.evaluate(other, policy, 2)
