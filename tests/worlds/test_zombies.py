"""How zombies notice, chase and strike, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.worlds.lab import STILL, Lab


def chasing(**settings):
    lab = Lab([(0.5, 20.5, 180)], **settings)
    lab.zombies["has_target"] = True
    lab.play(30)
    return lab


def test_a_zombie_accelerates_by_0_051842_along_its_yaw():
    lab = Lab([(0.5, 20.5, 180)])
    lab.zombies["has_target"] = True
    steps = -np.diff(lab.play(12, lambda: lab.zombies[0].z))
    assert steps[5:] - 0.546 * steps[4:-1] == approx(0.051842, abs=1e-6)


def test_a_mob_of_a_creepers_speed_walks_0_13489_a_tick():
    lab = chasing(**{"mobs.speed": 0.25})
    assert -np.diff(lab.play(24, lambda: lab.zombies[0].z)).mean() == approx(0.13489, abs=5e-5)


def test_the_client_trails_a_walking_zombie_by_two_ticks():
    lab = chasing()
    lag = lab.play(12, lambda: lab.seen[0].z - lab.zombies[0].z)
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
    unaware = lab.play(300, lambda: (~lab.zombies["has_target"]).mean())
    assert unaware.sum() == approx(30, abs=6)


def test_a_hit_calls_the_zombies_within_35_blocks_of_the_victim():
    lab = Lab([(50.5, 52.5), (80.5, 52.5), (50.5, 16)], player=(50.5, 50.5, 0), **STILL)
    lab.zombies["clock"] = 1  # no goal check in this tick
    lab.play(attack=True)
    assert lab.zombies["has_target"].tolist() == [True, True, False]


@pytest.mark.parametrize(("distance", "strikes"), [(1.42, 4), (1.44, 0)])
def test_a_zombie_strikes_within_1_43_blocks_every_20_ticks(distance, strikes):
    lab = Lab([(0.5, 0.5 + distance, 180)], **{"mobs.speed": 0, "mobs.damage": 1})
    lab.zombies["has_target"], lab.zombies["clock"] = True, 0

    def hold_still():
        lab.player.x, lab.player.y, lab.player.z, lab.player.vy, lab.player.vz = 0.5, 0, 0.5, -1, 0
        return lab.player.damage_taken

    hits = np.flatnonzero(np.diff(lab.play(70, hold_still), prepend=0))
    assert hits.tolist() == [0, 20, 40, 60][:strikes]


@pytest.mark.parametrize(("distance", "gaps"), [(10, (4, 10)), (20, (9, 15)), (33, (14, 20))])
def test_a_zombie_finds_a_new_path_less_often_from_afar(distance, gaps):
    lab = Lab([(0.5, 0.5 + distance, 180)], **STILL)
    lab.zombies["has_target"] = True

    def flee():
        lab.player.x = lab.zombies["pathed_x"][0].clip(-1, 1) + (
            1.1 if lab.zombies["pathed_x"][0] <= 0 else -1.1
        )
        return lab.zombies["pathed_x"][0]

    paths = lab.play(1500, flee)[9:]
    between = np.diff(np.flatnonzero(np.diff(paths)))
    assert (between.min(), between.max()) == gaps


def test_a_zombie_heads_for_the_centre_of_the_players_block_and_turns_90_degrees_a_tick():
    lab = Lab([(0.5, 9.5, 0)], player=(-0.1, -0.9, 0))
    lab.zombies["has_target"], lab.zombies["clock"] = True, 0
    ahead = lab.play(2, lambda: (lab.zombies["ahead_x"][0], lab.zombies["ahead_z"][0]))
    assert (lab.zombies["waypoint_x"][0], lab.zombies["waypoint_z"][0]) == (-0.5, -0.5)
    assert ahead == approx(np.array([[-1, 0], [-0.095, -0.995]]), abs=0.01)


def test_beyond_35_blocks_a_zombie_forgets_the_player_and_wanders_up_to_10_blocks():
    lab = Lab([(40.5, 0.5)] + [(x + 0.5, 60.5) for x in range(-90, 90, 2)], **STILL)
    lab.zombies["has_target"] = True
    lab.play(360)
    wandering = lab.zombies[lab.zombies["waypoint_z"] != 0][1:]
    assert not lab.zombies["has_target"].any() and 45 < len(wandering) < 70  # 90 x (1 - 1/e)
    for axis in "xz":
        offsets = wandering[f"waypoint_{axis}"] - wandering[axis]
        assert -10 <= offsets.min() < -7 and 7 < offsets.max() <= 10


def test_a_mobs_yaw_is_reported_in_256ths_of_a_circle():
    lab = Lab([(0.5, 90.5, 10)], **STILL)
    lab.play(3)
    assert lab.seen["yaw"][0] == 7 * 360 / 256


def test_the_client_sees_a_flying_zombie_rise_late_and_land():
    lab = Lab([(0.5, 2.5)], **STILL)
    lab.play(attack=True)
    true, seen = lab.play(20, lambda: (lab.zombies[0].y, lab.seen[0].y)).T
    assert seen.argmax() - true.argmax() in (1, 2, 3)
    assert (seen.max(), seen.min(), seen[-1]) == approx((true.max(), 0, 0), abs=0.1)


@pytest.mark.parametrize(("own", "zombies", "strikes"), [(0.9, 0.9, True), (1.2, 0, False)])
def test_a_zombies_reach_counts_the_difference_in_height(own, zombies, strikes):
    lab = Lab([(0.5, 1.7, 180)], **{"mobs.speed": 0})
    lab.zombies["has_target"] = lab.zombies["attacking"] = lab.zombies["has_path"] = True
    lab.player.y, lab.zombies["y"] = own, zombies
    lab.play()
    assert (lab.player.health < 20) == strikes


@pytest.mark.parametrize(("distance", "attacks"), [(1.0, True), (5.0, False)])
def test_in_the_air_a_zombie_finds_no_path_and_attacks_only_within_reach(distance, attacks):
    lab = Lab([(0.5, 0.5 + distance, 180)])
    zombie = lab.zombies[0]
    zombie.has_target, zombie.clock, zombie.y, zombie.on_ground = True, 0, 0.5, False
    lab.play()
    assert (zombie.has_path, zombie.attacking, lab.player.health < 20) == (False, attacks, attacks)
    assert (zombie.repath_ticks >= 4 + 15) == attacks  # a failed path costs 15 more ticks


def test_a_zombie_stops_at_its_waypoint():
    lab = Lab([(0.5, 60.5, 0)])
    zombie = lab.zombies[0]
    zombie.has_path, zombie.waypoint_x, zombie.waypoint_z = True, 0.5, 62.5
    while zombie.has_path and zombie.z < 63:
        lab.play()
    assert 62.5 - 0.45 < zombie.z < 62.5 - 0.2


def test_a_wandering_zombie_heads_for_no_block_beyond_the_walls():
    lab = Lab([(99.5, -99.5), (-99.5, 99.5)] * 40, **STILL)
    lab.play(600)
    reach = np.abs([lab.zombies["waypoint_x"], lab.zombies["waypoint_z"]])
    assert reach.max() == 99.5 and ((reach > 85) & (reach < 95)).any()
