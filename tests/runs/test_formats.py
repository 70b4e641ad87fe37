"""What earlier releases stored opens whole, and what we store now is read by name."""

import json
import shutil

import numpy as np
import pytest
from numpy.lib import recfunctions
from polars.testing import assert_frame_equal

from core import api
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.runs.repeat import Repetition
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from core.storage.trajectory import ACTION, VALUES, Trajectory
from tests.helpers import FORMAT_1, read_csv, rewrite_npz, snapshot_of

SIMULATED = ["q-learning", "sarsa", "dqn", "own-code", "from-policy", "interrupted", "unbroken"]
OWN_CODE = [
    UserClass.named(f"{FORMAT_1 / 'own-code' / name}")
    for name in ("my_agent.py:MyAgent", "my_task.py:Central")
]


def copy_of(name, tmp_path):
    return RunFolder(shutil.copytree(FORMAT_1 / name, tmp_path / name))


@pytest.mark.parametrize("name", [*SIMULATED, "stand-in", "study/runs/sarsa/seed-1"])
def test_a_run_of_format_1_opens_whole(name):
    folder, before = RunFolder(FORMAT_1 / name), snapshot_of(FORMAT_1 / name)
    record, stored = RunRecord.read(folder, OWN_CODE), json.loads(before["run.json"])
    assert record.curves.episodes == stored["totals"]["episodes"] > 0
    assert record.manifest.settings == stored["settings"] and not record.missing_code()
    assert len(record.baselines) == (0 if name == "stand-in" else 200)
    assert len(record.evaluations) == before["evaluations.csv"].count(b"\n") - 1
    assert [load().about.decisions for load in record.history.values()] == sorted(record.history)
    assert len(record.replays) == len(list(folder.replays.glob("*")))
    for episode, replay in record.replays.items():
        trajectory = replay.load()
        (row,) = read_csv(folder.episodes).filter(episode=episode).to_dicts()
        assert trajectory.rewards().sum() == pytest.approx(row["return"], abs=0.01)
        assert trajectory.actions == record.policy.about.task_spec.action_names
    assert len(api.evaluate(record.experiment, record.policy, 5)) == 5
    assert snapshot_of(folder.path) == before


@pytest.mark.parametrize("name", [*SIMULATED, "stand-in"])
def test_a_run_of_format_1_goes_on_with_all_it_has_learned(name, tmp_path, stand_in):
    folder = copy_of(name, tmp_path)
    record = RunRecord.read(folder, OWN_CODE)
    old = read_csv(folder.episodes).head(record.manifest.totals.episodes)
    budget = max(record.manifest.totals.episodes + 3, 90 * (name == "interrupted"))
    longer = record.experiment.with_settings({"training.episodes": budget})
    games = [stand_in().address] if name == "stand-in" else []
    assert api.train(longer, folder.path, games, resume=True).manifest.totals.episodes >= budget

    assert read_csv(folder.episodes).select(old.columns).head(len(old)).equals(old)
    assert set(record.history) <= set(RunRecord.read(folder).history)


def test_a_killed_run_of_format_1_keeps_its_table_and_begins_its_open_fights_anew(tmp_path):
    folder, seen = copy_of("interrupted", tmp_path), []
    stored, unbroken = (
        dict(np.load(folder.checkpoint)),
        read_csv(FORMAT_1 / "unbroken/episodes.csv"),
    )

    def note(trainer):
        seen.append((trainer.agent.q.copy(), trainer.rollout.ended, trainer.rollout.lost))

    record = api.train(folder.experiment(), folder.path, resume=True, should_stop=note)
    table, ended, lost = seen[0]
    assert np.array_equal(table, stored["agent.q"]) and table.std() > 0
    assert (lost, record.manifest.outcomes.episodes) == (stored["loop.started"] - ended, 80)
    logged = read_csv(folder.episodes).select(unbroken.columns).drop("seconds")
    assert len(logged.join(unbroken, on=logged.columns)) == ended


def test_repeat_and_evaluate_say_that_the_rules_have_changed(command, trained):
    old = FORMAT_1 / "q-learning"
    assert "earlier rules of the simulator" in " ".join(command("repeat", old).out.split())
    evaluated = command("evaluate boss-duel --episodes 2 --json --policy", old).json
    assert "rules was 1 in training and is 2 here" in evaluated["differences"]
    assert Repetition(trained("one-zombie").folder).same_rules


def test_a_policy_that_was_stored_for_a_bare_mission_still_plays_there(command):
    run = FORMAT_1 / "dqn"
    row = command("evaluate --episodes 5 --json --policy", run, run / "mission.xml").json
    assert row["episodes"] == 5 and not any("task.name" in each for each in row["differences"])


