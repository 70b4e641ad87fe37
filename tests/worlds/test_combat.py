"""Damage, knock-back and healing, against recordings and the rules on paper."""

import numpy as np
import pytest
from pytest import approx

from core.worlds.contract import Status
from tests.helpers import cuboid
from tests.worlds.lab import STILL, Lab


def test_a_diamond_sword_deals_6_888_and_three_hits_kill():
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.knockback_resistance": 1})
    healths = []
    for _ in range(3):
        lab.swing()
        healths.append(lab.mobs[0].health)
        lab.play(10)
    assert healths == approx([13.112, 6.224, 0])
    assert (lab.status[0], lab.player.kills, lab.player.damage_dealt) == (Status.WIN, 1, approx(20))


def test_a_hit_gives_immunity_for_10_ticks():
    """Recorded on a player outside Malmo; mobs share the rule."""
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.knockback_resistance": 1})
    healths = lab.play(35, lambda: lab.mobs[0].health, attack=True)
    assert np.flatnonzero(np.diff(healths)).tolist() == [0, 10, 20, 30]


def test_under_malmo_hits_on_the_player_stack_a_tick_apart():
    lab = Lab([(0.5, 1.3), (0.5, -0.3), (1.3, 0.5), (-0.3, 0.5)])
    lab.provoke().mobs["clock"] = [0, 0, 2, 2]
    assert lab.play(2, lambda: lab.player.health).tolist() == [17, 14]


def test_knock_back_flies_10_ticks_and_1_988_blocks():
    lab = Lab([(0.5, 1.8)])
    lab.strike_once()
    assert (lab.view.health, lab.view.y) == (17, approx(0.36075, abs=1e-4))  # in the same row
    heights = lab.play(30, lambda: lab.player.y)
    assert (np.argmax(heights == 0) + 2, heights.max()) == (10, approx(0.965, abs=1e-3))
    assert 0.5 - lab.player.z == approx(1.988, abs=2e-3)


def test_regeneration_heals_as_recorded():
    lab = Lab(**{"player.regeneration": True})
    lab.player.health, lab.player.saturation, lab.player.exhaustion = 10, 5, 0.5
    gains = np.diff(lab.play(75, lambda: lab.player.health), prepend=10)
    assert np.diff(np.flatnonzero(gains)).tolist() == [10] * 6
    assert gains[gains > 0] == approx([0.83, 0.67, 0.5, 0.33, 0.33, 0.17, 0.17], abs=0.005)


@pytest.mark.parametrize(("ticks", "share"), [(5, 0.355), (10, 0.764), (11, 0.877), (12, 1)])
def test_damage_follows_the_charge_which_a_miss_spends(ticks, share):
    lab = Lab([(0.5, -1.5)], **STILL, **{"mobs.armour": 0})
    lab.play(attack=True)
    lab.play(ticks - 1, set_yaw=True, yaw=180)
    lab.swing()
    assert lab.player.damage_dealt == approx(7 * share, abs=0.01)


@pytest.mark.parametrize(
    ("mob", "hit"),
    [((0.5, 3.79), True), ((0.5, 3.81), False), ((0.79, 2.5), True), ((0.81, 2.5), False)],
)
def test_reach_is_a_ray_of_3_blocks_against_the_box(mob, hit):
    lab = Lab([mob], **STILL)
    lab.swing()
    assert (lab.player.damage_dealt > 0) == hit


def test_a_corpse_blocks_the_aim_for_20_ticks():
    lab = Lab(
        [(0.5, 2), (0.5, 3.7)], **STILL, **{"player.sharpness": 30, "mobs.knockback_resistance": 1}
    )
    assert np.argmax(lab.play(30, lambda: lab.mobs[1].health, attack=True) < 20) == 22  # 1 + 20 + 1


def test_a_swing_sweeps_the_neighbours_for_1():
    lab = Lab([(0.5, 2.5), (1.7, 2.5), (2.4, 2.5)], **STILL, **{"mobs.armour": 0})
    lab.swing()
    assert lab.mobs["health"].tolist() == [13, 19, 20]


@pytest.mark.parametrize(
    ("settings", "lost"),
    [
        ({}, 3),
        ({"arena.difficulty": "easy"}, 2.5),
        ({"arena.difficulty": "hard"}, 4.5),
        ({"player.armour": "iron"}, 3 * (1 - 13.5 / 25)),
        ({"player.armour": "diamond"}, 3 * (1 - 19.25 / 25)),
    ],
)
def test_a_zombies_hit_by_difficulty_and_armour(settings, lost):
    lab = Lab([(0.5, 1.8)], **settings)
    lab.strike_once()
    assert lab.player.damage_taken == approx(lost)


