"""Feeds each of our own parsers mutations of good input. Only an error of ours may come out."""

import json
import random
import re
import time
import traceback
from contextlib import suppress
from functools import cache

from core.api import load_experiment
from core.errors import ZombieArenaError
from core.experiment.experiment import Experiment
from core.experiment.files import PRESET_FOLDER, PRESETS
from core.experiment.mission import document, read_mission
from core.experiment.overrides import apply_overrides, parse_assignments
from core.experiment.places import Pose, Spawn
from core.experiment.settings import Settings
from core.fidelity.comparison import compare
from core.fidelity.recordings import _of_malmo
from core.worlds.minecraft import protocol
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.fight_tracker import FightTracker
from core.worlds.minecraft.mission_xml import MissionXml, WorldState
from core.worlds.minecraft.observation import Observation
from core.worlds.minecraft.setup_commands import SetupCommands
from core.worlds.stand_in.fault_injection import frame
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.handshake import Handshake
from core.worlds.stand_in.interpreter import obey
from core.worlds.stand_in.level import Level

SECONDS = 120  # of the processor, for each parser
SLOW_SECONDS = 2
TOKENS = [
    *b"0 -1 1e308 -1e308 1e-320 nan inf 99999999999999999999 2147483647 0x10 1_0 null true".split(),
    *b"< > & \" ' { } [ ] , ; : = * . / \\ &#0; &#10; ]]> <!-- <a/> \xff \x00 \xef\xbb\xbf".split(),
    *(text.encode() for text in ("", " ", "\n", "\r", "é", "²", "٣", "9" * 5000, "[" * 2000)),
]
MIXED = load_experiment("mixed-mobs", {"player.weapon": "bow"})
START = Spawn("", Pose(0.5, 0.5), 4)
SENT = MissionXml(MIXED).starting_at(START, WorldState.OURS)
INIT = protocol.mission_init(SENT, "0.37.0", "a", ("::1", 1), "::1", protocol.Ports(1, 2, 3))


def mutated(data, rng):
    for _ in range(rng.choice((1, 1, 2, 4))):
        spans = [
            m.span() for m in re.finditer(rng.choice((rb"-?[\d.]+", rb"\w+", rb"(?s).")), data)
        ]
        (start, end), (other, _) = (rng.choice(spans or [(0, 0)]) for _ in range(2))
        new = rng.choice((*[rng.choice(TOKENS)] * 3, data[other : other + rng.randrange(40)]))
        data = data[:start] + new + data[rng.choice((start, end, end)) :]
    return data


def text(data):
    return data.decode(errors="replace")


def observation(tick):
    place = {"x": 0.5, "y": 4, "z": 0.5, "yaw": 3, "motionX": 1}
    names = ("Fighter", "Creeper", "Skeleton")
    entities = [place | {"name": name, "id": name, "life": 20 - tick % 2} for name in names]
    stats = {"TotalTime": tick, "XPos": 0.5, "YPos": 4, "ZPos": 0.5, "Yaw": 0, "DamageDealt": 7}
    return json.dumps(stats | {"zombie_arena": [*entities, place | {"name": "Arrow"}]}).encode()


def mission(data):
    experiment = Experiment("fuzz", Settings(), read_mission(data, "fuzz"))
    if not experiment.fight.unplayable:
        MissionXml(experiment).starting_at(START, WorldState.OURS)
        SetupCommands(experiment)


def setting(data):
    apply_overrides(Settings(), parse_assignments([text(data)]))


def control_channel(data):
    for each in (*protocol.FrameBuffer().feed(data), data[4:]):
        protocol.read_control(each)
        protocol.require_ok(each)


def fight(data):
    tracker = FightTracker(MIXED, "Fighter", {"Creeper": 0, "Skeleton": 1}, 1)
    for each in (observation(0), data, data, observation(2)):
        tracker.observe(Observation.read(each))


def record(data):
    commands, _, seen = data.partition(b"\n\n")
    files = {"missionInit.xml": INIT, "observations.txt": seen, "commands.txt": commands}
    compare([_of_malmo(files, "fuzz")], 2)


@cache
def sent_mission():
    return read_mission(SENT.encode(), "fuzz"), MissionHandlers(document.parse(SENT.encode()))


def stand_in_commands(data):
    read, handlers = sent_mission()
    level = Level(read, 0, None)
    for line in data.decode("latin-1").split("\n"):
        obey(level, handlers, line)
    for _ in range(3):
        level.tick()


def stamped(lines):
    return b"".join(b"20270101T000000.%03d %s\n" % pair for pair in enumerate(lines))


_SETUP = SetupCommands(load_experiment("boss-duel", {"player.armour": "iron"}))
_COMMANDS = _SETUP.rules_and_gear + _SETUP.place_player(START)
_COMMANDS += [*_SETUP.summon({0: START._replace(kind="Zombie")}), "move 1", "attack 1"]
_ENDED = f'<MissionEnded xmlns="{document.NAMESPACE}"><Status>ENDED</Status></MissionEnded>'
_MISMATCH = "MALMOERRORVERSIONMISMATCH (Got 0.0.0, expected 0.37.0)"
_SETTINGS = b"""mobs.count=[2,6] mobs.kinds=Zombie,Spider training.decisions=1e6 task.bins.health=[10]
    task.actions=["move","turn"] curriculum=[{set={mobs.count=1},until_wins=0.9}] custom.a=0.2"""
_WALK = (
    stamped([b"move 1", b"setYaw 30", b"turn 0.5"]) + b"\n" + stamped(map(observation, range(30)))
)
PARSERS = {
    "Missions": (mission, [(PRESET_FOLDER / f"{name}.xml").read_bytes() for name in PRESETS]),
    "Settings": (setting, _SETTINGS.split()),
    "Actions": (
        lambda data: apply_overrides(Settings(), {"task.actions": [text(data), "move 0"]}),
        [b"move -1, strafe 0.5", b"hotbar.2 1"],
    ),
    "Addresses": (lambda data: Address.parse(text(data)), [b"10000", b"a.b:1", b"[::1]:10000"]),
    "Control messages": (control_channel, [frame(x) for x in (text(INIT), _ENDED, _MISMATCH)]),
    "Observations": (fight, [observation(1)]),
    "Malmo's records": (record, [_WALK]),
    "Requests to the stand-in": (
        lambda data: Handshake("0.37.0").reply(data, "::1"),
        [INIT, b"MALMO_REQUEST_CLIENT:0.37.0:20000:a"],
    ),
    "Commands to the stand-in": (stand_in_commands, ["\n".join(_COMMANDS).encode()]),
}


def feed(name, data):
    with suppress(ZombieArenaError, Fault):
        PARSERS[name][0](data)


def run(scratch):
    for name, (_, seeds) in PARSERS.items():
        rng, found, tries = random.Random(name), {}, 0
        feed(name, seeds[0])  # compiles
        end = time.process_time() + SECONDS
        while (began := time.process_time()) < end:
            data, tries = mutated(seed := rng.choice(seeds), rng), tries + 1
            try:
                feed(name, data)
                assert time.process_time() - began < SLOW_SECONDS, "slow"
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                same = next(
                    (n for n, pair in enumerate(zip(seed, data, strict=False)) if len({*pair}) > 1),
                    0,
                )
                example = f"{error!r:.120} from {data[max(0, same - 30) : same + 50]}"
                found.setdefault((place.filename[-30:], place.lineno), example)
        yield name, f"{tries:,} inputs, {len(found)} faults"
        yield from found.items()
