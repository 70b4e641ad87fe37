import itertools
import time
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

from core import api
from core.agents import Steps, make_agent
from core.envs import make_env
from core.envs.real_time import RealTimeEnv
from core.live.messages import SessionState
from core.live.pacing import FASTEST
from core.live.session import Session
from core.runs.create import open_run
from core.storage.episodes import Episodes
from core.storage.folder import RunFolder, numbered_files
from core.storage.manifest import Totals
from core.storage.trajectory import ACTION, EXPLORED, VALUES, Trajectory
from core.tasks import make_task
from core.training.budget import Budget
from core.training.evaluator import PeriodicEvaluator
from core.training.rollout import Rollout
from core.training.schedule import Schedule
from core.worlds.contract import Status
from core.worlds.simulator.world import Simulator
from tests.helpers import read_csv

ENDINGS = {"win": Status.WIN, "death": Status.DEATH, "timeout": Status.TIMEOUT}


def logged(folder):
    return read_csv(folder.episodes).drop("seconds")


def test_fused_ticks_play_the_same_episodes_as_the_worlds_own_steps_in_any_number_of_arenas():
    experiment = api.load_experiment("horde", {"agent": "random"})

    def play(arenas, fused):
        task, blocks = make_task(experiment.adapted({"training.arenas": arenas})), []
        world = Simulator(experiment.fight, experiment.settings, arenas)
        env = make_env(task) if fused else RealTimeEnv(task, world)
        rollout = Rollout(env, make_agent(task), 5, lambda _, ended: blocks.append(ended))
        rollout.limit = 12
        while rollout.ended < 12:
            rollout.step()
        return Episodes.join(blocks).frame("random").drop("decisions", "end_decisions")

    assert play(5, fused=True).equals(play(3, fused=False))


def test_a_time_out_is_not_terminal_and_shows_the_true_last_observation():
    experiment = api.load_experiment("boss-duel", {"arena.time_limit": 0.5, "training.arenas": 1})
    agent, steps = make_agent(make_task(experiment)), []
    agent.learn = lambda batch, rate: steps.append([column.copy()[0] for column in batch])
    rollout = Rollout(
        make_env(agent.task),
        agent,
        0,
        lambda *_: None,
        Schedule(agent.settings, 1),
    )
    while not rollout.ended:
        rollout.step()
    assert [(bool(terminated), bool(ended)) for *_, terminated, ended in steps] == [
        (False, False)
    ] * 2 + [(False, True)]
    assert steps[-1][4][0] == approx(steps[-1][1][0], abs=1)  # the distance goes on from the last


def test_schedules_count_decisions_per_arena():
    settings = api.load_experiment(
        "horde",
        {"dqn.epsilon_decisions": 10, "dqn.epsilon_end": 0.2, "dqn.learning_rate_halving": 5},
    )
    schedule = Schedule(settings.settings.dqn, arenas=4)
    assert [schedule.epsilon(decisions) for decisions in (0, 20, 40, 999)] == approx(
        [1, 0.6, 0.2, 0.2]
    )
    assert schedule.learning_rate(20) == approx(0.0005)


def test_watching_saving_and_recording_do_not_change_a_run_but_the_seed_does(tmp_path):
    experiment = api.load_experiment("boss-duel", {"training.episodes": 60, "training.arenas": 8})
    plain = api.train(
        experiment.with_settings({"training.replay_megabytes": 0}), tmp_path / "plain"
    )
    with closing(open_run(experiment, RunFolder(tmp_path / "watched"))) as watched:
        watched.trainer.env.watch(0)
        for count in range(10**6):
            watched.step(one_tick=count % 7 < 5)
            if count % 500 == 0:
                watched.save()
            if watched.trainer.finished:
                break
    assert logged(plain.folder)["episode"].to_list() == [*range(1, 61)]
    assert logged(watched.folder).equals(logged(plain.folder))
    assert not logged(
        api.train(experiment.with_settings({"training.seed": 1}), tmp_path / "other").folder
    ).equals(logged(plain.folder))


