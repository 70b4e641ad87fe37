"""Tasks that are written in TOML alone."""

import math

import numpy as np
import pytest
from pytest import approx

from core import api
from core.agents import make_agent
from core.envs import make_env
from core.errors import InputError
from core.experiment.files import choices_toml, exact_toml, settings_in
from core.experiment.overrides import as_text, parse_assignments
from core.inspection.heatmap import heatmap_of, locate
from core.inspection.table_view import TableView
from core.kinds.mobs import MOB_NAMES
from core.studies.plan import parse_sweeps, plan_study
from core.tasks import Scene, make_task
from core.tasks.catalogue import CATALOGUE
from core.training.rollout import Rollout
from core.worlds.contract import Snapshots
from tests.helpers import (
    EXAMPLES,
    creature,
    cuboid,
    experiment_of,
    json_lines,
    random_agent,
    read_csv,
    room,
)

THREE = EXAMPLES / "three-zombies.toml"
ONE = np.zeros(1, np.int64)


def task_of(preset="horde", **task):
    return make_task(api.load_experiment(preset, {f"task.{k}": v for k, v in task.items()}))


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie"])
@pytest.mark.usefixtures("short_evaluations")
def test_an_original_task_in_toml_plays_its_presets_very_episodes(preset, trained, tmp_path):
    experiment = api.load_experiment(EXAMPLES / f"{preset}.toml")
    assert experiment.settings.task.name == "combat"
    ours, theirs = api.train(experiment, tmp_path / "run"), trained(preset)
    assert ours.policy.has_arrays_of(theirs.policy)
    assert (
        read_csv(ours.folder.episodes)
        .drop("seconds")
        .equals(read_csv(theirs.folder.episodes).drop("seconds"))
    )


def test_a_short_file_makes_q_learning_beat_three_zombies_in_any_arena(tmp_path):
    assert len(THREE.read_text().splitlines()) <= 25
    run = api.train(api.load_experiment(THREE, {"training.decisions": 1_000_000}), tmp_path / "run")
    assert run.policy.about.task_spec.all_reflexes == ("attack",)
    assert api.summarise(api.evaluate(run.experiment, run.policy))["win_rate"] >= 0.9
    elsewhere = api.load_experiment("mixed-mobs", {"mobs.count": 1, "mobs.kinds": ["Zombie"]})
    assert api.summarise(api.evaluate(elsewhere, run.policy, 100))["win_rate"] >= 0.8
    assert any(text.startswith("task.bins was") for text in run.policy.differences(elsewhere))
    with pytest.raises(InputError, match=r"bins differ.*its run.s experiment\.toml"):
        api.evaluate(
            run.experiment.with_settings({"task.bins.mob1_distance": [1, 2, 3]}), run.policy
        )


@pytest.mark.parametrize("agent", ["sarsa", "dqn", "ppo", "scripted"])
def test_every_other_agent_takes_it_too(agent, tmp_path):
    settings = {
        "agent": agent,
        "mobs.count": 1,
        "training.decisions": 200_000 if agent == "ppo" else 60_000,
    }
    settings |= {"training.evaluate_every": 0, "sarsa.learning_rate": 0.01}
    experiment = api.load_experiment(THREE, settings)
    run = api.train(experiment, tmp_path / "run", on_unused=lambda unused: None)
    wins, chance = (
        api.summarise(api.evaluate(*played, 200))["win_rate"]
        for played in ((experiment, run.policy), (experiment.with_agent("random"), None))
    )
    assert wins > chance + 0.3


def test_sarsas_policy_is_refused_where_another_feature_is_cut():
    settings = {"agent": "sarsa", "task.features": "health,charge", "task.bins.health": [10]}
    settings["task.decision_ticks"] = 5
    experiment = api.load_experiment("horde", settings)
    policy = api.Policy.of(make_agent(make_task(experiment)), 0, 0)
    assert policy.agent_for(api.load_experiment("boss-duel")).task.reflex.decision_ticks == 5
    with pytest.raises(InputError, match="bins differ"):
        policy.agent_for(experiment.with_settings({"task.bins": {"charge": [0.5]}}))


