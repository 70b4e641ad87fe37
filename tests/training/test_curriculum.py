"""One run in stages: when it moves on, and that it resumes, repeats and reports like any other."""

import numpy as np
import polars as pl
import pytest

from core import api
from core.errors import InputError
from core.experiment.curriculum import stages_of
from core.experiment.overrides import as_text
from core.runs.repeat import Repetition
from core.storage.episodes import Episodes
from core.storage.record import RunRecord
from core.tasks import make_task
from core.training.curriculum import Curriculum
from core.training.trainer import Trainer
from core.worlds.contract import Status
from tests.helpers import QUICK_FIGHT, read_csv, write_class
from tests.runs.test_resuming import assert_same_run

TOML = """
preset = "horde"
agent = "ppo"
mobs.count = 3
training = { decisions = 90_000, arenas = 16, evaluate_every = 2000, evaluation_episodes = 20 }

[[curriculum]]
set = { "mobs.count" = 1, "mobs.health" = 1, "arena.width" = 12 }
until_wins = 0.9
over_episodes = 40

[[curriculum]]
set = { mobs = { count = 2, health = 1 } }
until_wins = 0.8
over_episodes = 40
"""


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    file = tmp_path_factory.mktemp("staged") / "staged.toml"
    file.write_text(TOML)
    return api.train(api.load_experiment(file), file.with_suffix(""))


def stages(*changes, until_wins=0.5, **more):
    return {"curriculum": [{"set": each, "until_wins": until_wins, **more} for each in changes]}