def test_a_session_at_maximum_speed_plays_the_same_run_and_stops_at_its_budget(tmp_path):
    experiment = api.load_experiment("boss-duel", {"training.decisions": 20_000})
    plain, folder = api.train(experiment, tmp_path / "plain"), RunFolder(tmp_path / "session")
    session = Session(lambda: open_run(experiment, folder), FASTEST)
    try:
        while session.progress.state in (SessionState.PREPARING, SessionState.TRAINING):
            time.sleep(0.01)
    finally:
        session.stop().result()
    assert session.progress.record.manifest.totals.decisions == plain.manifest.totals.decisions
    assert len(logged(folder)) > 0 and logged(folder).equals(logged(plain.folder))


def test_the_saved_policy_is_the_best_that_was_evaluated(trained):
    record = trained("one-zombie")
    best = record.evaluations.sort("wins", "time_to_kill", descending=[True, False]).row(
        0, named=True
    )
    saved = record.evaluations.filter(
        decisions=api.Policy.load(record.folder.policy).about.decisions
    )
    assert (saved["wins"][0], saved["time_to_kill"][0]) == (best["wins"], best["time_to_kill"])


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie", "horde"])
def test_replays_match_the_log_and_include_the_first_best_and_worst(preset, trained):
    folder = trained(preset).folder
    episodes, files = read_csv(folder.episodes), numbered_files(folder.replays)
    kept = episodes.filter(episodes["episode"].is_in(list(files)))
    assert 20 <= len(kept) <= 56
    assert (kept["episode"][0], kept["return"].min()) == (1, episodes["return"].min())
    assert (
        max(Trajectory.load(file).rewards().sum() for file in files.values())
        >= episodes["return"].max() - 0.01
    )
    for row in kept.rows(named=True):
        trajectory = Trajectory.load(files[row["episode"]])
        last, greedy = trajectory.players[-1], trajectory.trace[trajectory.trace[:, EXPLORED] == 0]
        assert (last.status, last.tick, last.kills) == (
            ENDINGS[row["outcome"]],
            row["ticks"],
            row["kills"],
        )
        assert (last.damage_dealt, last.damage_taken) == approx(
            (row["damage_dealt"], row["damage_taken"]), abs=1e-4
        )
        assert trajectory.rewards().sum() == approx(row["return"], abs=0.01)
        chosen = greedy[np.arange(len(greedy)), VALUES + greedy[:, ACTION].astype(int)]
        assert np.array_equal(chosen, greedy[:, VALUES:].max(axis=1))


def test_replays_stay_within_their_disk_budget(tmp_path):
    experiment = api.load_experiment(
        "horde", {"agent": "random", "training.episodes": 200, "training.replay_megabytes": 1}
    )
    files = numbered_files(api.train(experiment, tmp_path).folder.replays)
    assert len(files) >= 4
    assert sum(file.stat().st_size for file in files.values()) <= 1e6


def test_a_budget_in_seconds_leaves_time_for_the_last_evaluation(tmp_path):
    settings = {"training.seconds": 500, "training.evaluation_episodes": 5, "arena.time_limit": 4}
    clock = itertools.count().__next__  # a second for each step
    with closing(
        open_run(api.load_experiment("boss-duel", settings), RunFolder(tmp_path), clock=clock)
    ) as run:
        while not run.trainer.finished:
            run.step()
    assert run.trainer.seconds == approx(500, abs=1)
    assert run.record().evaluations["decisions"][-1] == run.trainer.totals.decisions


def test_each_step_leads_on_to_the_next_and_the_rewards_add_up_to_the_episode():
    experiment = api.load_experiment("boss-duel", {"training.arenas": 1})
    agent, batches, ended = make_agent(make_task(experiment)), [], []
    agent.learn = lambda steps, rate: batches.append([column.copy() for column in steps])
    schedule = Schedule(agent.settings, 1)
    rollout = Rollout(make_env(agent.task), agent, 0, lambda _, done: ended.append(done), schedule)
    while not rollout.ended:
        rollout.step()
    steps, episode = Steps(*map(np.concatenate, zip(*batches, strict=True))), ended[0].rows[0]
    assert len(set(steps.actions)) == 4
    assert np.array_equal(steps.next_actions[:-1], steps.actions[1:])
    assert np.array_equal(steps.next_features[:-1], steps.features[1:])
    assert (
        np.flatnonzero(steps.terminated).tolist() == [episode.steps - 1] == [rollout.decisions - 1]
    )
    assert steps.rewards.sum() == approx(episode.score) == ended[0].terms.sum()
    assert rollout.ticks == episode.ticks


