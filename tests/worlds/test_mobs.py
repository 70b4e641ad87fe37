"""Each kind of mob, bows, shields and spawners, against recordings and the rules on paper."""

import math

import numpy as np
import pytest
from pytest import approx

from core.kinds.mobs import ARROW, MOB_NAMES
from core.worlds.simulator.state import NOBODY, PLAYER, MobGoal
from tests.helpers import cuboid, room
from tests.worlds.lab import STILL, Lab

BOWS, BOW, SHIELD = {"mobs.bows": True}, {"items": ["bow", "arrow"]}, {"player.shield": True}
SPAWNING = {"conditions": "<AllowSpawning>true</AllowSpawning>"}


def pinned(lab):
    """A watch that keeps the player in place and in health, and gives what they had lost."""

    def watch():
        lost, lab.player.health = 20 - lab.player.health, 20
        lab.hold_player()
        return lost

    return watch


def fastest_step(lab, ticks):
    """The fastest that any mob keeps up for six ticks."""
    places = lab.play(ticks, lambda: (lab.mobs["x"].copy(), lab.mobs["z"].copy()))
    return np.hypot(*(places[6:] - places[:-6]).transpose(1, 0, 2)).max() / 6


@pytest.mark.parametrize(
    ("kind", "step", "damage", "reach"),
    [
        ("Husk", 0.114, 3, 1.43),
        ("ZombieVillager", 0.114, 3, 1.43),
        ("PigZombie", 0.169, 5, 1.43),
        ("Skeleton", 0.194, 2, 1.43),
        ("Spider", 0.194, 2, 2.145),
        ("CaveSpider", 0.194, 2, 2.145),
        ("Silverfish", 0.135, 1, 1.114),
        ("Endermite", 0.135, 2, 1.114),
    ],
)
def test_a_kinds_pace_blow_and_reach(kind, step, damage, reach):
    assert fastest_step(Lab([(kind, 0.5, 14.5, 180)]).provoke(), 35) == approx(step, abs=1e-3)
    for distance, lost in ((reach - 0.01, {1: damage}), (reach + 0.01, {})):
        lab = Lab([(kind, 0.5, 0.5 + distance, 180)], seed=1, **{"mobs.speed": 0})
        assert lab.provoke().losses(1) == lost


@pytest.mark.parametrize(("distance", "strikes"), [(1.298, True), (1.487, False)])
def test_an_unarmed_skeleton_strikes_from_the_recorded_distance(distance, strikes):
    lab = Lab([("Skeleton", 0.5, 0.5 + distance)], **{"mobs.speed": 0, "arena.difficulty": "easy"})
    assert lab.provoke().losses(5) == ({1: 2} if strikes else {})


@pytest.mark.parametrize(
    ("kind", "wandering", "panicking"),
    [
        ("Creeper", 0.086, None),
        ("Sheep", 0.114, 0.178),
        ("Pig", 0.135, 0.211),
        ("Cow", 0.086, 0.345),
        ("Chicken", 0.135, 0.264),
        ("Villager", 0.194, None),
    ],
)
def test_wandering_and_panic_steps(kind, wandering, panicking):
    """Recorded: the creeper's, and the sheep's two."""
    lab = Lab([(kind, x, 90.5) for x in range(-240, 240, 60)])
    assert fastest_step(lab, 600) == approx(wandering, abs=1e-3)
    lab.mobs["hurt_by"] = PLAYER
    is_panicking = (lab.play(3, lambda: lab.mobs["goal"].copy()) == MobGoal.PANIC).any()
    assert is_panicking == bool(panicking)
    if panicking:
        assert fastest_step(lab, 90) == approx(panicking, abs=6e-3)
        lab.play(150)
        assert MobGoal.PANIC not in lab.mobs["goal"]


def test_pigmen_are_neutral_until_one_is_hit_and_call_only_their_own_kind():
    lab = Lab([("PigZombie", 0.5, 2.5), ("PigZombie", 9, 9), ("Zombie", 30, 30)], **STILL)
    lab.play(300)
    assert lab.mobs["target"].tolist() == [NOBODY] * 3
    lab.play(attack=True)
    lab.mobs["clock"] = [0, 1, 1]
    lab.play()
    assert lab.mobs["target"].tolist() == [PLAYER, PLAYER, NOBODY]


