import base64
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from core.api import load_experiment
from core.errors import InputError, RunError
from core.experiment.controls import ACTION_CONTROLS
from core.experiment.files import PRESETS
from core.experiment.mission import document, read_mission
from core.experiment.places import Pose, Spawn
from core.records import table
from core.worlds.contract import Controls
from core.worlds.minecraft import protocol
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.command_encoder import CommandEncoder
from core.worlds.minecraft.faults import Busy, Fault, WrongVersion
from core.worlds.minecraft.limits import scale_boss
from core.worlds.minecraft.mission_xml import MissionXml, WorldState
from core.worlds.minecraft.observation import Observation
from core.worlds.minecraft.setup_commands import SetupCommands
from tests.helpers import mission_with


def sent_for(experiment):
    start = Spawn("", Pose(1e-5, 2.5, -90), experiment.fight.floor_y)
    mission = MissionXml(experiment, ACTION_CONTROLS).starting_at(start, WorldState.UNKNOWN)
    ports = protocol.Ports(1, 2, 3)
    return protocol.mission_init(mission, "0.37.0", "id", ("127.0.0.1", 10000), "127.0.0.1", ports)


@pytest.fixture
def transcript(shared):
    lines = (shared / "transcript" / "agenthost-transcript.jsonl").read_text().splitlines()
    return {
        entry["order"]: base64.b64decode(entry["wire_base64"]) for entry in map(json.loads, lines)
    }


@given(st.lists(st.binary(max_size=40), max_size=5), st.integers(1, 30))
def test_frames_survive_any_split(payloads, size):
    wire, buffer = b"".join(len(p).to_bytes(4) + p for p in payloads), protocol.FrameBuffer()
    assert [
        f for at in range(0, len(wire), size) for f in buffer.feed(wire[at : at + size])
    ] == payloads


def test_an_oversized_frame_is_refused_from_its_header():
    with pytest.raises(Fault, match="2,147,483,647 bytes"):
        protocol.FrameBuffer().feed(b"\x7f\xff\xff\xff")


@pytest.mark.parametrize(
    ("reply", "error", "words"),
    [
        (b"MALMOBUSY", Busy, "busy"),
        (
            b"MALMOERRORVERSIONMISMATCH (Got 0.37.0, expected 0.36.0 - check)",
            WrongVersion,
            "0.36.0",
        ),
        (b"MALMOERRORcvc-complex-type", RunError, "refused the mission: cvc"),
        (b"HTTP/1.1 400", Fault, "not Malmo's"),
    ],
)
def test_refusals_are_told_apart(reply, error, words):
    with pytest.raises(error, match=words):
        protocol.require_ok(reply)


def test_our_bytes_are_those_of_microsofts_client(transcript):
    assert protocol.reservation("0.37.0", "arena-0001") == transcript[1]
    mission = re.search("<Mission>.*</Mission>", transcript[3].decode())[0]
    game, ports = ("127.0.0.1", 39315), protocol.Ports(10511, 10494, 10461)
    assert (
        protocol.mission_init(mission, "0.37.0", "arena-0001", game, "127.0.0.1", ports)
        == transcript[3]
    )

    controls = table(Controls, 1)
    controls[0] = (1, -0.5, 0.25, 0, False, True, *[0] * 6)
    assert protocol.lines(*CommandEncoder(180).commands(controls[0])) == b"".join(
        transcript[n] for n in range(16, 21)
    )
    setup = SetupCommands(load_experiment("horde", {"player.sharpness": 5}))
    lines = {protocol.lines(line.replace("Unbreakable:1,", "")) for line in setup.rules_and_gear}
    assert {transcript[11], transcript[12]} <= lines


def test_the_mods_messages_are_understood(transcript):
    ping, echo, ended = (protocol.read_control(transcript[order][4:]) for order in (5, 7, 27))
    assert (ping, ended) == (None, protocol.Ended("ENDED", "agent_quit"))
    assert echo.commands_port > 0