def test_a_run_of_format_1_keeps_its_goal_and_a_mission_that_the_schema_rejects(tmp_path):
    folder = copy_of("dqn", tmp_path)
    goal = (
        '<AgentQuitFromReachingPosition><Marker x="0" y="4" z="0"/></AgentQuitFromReachingPosition>'
    )
    text = (mission := folder.path / "mission.xml").read_text()
    mission.write_text(text.replace("<AgentHandlers>", f"<AgentHandlers>{goal}<Unknown/>"))
    longer = folder.experiment().with_settings({"training.decisions": 2000})
    assert api.train(longer, folder.path, resume=True).experiment.fight.goal.name == "kill"


def test_a_network_of_format_1_goes_on_from_its_memory_and_moments(tmp_path):
    folder, seen = copy_of("dqn", tmp_path), []
    stored = dict(np.load(folder.checkpoint))
    longer = folder.experiment().with_settings({"training.decisions": 2000})
    api.train(longer, folder.path, resume=True, should_stop=lambda run: not seen.append(run.agent))
    (agent,) = seen
    assert (agent.stored, agent.updates) == (stored["agent.stored"], stored["agent.updates"])
    assert not agent.settings.overlap  # as in any run with so small a budget
    assert np.array_equal(agent.moments, stored["agent.moments"])
    assert np.array_equal(agent.memory.next_features, stored["agent.memory.next_features"])


def test_a_study_of_format_1_grows_and_keeps_its_report(command, tmp_path):
    study = copy_of("study", tmp_path).path
    report = snapshot_of(study / "report")
    line = "study study/experiment.toml --out study --agents sarsa,random --seeds 3 --workers 1"
    assert command(line, "--json").json == {"report": "study/report-2/report.html"}
    assert snapshot_of(study / "report") == report
    assert read_csv(study / "report-2" / "results.csv")["seeds"].to_list() == [3, 3]


def test_the_results_of_a_study_of_format_1_stay_what_they_were(command, tmp_path):
    assert command("export --out report", FORMAT_1 / "study").status == 0
    then = read_csv(FORMAT_1 / "study" / "report" / "results.csv")
    assert_frame_equal(read_csv(tmp_path / "report" / "results.csv").select(then.columns), then)
    assert "began under earlier rules" in (tmp_path / "report" / "report.html").read_text()


def test_a_policy_of_format_1_learns_its_conditions_and_code_from_its_run():
    policy = api.Policy.load(FORMAT_1 / "sarsa")
    assert policy.differences(api.load_experiment("one-zombie")) == [
        "rules was 1 in training and is 2 here",
        "arena.time_limit was 8.0 in training and is 60.0 here",
    ]
    assert api.Policy.load(FORMAT_1 / "own-code").about.code == {
        str(code): code.digest for code in OWN_CODE
    }


def test_a_replay_is_read_by_the_names_of_its_fields_and_terms(trained, tmp_path):
    original = next(iter(trained("boss-duel").folder.replays.iterdir()))

    def shuffle(about, arrays):
        players = arrays["players"]
        names = [name for name in reversed(players.dtype.names) if name != "kills"]
        arrays["players"] = recfunctions.append_fields(
            recfunctions.repack_fields(players[names]), "stamina", players["x"], usemask=False
        )
        del about["reward_terms"][0]  # as if that term had been added since
        arrays["trace"] = np.delete(arrays["trace"], 3, axis=1)  # after tick, action and explored

    trajectory = Trajectory.load(original)
    again = Trajectory.load(rewrite_npz(shutil.copy(original, tmp_path), shuffle))
    for name in ("damage_dealt", "damage_taken", "tick"):
        assert np.array_equal(again.players[name], trajectory.players[name])
    assert not again.players["kills"].any()
    assert np.array_equal(again.trace[:, VALUES:], trajectory.trace[:, VALUES:])
    assert np.array_equal(again.rewards()[:, 1:], trajectory.rewards()[:, 1:])


def test_a_replay_with_an_action_that_does_not_exist_is_refused(trained, tmp_path):
    def spoil(about, arrays):
        arrays["trace"][0, ACTION] = 4

    original = next(iter(trained("boss-duel").folder.replays.iterdir()))
    with pytest.raises(InputError, match="not a whole replay"):
        Trajectory.load(rewrite_npz(shutil.copy(original, tmp_path), spoil))


def test_a_report_says_which_schedule_a_run_of_format_1_really_had(command, tmp_path):
    command("export --out report", FORMAT_1 / "from-policy")
    handed_in = api.load_experiment(tmp_path / "report/policies/from-policy/experiment.toml")
    first_epsilon = read_csv(FORMAT_1 / "from-policy" / "episodes.csv")["epsilon"][0]
    assert handed_in.settings.q_learning.epsilon_start == pytest.approx(first_epsilon, abs=1e-3)
