"""Ways in which the game is harsher than a simulator, each imitated by the stand-in."""

import time
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

from core import api, rules
from core.errors import InputError
from core.experiment.mission.vocabulary import ENTITY_NAMES, LIFELESS_ENTITY_NAMES
from core.experiment.places import Pose, Spawn
from core.kinds.mobs import command_name
from core.worlds.contract import Status
from core.worlds.minecraft import game as game_module
from core.worlds.minecraft import world as world_module
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.limits import scale_boss
from core.worlds.minecraft.setup_commands import SetupCommands
from core.worlds.minecraft.world import Minecraft
from core.worlds.stand_in import interpreter
from core.worlds.stand_in.changes import Changes
from tests.helpers import QUICK_FIGHT, creature, cuboid, experiment_of, mission_with, room

FAST = {"agent": "scripted", "minecraft.ms_per_tick": 3, "player.regeneration": False}
ARENA = np.array([0])
FACING = {"set_yaw": True, "move": 1, "strafe": 1}


def play(experiment, game, episodes=1, **held):
    """Each episode's Snapshots of the player, with these controls held; and the game's status."""
    fights = []
    with closing(Minecraft(experiment, [Address.parse(game.address)])) as world:
        for seed in range(episodes):
            while not len(world.available(ARENA)):
                world.step()
            world.begin(ARENA, np.array([seed]))
            fights.append(seen := [])
            while not seen or seen[-1].status == Status.FIGHTING:
                if len(world.step()):
                    seen.append(world.snapshots.players.copy()[0])
                    for name, value in held.items():
                        world.controls[name] = value
                    world.send(ARENA)
            assert seen[-1].status != Status.FAULT, world.statuses[0].problem
        return fights, world.statuses[0]


def idle(**settings):
    """A second beside a zombie that neither walks nor hurts."""
    harmless = {"mobs.speed": 0, "mobs.damage": 0, "arena.time_limit": 1}
    return api.load_experiment("one-zombie", QUICK_FIGHT | harmless | settings)


def test_an_arena_wider_than_the_game_can_see_is_refused_for_the_game_alone(command):
    found = command("check horde --json --set arena.width=81").json
    assert (found["simulator"], found["minecraft"]) == (True, False)
    assert "none beyond 80" in found["reasons"][0]
    assert command("check horde --json --set arena.width=80").json["minecraft"]
    with pytest.raises(InputError, match="100 blocks from the player"):
        Minecraft(experiment_of(creature("Zombie", 100.5, 0.5)), [Address("127.0.0.1", 1)])


def test_letters_outside_ascii_survive_a_game_that_writes_cp1252(stand_in, tmp_path):
    mission = mission_with(tmp_path, ("<Summary>", "<Summary>6 × 6, é 日本"), ("Fighter", "Jäger"))
    experiment = api.load_experiment(mission, FAST | {"arena.time_limit": 1})
    assert len(api.evaluate(experiment, None, 1, [stand_in().address])) == 1


def test_a_golden_sword_lasts_more_than_its_32_blows(stand_in):
    settings = {"mobs.health": 170, "mobs.speed": 0, "mobs.knockback_resistance": 1}
    settings |= {"arena.time_limit": 45, "task.name": "one-zombie", "mobs.armour": 0}
    drawing = room(4) + creature("Zombie", 0.5, 3)
    experiment = experiment_of(drawing, FAST | settings, items=["golden_sword"])
    (row,) = api.evaluate(experiment, None, 1, [stand_in().address]).rows(named=True)
    assert row["outcome"] == "win" and row["ticks"] < 43 * 15  # a fist would need far more swings


def test_a_boss_is_scaled_by_what_is_left_of_a_blow_after_armour():
    settings = {"mobs.health": 2000, "player.sharpness": 85, "mobs.armour": 20}
    factor, level = scale_boss(api.load_experiment("boss-duel", settings))
    blows = [rules.after_armour(7 + rules.sharpness_damage(each), 20, 0) for each in (85, level)]
    assert factor * blows[1] == approx(blows[0], rel=0.005)


@pytest.mark.parametrize(
    ("preset", "words"), [("horde", "no sword deals"), ("lava-pit", "not arrows, blasts, fire")]
)
def test_sweeps_and_lava_cannot_be_scaled(preset, words):
    with pytest.raises(InputError, match=words):
        scale_boss(api.load_experiment(preset, {"mobs.health": 2000, "player.sharpness": 25}))