@pytest.mark.parametrize(
    ("height", "rising", "wait", "damage"),
    [(0.3, -0.2, 20, 10.5), (0.3, 0.2, 20, 7), (0, -0.0784, 20, 7), (0.3, -0.2, 6, 7 * 0.41632)],
)
def test_a_charged_hit_while_falling_is_critical(height, rising, wait, damage):
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.armour": 0})
    lab.player.y, lab.player.vy, lab.player.on_ground = height, rising, height == 0
    lab.player.charge, lab.player.fall_distance = wait - 1, 0.1 * (height > 0 > rising)
    lab.swing()
    assert lab.player.damage_dealt == approx(damage)


def test_sharpness_follows_the_charge_in_a_straight_line():
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.armour": 0, "player.sharpness": 3})
    lab.player.charge = 5
    lab.swing()
    assert lab.player.damage_dealt == approx(7 * 0.41632 + 2 * 0.52)


@pytest.mark.parametrize(
    ("neighbour", "change", "swept"),
    [
        ((2.05, 2.0), {}, True),
        ((2.15, 2.0), {}, False),  # outside the target's box and its margin
        ((0.5, 3.55), {}, False),  # over 3 blocks from the player
        ((1.5, 2.0), {"charge": 9}, False),
        ((1.5, 2.0), {"vx": 0.12}, True),  # walking does not prevent it
        ((1.5, 2.0), {"is_sprinting": True}, False),
        ((1.5, 2.0), {"on_ground": False, "y": 0.1, "vy": 0.1}, False),
    ],
)
def test_what_a_sweep_needs(neighbour, change, swept):
    lab = Lab([(0.5, 2.0), neighbour], **STILL, **{"mobs.armour": 0})
    for name, value in change.items():
        setattr(lab.player, name, value)
    lab.swing()
    assert lab.mobs["health"][1] == 20 - swept
    assert (lab.mobs["z"][1] > neighbour[1] + 0.3) == swept


@pytest.mark.parametrize(("resistance", "blocks"), [(0, [0.817, 1.313, 1.686]), (1, [0, 0, 0])])
def test_a_mob_is_knocked_back_as_recorded_unless_it_resists(resistance, blocks):
    lab = Lab(
        [(2.1, 1.7)], player=(0.5, 0.5, -53), **STILL, **{"mobs.knockback_resistance": resistance}
    )
    lab.swing()
    offsets = lab.play(8, lambda: (lab.mobs["x"][0] - 2.1, lab.mobs["z"][0] - 1.7))
    assert offsets[[1, 4, 7]] == approx(np.outer(blocks, [0.8, 0.6]), abs=2e-3)


def test_without_saturation_the_player_heals_a_point_every_80_ticks_while_well_fed():
    lab = Lab(**{"player.regeneration": True})
    lab.player.health, lab.player.saturation = 10, 0
    healed = np.flatnonzero(np.diff(lab.play(400, lambda: lab.player.health), prepend=10)) + 1
    assert (healed.tolist(), lab.player.health, lab.player.food) == ([80, 160, 240], 13, 16)


@pytest.mark.parametrize(("height", "swept"), [(1.0, True), (2.3, False)])
def test_a_sweep_passes_under_a_neighbour_high_in_the_air(height, swept):
    lab = Lab([(0.5, 2.0), (1.5, 2.0)], **STILL, **{"mobs.armour": 0})
    lab.play(attack=True)
    lab.mobs["y"][1] = height
    lab.play()
    assert lab.mobs["health"][1] == 20 - swept


def test_a_stronger_hit_during_immunity_deals_the_difference_without_knock_back():
    lab = Lab([(0.5, 2.5)], **STILL, **{"mobs.armour": 0})
    lab.mobs["immune_ticks"], lab.mobs["last_hit"] = 6, 3
    lab.swing()
    assert (lab.mobs[0].health, lab.mobs[0].z, lab.mobs[0].immune_ticks) == (16, 2.5, 4)


def test_knock_back_keeps_half_of_the_velocity():
    lab = Lab([(0.5, 2.5)], **STILL)
    lab.play(attack=True)
    lab.mobs["vx"], lab.mobs["vz"] = 0.2, -0.2
    lab.play()
    assert (lab.mobs[0].x, lab.mobs[0].z) == approx((0.5 + 0.1, 2.5 - 0.1 + 0.4))


def test_hitting_and_being_hit_each_exhaust_the_player_by_0_1():
    lab = Lab([(0.5, 1.8)], **{"mobs.knockback_resistance": 1})
    lab.swing()
    lab.strike_once()
    assert lab.player.exhaustion == approx(0.2)


def test_a_click_shows_in_the_next_snapshot_and_the_mobs_flight_at_once():
    """As for the recorded sheep: a third of the first step, though no update was due."""
    lab = Lab([(0.5, 2.5)], **STILL)
    lab.mobs["clock"] = 0
    assert lab.play(attack=True, watch=lambda: lab.seen[0].health).tolist() == [20]
    lab.mobs["clock"] = 1
    rows = lab.play(8, lambda: (lab.seen[0].health, lab.seen[0].y))
    assert rows[0, 0] == approx(13.112)
    recorded = [0.12027, 0.24053, 0.43607, 0.63161, 0.82715, 0.85612, 0.88509, 0.91406]
    assert rows[:, 1] == approx(recorded, abs=3e-4)


