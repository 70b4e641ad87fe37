"""What the link makes of observations, without sockets."""

import json
from contextlib import nullcontext

import pytest

from core.api import load_experiment
from core.records import table
from core.worlds.contract import Controls, Status
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.fight_tracker import FightTracker
from core.worlds.minecraft.observation import Observation
from tests.helpers import creature, cuboid, experiment_of, mission_with

SWING, DRAW, REST = table(Controls, 3)
SWING.attack = DRAW.use = True


def entity(name, key, life=20):
    return {"name": name, "id": key, "x": 1, "y": 4, "z": 2} | (
        {} if life is None else {"life": life}
    )


def seen(time=None, life=20, mob=20, extras=(), **stats):
    entities = [entity("Fighter", "p", life), *extras] + [entity("Zombie", "z", mob)] * (
        mob is not None
    )
    return Observation.read(
        json.dumps({"zombie_arena": entities, "TotalTime": time, **stats}).encode()
    )


def tracker(scale=1, **settings):
    result = FightTracker(load_experiment("one-zombie", settings), "Fighter", {"z": 0}, scale)
    result.observe(seen(9000, DamageTaken=12340, MobsKilled=57))
    return result


def test_the_clock_may_repeat_skip_or_be_missing():
    judge, ticks = tracker(), []
    for time in (9001, 9001, 9004, None, 9003, 9007):
        judge.observe(seen(time))
        ticks.append(judge.player.tick)
    assert ticks == [1, 1, 4, 5, 5, 7]


def test_a_kill_counts_once_whatever_the_statistics_and_drops_say():
    judge = tracker(scale=4)
    judge.note(SWING)
    judge.observe(
        seen(
            9001,
            mob=0,
            extras=[entity("XPOrb", "o", None), entity("Zombie", "old", 0)],
            MobsKilled=58,
        )
    )
    assert (judge.player.status, judge.player.kills, judge.player.damage_dealt) == (
        Status.WIN,
        1,
        80,
    )


@pytest.mark.parametrize(
    "frame", [b"{}", b'{"Life": 0}', b'{"zombie_arena": []}', b"{", b"[1]", b"\xff"]
)
def test_a_partial_or_malformed_observation_is_no_death(frame):
    judge = tracker()
    assert not judge.observe(Observation.read(frame))
    assert (judge.player.status, judge.player.health) == (Status.FIGHTING, 20)


def test_a_mob_that_vanishes_is_a_fault_and_no_kill():
    judge = tracker()
    for _ in range(20):
        judge.observe(seen(mob=None))
    with pytest.raises(Fault, match="a living mob is missing"):
        judge.observe(seen(mob=None))
    assert (judge.player.status, judge.player.kills) == (Status.FIGHTING, 0)


def test_a_mob_that_dies_without_a_swing_is_a_fault():
    with pytest.raises(Fault, match="not by the player"):
        tracker().observe(seen(9001, mob=0))


def test_a_wound_that_healing_hides_still_counts():
    judge = tracker(**{"player.regeneration": True})
    judge.observe(seen(9001, life=18, DamageTaken=12370))
    assert judge.player.damage_taken == 3


def daylight_tracker(tmp_path, kind):
    mission = mission_with(
        tmp_path, ("18000", "6000"), ('y2="7"', 'y2="8"'), ('"Zombie"', f'"{kind}"')
    )
    return FightTracker(load_experiment(mission), "Fighter", {"z": 0}, 1)


def test_a_mob_that_burns_far_away_earns_nothing_however_the_player_swings(tmp_path):
    judge = daylight_tracker(tmp_path, "Zombie")
    for life in (*range(20, 0, -1), 0, 0, 0, 0):
        judge.note(SWING)
        judge.observe(seen(mob=None, extras=[entity("Zombie", "z", life) | {"x": 9}]))
    assert (judge.player.status, judge.player.kills, judge.player.damage_dealt) == (
        Status.WIN,
        0,
        0,
    )


def test_a_creeper_that_blows_up_is_gone_and_no_kill(tmp_path):
    judge = daylight_tracker(tmp_path, "Creeper")
    judge.observe(seen(mob=None, extras=[entity("Creeper", "z")]))
    for _ in range(22):
        judge.observe(seen(life=4, mob=None))
    assert (judge.player.status, judge.player.kills, judge.player.damage_taken) == (
        Status.WIN,
        0,
        16,
    )


