"""A setting, option or sweep takes effect or is refused, and defaults fit the budget and world."""

from contextlib import closing
from statistics import median

import numpy as np
import pytest
from pytest import approx

from core import api
from core.experiment.defaults import fitted_to_budget
from core.experiment.files import PRESETS
from core.runs.create import open_run
from core.storage.experiment_files import save_experiment
from core.storage.folder import RunFolder
from core.studies.runner import Study
from tests.helpers import QUICK_FIGHT, read_csv, snapshot_of


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "train boss-duel --set dqn.gamma=0",
            "dqn.gamma has no effect, as the agent is q-learning",
        ),
        ("train horde --agent random --set dqn.gamma=0", "the agent is random"),
        ("train horde --set custom.gamma=0", "the agent is ppo"),
        ("train horde --set dqn.gamma=0", "Leave that option out, or add --agent dqn"),
        ("train horde --set rewards.knock_back=1", "the arena has no hazard"),
        ("train horde --set rewards.other_damage=1", "only the player can hurt a mob"),
        ("train horde --seconds 1 --set training.decisions=9", "budget is in episodes or seconds"),
        ("train horde --set player.weapon=fist --set player.sharpness=3", "holds no weapon"),
        ("train horde --set arena.width=30 --set arena.random_start=false", "in a plain room"),
        ("train horde --arenas 8 --minecraft 1", "each game is one arena"),
        (
            "train horde --agent dqn --set dqn.warm_up=999 --set training.decisions=99",
            "within the warm-up",
        ),
        ("train horde --set ppo.decisions_per_update=999 --set training.decisions=99", "warm-up"),
        ("train horde --seed 1 --set training.seed=2", "either --seed or --set training.seed"),
        ("train horde --agent dqn --set agent=random", "either --agent or --set agent"),
        ("train horde --set mobs.count=1 --set mobs.count=2", "set to both 1 and 2"),
        ("train horde --task a.py:A --task b.py:B", "takes --task only once"),
        ("study boss-duel --sweep dqn.gamma=0,0.99", "dqn.gamma has no effect"),
        ("study boss-duel --agents sarsa,random --set dqn.gamma=0", "dqn.gamma has no effect"),
        (
            "study boss-duel --sweep mobs.damage=1,2 --set mobs.damage=3",
            "would replace mobs.damage",
        ),
        ("study boss-duel --sweep training.decisions=1,2 --episodes 3", "would replace training.e"),
        ("evaluate horde --agent scripted --set delay.late_ticks=0", "nothing is trained"),
        ("evaluate horde --agent scripted --delays 1-4 --minecraft 1", "has its own delay"),
        ("evaluate horde --agent scripted --set delay.spread=3", "nothing is trained"),
    ],
)
def test_what_would_be_ignored_is_refused(line, words, command, tmp_path):
    status, _, error = command(line, "--out", "out")
    assert status == 2 and words in error
    assert not (tmp_path / "out").exists()


def test_a_file_or_a_program_may_hold_settings_for_other_agents_and_is_told(command, tmp_path):
    (tmp_path / "a.toml").write_text('preset = "boss-duel"\n[sarsa]\ngamma = 0.5')
    status, _, error = command("train a.toml --out run --episodes 1")
    assert status == 0 and "Note: sarsa.gamma has no effect" in error
    assert "Note" not in command("train a.toml --out other --episodes 1 --agent sarsa").error
    with pytest.warns(UserWarning, match=r"sarsa\.gamma has no effect"):
        api.train(api.load_experiment("a.toml", {"training.episodes": 1}), "python")


def test_each_agent_of_a_study_is_swept_only_over_what_it_reads(tmp_path):
    sweeps = {"q_learning.gamma": ["0", "0.9"]}
    study = Study(api.load_experiment("boss-duel"), tmp_path, ["q-learning", "random"], 1, sweeps)
    assert [arm.label for arm in study.plan.arms] == [
        "q-learning, q_learning.gamma=0",
        "q-learning, q_learning.gamma=0.9",
        "random",
    ]


def test_resuming_obeys_or_refuses_what_has_changed_in_the_file(command, tmp_path):
    def resume_with(decisions, count):
        text = f'preset = "boss-duel"\nmobs.count = {count}\n'
        (tmp_path / "a.toml").write_text(f"{text}[training]\nseed = 1\ndecisions = {decisions}")
        return command("train a.toml --out run --resume --json", *options)

    options = ["--seed=2"]  # wins over the file, and need not be given again
    assert resume_with(500, 1).json["decisions"] == 500
    options.clear()
    before = snapshot_of(tmp_path / "run")
    assert "was trained with mobs.count=1, not 2" in resume_with(900, 2).error
    assert "give a larger one" in resume_with(400, 1).error
    assert snapshot_of(tmp_path / "run") == before
    assert resume_with(900, 1).json["decisions"] == 900
    assert "Nothing was trained" in command("train a.toml --out run --resume").out


def test_a_budget_in_decisions_replaces_one_in_seconds(command, tmp_path):
    spent = command("train boss-duel --out run --seconds 0.2 --json").json["decisions"]
    line = f"train boss-duel --out run --resume --set training.decisions={spent + 9000} --json"
    assert command(line).json["decisions"] >= spent + 9000
    training = api.load_experiment("run/experiment.toml").settings.training
    assert (training.seconds, training.decisions) == (None, spent + 9000)


def test_a_runs_own_toml_may_be_edited_to_raise_its_budget_but_is_never_lost(command, tmp_path):
    command("train boss-duel --out run --episodes 5")
    toml = tmp_path / "run" / "experiment.toml"
    edited = toml.read_text().replace("episodes = 5", "episodes = 9  # mine")
    toml.write_text(edited)
    assert "has been edited" in command("train boss-duel --out run --resume --episodes 7").error
    assert command("train run/experiment.toml --out run --resume --json").json["episodes"] == 9
    assert toml.read_text() == edited


