import numpy as np
import pytest
from pytest import approx

from core.api import load_experiment
from core.envs import make_env
from core.experiment.settings import REWARD_TERMS
from core.tasks import Scene, make_task
from core.tasks.scene import LONG_AGO
from core.worlds.contract import Snapshots, Status

FIRST = np.array([0])


def scene_with(*mobs, yaw=0):
    """The player at the origin, and healthy mobs at (x, z, yaw)."""
    now = Snapshots.blank(1, len(mobs))
    now.players["yaw"], now.players["health"] = yaw, 20
    now.mobs["x"], now.mobs["z"], now.mobs["yaw"] = np.transpose(mobs)
    now.mobs["health"], now.mobs["present"] = 20, True
    return Scene.around(now)


def features_of(preset, scene):
    task = make_task(load_experiment(preset))
    return dict(zip(task.feature_names, task.features(scene, FIRST)[0], strict=True))


@pytest.mark.parametrize(("yaw", "angle"), [(0, 45), (90, -45), (-3600 + 45, 0), (270, 135)])
def test_one_zombie_sees_distance_and_a_wrapped_angle(yaw, angle):
    seen = features_of("one-zombie", scene_with((-3, 3, 0), yaw=yaw))
    assert seen == approx({"distance": 18**0.5, "angle": angle}, abs=1e-4)


@pytest.mark.parametrize(
    ("distance", "boss_yaw", "step", "bins"),
    [
        (2.9, 180, 0, (0, 0, 0)),
        (3, 209, 0.031, (1, 0, 1)),
        (14, -149, 0.029, (4, 1, 0)),
        (30, 0, 0.1, (5, 1, 1)),
    ],
)
def test_the_duel_has_24_states(distance, boss_yaw, step, bins):
    task, scene = make_task(load_experiment("boss-duel")), scene_with((0, distance, boss_yaw))
    scene.now.players["tick"] = 4
    scene.before.mobs["x"] -= 4 * step
    assert task.table_shape == (6, 2, 2)
    assert np.unravel_index(task.states(task.features(scene, FIRST))[0], task.table_shape) == bins


@pytest.mark.parametrize(
    ("preset", "change", "terms"),
    [
        ("boss-duel", {}, {"idle": -3}),
        (
            "boss-duel",
            {"damage_dealt": 200, "kills": 1, "status": Status.WIN},
            {"damage_dealt": 400, "kill": 1500},
        ),
        (
            "boss-duel",
            {"damage_taken": 6, "status": Status.DEATH},
            {"damage_taken": -60, "death": -1000},
        ),
        ("one-zombie", {"damage_taken": 3}, {"tick": -0.004, "damage_taken": -10}),
        ("one-zombie", {"damage_dealt": 20, "kills": 1}, {"tick": -0.004, "kill": 1000}),
    ],
)
def test_rewards(preset, change, terms):
    scene = scene_with((0, 5, 0))
    scene.action_states["action"] = 0
    for name, value in (change | {"tick": 4}).items():
        scene.now.players[name] = value
    earned = make_task(load_experiment(preset)).reward_terms(scene, FIRST)[0]
    assert {
        name: value for name, value in zip(REWARD_TERMS, earned, strict=True) if value
    } == approx(terms)


def test_the_horde_is_seen_from_the_player_nearest_first_and_without_the_dead():
    scene = scene_with((0, -5, 0), (0, 1, 0), (-3, 0, 0))
    scene.now.mobs["health"][0, 1] = 0
    seen = features_of("horde", scene)
    assert (seen["zombie1_nearness"], seen["zombie1_right"], seen["zombie2_ahead"]) == approx(
        (1, 1, -1), abs=1e-5
    )
    assert (seen["zombie3_nearness"], seen["near_crowd_ahead"], seen["near_crowd_left"]) == (
        0,
        0,
        0,
    )
    assert seen["near_crowd_right"] > seen["near_crowd_behind"] > 0


def test_a_horde_of_200_still_gives_small_features():
    seen = features_of("horde", scene_with(*[(0.01 * index, 1, 0) for index in range(200)]))
    assert np.abs(list(seen.values())).max() <= 2


def test_the_reflex_faces_the_boss_and_swings_each_time_the_sword_is_charged():
    experiment = load_experiment(
        "boss-duel", {"mobs.speed": 0, "mobs.damage": 0, "task.decision_ticks": 1}
    )
    env = make_env(make_task(experiment.adapted({"training.arenas": 1})))
    swings = []
    env.reset(FIRST, FIRST)
    while len(swings) < 4:
        env.act(env.advance()[0], np.array([0]))
        swings += [env.scene.now.players[0].tick] * int(env.controls[0].attack)
    assert np.diff(swings)[0] == 12
    assert env.scene.now.players[0].damage_dealt >= 200 * (1 - 0.4 / 25)


def test_the_walls_are_sensed_along_each_direction_from_the_players_yaw():
    scene = scene_with((0, 0, 0), yaw=90)  # facing west, so north is on the right
    scene.now.players["x"], scene.now.players["z"] = -8, 4
    walls = load_experiment("horde").fight.arena
    west, south = -8 - walls.min_x, walls.max_z - 4
    seen = features_of("horde", scene)
    assert [
        seen[f"wall_{way}"] for way in ("ahead", "ahead_left", "left", "behind", "right")
    ] == approx([1 - west / 10, 1 - west * 2**0.5 / 10, 1 - south / 10, 0, 0], abs=1e-6)


def test_the_hordes_features_of_one_scene_worked_out_on_paper():
    scene = scene_with((-0.6, 0.8, 0), (0, -12, 0))
    player, before = scene.now.players, scene.before.players
    player["tick"], player["health"], player["y"], before["tick"] = 10, 15, 0.5, 8
    before["z"], before["x"] = -0.216, 0.108
    scene.now.mobs["health"][0, 0], scene.now.mobs["y"][0, 0] = 5, 0.25
    scene.before.mobs["x"][0, 0], scene.before.mobs["z"][0, 0] = -0.6 * 1.216, 0.8 * 1.216
    # Forward right, turn left; and before that back, turn right.
    scene.action_states[0] = (True, 9 + 2, 18 + 5, 4, LONG_AGO, 0, 0)
    expected = {
        "health": 0.75,
        "height": 0.5,
        "charge": 0.5,
        "zombies_left": 4 / 12,
        "speed_ahead": 0.5,
        "speed_right": 0.25,
        "move": 1,
        "strafe": 1,
        "turn": -1,
        "previous_move": -1,
        "previous_strafe": 0,
        "previous_turn": 1,
        "zombie1_nearness": 5 / 3,
        "zombie1_ahead": 0.8,
        "zombie1_right": 0.6,
        "zombie1_off_aim": 0.6,
        "zombie1_health": 0.25,
        "zombie1_height": 0.25,
        "zombie1_approach": 0.5,
        "zombie2_nearness": 0,
        "zombie2_ahead": -1,
        "near_crowd_ahead": 2 * 0.5 / 1.5,  # (2 x 0.8 - 1) x 5/6 = 0.5
        "far_crowd_behind": 2 / 13,  # (1 - 12/16) / 3 = 1/12
    }
    seen = features_of("horde", scene)
    assert {name: seen[name] for name in expected} == approx(expected, abs=1e-4)
    assert abs(seen["zombie2_off_aim"]) == 1