def test_everything_that_a_mission_can_draw_has_a_name_that_the_game_knows():
    names = ENTITY_NAMES | LIFELESS_ENTITY_NAMES
    assert {name: interpreter._kind(command_name(name)) for name in names} == {n: n for n in names}
    assert not interpreter._kind("minecart_chest")


def test_a_minecart_that_does_not_appear_spoils_the_start(stand_in, monkeypatch):
    drawing = room(4) + creature("Zombie", 0.5, 4) + creature("MinecartChest", 3, 3)
    drawing += creature("ArmorStand", -3, 3)  # which has health, but is no mob
    experiment = experiment_of(drawing, FAST | {"arena.time_limit": 0.5})
    play(experiment, stand_in())
    monkeypatch.delitem(interpreter._OLD_NAMES, "chest_minecart")
    with pytest.raises(AssertionError, match="the MinecartChest is missing"):
        play(experiment, stand_in())


def test_what_spawns_before_the_rules_are_in_force_is_cleared_at_the_first_attempt(
    stand_in, monkeypatch
):
    monkeypatch.setattr("core.worlds.minecraft.episode_start.ATTEMPTS", 1)
    spawner = cuboid("mob_spawner", 0, -1, 9, variant="Zombie")
    conditions = "<AllowSpawning>true</AllowSpawning>"
    play(
        experiment_of(spawner, FAST | {"arena.time_limit": 0.5}, conditions=conditions), stand_in()
    )


def test_an_overclocked_game_turns_in_every_tick(stand_in):
    (seen,), _ = play(idle(**{"minecraft.ms_per_tick": 8}), stand_in(), turn=1)
    turns = np.diff([each.yaw for each in seen]) / np.diff([each.tick for each in seen])
    assert turns[len(turns) // 2 :].min() > 2


def test_facing_a_mob_in_every_tick_does_not_freeze_the_servers_player(stand_in):
    experiment = idle(**{"arena.width": 30, "arena.depth": 30, "arena.time_limit": 3})
    (seen,), _ = play(experiment.with_settings({"minecraft.ms_per_tick": 8}), stand_in(), **FACING)
    assert np.hypot(seen[-1].x - seen[0].x, seen[-1].z - seen[0].z) > 2


def test_a_game_that_takes_seconds_to_look_up_our_name_is_waited_for(stand_in, monkeypatch):
    monkeypatch.setattr(world_module, "FIRST_CONTACT_SECONDS", 0.5)
    play(idle(), stand_in(changes=Changes(lookup=3.3)))


def test_the_delay_is_the_median_over_episodes(stand_in, monkeypatch):
    samples, prepare = iter([3, 3, 9]), game_module.EpisodeStart.prepare

    async def prepare_with_sample(start, *arguments):
        result, start.delay = await prepare(start, *arguments), next(samples)
        return result

    monkeypatch.setattr(game_module.EpisodeStart, "prepare", prepare_with_sample)
    assert play(idle(), stand_in(), 3)[1].delay == 3


@pytest.mark.parametrize(("trusted_seconds", "draws_again"), [(60, False), (0, True)])
def test_the_room_is_drawn_again_only_after_a_break(
    trusted_seconds, draws_again, stand_in, monkeypatch
):
    monkeypatch.setattr(game_module, "DRAWING_TRUSTED_SECONDS", trusted_seconds)
    game = stand_in()
    (_, second), _ = play(idle(**{"arena.time_limit": 2}), game, 2, move=1)
    assert max(abs(second[-1].x), abs(second[-1].z)) < 3  # the walls stand
    while len(game.truths) < 2:
        time.sleep(0.01)
    assert [truth.blocks_drawn > 0 for truth in game.truths] == [True, draws_again]


def test_the_slot_in_hand_and_poison_do_not_reach_the_next_episode(stand_in):
    drawing = room(9) + creature("CaveSpider", 8.5, 8.5)
    settings = FAST | {"arena.time_limit": 9, "mobs.damage": 0.1}
    fights, _ = play(experiment_of(drawing, settings), stand_in(), 3, hotbar=2)
    assert any(fight[-1].damage_taken > 1 for fight in fights[:2])
    assert {each.health for fight in fights for each in fight if each.tick <= 30} == {20}


def test_a_villager_has_no_trades_for_a_raised_shield_to_open():
    setup = SetupCommands(experiment_of(creature("Villager", 3, 3)))
    assert ",Profession:5}" in setup.summon({0: Spawn("Villager", Pose(3, 3), 4)})[0]
