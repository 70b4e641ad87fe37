"""The link against the stand-in, on real sockets."""

import importlib.util
import json
import os
import socket
import sys
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from pytest import approx

from core import api
from core.errors import InputError, RunError
from core.fidelity.comparison import compare, summary
from core.fidelity.recordings import read_recordings
from core.kinds.mobs import MOB_KINDS
from core.storage.folder import RunFolder, numbered_files
from core.storage.trajectory import TICK, Trajectory
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.world import Minecraft
from core.worlds.simulator.world import Simulator
from core.worlds.stand_in.fault_injection import InjectedFault
from tests.helpers import (
    QUICK_FIGHT,
    closed_port,
    creature,
    cuboid,
    experiment_of,
    read_csv,
    room,
    stand_in_processes,
)

COSTLY = {"start-error", "vanishing-mob", "intruder", "oversized", "silence", "crash"}
COSTLY |= {"pause", "frozen-player", "spoilt-world"}
HAS_MALMO = bool(importlib.util.find_spec("MalmoPython") or importlib.util.find_spec("malmo"))
ITS_SCHEMAS = os.environ.get("MALMO_XSD_PATH")


def quick(episodes, **settings):
    return api.load_experiment(
        "one-zombie", QUICK_FIGHT | {"training.episodes": episodes} | settings
    )


def events(folder):
    return [json.loads(line) for line in folder.events.read_text().splitlines()]


@pytest.mark.parametrize("kind", ["simulator", "minecraft"])
def test_both_worlds_keep_the_contract(kind, stand_in):
    experiment = quick(1, **{"mobs.count": 2, "mobs.damage": 0, "arena.time_limit": 2})
    games = [Address.parse(stand_in().address)] if kind == "minecraft" else []
    world = (
        Minecraft(experiment, games)
        if games
        else Simulator(experiment.fight, experiment.settings, 1)
    )
    arena, seen = np.array([0]), []
    with closing(world):
        while not len(world.available(arena)):
            assert not len(world.step())
        world.begin(arena, np.array([7]))
        while not seen or seen[-1].status == Status.FIGHTING:
            if len(world.step()):
                seen.append(world.snapshots.players.copy()[0])
                world.controls["turn"] = 1
                world.send(arena)
    start = Simulator(experiment.fight, experiment.settings, 1)
    start.begin(arena, np.array([7]))
    first = start.snapshots.players[0]
    assert (seen[0].tick, seen[0].health) == (0, 20)
    assert (seen[0].x, seen[0].z) == approx((first.x, first.z), abs=0.01)
    assert (seen[-1].status, seen[-1].tick) == (Status.TIMEOUT, 40)
    assert 200 < seen[-1].yaw - seen[0].yaw < 360


def test_no_fault_hangs_the_run_or_leaves_a_false_result(stand_in, tmp_path):
    game, process = stand_in(faults=list(InjectedFault)), psutil.Process()
    sockets = len(process.net_connections())
    experiment = quick(
        len(InjectedFault) - len(COSTLY) + 1, **{"arena.width": 9, "arena.start_distance": 4}
    )
    folder = api.train(experiment, tmp_path / "run", [game.address]).folder

    assert {truth.fault for truth in game.truths} == set(InjectedFault)
    played = [truth for truth in game.truths if truth.fault not in COSTLY]
    logged = read_csv(folder.episodes).rows(named=True)
    assert len(logged) == len(played)
    for row, truth in zip(logged, played, strict=True):
        if row["outcome"] == "timeout":  # the stand-in played on until the quit arrived
            assert row["kills"] == 0
            assert row["damage_taken"] <= truth.damage_taken
        else:
            assert (row["outcome"] == "death", row["kills"]) == (truth.died, truth.kills)
            assert (row["damage_dealt"], row["damage_taken"]) == approx(truth[-2:])
    assert [event["event"] for event in events(folder)].count("episode dropped") == len(COSTLY)
    assert len(process.net_connections()) <= sockets + 1  # the stand-in's end may still be closing


@pytest.mark.parametrize("preset", ["boss-duel", "one-zombie", "horde"])
def test_a_policy_from_the_simulator_wins_through_the_link(preset, trained, stand_in):
    record = trained(preset)
    experiment = record.experiment.with_settings({"minecraft.ms_per_tick": 8})
    games = [
        stand_in(seed=seed, version="0.36.0" if seed else "0.37.0").address for seed in range(4)
    ]
    results = api.evaluate(experiment, record.policy, 4, games)
    wins = results.filter(outcome="win")
    assert len(wins) >= 3
    assert wins["damage_dealt"].to_list() == approx(
        [len(experiment.fight.mobs) * experiment.full_health[0]] * len(wins)
    )


