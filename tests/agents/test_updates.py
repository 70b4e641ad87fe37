"""Each learner's update, against sums worked out on paper."""

import itertools

import numpy as np
import pytest
from pytest import approx

from core.agents import Steps, make_agent
from core.agents.dqn import Round, dqn_shape, huber_gradient, q_values, td_gradient
from core.agents.n_step import NStep, Returns
from core.agents.network import adam, initial_weights
from core.api import load_experiment
from core.errors import InputError
from core.tasks import Action, make_task

NEAR, FAR = [1, 0, 0], [20, 0, 0]  # the duel's states 0 and 20


def agent_for(preset, **settings):
    """Unless told otherwise, one whose updates take effect at once."""
    at_once = {"dqn.overlap": False, "ppo.overlap": False}
    return make_agent(make_task(load_experiment(preset, at_once | settings)))


def step(features, action, reward, next_features, next_action=0, ending="", arena=0):
    rows = (
        arena,
        np.float32(features),
        action,
        float(reward),
        np.float32(next_features),
        next_action,
    )
    return Steps(*(np.array([value]) for value in (*rows, ending == "terminated", bool(ending))))


@pytest.mark.parametrize(
    ("ending", "expected"), [("", 11.5), ("timeout", 11.5), ("terminated", 9.5)]
)
def test_q_learning(ending, expected):
    agent = agent_for("boss-duel", **{"q_learning.gamma": 0.5})
    agent.q[0], agent.q[20] = 10, [1, 40, 3, 4]
    agent.learn(step(NEAR, 2, 5, FAR, ending=ending), learning_rate=0.1)
    assert agent.q[0] == approx([10, 10, expected, 10])  # 0.9 x 10 + 0.1 x (5 + 0.5 x 40)
    assert (agent.visits.sum(), agent.visits[0, 2]) == (1, 1)
    assert agent.explain_last_update().endswith(f"= {expected:.2f}")


@pytest.mark.parametrize(
    ("ending", "discounts"),
    [("timeout", [1 / 8, 1 / 8, 1 / 4, 1 / 2]), ("terminated", [1 / 8, 0, 0, 0])],
)
def test_three_step_returns_include_the_last_steps_of_an_episode(ending, discounts):
    joiner, out, written = NStep(arenas=2, features=1, n=3, gamma=0.5), Returns.blank(9, 1), 0
    for time, reward in enumerate([8, 16, 32, 64]):
        written = joiner.join(
            step([time], time, reward, [time + 1], ending=ending * (time == 3)), out, written
        )
        if time < 2:  # another arena's steps must not mix in
            written = joiner.join(step([-1], 0, 999, [-1], arena=1), out, written)
    assert written == 4
    assert out.rewards[:4].tolist() == [8 + 8 + 8, 16 + 16 + 16, 32 + 32, 64]
    assert out.discounts[:4].tolist() == discounts
    assert (out.features[:4, 0].tolist(), out.next_features[:4, 0].tolist()) == (
        [0, 1, 2, 3],
        [3, 4, 4, 4],
    )


def test_a_lost_episodes_steps_are_never_joined_to_the_next():
    joiner, out = NStep(arenas=1, features=1, n=2, gamma=1), Returns.blank(4, 1)
    joiner.join(step([0], 0, 100, [1]), out, 0)
    joiner.forget(np.array([0]))
    assert joiner.join(step([5], 0, 1, [6], ending="terminated"), out, 0) == 1
    assert out.rewards[0] == 1


def test_sarsa_moves_the_slots_of_the_action_taken_toward_the_action_chosen_next():
    agent = agent_for("one-zombie", **{"sarsa.steps": 1, "sarsa.gamma": 0.5})
    agent.weights[:] = [[0, 0], [8, 0], [100, 0]]
    agent.learn(step([10, 45], 0, 2, [20, 0], next_action=1), learning_rate=0.1)
    # The inputs are 10/20 and 45/180, and the error is 2 + 0.5 x 8 - 0.
    assert agent.weights == approx(np.array([[0.3, 0.15], [8, 0], [100, 0]]))
    assert agent.intercept == approx([0.6])
    assert "= 6.00" in agent.explain_last_update()


def plain_outputs(weights, shape, inputs):
    """The network again, in double precision."""
    sizes = [
        (shape.inputs + 1, shape.width),
        (shape.width + 1, shape.width),
        (shape.width + 1, shape.outputs),
    ]
    parts = np.split(weights, np.cumsum([rows * columns for rows, columns in sizes])[:-1])
    for index, (part, size) in enumerate(zip(parts, sizes, strict=True)):
        inputs = inputs @ part.reshape(size)[:-1] + part.reshape(size)[-1]
        inputs = np.maximum(inputs, 0) if index < 2 else inputs
    return inputs


def plain_values(weights, shape, inputs):
    return plain_outputs(weights, shape, inputs)[:, shape.parts].sum(axis=2)


