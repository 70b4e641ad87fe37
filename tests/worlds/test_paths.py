"""How mobs find and follow paths, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from core.worlds.simulator.state import NOBODY, PLAYER
from tests.helpers import cuboid
from tests.worlds.lab import STILL, Lab

HARMLESS = {"mobs.damage": 0}


def path_of(lab):
    """The cells of the first mob's first path."""
    lab.provoke().play()
    mob = lab.mobs[0]
    return np.add(
        mob.path[: mob.waypoints], np.array([mob.path_x, mob.path_y, mob.path_z])
    ).tolist()


def arrives(lab, ticks=400):
    mob, player = lab.provoke().mobs[0], lab.player
    gaps = lab.play(ticks, lambda: math.dist((mob.x, mob.y, mob.z), (player.x, player.y, player.z)))
    return gaps.min() < 1.5


def test_beside_a_wall_a_zombie_goes_block_by_block_as_recorded():
    """The recorded pen, from tick 139, less 1,000 blocks on each axis."""
    wall = cuboid("stone", 0, (0, 2), (0, 30))
    lab = Lab([(1.5333335, 12.2609063, 7)], player=(1.5, 17.5, 0), blocks=wall).provoke()
    zombie = lab.mobs[0]
    rows = lab.play(17, lambda: (zombie.z, math.degrees(math.asin(-zombie.ahead_x))))[::2]
    yaws = [1.541, 1.5806, 1.744, 2.0289, 2.5406, 0.8129, 0.9112, 1.0534, 1.2834]
    assert rows[:, 1] == approx(yaws, abs=0.01)
    assert rows[[0, 4, 8], 0] == approx([12.31273, 13.15143, 14.06414], abs=1e-3)


def test_in_the_open_it_heads_straight_for_a_blocks_centre_and_loses_velocity_under_0_003():
    """The recorded pen, ticks 11 to 49: from 7.5 blocks, and a step under the usual 0.1142."""
    lab = Lab([(12, 10, 90)], player=(4.3, 10.8, 0)).provoke()
    zombie = lab.mobs[0]
    lab.play()
    wanted = math.atan2(10.5 - 10, 4.5 - 12)
    assert math.degrees(math.atan2(zombie.ahead_z, zombie.ahead_x) - wanted) == approx(0, abs=0.13)
    steps = lab.steps(38, of=zombie)[14:]
    assert 0.1137 <= steps.round(4).min() <= steps.round(4).max() <= 0.114


def test_a_path_is_a_shortest_staircase_round_a_wall():
    path = path_of(Lab([(0.5, 6.5)], blocks=cuboid("stone", (-2, 4), (0, 1), 3)))
    assert (path[0], path[-1], len(path)) == ([0, 0, 6], [0, 0, 0], 13)
    assert [-3, 0, 3] in path and (np.abs(np.diff(path, axis=0)).sum(axis=1) == 1).all()


