"""What the link tells the game, word for word, and what it checks before a fight begins."""

import asyncio

import pytest

from core.api import load_experiment
from core.experiment.places import Pose, Spawn
from core.records import table
from core.worlds.contract import Controls
from core.worlds.minecraft.command_encoder import CommandEncoder
from core.worlds.minecraft.episode_start import EpisodeStart
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.limits import scale_boss
from core.worlds.minecraft.observation import Observation
from core.worlds.minecraft.setup_commands import SetupCommands
from tests.helpers import creature, experiment_of

START, ZOMBIE = Spawn("", Pose(1.5, -2, 90), 4), Spawn("Zombie", Pose(7, 8, -45), 4)


def test_only_changed_controls_are_sent_and_a_swing_is_one_click():
    encoder, (controls,) = CommandEncoder(180), table(Controls, 1)
    controls.move, controls.turn = 1, -0.5
    assert encoder.commands(controls) == ["move 1", "turn -0.5"]
    assert encoder.commands(controls) == []
    controls.move, controls.attack, controls.set_yaw, controls.yaw = 0, True, True, -90
    assert encoder.commands(controls) == ["move 0", "setYaw 270.000", "attack 1", "attack 0"]
    controls.attack = False
    assert [len(encoder.commands(controls)) for _ in range(4)] == [0, 1, 0, 1]


def test_the_duel_is_set_up_at_a_quarter_of_its_health_and_damage():
    setup = SetupCommands(load_experiment("boss-duel", {"player.armour": "iron"}))
    chat = [line.removeprefix("chat ") for line in setup.rules_and_gear + setup.summon({0: ZOMBIE})]
    assert chat == [
        "/gamerule sendCommandFeedback false",
        "/gamerule naturalRegeneration false",
        "/gamerule doMobLoot false",
        "/gamerule keepInventory true",
        "/gamerule doMobSpawning false",
        "/gamerule mobGriefing false",
        "/gamerule doFireTick false",
        "/difficulty normal",
        *(f"/gamerule {name}" for name in setup.game_rules),
        "hotbar.1 1",
        "hotbar.1 0",
        "/effect @p clear",
        "/replaceitem entity @p slot.hotbar.0 diamond_sword 1 0 "
        "{Unbreakable:1,ench:[{id:16,lvl:85}]}",
        "/replaceitem entity @p slot.armor.feet iron_boots 1 0 {Unbreakable:1}",
        "/replaceitem entity @p slot.armor.legs iron_leggings 1 0 {Unbreakable:1}",
        "/replaceitem entity @p slot.armor.chest iron_chestplate 1 0 {Unbreakable:1}",
        "/replaceitem entity @p slot.armor.head iron_helmet 1 0 {Unbreakable:1}",
        "/summon zombie 7.000 4.000 8.000 {Rotation:[-45.0f,0f],PersistenceRequired:1}",
        *(
            f"/entitydata @e[type=zombie] {{Attributes:[{{Name:generic.{name},Base:{base:f}}}]}}"
            for name, base in (("attackDamage", 7), ("knockbackResistance", 1), ("maxHealth", 875))
        ),
        "/entitydata @e[type=zombie] {Health:875.000000f}",
    ]
    assert setup.place_player(START)[:4] == [
        "turn 0",
        "tp 1.500 4.000 -2.000",
        "setYaw 90.000",
        "setPitch 0",
    ]


def test_a_plain_fight_is_not_scaled():
    setup = SetupCommands(load_experiment("horde"))
    assert (setup.scale, len(setup.summon({0: ZOMBIE}))) == (1, 1)
    assert setup.rules_and_gear[-1].endswith("hotbar.0 diamond_sword 1 0 {Unbreakable:1}")
    assert scale_boss(load_experiment("horde", {"mobs.health": 1024})) == (1, 0)


def test_turning_is_sent_in_the_missions_units_and_a_slowed_sidestep_every_tick():
    encoder, (controls,) = CommandEncoder(720), table(Controls, 1)
    controls.turn, controls.pitch, controls.strafe, controls.use, controls.hotbar = (
        1,
        -4,
        1,
        True,
        2,
    )
    first = ["strafe 1", "turn 0.25", "pitch -1", "use 1", "hotbar.2 1", "hotbar.2 0"]
    assert (encoder.commands(controls), encoder.commands(controls)) == (first, ["strafe 1"])
    controls.use = False
    assert (encoder.commands(controls), encoder.commands(controls)) == (["use 0", "strafe 1"], [])