def test_each_episode_is_of_one_stage_and_a_stage_ends_once_a_batch_is_won(staged):
    record = RunRecord.read(staged.folder)
    episodes, (first, second) = read_csv(record.folder.episodes), record.manifest.stage_ends
    assert episodes["episode"].head(second.last_episode).to_list() == [
        *range(1, second.last_episode + 1)
    ]
    stage = episodes["episode"].map_elements(record.manifest.stage_of, pl.Int64)
    won = episodes.with_columns(stage=stage).filter(outcome="win")
    assert {*won.select("stage", "kills").rows()} == {(0, 1), (1, 2), (2, 3)}
    assert won.filter(stage=0)["end_decisions"].max() <= first.decisions

    wins = (episodes["outcome"] == "win").head(first.last_episode // 40 * 40).to_numpy()
    passed = np.flatnonzero(wins.reshape(-1, 40).mean(axis=1) >= 0.9)
    assert 0 <= first.last_episode - 40 * (passed[0] + 1) < 60  # and those that were under way
    assert [label for _, label in record.manifest.marks] == ["stage 1", "stage 2", "full fight"]


def test_its_policies_are_chosen_for_the_full_fight(staged):
    assert staged.evaluations["damage_dealt"].max() > 20
    assert staged.policy.differences(staged.experiment) == []
    assert Repetition(staged.folder).train().has_arrays_of(staged.policy)


def test_it_resumes_exactly_within_a_stage_and_as_one_ends(staged, tmp_path):
    moments = [
        lambda trainer: trainer.rollout.ended > 20,
        lambda trainer: trainer.curriculum.is_passed,
        lambda trainer: trainer.curriculum.ends and trainer.agent.buffer.count > 100,
        lambda trainer: False,
    ]
    for count, should_stop in enumerate(moments):
        record = api.train(staged.experiment, tmp_path, resume=count > 0, should_stop=should_stop)
        assert record.manifest.finished == (count == 3)
    assert_same_run(record.folder, staged.folder)


def test_the_plots_mark_its_stages(staged, command, tmp_path):
    assert command("export --out report", staged.folder.path).status == 0
    for name in ("wins", "score", "reward_terms"):
        svg = (tmp_path / "report" / f"{name}.svg").read_text()
        assert ">stage 2<" in svg and ">full fight<" in svg
    svg = (tmp_path / "report" / "q_values.svg").read_text()
    assert "State values: staged" in svg and "likeliest action" in svg and "Q-value" not in svg


def test_quick_wins_do_not_pass_a_stage_while_earlier_episodes_go_on():
    experiment = api.load_experiment(
        "horde", stages({"mobs.count": 1}, until_wins=0.6, over_episodes=4)
    )
    curriculum = Curriculum(make_task(experiment))

    def end(outcome, *numbers):
        finished = Episodes.blank(len(numbers))
        finished.rows["episode"], finished.rows["outcome"] = numbers, outcome
        curriculum.note(finished)
        return curriculum.is_passed

    assert not end(Status.WIN, 2, 5, 6, 9, 10, 11)
    assert not end(Status.TIMEOUT, 1, 3, 4, 7)
    assert end(Status.FAULT, 8)  # two of the three that were played


def test_a_budget_that_ends_within_a_stage_says_so(command):
    option = "--set=curriculum=[{set = {mobs.count = 40}, until_wins = 1}]"
    result = command("train horde --out run --episodes 2", option)
    assert (result.status, "ended in stage 1 of the curriculum" in result.error) == (0, True)


def test_a_study_takes_a_long_curriculum_and_its_report_names_runs_that_never_left_it(
    command, tmp_path
):
    stage = "{set = {mobs.count = 9, mobs.speed = 0.2, mobs.health = 30}, until_wins = 0.99}"
    line = "study horde --out study --agents random --seeds 1 --episodes 2 --workers 1 --sweep"
    assert command(line, f"curriculum=[{', '.join([stage] * 5)}]").status == 0
    assert "ended within a stage" in (tmp_path / "study" / "report" / "report.html").read_text()


@pytest.mark.parametrize("line", ["check mixed-mobs", "study mixed-mobs --out study"])
def test_a_faulty_stage_is_refused_before_anything_is_written(line, command, tmp_path):
    result = command(line, "--set=curriculum=[{set = {player.shield = false}, until_wins = 1}]")
    assert (result.status, "calls for other actions" in result.error) == (2, True)
    assert not (tmp_path / "study").exists()


def test_stages_are_played_in_the_game_too(stand_in, tmp_path):
    easy = stages({"mobs.count": 2, "mobs.damage": 0}, until_wins=0.01, over_episodes=1)
    settings = QUICK_FIGHT | easy | {"training.episodes": 3, "agent": "scripted"}
    experiment = api.load_experiment("one-zombie", settings | {"arena.time_limit": 20})
    record = api.train(experiment, tmp_path, [stand_in().address])
    assert read_csv(record.folder.episodes)["kills"].to_list() == [2, 1, 1]


def test_what_a_task_has_learned_goes_on_to_the_next_stage(tmp_path):
    body = """
        policy_arrays = ("rows",)
        def __init__(self, experiment):
            super().__init__(experiment)
            self.rows, self.count = np.zeros(1), 0
            self.mobs = len(experiment.fight.mobs)
        def features(self, scene, arenas):
            self.count += len(arenas)
            self.rows[0] = self.count
            return super().features(scene, arenas)
    """
    settings = stages({"mobs.count": 1}, over_episodes=2) | {"agent": "scripted"}
    experiment = api.load_experiment("horde", settings | {"training.arenas": 2})
    trainer = Trainer(experiment.with_task(write_class(tmp_path, "Horde", body)))
    while trainer.curriculum.stages_left:
        trainer.play(100)
    assert trainer.latest_policy().arrays["task.rows"] > trainer.rollout.decisions > 0
    assert trainer.agent.task.mobs == 5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (stages({"mobs.cuont": 1}), "Stage 1 of the curriculum: .*Did you mean mobs.count"),
        (stages({"mobs.count": 1}, {"mobs.count": 0}), "Stage 2 .*mobs.count cannot be 0"),
        (stages({"ppo.gamma": 0.5}), "ppo.gamma is the same for a whole run"),
        (stages({"mobs.kinds": "Zombie", "mobs.bows": True}), "mobs.bows has no effect"),
        (stages({"mobs.kinds": "Ghast"}), "Ghast flies"),
        (stages({"player.shield": False}), "Stage 1 .* calls for other actions"),
        (stages({"mobs.count": 1}, until_wins=90), "until_wins cannot be 90"),
        ({"curriculum": [{"set": {"mobs.count": 1}}]}, "until_wins is missing"),
        ({"curriculum": [{"set": {"mobs.count": 1}, "until": 1}]}, "until is unknown"),
        ({"curriculum": "[{set = "}, "written as in a TOML file"),
        ({"curriculum.until_wins": 1}, r"Begin each with \[\[curriculum\]\]"),
    ],
)
def test_a_faulty_stage_names_its_cause(settings, words):
    with pytest.raises(InputError, match=words):
        Trainer(api.load_experiment("mixed-mobs", settings))


def test_a_curriculum_reads_back_from_the_text_that_the_form_shows():
    changes = {"mobs.count": [1, 2], "mobs.kinds": ["Zombie"], "player.regeneration": True}
    experiment = api.load_experiment("horde", stages(changes, {"mobs": {"speed": 0.1}}))
    text = as_text(experiment.values["curriculum"])
    again = api.load_experiment("horde", {"curriculum": text})
    assert again.settings == experiment.settings
    assert stages_of(again)[0].settings.mobs.counts == (1, 2)
