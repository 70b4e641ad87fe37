"""PPO, against a numerical gradient and sums worked out on paper."""

import numpy as np
import pytest
from pytest import approx

from core.agents import ActContext, make_agent
from core.agents.advantages import Collected, Step, StepBuffer
from core.agents.network import initial_weights, output_layer
from core.agents.ppo import ppo_gradient, ppo_shape
from core.agents.ppo_loss import LossSettings, Targets
from core.api import load_experiment
from core.errors import InputError
from core.records import table
from core.rng import Rng
from core.tasks import Action, make_task
from core.threads import ONE_THREAD, Job
from tests.agents.test_updates import agent_for, plain_outputs, step

ACTIONS = [Action(f"{m} {t}", move=m, turn=t) for m in (-1, 0, 1) for t in (0, 1)]


def context(rows, training=True, epsilon=0.0):
    generators = table(Rng, rows)
    generators["rng_state"] = np.arange(rows) * 7919
    return ActContext(np.arange(rows), training, epsilon, generators)


def test_the_gradient_and_diagnostics_match_the_papers_loss():
    rng, shape, count = np.random.default_rng(0), ppo_shape(5, 7, ACTIONS), 40
    weights = 2 * initial_weights(shape, rng)
    inputs, rows = rng.normal(size=(count, 5)).astype(np.float32), np.arange(count)
    actions, advantages, returns = rng.integers(6, size=count), *rng.normal(size=(2, count))
    chances = rng.uniform(0.08, 0.3, count)

    def terms(nudge):
        """With one softmax over whole actions, and not one for each head."""
        outputs = plain_outputs(weights + nudge, shape, inputs)
        odds = np.exp(outputs[:, shape.parts[:, 1:]].sum(axis=2))
        policy = odds / odds.sum(axis=1, keepdims=True)
        ratio, entropy = policy[rows, actions] / chances, -(policy * np.log(policy)).sum(axis=1)
        gain = np.minimum(ratio * advantages, ratio.clip(0.8, 1.2) * advantages)
        loss = -gain + 0.7 * (outputs[:, 0] - returns) ** 2 / 2 - 0.3 * entropy
        return loss.mean(), entropy.mean(), (ratio - 1 - np.log(ratio)).mean(), ratio

    *expected, ratio = terms(0.0)
    for outside in (ratio > 1.2, ratio < 0.8):  # so that every side of the clip is tried
        assert {*np.sign(advantages[outside])} == {-1, 1}
    slopes = [(terms(each)[0] - terms(-each)[0]) / 2e-6 for each in 1e-6 * np.eye(len(weights))]
    targets, settings = Targets(actions, chances, advantages, returns), LossSettings(0.2, 0.7, 0.3)
    gradient, diagnostics = ppo_gradient(weights, shape, inputs, targets, rows, settings)
    assert gradient == approx(slopes, abs=1e-5)
    assert diagnostics == approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("ending", "last_error"), [("", 3 + 0.5 * 8 - 4), ("timeout", 3), ("terminated", 3 - 4)]
)
def test_advantages_follow_each_arena_to_the_end_of_its_episode(ending, last_error):
    buffer, one, other = StepBuffer(10, 2, 1), np.array([0]), np.array([1])

    def play(arena, value, reward=None, ending=""):
        buffer.note_decisions(arena, np.ones(1), np.float32([value]))
        if reward is not None:
            buffer.add(step([0], 0, reward, [0], ending=ending, arena=arena[0]), gamma=0.5)

    def advantages(values):
        return Collected(buffer.steps, buffer.features).advantages(values, 0.5, 0.5)

    play(one, 2)
    play(other, 100)
    play(one, 4, reward=1)
    play(other, 0, reward=0)
    play(one, 8, reward=3, ending=ending)
    if ending:
        play(one, 8)
    play(one, 0, reward=20)
    second = last_error + 0.25 * 12 * (not ending)
    values = np.array([2.0, 100, 4, 8])
    assert advantages(values) == approx([(1 + 2 - 2) + 0.25 * second, -100, second, 12])
    # A state that is now worth 8 more lowers its own δ by 8, and raises the one before by 4.
    revised = [(1 + 6 - 2) + 0.25 * (second - 8), -100, second - 8, 12]
    assert advantages(values + np.array([0, 0, 8, 0])) == approx(revised)

    buffer.count = 3
    buffer.forget(one)
    play(one, 0, reward=50)
    assert advantages(buffer.steps["value"].copy())[0] == approx(1 + 0.25 * last_error)


