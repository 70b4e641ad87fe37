"""What the link makes of observations, without sockets."""

import json

import pytest

from core.api import load_experiment
from core.worlds.contract import Status
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.fight_tracker import FightTracker
from core.worlds.minecraft.observation import Observation
from tests.helpers import mission_with


def entity(name, key, life=20):
    return {"name": name, "id": key, "x": 1, "y": 4, "z": 2} | (
        {} if life is None else {"life": life}
    )


def seen(time=None, life=20, mob=20, extras=(), **stats):
    entities = [entity("Fighter", "p", life), *extras] + [entity("Zombie", "z", mob)] * (
        mob is not None
    )
    return Observation.read(json.dumps({"zombie_arena": entities, "TotalTime": time, **stats}))


def tracker(scale=1, **settings):
    result = FightTracker(load_experiment("one-zombie", settings), "Fighter", ["z"], scale)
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
    judge.note_swing()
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
    return FightTracker(load_experiment(mission), "Fighter", ["z"], 1)


def test_a_mob_that_burns_far_away_earns_nothing_however_the_player_swings(tmp_path):
    judge = daylight_tracker(tmp_path, "Zombie")
    for life in range(20, -1, -1):
        judge.note_swing()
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
