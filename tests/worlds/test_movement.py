"""Walking, turning, pushing and walls, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from tests.helpers import cuboid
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
    lab.mobs["health"][4], lab.mobs["corpse_ticks"][4] = 0, 9
    lab.play()
    assert lab.mobs["vx"] == approx([0.1 * 0.4**0.5, 0, 0, 0, 0])
    assert lab.mobs["vz"] == approx([0, -0.05, 0.05, 0, 0])
    push = -0.05 * 0.4**0.5  # the server's is twice that, less a tick of friction
    assert (lab.player.vx, lab.player.server_vx) == approx((push, 2 * push * 0.546))


def test_a_wall_stops_motion_on_its_own_axis_only():
    lab = Lab(player=(99.6, 0.5, -45), blocks=cuboid("stone", 100, (0, 1), (-9, 9)))
    lab.play(30, move=1)
    assert (lab.player.x, lab.player.vx) == (approx(99.7), 0)
    assert lab.player.vz == approx(0.21585 * 0.546 / 2**0.5, abs=1e-4)


def test_a_fight_begins_with_everyone_standing_as_they_do_ever_after():
    lab = Lab(**STILL)

    def standing():
        return [(body.y, body.vy, body.on_ground) for body in (lab.player, lab.mobs[0])]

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
    assert lab.mobs["vx"] == approx([push, 0, 0, -push])
    assert lab.mobs["vz"] == approx([push, push, 0, -push], abs=0.01)
    assert lab.player.server_vz == approx(-0.546 * lab.mobs["vz"][1])


def test_the_server_forgets_a_push_at_the_rate_of_friction():
    lab = Lab()
    lab.player.server_vx, lab.player.server_vz = 0.2, -0.1
    lab.play()
    assert (lab.player.server_vx, lab.player.server_vz) == approx((0.2 * 0.546, -0.1 * 0.546))


def test_a_jump_has_the_recorded_heights_and_lands_on_tick_12():
    lab = Lab()
    heights = lab.play(24, lambda: lab.player.y, jump=True)
    assert heights[:6] == approx([0.42, 0.7532, 1.0013, 1.1661, 1.2492, 1.2522], abs=1e-4)
    assert (np.flatnonzero(heights == 0) + 1).tolist() == [12, 24]


def test_a_jump_lands_on_a_block_on_tick_9_and_is_repeated_no_sooner_than_10_after():
    lab = Lab(player=(0.5, 0.7, 0), blocks=cuboid("stone", (-3, 3), 0, (1, 9)))
    states = lab.play(11, lambda: (lab.player.y, lab.player.on_ground), jump=True, move=1)
    assert states[7:].tolist() == [[approx(1.0244, abs=1e-3), 0], [1, 1], [1, 1], [1.42, 0]]


def accelerations(lab, ticks, friction, **controls):
    steps = lab.steps(ticks, **controls)
    return steps[1:] - friction * steps[:-1]


@pytest.mark.parametrize(
    ("controls", "ground", "air"),
    [
        ({"sprint": True}, 0.1274, 0.0255),
        ({"sprint": True, "strafe": 1}, 0.130, 0.026),
        ({"crouch": True}, 0.0294, 0.0059),
        ({}, 0.098, 0.0196),
    ],
)
def test_sprinting_and_crouching_accelerate_as_recorded(controls, ground, air):
    lab = Lab()
    assert accelerations(lab, 40, 0.546, move=1, **controls)[-1] == approx(ground, abs=5e-5)
    lab.player.y, lab.player.on_ground = 30, False
    assert accelerations(lab, 6, 0.91, move=1, **controls)[-1] == approx(air, abs=5e-5)


def test_a_sprint_jump_takes_off_at_0_3274_and_such_jumps_average_0_356_a_tick():
    lab = Lab()
    before = lab.steps(40, move=1, sprint=True)[-1]
    steps = lab.steps(120, move=1, sprint=True, jump=True)
    assert (before, steps[0] - 0.546 * before) == approx((0.2806, 0.3274), abs=1e-4)
    assert steps[60:].mean() == approx(0.356, abs=1e-3)


@pytest.mark.parametrize(
    ("moves", "starts"),
    [([1, 1, 1, 1, 0, 1, 1], 7), ([1] * 9, None), ([1] * 4 + [0] * 4 + [1] * 5, None)],
)
def test_the_ramp_of_move_can_start_a_sprint_by_a_double_tap(moves, starts):
    lab = Lab()
    sprinting = [lab.play(1, lambda: lab.player.is_sprinting, move=move)[0] for move in moves]
    assert next((tick for tick, is_on in enumerate(sprinting, 1) if is_on), None) == starts


def test_a_sprint_ends_at_a_wall_and_with_hunger():
    walled, hungry = Lab(blocks=cuboid("stone", (-3, 3), (0, 1), 5)), Lab()
    hungry.player.food = 6
    for lab in (walled, hungry):
        lab.play(10, move=1, sprint=True)
    assert (walled.player.is_sprinting, hungry.player.is_sprinting) == (True, False)
    walled.play(20, move=1)
    assert not walled.player.is_sprinting


@pytest.mark.parametrize(("speed", "asked", "turned"), [(10, 1, 10), (900, 9, 900), (900, 1, 180)])
def test_turn_and_pitch_are_held_to_the_missions_turn_speed(speed, asked, turned):
    lab = Lab(mission={"turn_speed": speed}, **{"delay.turn_noise": 0})
    lab.play(20, turn=asked, pitch=-asked)
    assert (lab.view.yaw, lab.view.pitch) == approx((turned, -min(turned, 90)))