def iron_duel():
    lab = Lab([(0.5, 2.5)], mission={"items": ["iron_sword"]}, **STILL)
    lab.mobs["armour"], lab.mobs["knockback_resistance"] = 15, 1
    return lab


def swing_after(lab, ticks):
    lab.player.charge, health = ticks - 1, lab.mobs[0].health
    lab.swing()
    return health - lab.mobs[0].health


@pytest.mark.parametrize(
    ("ticks", "lost"), [(5, 0.9424), (6, 1.124), (7, 1.3427), (8, 1.6017), (9, 1.9046), (11, 2.659)]
)
def test_an_iron_sword_on_iron_armour_as_recorded(ticks, lost):
    assert swing_after(iron_duel(), ticks) == approx(lost, abs=1e-4)


@pytest.mark.parametrize(("ticks", "lost"), [(8, 0.2014), (9, 0.4396)])
def test_during_immunity_the_difference_is_taken_before_armour_as_recorded(ticks, lost):
    lab = iron_duel()
    swing_after(lab, 7)
    assert swing_after(lab, ticks) == approx(lost, abs=1e-4)


def test_a_critical_punch_deals_1_5_or_0_5_on_top_of_a_plain_one():
    def punches(*falling):
        lab, lost = Lab([(0.5, 2.5)], mission={"items": []}, **STILL, **{"mobs.armour": 0}), []
        lab.mobs["knockback_resistance"] = 1
        for lab.player.fall_distance in falling:
            lost.append(swing_after(lab, 9))
        return lost

    assert (punches(0.2), punches(0, 0.2)) == ([1.5], [1, 0.5])


def test_ticks_7_to_11_of_a_jump_allow_a_critical_hit():
    def is_critical(ticks):
        lab = Lab([(0.5, 2.0)], **STILL, **{"mobs.armour": 0})
        lab.player.pitch = 40
        lab.play(ticks, jump=True)
        lab.swing()
        return lab.player.damage_dealt == 10.5

    assert [ticks for ticks in range(1, 13) if is_critical(ticks)] == [7, 8, 9, 10, 11]


def test_a_sprint_hit_launches_a_mob_at_0_7_and_ends_the_sprint():
    lab = Lab([(0.5, 2.5)], **STILL)
    lab.player.is_sprinting = True
    lab.swing()
    assert (lab.mobs[0].z - 2.5, lab.mobs[0].y) == approx((0.7, 0.4))


@pytest.mark.parametrize(
    ("item", "damage", "ticks"),
    [("iron_axe", 9, 22), ("diamond_pickaxe", 5, 17), ("stone_shovel", 3.5, 20), ("stick", 1, 5)],
)
def test_tools_have_their_own_damage_and_charge_and_do_not_sweep(item, damage, ticks):
    for wait, is_full in ((ticks, True), (ticks - 1, False)):
        mobs = [(0.5, 2.5), (1.5, 2.5)]
        lab = Lab(mobs, mission={"items": [item]}, **STILL, **{"mobs.armour": 0})
        assert (swing_after(lab, wait) == damage, lab.mobs[1].health) == (is_full, 20)


@pytest.mark.parametrize(("slot", "damage"), [(2, 7), (3, 9 * 0.2005)])
def test_taking_another_item_spends_the_charge_unless_it_is_the_same(slot, damage):
    items = ["diamond_sword", "diamond_sword", "diamond_axe"]
    lab = Lab([(0.5, 2.5)], mission={"items": items}, **STILL, **{"mobs.armour": 0})
    lab.play(hotbar=slot, attack=True)
    lab.play()
    assert lab.player.damage_dealt == approx(damage)


@pytest.mark.parametrize(("pitch", "hit"), [(0, False), (19, False), (21, True)])
def test_a_spider_two_blocks_off_needs_a_pitch_of_20_degrees(pitch, hit):
    lab = Lab([("Spider", 0.5, 0.5 + 2 - 1.4 + 0.7)], **STILL)  # to the far edge of its top
    lab.player.pitch = pitch
    lab.swing()
    assert (lab.player.damage_dealt > 0) == hit


@pytest.mark.parametrize(("block", "hit"), [("glass", False), ("torch", True)])
def test_a_block_stops_a_blow(block, hit):
    lab = Lab([(0.5, 2.5)], blocks=cuboid(block, 0, 1, 1), **STILL)
    lab.swing()
    assert (lab.player.damage_dealt > 0) == hit


@pytest.mark.parametrize(("difficulty", "left"), [("easy", 10), ("normal", 1), ("hard", 0)])
def test_starving_stops_by_difficulty(difficulty, left):
    lab = Lab(**STILL, **{"arena.difficulty": difficulty})
    lab.player.food = 0
    assert list(lab.losses(2000))[:2] == [80, 160]
    assert lab.causes() == {"HUNGER": 20 - left}