@pytest.mark.parametrize(("lamp_height", "hunts"), [(3, False), (4, True)])
def test_a_spider_picks_a_target_only_in_light_of_11_or_less(lamp_height, hunts):
    lab = Lab([("Spider", 0.5, 8.5)], blocks=cuboid("glowstone", 0, lamp_height, 8), **STILL)
    lab.play(300)
    assert (lab.mobs[0].target == PLAYER) == hunts


def test_by_day_a_spider_takes_revenge_and_calms_down_after_about_100_ticks():
    lab = Lab(
        [("Spider", 12 * math.cos(n), 12 * math.sin(n)) for n in range(99)],
        mission={"time": 6000},
        **STILL,
    )
    lab.mobs["hurt_by"] = PLAYER
    angry = lab.play(600, lambda: (lab.mobs["target"] == PLAYER).mean())
    assert angry.sum() == approx(100, abs=25)


def test_a_spider_leaps_from_2_to_4_blocks():
    def leaps(distance):
        lab = Lab([("Spider", 0.5, 0.5 + distance)], **STILL).provoke()
        flight = lab.play(90, lambda: (lab.mobs[0].y, 0.5 + distance - lab.mobs[0].z))
        return flight[flight[:, 0] > 0][:1].tolist()

    assert (leaps(1.9), leaps(3), leaps(4.1)) == ([], [approx([0.4, 0.4])], [])


def test_a_spider_climbs_a_wall_at_0_118_a_tick():
    lab = Lab([("Spider", 0.5, 7.5)], blocks=cuboid("stone", (-40, 40), (0, 3), 3)).provoke()
    heights = lab.play(200, lambda: lab.mobs[0].y)
    assert np.median(np.diff(heights[: heights.argmax()][-20:])) == approx(0.1176)
    assert heights.max() >= 4 and lab.player.health < 20


@pytest.mark.parametrize(("difficulty", "poison"), [("easy", 0), ("normal", 5), ("hard", 12)])
def test_a_cave_spiders_bite_poisons_by_difficulty(difficulty, poison):
    lab = Lab([("CaveSpider", 0.5, 2)], **{"arena.difficulty": difficulty})
    lab.strike_once()
    lab.play(400)
    assert lab.causes().get("POISON", 0) == poison


def test_a_creeper_halts_and_blows_up_30_ticks_later_as_recorded():
    """Recorded: it halted 2.451 blocks away. That depends on the tick of its goal check."""
    halts = []
    for start in (10.5, 10.635, 10.77):
        lab = Lab([("Creeper", 0.5, start, 180)]).provoke()
        creeper = lab.mobs[0]
        goals, healths = lab.play(120, lambda c=creeper: (c.goal, c.health)).T
        assert healths.argmin() - (goals == MobGoal.SWELL).argmax() + 1 == 30
        assert (lab.seen[0].present, lab.player.kills) == (False, 0)
        halts.append(creeper.z - 0.5)
    assert min(halts) - 0.07 < 2.451 < max(halts)


def blast_at(x, z, blocks="", others=(), **settings):
    lab = Lab([("Creeper", x, z), *others], blocks=blocks, **STILL | settings).provoke()
    lab.mobs["fuse"][0], lab.player.health = 29, 100
    return lab


@pytest.mark.parametrize(
    ("distance", "damage"), [(1, 33), (2, 24), (3, 16), (4, 10), (5, 5), (6, 0)]
)
def test_a_blasts_damage_in_the_open(distance, damage):
    assert sum(blast_at(0.5, 0.5 + distance).losses(1).values()) == damage


def test_a_blasts_impulse_is_as_recorded():
    lab = blast_at(0.5693359375, 2.9501953125)
    lab.player.knockback_resistance = 1
    lab.play()
    flown = (lab.player.x - 0.5, lab.player.y + 0.0784, lab.player.z - 0.5)
    assert flown == approx((-0.014, 0.3261, -0.4932), abs=1e-4)


def test_a_blast_hurts_other_mobs_and_cover_lessens_it():
    lab = blast_at(0.5, 3.5, cuboid("stone_slab", (-2, 2), 0, 1), [("Pig", 3.5, 3.5)])
    lab.play()
    assert 1 < lab.causes()["BLAST"] < 16
    assert (lab.causes(lab.mobs[1]), lab.player.damage_dealt) == ({"BLAST": 10}, 0)