@pytest.mark.parametrize("epsilon", [0, 0.5])
def test_actions_are_drawn_by_their_probabilities_and_greedy_play_takes_the_likeliest(epsilon):
    agent = agent_for("one-zombie", agent="ppo", **{"training.arenas": 4000})
    layer = output_layer(agent.online, agent.shape)
    layer[:], layer[-1] = 0, [3, *np.log([0.1, 0.2, 0.7])]  # V, and then left, none and right
    features, policy = np.zeros((4000, 2), np.float32), np.array([0.7, 0.1, 0.2])

    chosen = agent.act(features, context(4000, epsilon=epsilon))
    behaviour = (1 - epsilon) * policy + epsilon / 3
    assert np.bincount(chosen.actions) / 4000 == approx(behaviour, abs=0.02)
    assert (chosen.values[0], chosen.state_values[0]) == (approx(policy), approx(3 * 200))
    assert np.array_equal(chosen.explored, chosen.actions != 0)
    agent.act(features, context(4000))
    agent.learn(step([0, 0], chosen.actions[0], 0, [0, 0]), 0.01)
    assert agent.buffer.steps[0].chance == approx(behaviour[chosen.actions[0]])
    assert not agent.act(features, context(4000, training=False)).actions.any()


def test_an_update_favours_the_rewarded_action_and_learns_the_states_value():
    settings = {"training.arenas": 1, "ppo.decisions_per_update": 32, "ppo.entropy_weight": 0}
    agent, features = agent_for("one-zombie", agent="ppo", **settings), np.float32([[5, 30]])
    assert (agent.metrics(), agent.warm_up_left()) == ({}, 32)
    assert agent.values(features)[0] == approx([1 / 3] * 3, abs=0.01)
    turn = context(1)
    for _ in range(32 * 100):
        (action,) = agent.act(features, turn).actions
        agent.act(features, turn)
        agent.learn(step([5, 30], action, 100 * (action == 1), [5, 30], ending="terminated"), 0.002)
    assert agent.values(features)[0, 1] > 0.95
    assert agent.state_values(features) == approx(100, abs=10)
    assert (agent.updates, agent.adam_steps) == (100, 100 * agent.settings.epochs)
    assert agent.metrics().keys() == {"loss", "entropy", "kl", "td_error", "mean_value"}


def test_with_overlap_an_update_weighs_older_steps_by_the_present_network():
    settings = {"training.arenas": 1, "ppo.overlap": True, "ppo.gamma": 0}
    agent = agent_for("one-zombie", agent="ppo", **settings)
    layer = output_layer(agent.online, agent.shape)
    layer[:], layer[-1] = 0, [3, *np.log([0.1, 0.2, 0.7])]
    steps = table(Step, 2)  # both drawn at 0.2, from a state that was then worth 1
    steps["action"], steps["chance"], steps["value"], steps["td_error"] = [0, 1], 0.2, 1, [4, 0]
    collected = Collected(steps, np.zeros((2, 2), np.float32))
    targets = Job(lambda: agent._targets(collected), ONE_THREAD).result()
    assert (targets.chances, targets.returns) == (approx([0.7, 0.1]), approx([5, 1]))
    assert targets.advantages == approx([1 * 2, -1 * 0.5])  # 0.7 / 0.2 is held to 2


@pytest.mark.parametrize(
    ("preset", "sizes"),
    [("mixed-mobs", [3, 3, 3, 2]), ("archery", [3, 3, 5, 3]), ("boss-duel", [4])],
)
def test_each_control_has_a_head_unless_the_actions_tie_it_to_another(preset, sizes):
    agent = make_agent(make_task(load_experiment(preset, {"agent": "ppo"})))
    assert np.diff(agent.shape.heads).ravel().tolist() == sizes
    features = np.ones((1, agent.shape.inputs), np.float32)
    assert agent.values(features).sum() == approx(1, abs=1e-5)


def test_two_actions_that_do_the_same_are_refused():
    with pytest.raises(InputError, match="two actions with the same controls"):
        ppo_shape(1, 4, [*ACTIONS, Action("again", move=1)])
