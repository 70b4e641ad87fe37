import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import polars as pl

from core.experiment.experiment import Experiment
from core.experiment.files import PRESET_FOLDER
from core.experiment.mission import read_mission
from core.experiment.overrides import apply_overrides
from core.experiment.settings import Settings
from core.worlds.stand_in.server import StandIn
lazy from core.training.evaluation import playing_agent

ROOT = Path(__file__).parents[1]
SHARED = Path(os.environ.get("ZOMBIE_ARENA_TEST_DATA", ROOT.parent / "shared" / "data"))
FORMAT_1 = ROOT / "tests" / "runs" / "format-1"
EXAMPLES = ROOT / "docs" / "examples"
MAIN = [sys.executable, str(ROOT / "main.py")]
HOSTILE_NAMES = ('<b>$x_1$, "é"</b> $a_$', "=1+1")
# A fight of about 30 ticks, in a game that is overclocked and soon given up on.
QUICK_FIGHT = {
    "arena.width": 5,
    "arena.depth": 5,
    "arena.start_distance": 2,
    "arena.time_limit": 4,
    "minecraft.ms_per_tick": 2,
    "minecraft.silence_timeout": 0.5,
}


def mission_with(tmp_path, *replacements, preset="one-zombie"):
    """A preset's mission as a file, with (old, new) texts replaced."""
    text = (PRESET_FOLDER / f"{preset}.xml").read_text()
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "mission.xml").write_text(text, encoding="utf-8")
    return tmp_path / "mission.xml"


def run_main(*arguments, **options):
    command = [*MAIN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def read_csv(path):
    """A table as anyone's program would read it. Training episodes come in order of starting."""
    frame = pl.read_csv(path, infer_schema_length=None)
    return frame.sort("episode") if path.name == "episodes.csv" else frame


def snapshot_of(folder):
    """The contents of every file but the lock, by path."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != ".lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


@contextmanager
def closed_port():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


class RunningStandIn:
    """A stand-in on a thread. `truths` is what really happened in each of its missions."""

    def __init__(self, **options):
        self.truths = []
        self._server = StandIn(on_mission=self.truths.append, **options)
        self._listening = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve()], name="stand-in")
        self._thread.start()
        assert self._listening.wait(120)
        self.port = self._server.port
        self.address = f"127.0.0.1:{self.port}"

    async def _serve(self):
        self._loop, self._task = asyncio.get_running_loop(), asyncio.current_task()
        with suppress(asyncio.CancelledError):
            await self._server.serve(self._listening.set)

    def stop(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._thread.join()


@contextmanager
def stand_in_processes(count, *options, log=None):
    """The addresses of stand-ins, each in its own process. `log` gets the first one's output."""
    arguments = [*MAIN, "stand-in", "--port", "0", "--json", *options]
    processes = [
        subprocess.Popen([*arguments, f"--seed={seed}"], stdout=subprocess.PIPE, text=True)
        for seed in range(count)
    ]
    try:
        addresses = [json_lines(process.stdout.readline())[0]["address"] for process in processes]
        for process, lines in zip(
            processes, [[] if log is None else log] + [[]] * count, strict=False
        ):
            threading.Thread(target=lines.extend, args=[process.stdout], daemon=True).start()
        yield addresses
    finally:
        time.sleep(0.2)
        for process in processes:
            process.kill()
            process.wait()


def rewrite_npz(path, change):
    """Store one of our archives again, after `change(about, arrays)`."""
    with np.load(path) as stored:
        arrays = dict(stored)
    about = json.loads(arrays.pop("about").item())
    change(about, arrays)
    np.savez(path, about=json.dumps(about), **arrays)
    return Path(path)


def write_class(folder, base, body, name="T", file="t.py"):
    """A user's file with one class, and the reference that names it."""
    imports = "import numpy as np\nfrom core.agents import *\nfrom core.tasks import *\n"
    source = f"{imports}\nclass {name}({base}):\n{indent(dedent(body), '    ')}\n"
    (folder / file).write_text(source, encoding="utf-8")
    return f"{folder / file}:{name}"


def cuboid(block, x, y, z, **details):
    """A DrawCuboid. Each of x, y and z is a number or a pair; y counts from the floor."""
    (x1, x2), (y1, y2), (z1, z2) = (np.broadcast_to(span, 2) for span in (x, np.add(y, 4), z))
    more = "".join(f' {name}="{value}"' for name, value in details.items())
    corners = f'x1="{x1}" y1="{y1}" z1="{z1}" x2="{x2}" y2="{y2}" z2="{z2}"'
    return f'<DrawCuboid {corners} type="{block}"{more}/>'


def creature(kind, x, z, yaw=0, y=0):
    return f'<DrawEntity x="{x}" y="{y + 4}" z="{z}" yaw="{yaw}" type="{kind}"/>'


def room(half):
    """Stone walls and a roof around the blocks from -half to half."""
    outside, inside = (-half - 1, half + 1), (-half, half)
    return cuboid("stone", outside, (-1, 4), outside) + cuboid("air", inside, (0, 3), inside)


def mission_text(
    drawing, start=(0.5, 0.5, 0), y=0, items=("diamond_sword",), handlers="", time=18000, **parts
):
    """A flat world whose floor is at y 4. `parts` are conditions, turn_speed and mode."""
    x, z, yaw = start
    slots = items.items() if isinstance(items, dict) else enumerate(items)
    inventory = "".join(
        f'<InventoryItem slot="{slot}" type="{item}" quantity="{64 if item == "arrow" else 1}"/>'
        for slot, item in slots
    )
    return f"""<Mission xmlns="http://ProjectMalmo.microsoft.com"><About><Summary/></About>
    <ServerSection><ServerInitialConditions>{parts.get("conditions", "")}
    <Time><StartTime>{time}</StartTime><AllowPassageOfTime>false</AllowPassageOfTime></Time>
    </ServerInitialConditions><ServerHandlers><FlatWorldGenerator generatorString="3;7,3*1;1;"/>
    {drawing and f"<DrawingDecorator>{drawing}</DrawingDecorator>"}
    <ServerQuitFromTimeUp timeLimitMs="30000" description="late"/></ServerHandlers></ServerSection>
    <AgentSection mode="{parts.get("mode", "Adventure")}"><Name>Fighter</Name><AgentStart>
    <Placement x="{x}" y="{y + 4}" z="{z}" yaw="{yaw}"/><Inventory>{inventory}</Inventory>
    </AgentStart><AgentHandlers>{handlers}
    <ContinuousMovementCommands turnSpeedDegs="{parts.get("turn_speed", 180)}"/>
    </AgentHandlers></AgentSection></Mission>"""


def experiment_of(drawing, settings=None, **mission):
    """A bare mission's, with `settings` changed."""
    read = read_mission(mission_text(drawing, **mission).encode(), "test")
    return Experiment("test", apply_overrides(Settings(), settings or {}), read)


def random_agent(experiment, arenas=1):
    return playing_agent(experiment.with_agent("random"), None, arenas)