def played_through(game, drawing, settings=None, episodes=1, **mission):
    """What the link logged of the script's fights, beside what really happened in them."""
    usual = {"agent": "scripted", "minecraft.ms_per_tick": 3, "player.regeneration": False}
    experiment = experiment_of(drawing, usual | (settings or {}), **mission)
    rows = api.evaluate(experiment, None, episodes, [game.address]).rows(named=True)
    deadline = time.monotonic() + 10
    while len(game.truths) < episodes and time.monotonic() < deadline:  # until the quit arrives
        time.sleep(0.01)
    return zip(rows, game.truths, strict=True)


def assert_as_it_happened(row, truth):
    assert (row["outcome"], row["kills"]) == ("death" if truth.died else "win", truth.kills)
    assert truth.died or truth.mobs_left == 0
    assert (row["damage_dealt"], row["damage_taken"]) == approx(truth[-2:], abs=1e-3)


@pytest.mark.parametrize("kind", [kind.name for kind in MOB_KINDS.values() if kind.simulated])
def test_a_fight_with_each_kind_logs_what_really_happened(kind, stand_in):
    settings = {"arena.time_limit": 90, "mobs.bows": True}
    ((row, truth),) = played_through(stand_in(), room(4) + creature(kind, 1.5, 3.5), settings)
    assert_as_it_happened(row, truth)
    assert row["damage_dealt"] + row["damage_taken"] > 0


def test_what_lava_does_is_logged_but_not_as_the_players_doing(stand_in):
    lava = cuboid("lava", (-4, 4), -1, (3, 4))
    ((row, truth),) = played_through(stand_in(), room(4) + lava + creature("Zombie", 0.5, 2.5))
    assert_as_it_happened(row, truth)
    assert row["outcome"] == "win" and 0 < row["damage_dealt"] < 20

    island = cuboid("lava", (-4, 4), -1, (-4, 3)) + cuboid("stone", 0, -1, 0)
    drawing = room(4) + island + creature("Zombie", 0.5, 4.5)
    ((row, truth),) = played_through(stand_in(), drawing, {"agent": "random"}, items=[])
    assert_as_it_happened(row, truth)
    assert row["outcome"] == "death" and "block" in truth.hurt_by


def test_arrows_across_a_trench_are_logged_as_they_hit(stand_in):
    drawing = room(9) + cuboid("lava", (-9, 9), -1, (2, 4)) + creature("Skeleton", 0.5, 8.5)
    settings = {"mobs.bows": True, "player.armour": "diamond", "arena.time_limit": 90}
    # A busy computer answers late, and in a long fight the skeleton would strafe into the lava.
    settings |= {"mobs.speed": 0, "mobs.health": 10, "minecraft.ms_per_tick": 12}
    for row, truth in played_through(stand_in(), drawing, settings, 2, items=["bow", "arrow"]):
        assert_as_it_happened(row, truth)
        assert row["kills"] == 1 and set(truth.hurt_by) <= {"arrow"}


def test_a_spawners_mobs_join_the_fight_and_surviving_them_wins(stand_in):
    drawing = room(4) + cuboid("mob_spawner", 0, -1, 2, variant="Zombie")
    mission = {"conditions": "<AllowSpawning>true</AllowSpawning>"}
    settings = {"player.armour": "diamond", "arena.time_limit": 15}
    ((row, truth),) = played_through(stand_in(), drawing, settings, **mission)
    assert (row["outcome"], row["ticks"]) == ("win", 300)
    assert 0 < row["kills"] == approx(truth.kills, abs=1)  # it played on until the quit arrived


def test_a_dead_game_does_not_stall_the_others(stand_in, tmp_path):
    with closed_port() as dead:
        record = api.train(quick(4), tmp_path / "run", [dead, stand_in().address])
    assert read_csv(record.folder.episodes)["episode"].to_list() == [1, 2, 3, 4]