def test_a_shield_arrows_and_skeletons_bows_are_handed_out():
    drawn = creature("Skeleton", 3, 3) + creature("Pig", 5, 5)
    settings = {"mobs.bows": True, "mobs.speed": 0.1, "player.arrows": 70}
    setup = SetupCommands(experiment_of(drawn, settings, items=["bow", "shield"]))
    assert [line.split("@p ")[1] for line in setup.rules_and_gear if "@p" in line] == [
        "clear",
        "arrow",
        "slot.hotbar.0 bow 1 0 {Unbreakable:1}",
        "slot.hotbar.1 air 1",
        "slot.weapon.offhand shield 1 0 {Unbreakable:1}",
        "slot.inventory.0 arrow 64",
        "slot.inventory.1 arrow 6",
    ]
    skeleton, speed, pig = setup.summon(dict(enumerate(mob.start for mob in setup.fight.mobs)))
    assert skeleton.endswith(',HandItems:[{id:"minecraft:bow",Count:1b},{}]}')
    assert "@e[type=skeleton]" in speed and pig.startswith("chat /summon pig")


def start_with(player=None, mob=None, mobs=1, batch=1, **others):
    """Against a game that turns 3 observations after it is told, and may get the rest wrong."""
    sent, looks, setup = [], [], SetupCommands(load_experiment("one-zombie"))
    sword = {"inventory": "inventory", "index": 0, "type": "diamond_sword", "quantity": 1}
    answers = [f"{name} = {value}" for name, value in setup.game_rules.items()]
    others = {"inventory": [sword], "currentItemIndex": 0, "Chat": answers} | others

    async def look():
        return [observe() for _ in range(batch)]

    def observe():
        own = {"name": "Fighter", "x": 0, "y": 4, "z": 0, "life": 20}
        last = sent[-1] if sent else ""
        looks.append(last)
        if last == "turn 1":
            own["yaw"] = 9 * max(0, looks.count(last) - 2)
        elif "turn 0" in sent and "/kill" not in last:
            own |= START.pose._asdict() | (player or {})
        zombie = {"name": "Zombie", "id": "z", "y": 4, "life": 20, **ZOMBIE.pose._asdict()}
        zombies = [zombie | (mob or {})] * mobs if "/summon" in last else []
        return Observation(entities=[own, *zombies], **others)

    start = EpisodeStart(setup, "Fighter", sent.extend, look)
    return asyncio.run(start.prepare(START, {0: ZOMBIE}))[1], start.delay, len(looks)


def test_a_start_measures_the_delay_and_waits_for_the_sword_to_charge():
    nearly = {"x": 1.7, "y": 4.2, "yaw": 90.9 - 360}
    assert start_with(nearly, {"x": 8.9}) == ({"z": 0}, 3, 1 + 1 + 13 + 1)
    assert start_with(batch=5)[1] == 3


def test_a_game_that_is_paused_before_the_start_is_named_as_such():
    with pytest.raises(Fault, match="paused"):
        start_with(Chat=[], TotalTime=70)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ({"player": {"x": 1.8}}, "the player is in the wrong place"),
        ({"player": {"y": 4.3}}, "not on the floor"),
        ({"player": {"yaw": 91.5}}, "faces the wrong way"),
        ({"player": {"life": 19}}, "the player has 19 health"),
        ({"mob": {"z": 10.1}}, "a mob is in the wrong place"),
        ({"mob": {"life": 19}}, "a mob has 19 health, not 20"),
        ({"mob": {"name": "Husk"}}, "must allow cheats"),
        ({"Chat": ["sendCommandFeedback = true"]}, "the rule sendCommandFeedback is not false"),
        ({"inventory": []}, "slot 0 holds 1 air, not 1 diamond_sword"),
        ({"currentItemIndex": 3}, "the first slot is not in hand"),
        ({"mobs": 0}, "there are 0 mobs, not 1"),
        ({"mobs": 2}, "there are 2 mobs, not 1$"),
    ],
)
def test_a_wrong_start_is_a_fault(mistake, words):
    with pytest.raises(Fault, match=f"the start was wrong 3 times: .*{words}"):
        start_with(**mistake)


def test_no_armour_clears_the_slots_that_a_mission_may_have_filled():
    items = {0: "diamond_sword", 39: "iron_helmet"}
    worn, bare = (
        SetupCommands(experiment_of(creature("Zombie", 3, 3), settings, items=items))
        for settings in ({}, {"player.armour": "bare"})
    )
    assert worn.rules_and_gear[-1].endswith("slot.armor.head iron_helmet 1 0 {Unbreakable:1}")
    assert bare.rules_and_gear[-1].endswith("slot.armor.head air 1")