def test_a_fuse_unwinds_beyond_7_blocks():
    lab = blast_at(0.5, 7.6)
    assert lab.play(29, lambda: lab.mobs[0].fuse).tolist() == [*range(28, -1, -1)]


def test_an_arrow_flies_and_sticks_as_recorded():
    def flown(speed, ticks, blocks=""):
        lab = Lab(player=(0.5, 9.5, 0), blocks=blocks, mission=BOW)
        arrow = lab.arrows[0]
        arrow.x, arrow.y, arrow.z, arrow.vx, arrow.is_flying = 2.5, 3, 2.5, speed, True
        flying = lab.play(ticks, lambda: arrow.is_flying)
        return arrow.x, arrow.y, flying.sum()

    assert flown(1.5, 11) == approx((2.5 + 15.699, 3 - 2.669, 11), abs=1e-3)
    assert flown(2, 9, cuboid("stone", 15, (0, 5), 2)) == approx((14.95059, 2.14391, 6), abs=1e-4)


def shoot(lab, ticks):
    lab.play(ticks, use=True)
    lab.play(2)


@pytest.mark.parametrize(
    ("ticks", "power"), [(2, 0), (5, 0.1875), (10, 0.417), (15, 0.688), (30, 1)]
)
def test_a_bows_power_follows_the_draw(ticks, power):
    lab = Lab(mission=BOW)
    shoot(lab, ticks)
    assert lab.arrows[0].vz / 0.99 == approx(3 * power, rel=0.03)
    assert (lab.player.arrows, lab.seen[1].present) == (64 - (power > 0), power > 0)
    assert lab.seen[1].kind == ARROW


def test_a_full_draw_deals_6_to_10_and_needs_an_arrow():
    lab = Lab([(0.5, 8.5)], mission=BOW, **STILL, **{"mobs.health": 1000, "mobs.armour": 0})
    lab.mobs["knockback_resistance"], dealt = 1, [0]
    for _ in range(70):
        shoot(lab, 20)
        lab.play(4)
        dealt.append(lab.player.damage_dealt)
    hits = np.diff(dealt)
    assert (set(hits[:64]), set(hits[64:])) == ({6, 7, 8, 9, 10}, {0})


def test_using_an_item_slows_to_0_043_and_discards_clicks():
    lab = Lab([(0.5, 4.5)], **STILL, **SHIELD)
    assert lab.steps(30, move=1, use=True)[-1] == approx(0.043, abs=3e-4)
    lab.play(3, use=True, attack=True)
    assert lab.player.damage_dealt == 0


@pytest.mark.parametrize(("held", "yaw", "blocks"), [(5, 80, True), (4, 0, False), (5, 100, False)])
def test_a_shield_blocks_from_its_5th_tick_and_from_the_front(held, yaw, blocks):
    lab = Lab([(0.5, 60)], player=(0.5, 0.5, yaw), **SHIELD, **{"mobs.speed": 0})
    lab.play(held, use=True)
    lab.mobs["z"] = 1.8
    assert bool(lab.provoke().losses(1, use=True)) != blocks
    assert lab.mobs[0].z - 1.8 == approx(0.5 * blocks)


def test_a_shield_stops_arrows_and_blasts_but_not_a_blasts_impulse():
    lab = Lab([("Skeleton", 0.5, 6.5, 180)], **STILL, **BOWS, **SHIELD).provoke()
    assert not lab.losses(300, use=True) and lab.losses(300)
    lab = blast_at(0.5, 2.5, **SHIELD)
    lab.player.is_blocking = True
    assert not lab.losses(1, use=True) and lab.player.z < 0.1


@pytest.mark.parametrize(("difficulty", "gap"), [("normal", 60), ("hard", 40)])
def test_a_skeleton_shoots_after_20_ticks_and_then_regularly_for_3_to_5(difficulty, gap):
    lab = Lab([("Skeleton", 0.5, 5.5, 180)], **STILL, **BOWS, **{"arena.difficulty": difficulty})
    lab.provoke()
    watch = pinned(lab)
    lost, ages = lab.play(2000, lambda: (watch(), lab.arrows[0].age)).T
    shots = np.flatnonzero(ages == 1)
    assert (shots[0], set(np.diff(shots))) == (20, {gap})
    assert set(lost[lost > 0]) <= {3, 4, 5} and (lost > 0).sum() > 0.9 * len(shots)