def test_a_snapshot_has_each_pose_with_heights_above_the_floor():
    judge = tracker()
    pose = {"x": -3, "y": 4.5, "z": 7, "yaw": 30}
    assert judge.observe(seen(9001, life=17, mob=None, extras=[entity("Zombie", "z") | pose]))
    assert judge.snapshot.mobs[0][0].item() == (-3, 0.5, 7, 30, 20, True, False, 0, 0)
    assert judge.player.item() == (1, 0, 2, 0, 17, 1, Status.FIGHTING, 3, 0, 0, 0, 0)


@pytest.mark.parametrize(("jump", "is_fault"), [(40, False), (41, True), (-41, True)])
def test_the_clock_may_jump_by_40_ticks(jump, is_fault):
    with pytest.raises(Fault, match=f"jumped by {jump} ") if is_fault else nullcontext():
        assert tracker().observe(seen(9000 + jump))


@pytest.mark.parametrize(("later", "is_fault"), [(30, False), (31, True)])
def test_a_wound_is_the_players_for_30_observations_after_a_swing(later, is_fault):
    judge = tracker()
    judge.note(SWING)
    for _ in range(later - 1):
        judge.observe(seen())
    with pytest.raises(Fault) if is_fault else nullcontext():
        judge.observe(seen(mob=13))
    assert (judge.player.damage_dealt, judge.player.kills) == (0 if is_fault else 7, 0)


@pytest.mark.parametrize(
    ("later", "z", "left", "counted", "dealt"),
    [
        (12, 4, 13, 70, 7),  # however late the blow lands
        (2, 4, 13, 0, 0),  # something else hurt it just after a miss
        (2, 4, 12, 70, 7),  # a blow and a burn in one tick
        (2, 9, 12, 70, 0),  # too far away to have had a share of the blow
    ],
)
def test_in_sunlight_a_wound_is_the_players_as_far_as_the_server_counts_it(
    later, z, left, counted, dealt, tmp_path
):
    judge = daylight_tracker(tmp_path, "Zombie")
    judge.note(SWING)
    for life, count in [(20, 0)] * (later - 1) + [(left, 0), (left, counted)]:
        zombie = entity("Zombie", "z", life) | {"z": z}
        judge.observe(seen(mob=None, extras=[zombie], DamageDealt=count))
    assert judge.player.damage_dealt == dealt


def test_a_sweep_counts_with_its_blow_and_nothing_counts_after_the_end():
    drawing = cuboid("lava", 1, -1, 9) + creature("Zombie", 1, 3) + creature("Zombie", 2, 3)
    judge = FightTracker(experiment_of(drawing), "Fighter", {"z": 0, "y": 1}, 1)
    for own, struck, swept, count in ((20, 5, 0.5, 0), (20, 0, 0, 0), (0, 0, 0, 50)):
        judge.note(SWING)
        judge.observe(seen(None, own, struck, [entity("Zombie", "y", swept)], DamageDealt=count))
    player = judge.player
    assert (player.status, player.kills, player.damage_dealt, player.health) == (1, 2, 5.5, 20)


def test_how_a_fight_ends():
    timed = tracker(**{"arena.time_limit": 0.1})
    statuses = [(timed.observe(seen(time)), timed.player.status)[1] for time in (9001, 9002)]
    assert statuses == [Status.FIGHTING, Status.TIMEOUT]

    both, unseen = tracker(), tracker()
    both.note(SWING)
    both.observe(seen(9001, life=-2, mob=0))
    unseen.observe(seen(9001, life=5))
    unseen.note_death()
    for judge in (both, unseen):
        assert (judge.player.status, judge.player.health, judge.player.damage_taken) == (
            Status.DEATH,
            0,
            20,
        )


def test_a_corpse_is_present_only_while_it_is_seen():
    judge = FightTracker(
        load_experiment("horde", {"mobs.count": 2}), "Fighter", {"z": 0, "y": 1}, 1
    )
    present = []
    for other in ([entity("Zombie", "y")], [entity("Zombie", "y", 0)], *[[]] * 25):
        judge.note(SWING)
        judge.observe(seen(extras=other))
        present.append(judge.snapshot.mobs[0]["present"].tolist())
    assert present[:3] == [[True, True], [True, True], [True, False]]


