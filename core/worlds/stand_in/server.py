"""The stand-in's sockets: the mod's control port, its command port and its calls to the agent."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, closing, suppress
from xml.sax.saxutils import escape

from lxml import etree

from core.errors import InputError
from core.experiment.mission import Mission, read_mission
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element
from core.worlds.stand_in.level import Level
from core.worlds.stand_in.mishaps import Mishap, frame
from core.worlds.stand_in.performance import PING, Crash, Performance, Truth
from core.worlds.stand_in.rulebook import Rulebook

HOST = "127.0.0.1"
LONGEST_LINE = 10_000_000
REQUEST_SECONDS = 10.0
STALL_TICKS = 100  # how long it is busy, slow or away when that is the mishap


class StandIn:
    """With `mishap_rate` 0.1, one mission in ten suffers the next of `mishaps` in turn."""

    def __init__(
        self,
        port: int = 0,
        version: str = "0.37.0",
        seed: int = 0,
        mishaps: Sequence[Mishap] = (),
        mishap_rate: float = 1.0,
        on_mission: Callable[[Truth], None] = lambda truth: None,
    ) -> None:
        self.port, self._version, self._on_mission = port, version, on_mission
        self._rng = random.Random(seed)
        self._mishaps, self._mishap_rate = deque(mishaps), mishap_rate
        self._missions = 0
        self._accepted: asyncio.Queue[tuple[Element, Mission, str]] = asyncio.Queue()
        self._commands: deque[str] = deque()  # as in the mod, late ones reach the next mission
        self._commanders: set[asyncio.StreamWriter] = set()
        self._level: Level | None = None
        self._world: object = None
        self._busy = False
        self._reserved_for, self._reserved_until = "", 0.0

    async def serve(self, on_listening: Callable[[], None] = lambda: None) -> None:
        """Until cancelled."""
        while True:
            try:
                control = await asyncio.start_server(
                    self._request, HOST, self.port, limit=LONGEST_LINE
                )
            except OSError as error:
                raise InputError(f"Cannot listen on port {self.port}. Choose another.") from error
            commands = await asyncio.start_server(self._take_commands, HOST, 0)
            self.port = control.sockets[0].getsockname()[1]
            on_listening()
            with closing(control), closing(commands), suppress(Crash):
                while True:
                    init, mission, agent_ip = await self._accepted.get()
                    await self._host(init, mission, agent_ip, commands.sockets[0].getsockname()[1])
            for commander in self._commanders:
                commander.close()
            self._commands.clear()
            self._level, self._world, on_listening = None, None, lambda: None
            await asyncio.sleep(STALL_TICKS * mission.ms_per_tick / 1000)

    async def _request(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            line = await asyncio.wait_for(reader.readline(), REQUEST_SECONDS)
            if reply := self._reply(line.removesuffix(b"\n"), writer.get_extra_info("peername")[0]):
                writer.write(frame(reply))
                await writer.drain()

    def _reply(self, line: bytes, agent_ip: str) -> str | None:
        text = line.decode("latin-1")
        reserved = time.perf_counter() < self._reserved_until
        if text.startswith("MALMO_REQUEST_CLIENT"):
            expected = f"MALMO_REQUEST_CLIENT:{self._version}:"
            if not text.startswith(expected):
                return (
                    "MALMOERRORVERSIONMISMATCH in reservation string "
                    f"(Got {text}, expected {expected})"
                )
            if self._busy or reserved:
                return "MALMOBUSY"
            milliseconds, _, self._reserved_for = text.removeprefix(expected).partition(":")
            self._reserved_until = time.perf_counter() + int(milliseconds) / 1000
            return "MALMOOK"
        if text == "MALMO_CANCEL_REQUEST":
            self._reserved_until = 0.0
            return (
                "MALMOOK"
                if reserved
                else "MALMOERRORAttempt to cancel a reservation that was never made."
            )

        try:
            init = xml.parse(line)
        except xml.MissionError:
            return None
        if xml.name_of(init) != "MissionInit" or init.prefix:
            return None
        try:
            mission = read_mission(line, "MissionInit")
        except InputError as error:
            return f"MALMOERROR{error}"
        if (version := init.get("PlatformVersion")) != self._version:
            return f"MALMOERRORVERSIONMISMATCH (Got {version}, expected {self._version})"
        if self._busy or (reserved and xml.text_of(init, "ExperimentUID") != self._reserved_for):
            return "MALMOBUSY"
        self._busy, self._reserved_until = True, 0.0
        self._accepted.put_nowait((init, mission, agent_ip))
        return "MALMOOK"

    async def _take_commands(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._commanders.add(writer)
        with closing(writer), suppress(OSError, ValueError, asyncio.CancelledError):
            async for line in reader:
                self._commands.append(line.decode("latin-1").removesuffix("\n"))
        self._commanders.remove(writer)

    async def _host(
        self, init: Element, mission: Mission, agent_ip: str, commands_port: int
    ) -> None:
        mishap, stall = self._next_mishap(), STALL_TICKS * mission.ms_per_tick / 1000
        try:
            with suppress(OSError):
                async with AsyncExitStack() as connections:

                    async def call(channel: str) -> asyncio.StreamWriter:
                        port = xml.text_of(init, f"ClientAgentConnection/Agent{channel}Port")
                        _, writer = await asyncio.open_connection(agent_ip, port)
                        return connections.enter_context(closing(writer))

                    control = await call("MissionControl")
                    control.write(frame(PING))
                    await asyncio.sleep(stall * (mishap is Mishap.SLOW_START))
                    if mishap is Mishap.START_ERROR:
                        self._on_mission(Truth(mishap, "MOD_CONNECTION_FAILED", False, 0, 0, 0, 0))
                        control.write(frame(_mission_ended("MOD_CONNECTION_FAILED", "")))
                        return
                    rulebook = Rulebook(xml.require(init, "Mission"))
                    performance = Performance(
                        mission, rulebook, self._enter(mission, rulebook), mishap, self._rng
                    )
                    xml.require(init, "ClientAgentConnection/ClientCommandsPort").text = str(
                        commands_port
                    )
                    control.write(frame(etree.tostring(init, encoding="unicode")))
                    status = "CRASHED"
                    try:
                        observations, _ = await call("Observations"), await call("Rewards")
                        status, reason = await performance.play(
                            self._commands, control, observations
                        )
                    finally:
                        self._on_mission(performance.truth(status))
                    control.write(frame(_mission_ended(status, reason)))
            await asyncio.sleep(stall * (mishap is Mishap.BUSY))
        finally:
            self._busy = False

    def _next_mishap(self) -> Mishap | None:
        self._missions += 1
        rate = self._mishap_rate
        if not self._mishaps or int(self._missions * rate) == int((self._missions - 1) * rate):
            return None
        self._mishaps.rotate(-1)
        return self._mishaps[-1]

    def _enter(self, mission: Mission, rulebook: Rulebook) -> Level:
        """The mission's world: the last one, if it is the same, less what the drawing removes."""
        before = (
            self._level if self._world == rulebook.world and not rulebook.forces_reset else None
        )
        level = Level(mission, self._rng.getrandbits(62), before)
        for name, pose in before.living() if before else ():
            at = (pose.x, mission.floor_y, pose.z)
            drawn_over = any(
                all(
                    low <= value < high + 1
                    for low, value, high in zip(box.low, at, box.high, strict=True)
                )
                for box in rulebook.cuboids
            )
            if not drawn_over:
                level.add(name, pose)
        for mob in mission.mobs:
            level.add(mob.kind, mob.pose)
        self._level, self._world = level, rulebook.world
        return level


def _mission_ended(status: str, reason: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
        f'<MissionEnded xmlns="{xml.NAMESPACE}"><Status>{status}</Status>'
        f"<HumanReadableStatus>{escape(reason)}</HumanReadableStatus>"
        "<MissionDiagnostics/></MissionEnded>"
    )
