"""Walking, turning, pushing and walls, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.worlds.lab import STILL, Lab


def test_a_push_matches_the_recorded_one():
    lab = Lab(
        [(57.3335865776782 - 57.88159172843984, 128.56201843086006 - 127.97349958653734)],
        player=(0, 0, 0),
        **STILL,
    )
    lab.play()
    assert (lab.player.vx, lab.player.vz) == approx(
        (0.035716958710368, -0.03835749213987), abs=1e-8
    )


@pytest.mark.parametrize(
    ("strafe", "acceleration", "speed"), [(0, 0.098, 0.21585), (1, 0.1, 0.22026)]
)
def test_the_players_acceleration_and_walking_speed(strafe, acceleration, speed):
    steps = Lab().steps(40, move=1, strafe=strafe)
    assert steps[-1] == approx(speed, abs=2e-5)
    assert steps[-1] - 0.546 * steps[-2] == approx(acceleration, abs=1e-6)


def test_move_ramps_up_as_recorded_and_strafe_does_not():
    recorded = [0.0163, 0.0525, 0.0994, 0.1432, 0.1747, 0.1934, 0.2036]
    assert Lab().steps(7, move=1) == approx(recorded, abs=6e-5)
    assert Lab().steps(1, strafe=1) == approx([0.098])


def test_strafing_right_while_facing_south_goes_west():
    lab = Lab()
    lab.play(5, strafe=1)
    assert lab.player.x < 0.5
    assert lab.player.z == approx(0.5)


def test_turning_is_180_degrees_a_second_and_noisy():
    lab = Lab()
    turns = np.diff(lab.play(2000, lambda: lab.player.yaw, turn=1))
    assert turns.mean() * 20 == approx(179.9, abs=0.3)
    assert turns.std() == approx(2.4, abs=0.15)


def test_overlapping_bodies_push_each_other_apart_and_corpses_do_not():
    lab = Lab([(0.9, 0.5), (20.5, 0.5), (20.5, 0.75), (40.5, 0.5), (40.75, 0.5)], **STILL)
    lab.zombies["health"][4], lab.zombies["corpse_ticks"][4] = 0, 9
    lab.play()
    assert lab.zombies["vx"] == approx([0.1 * 0.4**0.5, 0, 0, 0, 0])
    assert lab.zombies["vz"] == approx([0, -0.05, 0.05, 0, 0])
    assert (lab.player.vx, lab.player.server_vx) == approx((-0.05 * 0.4**0.5, -0.1 * 0.4**0.5))


def test_a_wall_stops_motion_on_its_own_axis_only():
    lab = Lab(player=(99.6, 0.5, -45))
    lab.play(30, move=1)
    assert (lab.player.x, lab.player.vx) == (approx(99.7), 0)
    assert lab.player.vz == approx(0.21585 * 0.546 / 2**0.5, abs=1e-4)


def test_a_fight_begins_with_everyone_standing_as_they_do_ever_after():
    lab = Lab(**STILL)

    def standing():
        return [(body.y, body.vy, body.on_ground) for body in (lab.player, lab.zombies[0])]

    assert standing() == [(0, approx(-0.0784), True)] * 2
    assert lab.play(2, standing).tolist() == [[[0, approx(-0.0784), 1]] * 2] * 2


@pytest.mark.parametrize("yaw", [0, 37, 160, -100])
def test_steps_are_relative_to_the_yaw(yaw):
    ahead = np.array([-math.sin(math.radians(yaw)), math.cos(math.radians(yaw))])
    for controls, way in (({"move": 1}, ahead), ({"strafe": 1}, [-ahead[1], ahead[0]])):
        lab = Lab(player=(0, 0, yaw))
        lab.play(10, **controls)
        place = np.array([lab.player.x, lab.player.z])
        assert place / np.hypot(*place) == approx(way, abs=0.01)


def test_pushes_are_equal_and_opposite_whatever_the_order_from_west_to_east():
    lab = Lab([(20.9, 0.9), (0.5, 0.9), (30.5, 0.5), (20.5, 0.5)], **STILL)
    lab.play()
    push = 0.1 * 0.4**0.5
    assert lab.zombies["vx"] == approx([push, 0, 0, -push])
    assert lab.zombies["vz"] == approx([push, push, 0, -push], abs=0.01)
    assert lab.player.server_vz == approx(-lab.zombies["vz"][1])


def test_the_server_forgets_a_push_at_the_rate_of_friction():
    lab = Lab()
    lab.player.server_vx, lab.player.server_vz = 0.2, -0.1
    lab.play()
    assert (lab.player.server_vx, lab.player.server_vz) == approx((0.2 * 0.546, -0.1 * 0.546))