def test_a_skeleton_does_not_lead_so_a_sidestep_dodges():
    lab = Lab([("Skeleton", 0.5, 12.5, 180)], **STILL, **BOWS).provoke()
    lab.play(10, strafe=-1)
    assert not lab.losses(30, strafe=-1) and lab.arrows[0].age > 5


def test_a_skeleton_strafes_at_0_095_between_7_5_and_13_blocks():
    lab = Lab([("Skeleton", 0.5, 14.5, 180)], **BOWS).provoke()
    skeleton, watch = lab.mobs[0], pinned(lab)
    places = lab.play(3000, lambda: (watch(), skeleton.x - 0.5, skeleton.z - 0.5))[40:, 1:]
    distances, steps = np.hypot(*places.T), np.hypot(*np.diff(places, axis=0).T)
    assert np.median(steps) == approx(0.095, abs=1e-3)
    assert (distances.min(), distances.max()) == approx((7.5, 13), abs=0.25)


def test_a_skeleton_holds_its_shot_while_it_cannot_see():
    wall = cuboid("stone", (-40, 40), (0, 3), 3)
    lab = Lab([("Skeleton", 0.5, 6.5)], blocks=wall, **BOWS).provoke()
    assert not lab.play(200, lambda: lab.arrows[0].is_flying).any()


def test_a_mob_that_a_skeleton_hits_turns_on_it_and_the_player_gets_no_credit():
    lab = Lab([("Skeleton", 0.5, 8.5, 180), ("Zombie", 0.5, 6.5)], **STILL, **BOWS).provoke()
    lab.play(30)
    assert (lab.mobs[1].target, list(lab.causes(lab.mobs[1]))) == (0, ["ARROW"])
    assert lab.player.damage_dealt == 0


def test_a_zombie_hunts_a_villager_who_flees():
    lab = Lab([(0.5, 60.5), ("Villager", 0.5, 64.5)])
    lab.play(60)
    assert lab.mobs[0].target == 1 and lab.mobs[1].z > 66
    cornered = Lab(
        [(0.5, 1.5), ("Villager", -1.5, -1.5)], blocks=room(2), mission={"mode": "Creative"}
    )
    cornered.play(2000)
    assert cornered.causes(cornered.mobs[1]) == {"BLOW": 20}


def spawner(kind, z=8, blocks=""):
    drawn = cuboid("mob_spawner", 0, -1, z, variant=kind) + blocks
    return Lab([], blocks=drawn, mission=SPAWNING | {"mode": "Creative"})


def test_a_spawner_tries_after_20_ticks_and_then_every_200_to_799():
    lab, times, kinds = spawner("Skeleton"), [], set()
    for tick in range(1, 20_000):
        lab.play()
        if (new := lab.mobs["health"] > 0).any():
            assert np.abs([lab.mobs["x"][new] - 0.5, lab.mobs["z"][new] - 8.5]).max() < 4
            assert new.sum() <= 4 and lab.mobs["has_bow"][new].all()
            times, kinds = [*times, tick], kinds | {*lab.seen["kind"][: len(new)][new]}
            lab.mobs["health"] = 0
    assert 21 <= times[0] <= 30 and 200 < np.diff(times).min() < np.diff(times).max() < 815
    assert kinds == {MOB_NAMES.index("Skeleton")}


@pytest.mark.parametrize(
    ("z", "roof", "spawns"), [(15, "stone", True), (17, "stone", False), (8, "glowstone", False)]
)
def test_a_spawner_needs_the_player_within_16_blocks_and_darkness(z, roof, spawns):
    lab = spawner("Zombie", z, cuboid(roof, (-9, 9), 3, (0, 25)))
    lab.play(100)
    assert lab.seen["present"].any() == spawns


def test_a_spawner_stops_at_6_of_its_kind_nearby_and_its_endermites_last_2400_ticks():
    lab = spawner("Endermite", 2, room(3) + cuboid("mob_spawner", 0, -1, 0, variant="Endermite"))
    living, ages = lab.play(6000, lambda: ((lab.mobs["health"] > 0).sum(), lab.mobs["age"].max())).T
    assert (living.max(), ages.max()) == (6, 2400)


def test_the_player_outranks_a_villager():
    lab = Lab([*[(x, 6.5) for x in range(-10, 10)], ("Villager", 0.5, 25.5)], **STILL)
    lab.play(300)
    assert set(lab.mobs["target"][:20]) == {PLAYER}