def test_a_mob_that_joins_and_a_player_who_is_missing_are_faults():
    with pytest.raises(Fault, match="another mob joined"):
        tracker().observe(seen(extras=[entity("Spider", "s")]))
    judge = tracker()
    with pytest.raises(Fault, match="the player is missing"):
        for _ in range(21):
            judge.observe(None)


@pytest.mark.parametrize(("has_shot", "dealt"), [(True, 8), (False, 0)])
def test_an_arrow_is_followed_until_it_hits_and_is_the_players_only_after_a_release(
    has_shot, dealt
):
    judge = FightTracker(
        experiment_of(creature("Zombie", 1, 12), items=["bow", "arrow"]), "Fighter", {"z": 0}, 1
    )

    def see(z, life=20):
        arrows = [entity("Arrow", "a", None) | {"y": 5.5, "z": z, "motionZ": 3}] * (z is not None)
        judge.observe(seen(mob=None, extras=[entity("Zombie", "z", life) | {"z": 12}, *arrows]))
        return judge.snapshot.mobs[0][1].item()

    see(None)
    for controls in (DRAW, REST) if has_shot else ():
        judge.note(controls)
    assert [see(z)[:3] for z in (5, 8, 11)] == [(1, 1.5, 5), (1, 1.5, 8), (1, 1.5, 11)]
    assert (see(None, 12)[5], judge.player.damage_dealt) == (False, dealt)
    assert [see(z)[5] for z in (30, 30)] == [True, False]  # it is stuck, whatever its motion says


@pytest.mark.parametrize(("counted", "dealt"), [(29, 2.94), (0, 0)])
def test_a_wound_that_lava_would_explain_waits_for_the_servers_count_of_blows(counted, dealt):
    experiment = experiment_of(cuboid("lava", 1, -1, 4) + creature("Zombie", 1, 3))
    judge = FightTracker(experiment, "Fighter", {"z": 0}, 1)
    for life, statistic in ((20, 500), (17.06, 500), (17.06, 500 + counted)):
        judge.note(SWING)
        assert judge.player.damage_dealt == 0
        judge.observe(seen(mob=life, DamageDealt=statistic))
    assert judge.player.damage_dealt == pytest.approx(dealt)


@pytest.mark.parametrize(("counted", "kills"), [(20, 1), (0, 0)])
def test_a_win_waits_to_learn_whether_the_player_or_the_lava_killed(counted, kills):
    experiment = experiment_of(cuboid("lava", 1, -1, 4) + creature("Zombie", 1, 3))
    judge, statuses = FightTracker(experiment, "Fighter", {"z": 0}, 1), []
    for life, statistic in ((2, 0), (0, 0), (0, counted), (0, counted), (0, counted)):
        judge.note(SWING)
        judge.observe(seen(mob=life, DamageDealt=statistic))
        statuses.append(judge.player.status)
    assert (statuses.index(Status.WIN), judge.player.kills) == (2 if kills else 4, kills)


def test_a_clock_that_stands_for_20_observations_is_a_pause():
    judge = tracker()
    for _ in range(19):
        judge.observe(seen(9000))
    with pytest.raises(Fault, match="paused"):
        judge.observe(seen(9000))


def test_the_server_may_have_the_player_up_to_a_block_from_where_they_have_been():
    judge = tracker()
    judge.observe(seen(9001, XPos=1.9, ZPos=2))
    with pytest.raises(Fault, match="the server has the player in another place"):
        judge.observe(seen(9002, XPos=2.1, ZPos=2))


def test_the_servers_count_is_scaled_as_the_boss_is():
    experiment = experiment_of(creature("Zombie", 1, 3) + creature("Boat", 5, 5))
    judge = FightTracker(experiment, "Fighter", {"z": 0}, 4)
    for life, count in ((5, 0), (0, 0), (0, 50)):
        judge.note(SWING)
        judge.observe(seen(mob=life, DamageDealt=count))
    assert (judge.player.kills, judge.player.damage_dealt) == (1, 20)


def test_a_place_outside_any_world_makes_an_observation_malformed():
    assert seen(YPos=3e7) is not None
    assert seen(YPos=1e308) is None
    assert seen(extras=[entity("Pig", "p") | {"x": -1e308}]) is None
