from contextlib import closing
from dataclasses import replace

import pytest

from core import api
from core.errors import InputError
from core.runs.create import open_run
from core.runs.repeat import Repetition
from core.storage.folder import RunFolder
from tests.helpers import EXAMPLES, QUICK_FIGHT

LATEST_IS_SAVED = {"training.evaluate_every": 0, "training.arenas": 8}


def repeats(folder, trusted=()):
    repetition = Repetition(folder, trusted)
    assert repetition.saved.about.decisions > 0
    return repetition.train().has_arrays_of(repetition.saved)


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie", "horde"])
def test_a_budget_in_seconds_is_repeated_exactly(preset, tmp_path):
    settings = LATEST_IS_SAVED | {"training.seconds": 0.3}
    settings |= {"ppo.decisions_per_update": 256} if preset == "horde" else {}
    assert repeats(api.train(api.load_experiment(preset, settings), tmp_path).folder)


def test_the_best_policy_is_repeated_although_training_went_on(trained):
    assert repeats(trained("boss-duel").folder)


def test_changes_by_hand_and_longer_budgets_are_repeated(tmp_path):
    experiment = api.load_experiment("boss-duel", LATEST_IS_SAVED | {"training.episodes": 20})
    with closing(open_run(experiment, RunFolder(tmp_path))) as run:
        while run.trainer.rollout.decisions < 400:
            run.step(one_tick=True)
        run.tune("epsilon", 0.3)
        while not run.trainer.finished:
            run.step()
        run.tune("learning_rate", 0.5)
        run.extend()
        while not run.trainer.finished:
            run.step()
    record = api.train(experiment.with_settings({"training.episodes": 70}), tmp_path, resume=True)
    assert list(record.manifest.earlier_episode_limits.values()) == [20, 40]
    assert repeats(record.folder)


@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_change_at_an_episodes_first_choice_is_repeated(steps_before, tmp_path):
    experiment = api.load_experiment("boss-duel", LATEST_IS_SAVED | {"training.episodes": 8})
    with closing(open_run(experiment, RunFolder(tmp_path))) as run:
        while run.is_evaluating:  # the random baseline
            run.step()
        for _ in range(1 + steps_before):  # the first step keeps the untrained policy
            run.step()
        run.tune("epsilon", 0)
        while not run.trainer.finished:
            run.step()
    (change,) = run.manifest.changes
    assert (change.decisions, change.mid_episode) == (0, bool(steps_before))
    assert repeats(run.folder)


def test_a_run_from_a_policy_and_with_its_own_code_is_repeated(tmp_path):
    experiment = api.load_experiment("boss-duel", LATEST_IS_SAVED | {"training.episodes": 10})
    experiment = experiment.with_agent(f"{EXAMPLES / 'my_agent.py'}:MyAgent")
    start = api.train(experiment, tmp_path / "first").policy
    folder = api.train(experiment, tmp_path / "second", start_from=start).folder
    assert repeats(folder, experiment.user_code)
    assert (folder.path / "my_agent.py").read_bytes() == experiment.user_agent.source
    edited = replace(experiment.user_agent, source=experiment.user_agent.source + b"# edited")
    assert not Repetition(folder, [edited]).same_code
    with pytest.raises(InputError, match=r"own copy, give --agent .*second.my_agent\.py:MyAgent"):
        Repetition(folder)


def test_a_borrowed_policy_is_found_out(tmp_path):
    experiment = api.load_experiment("boss-duel", LATEST_IS_SAVED | {"training.episodes": 10})
    own = api.train(experiment, tmp_path / "own")
    api.train(experiment.with_settings({"training.seed": 1}), tmp_path / "other").policy.save(
        own.folder.policy
    )
    assert not repeats(own.folder)


def test_a_run_in_the_game_cannot_be_repeated(tmp_path, stand_in):
    experiment = api.load_experiment("one-zombie", QUICK_FIGHT | {"training.episodes": 1})
    with pytest.raises(InputError, match="was trained in Minecraft"):
        Repetition(api.train(experiment, tmp_path, [stand_in().address]).folder)