def test_features_come_in_their_units():
    drawing = room(6) + cuboid("lava", 0, -1, -3) + creature("Zombie", 3.5, 3.5) * 2
    task = make_task(experiment_of(drawing, {"task.features": list(CATALOGUE)}))
    now = Snapshots.blank(1, 2)
    player, mobs = now.players[0], now.mobs[0]
    player.x, player.z, player.yaw, player.health, player.tick = 0.5, 1.5, 360, 11, 150
    mobs["x"], mobs["z"], mobs["yaw"], mobs["health"] = [-4.5, 3.5], [1.5, 5.5], [-60, 0], [20, 5]
    mobs["present"], mobs["kind"] = True, MOB_NAMES.index("Zombie")
    mobs["x"][1], mobs["z"][1] = 2.3, 3.9
    scene = Scene.around(now)
    scene.before.players["tick"], scene.before.players["z"] = 148, 1.2
    scene.before.mobs["x"][0, 0] = -4.7
    seen = dict(zip(task.feature_names, task.observe(scene, ONE)[0].tolist(), strict=True))
    expected = {
        "health": 11,
        "mobs_left": 2,
        "mobs_near": 1,
        "time_left": 0.75,
        "speed_ahead": 3,
        "x": 0,
        "z": 1,
        "yaw": 0,
        "centre_distance": 1,
        "wall_ahead": 5.5,
        "hazard_behind": 3.5,
        "mob1_distance": 3,
        "mob1_bearing": -math.degrees(math.atan2(3, 4)),
        "mob1_speed": 0,
        "mob1_health": 0.25,
        "mob1_is_zombie": 1,
        "aim_distance": 3,
        "mob3_distance": 32,
        "mob2_distance": 5,
        "mob2_bearing": 90,
        "mob2_facing": 30,
        "mob2_speed": 2,
        "mob2_approach": 2,
        "arrow_distance": 16,
        "hazard_ahead": 10,
    }
    assert {name: seen[name] for name in expected} == approx(expected, abs=1e-3)
    assert seen["health"] == 11  # exactly, or it would fall below an edge at 11


def test_every_feature_keeps_to_its_stated_range():
    experiment = api.load_experiment("mixed-mobs", {"task.features": list(CATALOGUE)})
    agent = random_agent(experiment, 16)
    rollout, seen = Rollout(make_env(agent.task), agent, 0, lambda *_: None), []
    for _ in range(150):
        rollout.step()
        seen.append(agent.task.observe(rollout.env.scene, np.flatnonzero(rollout.env.active)))
    for feature, column in zip(CATALOGUE.values(), np.concatenate(seen).T, strict=True):
        assert feature.measure.low <= column.min() <= column.max() <= feature.measure.high, (
            feature.name
        )


def test_actions_are_in_malmos_words_and_take_over_from_reflexes():
    task = task_of("mixed-mobs", actions=["Move −1; strafe 0.5", "swing: attack 1", "hotbar.2 1"])
    assert [(action.name, action.controls) for action in task.actions] == [
        ("move -1, strafe 0.5", {"move": -1, "strafe": 0.5}),
        ("swing", {"attack": 1}),
        ("hotbar.2 1", {"hotbar": 2}),
    ]
    assert task.spec.all_reflexes == ("pitch", "release")
    assert task_of("boss-duel", actions=["move 1", "jump 1"]).faces_mob
    assert not task_of("boss-duel", controls={"turn": [-1, 1]}).faces_mob
    assert not task_of("mixed-mobs", reflexes=["face"]).reflex.actions["turn"].any()
    assert len(task_of(controls={"move": [-1, 0, 1], "jump": [0, 1]}).actions) == 6


def test_features_are_names_groups_or_the_tasks_own_and_bins_may_stand_for_them():
    assert task_of(features=["centre", "health"]).feature_names == (
        "centre_distance",
        "centre_bearing",
        "health",
    )
    assert task_of(bins={"health": [5, 10]}).axes[0].labels == ("< 5", "5–10", "≥ 10")
    recut = task_of("boss-duel", bins={"distance": [4]})
    assert (recut.feature_names, recut.table_shape) == (
        task_of("boss-duel").feature_names,
        (2, 2, 2),
    )
    assert task_of("boss-duel", features=["distance", "health"]).table_shape == (6, 2)
    mixed = task_of(features=["health", "charge"], bins={"health": [5, 10]})
    assert mixed.linear_features(np.float32([[5, 0.25]])).tolist() == [[0, 1, 0, 0.25]]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("task.features=mob1_distnace", "Did you mean mob1_distance?"),
        ("task.features=Wal", "Did you mean wall?"),
        ("task.bins.helth=[10]", "task.bins: there is no feature 'helth'. Did you mean health?"),
        ("task.bin.health=[10]", "Did you mean an entry of task.bins?"),
        ("bins.health=[10]", "Did you mean task.bins.health?"),
        ("task.bins.mob1=[10]", "mob1 is a group"),
        ("task.bins.health=[10, 5]", "edges of health must rise"),
        ("task.bins.health=[10, 25]", "health lies from 0 to 20 (points), so an edge at 25"),
        ("task.actions=[move 1, strafr 1]", "Did you mean strafe?"),
        ("task.actions=[move 1, move 2]", "move takes from -1 to 1, not '2'"),
        ('task.actions=["move 1 turn 1", "move 0"]', "with commas between commands"),
        ('task.actions=["move 1, move -1", "move 0"]', "has move twice"),
        ("task.actions=[move 0, turn 0]", "'move 0' and 'turn 0' are the same"),
        ("task.controls.jmp=[0, 1]", "Did you mean jump?"),
        ("task.reflexes=atack", "Did you mean attack?"),
        ("task.reflexes=face", "The actions turn, so take face out"),
        ("task.features=wall,hazard,mob1", "states, and with 9 actions"),
    ],
)
def test_a_mistake_is_named_with_its_cure(assignment, message, command):
    result = command("check", THREE, "--set", assignment)
    assert result.status == 2 and message in result.error