def test_a_game_that_stays_away_ends_the_run_and_only_its_last_episode_is_dropped(
    stand_in, tmp_path
):
    game, folder = stand_in(), RunFolder(tmp_path / "run")
    experiment = quick(5, **{"minecraft.patience": 0.5})

    def pull_the_plug(trainer):
        if trainer.rollout.started == 3:
            game.stop()

    with pytest.raises(RunError, match="stopped playing"):
        api.train(experiment, folder.path, [game.address], should_stop=pull_the_plug)
    assert read_csv(folder.episodes)["episode"].to_list() == [1, 2]

    api.train(experiment, folder.path, [stand_in().address], resume=True)
    assert read_csv(folder.episodes)["episode"].to_list() == [1, 2, 4, 5, 6]


def test_stopping_ends_the_mission(stand_in, tmp_path):
    game = stand_in()
    api.train(
        quick(1),
        tmp_path / "run",
        [game.address],
        should_stop=lambda trainer: trainer.rollout.decisions > 1,
    )
    assert [truth.status for truth in game.truths] == ["ENDED"]


def test_episodes_in_the_game_replay_as_logged_and_can_be_held_against_the_simulator(
    stand_in, tmp_path
):
    experiment = quick(
        2, **{"task.name": "horde", "agent": "random", "mobs.speed": 0, "arena.width": 30}
    )
    experiment = experiment.with_settings({"arena.start_distance": 9, "minecraft.ms_per_tick": 8})
    folder = api.train(experiment, tmp_path / "run", [stand_in().address]).folder
    for row in read_csv(folder.episodes).rows(named=True):
        trajectory = Trajectory.load(numbered_files(folder.replays)[row["episode"]])
        assert (
            trajectory.players[0].tick,
            trajectory.players[-1].tick,
            trajectory.trace[-1, TICK],
        ) == (
            0,
            row["ticks"],
            row["ticks"],
        )
        assert trajectory.rewards().sum() == approx(row["return"], abs=1e-3)
    recordings = read_recordings(folder.path)
    assert summary(recordings, compare(recordings, delay=2))["position_error"] < 0.5


def test_beside_a_local_game_it_listens_on_loopback_only(stand_in, tmp_path):
    game, hosts = stand_in(), set()

    def look(trainer):
        if trainer.rollout.decisions:
            hosts.update(
                c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"
            )
        return hosts

    api.train(quick(1), tmp_path / "run", [game.address], should_stop=look)
    assert hosts == {"127.0.0.1"}


def test_the_stand_in_answers_requests_as_the_mod_does(stand_in):
    game = stand_in()

    def ask(line):
        with socket.create_connection(("127.0.0.1", game.port)) as connection:
            connection.sendall(line + b"\n")
            return connection.makefile("rb").read()[4:]

    assert b"expected MALMO_REQUEST_CLIENT:0.37.0:" in ask(b"MALMO_REQUEST_CLIENT:0.1.0:20000:a")
    assert ask(b"MALMO_REQUEST_CLIENT:0.37.0:20000:a") == b"MALMOOK"
    assert ask(b"MALMO_REQUEST_CLIENT:0.37.0:20000:a") == b"MALMOBUSY"
    assert ask(b"MALMO_CANCEL_REQUEST") == b"MALMOOK"
    assert ask(b"<MissionInit") == b""
    assert b"no duration" in ask(b"MALMO_REQUEST_CLIENT:0.37.0:soon:a")


def test_without_the_malmo_package_its_transport_says_so(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "MalmoPython", None)
    monkeypatch.setitem(sys.modules, "malmo.MalmoPython", None)
    with closed_port() as address, pytest.raises(InputError, match="leave the setting at tcp"):
        api.train(quick(1, **{"minecraft.transport": "malmo"}), tmp_path / "run", [address])


@pytest.mark.skipif(
    not (HAS_MALMO and ITS_SCHEMAS), reason="needs Malmo's own module and MALMO_XSD_PATH"
)
def test_microsofts_client_plays_the_stand_in(monkeypatch, tmp_path):
    monkeypatch.setenv("MALMO_XSD_PATH", ITS_SCHEMAS)
    settings = {"minecraft.transport": "malmo", "minecraft.ms_per_tick": 5, "agent": "scripted"}
    faults = [
        f"--fault={name}" for name in ("busy", "crash", "start-error", "split-frames", "silence")
    ]
    # In a process of its own, since the module holds the interpreter while it calls the game.
    with stand_in_processes(1, *faults, "--fault-rate=0.5") as games:
        record = api.train(quick(8, **settings), tmp_path / "run", games)
    assert read_csv(record.folder.episodes)["outcome"].to_list() == ["win"] * 8
    assert [event["event"] for event in events(record.folder)].count("episode dropped") >= 3
