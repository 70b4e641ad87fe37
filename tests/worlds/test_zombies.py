"""How zombies notice, chase and strike, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from core.worlds.simulator.state import NOBODY, PLAYER, MobGoal
from tests.worlds.lab import STILL, Lab


def chasing(**settings):
    lab = Lab([(0.5, 20.5, 180)], **settings)
    lab.provoke()
    lab.play(30)
    return lab


def test_a_zombie_accelerates_by_0_051842_along_its_yaw():
    lab = Lab([(0.5, 20.5, 180)])
    lab.provoke()
    steps = -np.diff(lab.play(12, lambda: lab.mobs[0].z))
    assert steps[5:] - 0.546 * steps[4:-1] == approx(0.051842, abs=1e-6)


def test_a_mob_of_a_creepers_speed_walks_0_13489_a_tick():
    lab = chasing(**{"mobs.speed": 0.25})
    assert -np.diff(lab.play(24, lambda: lab.mobs[0].z)).mean() == approx(0.13489, abs=5e-5)


def test_the_client_trails_a_walking_zombie_by_two_ticks():
    lab = chasing()
    lag = lab.play(12, lambda: lab.seen[0].z - lab.mobs[0].z)
    # Recorded: 0.20 to 0.22 blocks, behind a zombie that walked 0.102 to 0.112 a tick.
    assert lag / 0.1142 == approx(2, abs=0.02)


def test_a_mob_strikes_no_more_often_than_recorded():
    """Recorded: 23 to 84 ticks, knock-back included. The timer alone is 20."""
    lab = Lab([(0.5, 3.5)], **{"mobs.damage": 0.1})
    gaps = np.diff(np.flatnonzero(np.diff(lab.play(1500, lambda: lab.player.health))))
    assert len(gaps) > 18
    assert 20 <= gaps.min() <= gaps.max() <= 84


def test_zombies_take_30_ticks_on_average_to_notice():
    lab = Lab([(10 * math.cos(n), 10 * math.sin(n)) for n in range(200)], **STILL)
    unaware = lab.play(300, lambda: (lab.mobs["target"] == NOBODY).mean())
    assert unaware.sum() == approx(30, abs=6)


def test_a_hit_calls_the_zombies_within_35_blocks_of_the_victim():
    lab = Lab([(50.5, 52.5), (80.5, 52.5), (50.5, 16)], player=(50.5, 50.5, 0), **STILL)
    lab.mobs["clock"] = [2, 1, 1]  # only the victim checks its goals in the second tick
    lab.swing()
    assert lab.mobs["target"].tolist() == [PLAYER, PLAYER, NOBODY]


@pytest.mark.parametrize(("distance", "strikes"), [(1.42, 4), (1.44, 0)])
def test_a_zombie_strikes_within_1_43_blocks_every_20_ticks(distance, strikes):
    lab = Lab([(0.5, 0.5 + distance, 180)], **{"mobs.speed": 0, "mobs.damage": 1})
    lab.provoke()

    def hold_still():
        lab.hold_player()
        return lab.player.damage_taken

    hits = np.flatnonzero(np.diff(lab.play(70, hold_still), prepend=0))
    assert hits.tolist() == [0, 20, 40, 60][:strikes]


@pytest.mark.parametrize(("distance", "gaps"), [(10, (4, 10)), (20, (9, 15)), (33, (14, 20))])
def test_a_zombie_finds_a_new_path_less_often_from_afar(distance, gaps):
    lab = Lab([(0.5, 0.5 + distance, 180)], **STILL)
    lab.provoke()

    def flee():
        lab.player.x = lab.mobs["pathed_x"][0].clip(-1, 1) + (
            1.1 if lab.mobs["pathed_x"][0] <= 0 else -1.1
        )
        return lab.mobs["pathed_x"][0]

    paths = lab.play(1500, flee)[9:]
    between = np.diff(np.flatnonzero(np.diff(paths)))
    assert (between.min(), between.max()) == gaps


def test_a_zombie_heads_for_the_centre_of_the_players_block_and_turns_90_degrees_a_tick():
    lab = Lab([(0.5, 9.5, 0)], player=(-0.1, -0.9, 0))
    lab.provoke()
    ahead = lab.play(2, lambda: (lab.mobs["ahead_x"][0], lab.mobs["ahead_z"][0]))
    assert (lab.mobs["way_x"][0], lab.mobs["way_z"][0]) == (-0.5, -0.5)
    assert ahead == approx(np.array([[-1, 0], [-0.095, -0.995]]), abs=0.01)


def test_beyond_35_blocks_a_zombie_forgets_the_player_and_wanders_up_to_10_blocks():
    lab = Lab([(40.5, 0.5)] + [(x + 0.5, 60.5) for x in range(-90, 90, 2)], **STILL)
    lab.provoke()
    lab.play(360)
    wandering = lab.mobs[lab.mobs["way_z"] != 0][1:]
    assert (lab.mobs["target"] == NOBODY).all() and 45 < len(wandering["x"]) < 70  # 90 x (1 - 1/e)
    for axis in "xz":
        offsets = wandering[f"way_{axis}"] - wandering[axis]
        assert -10 <= offsets.min() < -7 and 7 < offsets.max() <= 10


def test_a_mobs_yaw_is_reported_in_256ths_of_a_circle():
    lab = Lab([(0.5, 90.5, 10)], **STILL)
    lab.play(6)
    assert lab.seen["yaw"][0] == approx(7 * 360 / 256)


def test_the_client_glides_a_mobs_yaw_over_3_ticks():
    """A recorded skeleton's, on three ticks running: -21.6, -43.1 and -64.7."""
    lab = Lab([(0.5, 90.5, 0)], **STILL)
    lab.mobs["ahead_x"], lab.mobs["ahead_z"] = (
        math.sin(math.radians(64)),
        math.cos(math.radians(64)),
    )
    lab.mobs["clock"] = 0
    assert lab.play(3, lambda: lab.seen[0].yaw) == approx([-21.6, -43.1, -64.7], abs=0.05)