def test_a_table_that_is_too_large_is_refused_with_its_size(command, tmp_path):
    bins = [f"--set=task.bins.mob{rank}_distance={list(range(1, 10))}" for rank in (2, 3, 4)]
    result = command("train --out run", THREE, *bins, "--set=task.bins.health=[5,10,15]")
    assert "4 × 5 × 10 × 10 × 10 × 4 bins make 80,000 states" in result.error
    assert "720,000 values" in result.error and not (tmp_path / "run").exists()


def test_choices_survive_text_and_files():
    experiment = api.load_experiment(THREE, {"task.actions": ["a: move 1, turn 0.25", "move 0"]})
    assert experiment.settings.task.controls is None
    texts = [
        f"{key}={as_text(value)}" for key, value in experiment.values.items() if "task." in key
    ]
    assert experiment.with_settings(parse_assignments(texts)).settings == experiment.settings
    for toml in (choices_toml(experiment, "m.xml"), exact_toml(experiment.settings, "m.xml")):
        assert settings_in(toml) == experiment.settings


def test_each_choice_can_be_swept_but_only_for_agents_that_it_affects():
    experiment = api.load_experiment(THREE)
    sweeps = parse_sweeps(
        [
            "task.bins.mob1_distance=[3],[2,4]",
            "task.controls={turn=[-1,1]},{move=[0,1],turn=[-1,1]}",
        ]
    )
    _, jobs = plan_study(experiment, ["q-learning", "scripted"], 1, sweeps)
    tasks = [make_task(job.experiment) for job in jobs]
    assert [(task.table_shape, len(task.actions)) for task in tasks] == [
        *(((2, 5), 2), ((2, 5), 4), ((3, 5), 2), ((3, 5), 4)),
        ((), 27),
    ]


def test_bins_without_effect_are_refused_or_noted(command):
    result = command("train --out run --set task.features=health --episodes 1", THREE)
    assert "Note: task.bins.mob1_distance has no effect, as task.features leaves" in result.error
    result = command("train horde --out b --set task.features=health --set task.bins.health=[5]")
    assert result.status == 2 and "ppo takes the features uncut" in result.error
    notes = command("check horde --json --set task.reflexes=[]").json["notes"]
    assert notes == ["Neither an action nor a reflex attacks, so the player can hurt no mob."]


def test_the_features_command_lists_units_and_what_is_used(command):
    rows = {row["name"]: row for row in json_lines(command("features --json").out)}
    assert rows.keys() == CATALOGUE.keys() and rows["mob1_distance"]["unit"] == "blocks"
    used = [row for row in json_lines(command("features --json", THREE).out) if row["used"]]
    assert [(row["name"], len(row["bins"])) for row in used] == [
        ("mob1_distance", 3),
        ("mob1_bearing", 4),
    ]
    assert "boss_angle" in command("features boss-duel").out


def test_a_heatmap_merges_fixes_or_spreads_out_the_other_axes():
    bins = {"mob1_distance": [3], "health": [10], "charge": [0.5]}
    settings = {"agent": "q-learning", "task.bins": bins, "task.actions": ["move 1", "jump 1"]}
    agent = make_agent(make_task(api.load_experiment("horde", settings)))
    q, visits = agent.q.reshape(2, 2, 2, 2), agent.visits.reshape(2, 2, 2, 2)
    q[1, 0], visits[1, 0] = [[4, 2], [0, 8]], [[2, 1], [0, 1]]

    def shown(text):
        heatmap = heatmap_of(agent, TableView.parse(text))
        return np.nan_to_num(heatmap.values, nan=-1).tolist(), heatmap.marks.tolist()

    assert shown("mob1_distance,health") == ([[[-1, -1], [5, -1]]], [[["", ""], ["↑", ""]]])
    assert shown("health,mob1_distance,charge=2") == (
        [[[-1, 8], [-1, -1]]],
        [[["", "J"], ["", ""]]],
    )
    assert shown("charge,action,health")[0] == [[[4, 2], [-1, 8]], [[-1, -1], [-1, -1]]]
    assert shown("mob1_distance,health,action=2")[0] == [[[-1, -1], [3.5, -1]]]

    now = Snapshots.blank(1, 5)
    now.players["health"], now.mobs["health"], now.mobs["x"] = 4, 20, 6
    for text, cell in {
        "health,mob1_distance,charge": (1, 0, 1),
        "action,health": (0, None, 0),
        "health,charge,mob1_distance=1": None,
    }.items():
        assert locate(agent, heatmap_of(agent, TableView.parse(text)), Scene.around(now)) == cell


def test_export_takes_the_axes_of_its_heatmap(command, trained, tmp_path):
    run = trained("boss-duel").folder.path
    assert (
        "Did you mean distance?" in command("export --out r --heatmap distanse,action", run).error
    )
    assert command("export --out r --heatmap boss_speed,distance", run).status == 0
    assert "mean over boss_angle, by visits" in (tmp_path / "r" / "q_values.svg").read_text()