def test_the_networks_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    shape = dqn_shape(
        5, 7, [Action("a", move=1), Action("b", move=1, turn=1), Action("c", strafe=1, turn=1)]
    )
    weights, inputs = 2 * initial_weights(shape, rng), rng.normal(size=(16, 5)).astype(np.float32)
    actions, targets = rng.integers(3, size=16), rng.normal(size=16).astype(np.float32)

    def loss(nudge):
        errors = np.abs(
            plain_values(weights + nudge, shape, inputs)[np.arange(16), actions] - targets
        )
        return np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()

    slopes = [(loss(nudge) - loss(-nudge)) / 2e-6 for nudge in 1e-6 * np.eye(len(weights))]
    assert q_values(weights, shape, inputs) == approx(
        plain_values(weights, shape, inputs), abs=1e-5
    )
    assert huber_gradient(weights, shape, inputs, actions, targets) == approx(slopes, abs=1e-5)


def test_double_q_lets_the_online_network_choose_and_the_target_network_value():
    shape = dqn_shape(1, 4, [Action("back", move=-1), Action("forward", move=1)])
    online, target = np.zeros((2, 48), np.float32)
    online[-3:-1], target[-3:-1] = (0.1, 0.2), (9, 0.6)  # the biases of the two steps' outputs
    memory = Returns.blank(1, 1)
    memory.rewards[0], memory.discounts[0] = 0.25, 0.5
    assert td_gradient(online, target, shape, memory, np.array([0]))[-3:-1] == approx(
        [0.1 - (0.25 + 0.5 * 0.6), 0]
    )


def test_adams_first_step_is_the_learning_rate():
    weights = np.zeros(2, np.float32)
    adam(weights, np.float32([3, -0.5]), np.zeros((2, 2), np.float32), 1, 0.01)
    assert weights == approx([-0.01, 0.01], rel=1e-3)


def test_a_table_for_all_the_hordes_features_is_refused():
    with pytest.raises(InputError, match=r"cannot learn the horde task.*task.features="):
        agent_for("horde", agent="q-learning")


def dqn_after(steps, **settings):
    small = {"steps": 1, "warm_up": 1, "decisions_per_update": 1} | settings
    agent = agent_for("horde", agent="dqn", **{f"dqn.{k}": v for k, v in small.items()})
    for features in np.random.default_rng(0).normal(size=(steps, 64)):
        agent.learn(step(features, 1, 1, -features), learning_rate=0.01)
    return agent


@pytest.mark.parametrize("rows", [30, 3 * 128])
def test_updates_that_are_taken_in_parts_have_the_same_gradients(rows, monkeypatch):
    whole = dqn_after(32, overlap=True).moments[0]
    monkeypatch.setattr("core.agents.dqn.LARGEST_PRODUCT", rows * 64**2 + 999)
    assert whole.any() and dqn_after(32, overlap=True).moments[0] == approx(whole, abs=1e-4)


def test_a_round_of_updates_takes_effect_when_the_next_begins():
    agents = [dqn_after(steps, overlap=True) for steps in (0, 31, 32, 47, 48)]
    assert [agent.updates for agent in agents] == [0, 0, 16, 16, 32]
    assert [agent.warm_up_left() for agent in agents] == [32, 1, 0, 0, 0]
    changes = [not np.array_equal(a.online, b.online) for a, b in itertools.pairwise(agents)]
    assert changes == [False, True, False, True]


def test_a_round_ends_before_play_can_overwrite_the_steps_that_it_draws():
    """Of a memory of 100, it draws from 90. So there is room for 10 of the 16 until the next."""
    updates = [dqn_after(160 + more, overlap=True, memory=100).updates for more in (10, 11)]
    assert updates == [144, 160]


def test_the_dqn_waits_updates_copies_and_averages_on_schedule():
    keys = ("steps", "warm_up", "decisions_per_update", "target_updates", "averaging")
    agent = agent_for(
        "horde",
        agent="dqn",
        **{f"dqn.{k}": v for k, v in zip(keys, (1, 4, 2, 3, 0.8), strict=True)},
    )
    features, history = np.linspace(-1, 1, 64), []
    for _ in range(11):
        average = agent.weights.copy()
        agent.learn(step(features, 1, 1, features), learning_rate=0.01)
        history.append((agent.updates, np.array_equal(agent.target, agent.online)))
        if len(history) in (5, 11):  # the first update, and the fourth
            share = 10 / 11 if len(history) == 5 else 0.8
            assert agent.weights == approx(average + share * (agent.online - average), abs=1e-6)
    assert [updates for updates, _ in history] == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4]
    assert [updates for updates, is_copy in history if is_copy] == [0, 0, 0, 0, 3, 3]