def test_the_client_hears_of_a_pushed_mob_at_once():
    lab = Lab([(20.5, 0.5), (20.9, 0.5)], **STILL)
    lab.mobs["clock"] = 1
    lab.play(2)  # the push, and the move that follows from it
    assert lab.seen[0].x - 20.5 == approx((lab.mobs[0].x - 20.5) / 3) != 0


def test_the_client_sees_a_flying_zombie_rise_late_and_land():
    lab = Lab([(0.5, 2.5)], **STILL)
    lab.swing()
    true, seen = lab.play(20, lambda: (lab.mobs[0].y, lab.seen[0].y)).T
    assert seen.argmax() - true.argmax() in (1, 2, 3)
    assert (seen.max(), seen.min(), seen[-1]) == approx((true.max(), 0, 0), abs=0.1)


@pytest.mark.parametrize(("own", "zombies", "strikes"), [(0.9, 0.9, True), (1.2, 0, False)])
def test_a_zombies_reach_counts_the_difference_in_height(own, zombies, strikes):
    lab = Lab([(0.5, 1.7, 180)], **{"mobs.speed": 0})
    lab.provoke()
    lab.player.y, lab.mobs["y"] = own, zombies
    lab.play()
    assert (lab.player.health < 20) == strikes


@pytest.mark.parametrize(("distance", "attacks"), [(1.0, True), (5.0, False)])
def test_in_the_air_a_zombie_finds_no_path_and_attacks_only_within_reach(distance, attacks):
    lab = Lab([(0.5, 0.5 + distance, 180)])
    zombie = lab.provoke().mobs[0]
    zombie.y, zombie.on_ground = 0.5, False
    lab.play()
    is_attacking = zombie.goal == MobGoal.MELEE
    assert (zombie.waypoints, is_attacking, lab.player.health < 20) == (0, attacks, attacks)
    assert (zombie.repath_ticks >= 4 + 15) == attacks  # a failed path costs 15 more ticks


def test_a_zombie_stops_at_its_waypoint():
    lab = Lab([(0.5, 60.5, 0)])
    zombie = lab.mobs[0]
    zombie.waypoints, zombie.way_x, zombie.way_z, zombie.pace = 1, 0.5, 62.5, 1
    while zombie.waypoint == 0 and zombie.z < 63:
        lab.play()
    assert 62.5 - 0.45 < zombie.z < 62.5 - 0.2


@pytest.mark.parametrize(("crouches", "notices"), [(False, True), (True, False)])
def test_a_crouching_player_is_noticed_at_0_8_of_the_range(crouches, notices):
    lab = Lab([(0.5, 29.5)], **STILL)
    lab.play(300, crouch=crouches)
    assert (lab.mobs[0].target == PLAYER) == notices


def test_no_mob_minds_or_hurts_a_player_in_creative_mode():
    lab = Lab([(0.5, 2.5)], mission={"mode": "Creative"})
    lab.swing()
    lab.play(200)
    assert (lab.mobs[0].target, lab.player.health) == (NOBODY, 20)