@pytest.mark.parametrize(("half", "gets_round"), [(4, True), (14, False)])
def test_after_199_nodes_it_gives_up_and_waits_at_a_long_wall(half, gets_round):
    lab = Lab([(0.5, 6.5)], blocks=cuboid("stone", (-half, half), (0, 2), 3), **HARMLESS)
    assert arrives(lab) == gets_round
    assert gets_round or (lab.mobs[0].x // 1, lab.mobs[0].z // 1) == (0, 4)


def test_no_path_is_as_long_as_the_follow_range():
    assert len(path_of(Lab([("Creeper", 9.5, 9.5)]))) == 16


def test_a_path_may_lead_between_two_blocks_that_touch_at_a_corner():
    walls = cuboid("stone", (-20, 0), (0, 2), 3) + cuboid("stone", (1, 20), (0, 2), 2)
    lab = Lab([(1.5, 5.5)], blocks=walls, **HARMLESS)
    path = path_of(lab)
    assert path[path.index([1, 0, 3]) + 1] == [0, 0, 2]
    assert not arrives(lab)


@pytest.mark.parametrize(
    ("block", "y", "half", "crosses"),
    [
        ("water", -1, 2, False),
        ("water", -1, 8, True),
        ("magma", -1, 6, False),
        ("lava", -1, 5, False),
    ],
)
def test_a_costly_block_is_crossed_only_if_the_way_round_costs_more(block, y, half, crosses):
    path = path_of(Lab([(0.5, 6.5)], blocks=cuboid(block, (-half, half), y, 3)))
    (x,) = {x for x, _, z in path if z == 3}
    assert (abs(x) <= half, path[-1]) == (crosses, [0, 0, 0])
    assert crosses or abs(x) == half + 1  # the cell beside it costs nothing


def test_a_path_keeps_a_cell_clear_of_a_cactus():
    path = path_of(Lab([(0.5, 8.5)], blocks=cuboid("cactus", 0, 0, 4)))
    assert min(max(abs(x), abs(z - 4)) for x, _, z in path) == 2


@pytest.mark.parametrize(
    ("block", "top", "climbs"), [("stone", 0, True), ("stone", 1, False), ("fence", 0, False)]
)
def test_a_zombie_jumps_up_one_block_but_never_a_fence(block, top, climbs):
    lab = Lab([(0.5, 6.5)], blocks=cuboid(block, (-40, 40), (0, top), 3), **HARMLESS)
    assert arrives(lab) == climbs


@pytest.mark.parametrize(
    ("difficulty", "health", "deepest"),
    [("easy", 20, 8), ("normal", 20, 12), ("hard", 20, 16), ("normal", 9, 3)],
)
def test_the_drop_that_a_zombie_dares(difficulty, health, deepest):
    def dares(height):
        tower = cuboid("stone", 0, (0, height - 1), 3)
        lab = Lab(
            [("Zombie", 0.5, 3.5, 0, height)], blocks=tower, **{"arena.difficulty": difficulty}
        )
        lab.mobs["health"] = health
        return bool(path_of(lab))

    assert (dares(deepest), dares(deepest + 1)) == (True, False)


def test_a_remembered_path_is_not_given_to_a_mob_that_dares_less():
    tower = cuboid("stone", 0, (0, 7), 3)
    lab = Lab([("Zombie", 0.5, 3.5, 0, 8)] * 2, blocks=tower, **STILL)
    lab.mobs["health"][1] = 5
    lab.provoke().play()
    assert (lab.mobs["waypoints"] > 0).tolist() == [True, False]


def test_remembered_paths_change_no_episode():
    pillars = "".join(
        cuboid("stone", (x, x + 1), (0, 2), (z, z + 1)) for x in (-5, 3) for z in (-5, 3)
    )
    mobs = [(kind, x, 8.5) for x, kind in enumerate(("Zombie", "Spider", "Skeleton", "Creeper"))]
    remembering, forgetting = (
        Lab(mobs, blocks=pillars, mission={"mode": "Creative"}) for _ in "ab"
    )
    remembering.provoke().play(300, move=1, turn=0.3)
    forgetting.provoke().play(
        300, lambda: forgetting.world.state.work["keys"].fill(0), move=1, turn=0.3
    )
    assert remembering.seen.tobytes() == forgetting.seen.tobytes()


def test_a_spider_needs_a_gap_two_blocks_wide_and_one_high():
    def passes(gap, height):
        wall = cuboid("stone", (-30, 30), (0, 3), 3) + cuboid(
            "air", (0, gap - 1), (0, height - 1), 3
        )
        return min(z for _, _, z in path_of(Lab([("Spider", 0.5, 7.5)], blocks=wall))) < 3

    assert (passes(2, 1), passes(1, 3)) == (True, False)


def test_a_mob_that_is_stuck_drops_its_path_after_100_ticks():
    lab = Lab([(0.5, 60.5)], **STILL)
    zombie = lab.mobs[0]
    zombie.waypoints, zombie.way_x, zombie.way_z, zombie.checked_z = 1, 0.5, 70.5, 60.5
    assert lab.play(150, lambda: zombie.waypoints).argmin() + 1 == 101


@pytest.mark.parametrize(
    ("block", "top", "sees"),
    [
        ("stone", 1, False),
        ("glass", 1, False),
        ("stone", 0, True),
        ("fence", 0, True),
        ("web", 1, True),
    ],
)
def test_a_mob_notices_only_a_player_whom_it_can_see(block, top, sees):
    lab = Lab([(0.5, 6.5)], blocks=cuboid(block, (-2, 2), (0, top), 3), **STILL)
    lab.play(300)
    assert (lab.mobs[0].target == PLAYER) == sees


@pytest.mark.parametrize(("was_hit", "ticks"), [(False, 60), (True, 300)])
def test_an_unseen_target_is_kept_for_60_ticks_or_300_after_a_hit(was_hit, ticks):
    lab = Lab([(0.5, 2.5)], blocks=cuboid("stone", (-5, 5), (0, 3), -3), **STILL)
    lab.play(attack=was_hit)
    lab.play(200)
    lab.player.z = -6
    assert (lab.play(400, lambda: lab.mobs[0].target) != NOBODY).sum() == approx(ticks + 1, abs=2)


def test_a_strike_needs_no_sight():
    lab = Lab([(0.5, 1.9)], player=(0.5, 1, 0), blocks=cuboid("glass_pane", (-9, 9), (0, 2), 1))
    lab.mobs["z"], lab.player.z = 1.9, 1.1
    assert lab.provoke().losses(2) == {1: 3}