def test_the_dqn_learns_in_its_own_units_and_reports_in_the_users():
    settings = {"dqn.steps": 1, "dqn.warm_up": 1, "dqn.decisions_per_update": 1}
    agent = agent_for("boss-duel", agent="dqn", **settings)  # whose reward_scale is 500
    before = agent.values(np.float32([FAR]))[0, 2]
    agent.learn(step(FAR, 2, 1000, NEAR, ending="terminated"), learning_rate=1e-12)
    assert (agent.memory.features[0].tolist(), agent.memory.rewards[0]) == ([4, 0, 0], 2)
    loss = (1000 - before) / 500 - 0.5
    assert agent.metrics() == approx(
        {"mean_value": before, "td_error": 1000 - before, "loss": loss}, rel=1e-4
    )
    for _ in range(300):
        agent.learn(step(FAR, 2, 1000, NEAR, ending="terminated"), learning_rate=0.003)
    assert agent.values(np.float32([FAR]))[0, 2] == approx(1000, rel=0.02)


@pytest.mark.parametrize(
    ("stored", "window", "oldest"),
    [(50, 50, 0), (70_000, 20_000, 50_000), (240_000, 30_000, 30_000)],
)
def test_batches_come_from_the_recent_part_of_the_memory(stored, window, oldest):
    rows = agent_for("horde", agent="dqn").batches(Round(8000, stored, 0.01, seed=0))
    assert {*rows.flat} == {row % 60_000 for row in range(oldest, oldest + window)}


def test_each_head_has_an_output_for_each_combination_of_its_controls():
    shape = agent_for("horde", agent="dqn").shape
    assert (shape.outputs, len(np.unique(shape.parts, axis=0))) == (1 + 9 + 3, 27)


def test_adam_follows_the_paper_over_several_steps():
    weights, moments, mean, square, expected = (
        np.zeros(1, np.float32),
        np.zeros((2, 1), np.float32),
        0,
        0,
        0,
    )
    for count, slope in enumerate([3, -1, 0.5] * 50, 1):
        adam(weights, np.float32([slope]), moments, count, 0.01)
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        expected -= 0.01 * mean / (1 - 0.9**count) / (square / (1 - 0.999**count)) ** 0.5
    assert weights[0] == approx(expected, rel=1e-3)


def test_the_tables_and_sarsas_metrics_are_their_errors_after_the_update():
    table = agent_for("boss-duel", **{"q_learning.gamma": 0.5})
    table.q[0], table.q[20] = 10, [1, 40, 3, 4]
    table.learn(step(NEAR, 2, 5, FAR), learning_rate=0.1)
    assert table.metrics() == approx({"mean_value": 11.5, "td_error": 13.5, "loss": 13.5**2 / 2})

    sarsa = agent_for("one-zombie", **{"sarsa.steps": 1, "sarsa.gamma": 0.5})
    sarsa.weights[1, 0] = 8
    sarsa.learn(step([10, 45], 0, 2, [20, 0], next_action=1), learning_rate=0.1)
    value = 0.3 * 0.5 + 0.15 * 0.25 + 0.6
    error = 2 + 0.5 * 8.6 - value
    assert sarsa.metrics() == approx({"mean_value": value, "td_error": error, "loss": error**2 / 2})


def test_the_dqn_counts_down_to_its_first_update():
    agent = agent_for(
        "horde", agent="dqn", **{"dqn.steps": 1, "dqn.warm_up": 4, "dqn.decisions_per_update": 3}
    )
    left = []
    while not agent.updates:
        left.append(agent.warm_up_left())
        agent.learn(step(np.zeros(64), 1, 1, np.zeros(64)), learning_rate=0.01)
    assert (left, agent.warm_up_left()) == ([6, 5, 4, 3, 2, 1], 0)


def test_the_dqns_loss_is_half_the_square_of_a_small_error():
    agent = agent_for("horde", agent="dqn", **{"dqn.steps": 1})
    assert agent.metrics() == {}
    value = agent.values(np.ones((1, 64), np.float32))[0, 0]
    agent.learn(step(np.ones(64), 0, value + 0.6, np.ones(64), ending="terminated"), 0.01)
    assert agent.metrics()["loss"] == approx(0.18, rel=1e-4)


def test_sarsa_explains_its_update_with_the_numbers_that_it_used():
    agent = agent_for("one-zombie", **{"sarsa.steps": 1, "sarsa.gamma": 0.5})
    agent.weights[:], agent.intercept[:] = [[2, 0], [8, 0], [0, 0]], 1
    agent.learn(step([10, 45], 0, 2, [20, 0], next_action=1), learning_rate=0.1)
    assert "2.00 + 0.5 × 9.00 = 6.50" in agent.explain_last_update()
    assert agent.explain_last_update().endswith("0.1 × (6.50 − 2.00) x")
    assert agent.intercept == approx([1 + 0.1 * 4.5])