@pytest.mark.usefixtures("short_evaluations")
def test_training_choosing_the_baseline_and_the_report_share_no_episode(tmp_path, monkeypatch):
    seeds, begin = [], Simulator.begin

    def note(world, arenas, chosen):
        seeds.extend(chosen.tolist())
        begin(world, arenas, chosen)

    settings = {"training.episodes": 5, "training.replay_megabytes": 0}
    experiment = api.load_experiment("boss-duel", settings)
    monkeypatch.setattr(Simulator, "begin", note)
    record = api.train(experiment, tmp_path)
    in_training = Counter(seed for seed in seeds if seed > 9)  # the rest only compile
    seeds.clear()
    api.evaluate(experiment, record.policy, 300)
    held_out = {seed for seed in seeds if seed > 9}
    assert len(held_out) == 300 and held_out.isdisjoint(in_training)
    # The 100 episodes of the four full evaluations begin with the 40 of the short ones.
    assert Counter(in_training.values()) == {1: 5 + 200, len(record.evaluations): 40, 4: 60}


@pytest.mark.parametrize(
    ("rows", "best"),
    [
        ([(90, 5, 9), (91, 9, 0), (80, 1, 9)], 1),
        ([(90, 6, 9), (90, 5, 0)], 0),
        ([(0, np.nan, 3), (0, np.nan, 2)], 0),
        ([(90, 5, 1), (90, 5, 1)], 1),
    ],
)
def test_the_best_policy_is_by_wins_then_return_then_the_latest(rows, best):
    evaluator = PeriodicEvaluator(api.load_experiment("horde"), evaluates=True)
    evaluator.results = results = np.zeros(len(rows), evaluator.results.dtype)
    results["wins"], results["time_to_kill"], results["return"] = np.transpose(rows)
    results["decisions"], results["deaths"] = range(len(rows)), 100 - results["wins"]
    chosen, wins = evaluator.best(), rows[best][0]
    assert (chosen.decisions, chosen.win_rate, chosen.outcomes.deaths) == (
        best,
        wins / 100,
        200 - 2 * wins,
    )


def test_policies_are_evaluated_at_doubling_gaps_up_to_the_set_one_and_then_every_tenth(
    tmp_path, short_evaluations
):
    settings = {"training.arenas": 1, "training.decisions": 900, "training.evaluate_every": 64}
    settings |= {"training.evaluation_episodes": 1, "arena.time_limit": 1}
    record = api.train(api.load_experiment("boss-duel", settings), tmp_path)
    evaluated = [*range(0, 641, 64), 704, 775, 853, 900]
    kept = sorted([2, 4, 8, 16, 32, *evaluated])
    assert record.evaluations["decisions"].to_list() == kept and {*record.history} >= {*kept}


def test_a_policy_that_collapses_at_the_end_is_not_the_one_saved(tmp_path, short_evaluations):
    def collapse(trainer):
        if trainer.rollout.decisions > 79_000:
            trainer.agent.q[:] = 0

    settings = {"training.decisions": 80_000, "training.evaluate_every": 10_000}
    experiment = api.load_experiment("boss-duel", settings)
    record = api.train(experiment, tmp_path, should_stop=collapse)
    assert record.evaluations["wins"][-1] < 20 and record.manifest.best_win_rate > 0.6
    assert record.policy.about.decisions < 79_000 and record.manifest.best_outcomes.episodes == 100
    resumed = api.train(experiment, tmp_path, resume=True)
    assert resumed.policy.has_arrays_of(record.policy)


def test_a_budget_is_spent_by_its_first_limit_and_more_training_doubles_what_was_used():
    overrides = {"training.episodes": 100, "training.seconds": 8}
    budget = Budget.of(api.load_experiment("horde", overrides).settings.training)
    assert [budget.share_spent(25, 10**9, seconds) for seconds in (1, 4)] == [0.25, 0.5]
    more = budget.doubled(Totals(episodes=103, seconds=5))
    assert more == {"training.episodes": 206, "training.seconds": 16}