def test_real_observations_are_read_as_they_come(shared):
    folder = shared / "recordings"
    fight = Observation.read((folder / "malmo-0.37-zombie-fight-observation.json").read_bytes())
    assert fight.player("ZombieKiller").life == 14
    assert [mob.life for mob in fight.living({"Zombie"})] == [20, pytest.approx(13.112)]
    lines = (folder / "malmo-payloads-by-version.jsonl").read_text().splitlines()
    texts = [json.dumps(json.loads(line)["observation"]) for line in lines]
    for log in folder.glob("*/observations.txt"):
        texts += [line.partition(" ")[2] for line in log.read_text().splitlines()]
    assert {Observation.read(text.encode()).life for text in texts} == {20}


def test_every_mission_that_we_send_is_valid_and_has_the_same_arena(shared):
    schema = document.load_schema(shared / "schemas", "MissionInit")
    rejected = ("08-", "drawing-before", "misspelt-block")
    sources = [*PRESETS, *(p for p in shared.glob("*/*.xml") if not p.name.startswith(rejected))]
    sources = [each for each in sources if "transcript" not in str(each)]
    for source in sources:
        for overrides in ({}, {"arena.width": 12, "arena.depth": 31, "minecraft.ms_per_tick": 5}):
            experiment = load_experiment(source, overrides)
            sent = sent_for(experiment)
            assert sent.count(b"\n") == 1
            assert schema.validate(etree.fromstring(sent)), (source, schema.error_log)


def test_a_plain_room_is_drawn_as_asked():
    experiment = load_experiment("horde", {"arena.width": 12, "arena.depth": 31})
    sent = read_mission(sent_for(experiment), "sent")
    assert (sent.landscape.ground.arena, sent.landscape.reasons) == (experiment.fight.arena, ())


def test_a_users_handlers_and_text_are_kept(tmp_path):
    handlers = "<ObservationFromHotBar/><DiscreteMovementCommands/><ObservationFromFullStats/>"
    path = mission_with(
        tmp_path, ("<ObservationFromFullStats/>", handlers), ("One zombie", "é &lt;b&gt;\n&amp;")
    )
    sent = document.parse(sent_for(load_experiment(path)))
    assert document.text_of(sent, ".//Summary").startswith("é <b> &")
    assert document.find(sent, ".//ObservationFromHotBar") is not None
    assert "attack" in [
        verb.text for verb in document.find_all(sent, ".//DiscreteMovementCommands//command")
    ]


def test_a_missions_text_cannot_add_a_command(tmp_path):
    path = mission_with(tmp_path, ("diamond_sword", "stick&#10;quit"))
    with pytest.raises(InputError, match="not a known block or item"):
        load_experiment(path)
    (tmp_path / "run.json").touch()  # a stored run's mission is not held to the schema
    with pytest.raises(InputError, match="no Minecraft item"):
        SetupCommands(load_experiment(path))


def test_the_boss_is_scaled_under_minecrafts_health_cap():
    assert scale_boss(load_experiment("boss-duel")) == (4, 85)
    with pytest.raises(InputError, match="caps health at 1024"):
        scale_boss(load_experiment("boss-duel", {"player.sharpness": 0}))


def test_no_chat_is_long_enough_to_be_cut():
    extremes = {"mobs.speed": 0.123456789, "mobs.armour": 29.99, "mobs.damage": 2047.5}
    commands = SetupCommands(load_experiment("boss-duel", extremes)).summon(
        {0: Spawn("Zombie", Pose(-1e7, -1e7, -179.9), 255)}
    )
    assert max(map(len, commands)) <= 256


@pytest.mark.parametrize("text", ["127.0.0.1:10000", "localhost", " 10000 ", "localhost:10000"])
def test_addresses_as_people_type_them(text):
    assert Address.parse(text) == ("127.0.0.1", 10000)


@pytest.mark.parametrize(
    "text", ["", "host:port", "a b:1", "host:70000", "http://host:1", ":1", "host:0"]
)
def test_a_wrong_address_names_the_form(text):
    with pytest.raises(InputError, match="HOST:PORT"):
        Address.parse(text)