def test_a_run_that_was_killed_before_its_first_checkpoint_keeps_its_fight(command, tmp_path):
    experiment = api.load_experiment("horde", {"mobs.count": 7})
    open_run(experiment, folder := RunFolder(tmp_path / "run")).close()
    folder.checkpoint.unlink()
    assert command("train horde --out run --resume --episodes 2").status == 0
    assert folder.manifest().settings["mobs"]["count"] == 7
    assert len(read_csv(folder.baselines)) == 200


def test_from_a_policy_the_schedule_is_the_one_asked_for_and_recorded(command, trained, tmp_path):
    policy = trained("horde").folder.policy
    line = "train horde --set mobs.count=3 --episodes 1 --policy"
    for run, options, epsilon in (("a", [], 0.05), ("b", ["--set=dqn.epsilon_start=0.8"], 0.8)):
        command(line, policy, "--out", run, *options)
        settings = RunFolder(tmp_path / run).manifest().settings["dqn"]
        assert read_csv(tmp_path / run / "episodes.csv")["epsilon"][0] == epsilon
        assert settings["epsilon_start"] == approx(epsilon)
    per_arena = api.Policy.load(policy).about.decisions / 64
    assert settings["learning_rate"] == approx(0.0001 / (1 + per_arena / 60_000), rel=1e-4)

    for option, words in (
        ("--set=dqn.width=128", "dqn.width=64, not 128"),
        ("--agent=random", "dqn"),
    ):
        assert f"The policy has {'' if '=' in words else 'agent='}{words}" in (
            command(line, policy, "--out", "c", option).error
        )
    other = tmp_path / "b" / "history" / "0.npz"
    assert command(line, other, "--out", "a", "--resume").status == 0  # the same weights
    command("train horde --out c --episodes 1")
    assert (
        "did not begin from that policy" in command("train horde --out a --resume --policy c").error
    )


def test_ppo_is_fitted_by_the_budget_and_not_by_a_chosen_update():
    def fitted(from_policy=False, **settings):
        ppo = fitted_to_budget(
            api.load_experiment("mixed-mobs", settings), 0, from_policy
        ).settings.ppo
        return ppo.decisions_per_update, ppo.batch, ppo.epochs, ppo.learning_rate

    assert fitted(**{"ppo.decisions_per_update": 65_536}) == (65_536, 512, 2, 0.002)
    assert fitted(**{"training.episodes": 100}) == (512, 64, 10, 0.001)
    assert fitted(True, **{"training.episodes": 100, "ppo.decisions_per_update": 64})[3] == 1e-4


def test_200_episodes_teach_ppo_the_horde(tmp_path, short_evaluations):
    experiment = api.load_experiment("horde", {"training.episodes": 200})
    record = api.train(experiment, tmp_path)
    assert api.summarise(api.evaluate(experiment, record.policy, 300))["win_rate"] >= 0.85
    assert {"loss", "entropy", "kl", "td_error"} < set(read_csv(record.folder.metrics).columns)


def test_200_episodes_learn_the_duel(tmp_path):
    rates = []
    for seed in range(3):
        experiment = api.load_experiment(
            "boss-duel", {"training.episodes": 200, "training.seed": seed}
        )
        record = api.train(experiment, tmp_path / str(seed))
        rates.append(api.summarise(api.evaluate(experiment, record.policy))["win_rate"])
    assert median(rates) >= 0.9
    assert record.folder.manifest().settings["training"]["arenas"] == 2


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_suits_its_own_budget_and_a_choice_is_never_fitted(preset, tmp_path):
    experiment = api.load_experiment(preset)
    assert fitted_to_budget(experiment).settings == experiment.settings
    save_experiment(experiment.with_settings({"training.episodes": 1}), tmp_path / "a.toml")
    for overrides, arenas in (({}, 1), ({"training.arenas": 99}, 99)):
        fitted = fitted_to_budget(api.load_experiment(tmp_path / "a.toml", overrides))
        assert fitted.settings.training.arenas == arenas


def test_in_the_game_the_budget_is_an_hour_and_a_network_soon_learns(stand_in, trained, tmp_path):
    experiment, start = api.load_experiment("horde", QUICK_FIGHT), trained("horde").policy
    game = api.Address.parse(stand_in().address)
    with closing(open_run(experiment, RunFolder(tmp_path), [game], start)) as run:
        assert run.trainer.budget.decisions == 3600 * 10
        assert run.trainer.agent.warm_up_left() == 299 + 64
        while run.trainer.rollout.decisions < 450:
            run.step()
        assert not np.array_equal(
            run.trainer.latest_policy().arrays["weights"], start.arrays["weights"]
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("boss-duel --arenas 200", "200 arenas were still exploring"),
        ("horde --agent dqn --set dqn.warm_up=99999", "within the learner's warm-up"),
    ],
)
def test_a_chosen_setting_that_wasted_the_budget_is_named(options, words, command):
    assert words in command(f"train {options} --episodes 200 --out run").error


def test_a_file_is_told_where_a_policy_overrules_it_and_a_runs_own_file_gets_no_note(
    command, tmp_path
):
    command("train boss-duel --out run --episodes 1")
    assert "no effect" not in command("train run/experiment.toml --out a --episodes 2").error
    (tmp_path / "a.toml").write_text('preset = "boss-duel"\nagent = "sarsa"')
    error = command("train a.toml --policy run --out b --episodes 1").error
    assert "agent has no effect, as the policy has agent=q-learning" in error
