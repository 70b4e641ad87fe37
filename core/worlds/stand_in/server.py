"""The stand-in's sockets: the mod's control port, its command port and its calls to the agent."""

import asyncio
import random
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from xml.sax.saxutils import escape

from lxml import etree

from core.errors import InputError
from core.experiment.files import load_experiment
from core.experiment.mission import Mission
from core.experiment.mission import document as xml
from core.worlds.stand_in.changes import Changes
from core.worlds.stand_in.fault_injection import InjectedFault, frame
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.handshake import AcceptedMission, Handshake
from core.worlds.stand_in.level import Level
from core.worlds.stand_in.mission_run import PING, Crash, GroundTruth, MissionRun

HOST = "127.0.0.1"
LONGEST_LINE = 10_000_000
REQUEST_SECONDS = 10.0
STALL_TICKS = 100  # how long it is busy, slow or away when that is the fault
CLEANING_TICKS = 2  # for which it is busy after any mission
BLOCKS_A_TICK = 2000  # that it draws; the game's rate is unmeasured


class StandIn:
    """With `fault_rate` 0.1, one mission in ten suffers the next of `faults` in turn."""

    def __init__(
        self,
        port: int = 0,
        version: str = "0.37.0",
        seed: int = 0,
        faults: Sequence[InjectedFault] = (),
        fault_rate: float = 1.0,
        on_mission: Callable[[GroundTruth], None] = lambda truth: None,
        changes: Changes | None = None,
    ) -> None:
        self.port, self._on_mission = port, on_mission
        self._handshake, self._changes = Handshake(version), changes or Changes()
        self._knows_caller = False
        self._rng = random.Random(seed)
        self._faults, self._fault_rate = deque(faults), fault_rate
        self._missions = 0
        self._commands: deque[str] = deque()  # as in the mod, late ones reach the next mission
        self._commanders: set[asyncio.StreamWriter] = set()
        self._level: Level | None = None
        self._world: object = None

    async def serve(self, on_listening: Callable[[], None] = lambda: None) -> None:
        """Until cancelled."""
        _compile_kernels()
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
                    accepted = await self._handshake.accepted.get()
                    await self._host(accepted, commands.sockets[0].getsockname()[1])
            for commander in self._commanders:
                commander.close()
            self._commands.clear()
            self._level, self._world, on_listening = None, None, lambda: None
            await _stall(accepted.mission)

    async def _request(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, ValueError):
            line = await asyncio.wait_for(reader.readline(), REQUEST_SECONDS)
            if not self._knows_caller:
                await asyncio.sleep(self._changes.lookup)
                self._knows_caller = True
            agent_ip = writer.get_extra_info("peername")[0]
            if reply := self._handshake.reply(line.removesuffix(b"\n"), agent_ip):
                writer.write(frame(reply))
                await writer.drain()

    async def _take_commands(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._commanders.add(writer)
        with closing(writer), suppress(OSError, ValueError, asyncio.CancelledError):
            async for line in reader:
                self._commands.append(line.decode("latin-1").removesuffix("\n"))
        self._commanders.remove(writer)

    async def _host(self, accepted: AcceptedMission, commands_port: int) -> None:
        fault = self._next_fault()
        try:
            with suppress(OSError), ExitStack() as connections:
                await self._run_mission(accepted, commands_port, fault, connections)
            is_slow = fault is InjectedFault.BUSY
            await _stall(accepted.mission, STALL_TICKS if is_slow else CLEANING_TICKS)
        finally:
            self._handshake.busy = False

    async def _run_mission(
        self,
        accepted: AcceptedMission,
        commands_port: int,
        fault: InjectedFault | None,
        connections: ExitStack,
    ) -> None:
        init, mission, agent_ip = accepted

        async def call(channel: str) -> asyncio.StreamWriter:
            port = xml.text_of(init, f"ClientAgentConnection/Agent{channel}Port")
            _, writer = await asyncio.open_connection(agent_ip, port)
            return connections.enter_context(closing(writer))

        control = await call("MissionControl")
        control.write(frame(PING))
        if fault is InjectedFault.SLOW_START:
            await _stall(mission)
        if fault is InjectedFault.START_ERROR:
            self._on_mission(GroundTruth(fault, "MOD_CONNECTION_FAILED", False, 0, 0, (), 0, 0, 0))
            control.write(frame(_mission_ended("MOD_CONNECTION_FAILED", "")))
            return

        handlers = MissionHandlers(xml.require(init, "Mission"))
        level = self._enter(mission, handlers)
        mission_run = MissionRun(mission, handlers, level, fault, self._rng, self._changes)
        await _stall(mission, min(STALL_TICKS, handlers.blocks_drawn // BLOCKS_A_TICK))
        xml.require(init, "ClientAgentConnection/ClientCommandsPort").text = str(commands_port)
        control.write(frame(etree.tostring(init, encoding="unicode")))
        status = "CRASHED"
        try:
            observations, _ = await call("Observations"), await call("Rewards")
            status, reason = await mission_run.play(self._commands, control, observations)
        finally:
            self._on_mission(mission_run.truth(status))
        control.write(frame(_mission_ended(status, reason)))

    def _next_fault(self) -> InjectedFault | None:
        self._missions += 1
        rate = self._fault_rate
        if not self._faults or int(self._missions * rate) == int((self._missions - 1) * rate):
            return None
        self._faults.rotate(-1)
        return self._faults[-1]

    def _enter(self, mission: Mission, handlers: MissionHandlers) -> Level:
        """The mission's world: the last one, if it is the same, less what the drawing removes."""
        is_same = self._world == handlers.world and not handlers.forces_reset
        before = self._level if is_same else None
        level = Level(mission, self._rng.getrandbits(62), before, handlers.draws)
        if before and not handlers.draws and (start := handlers.placement) is not None:
            level.move_player(*(xml.number(start, axis) for axis in "xyz"))
            level.body.yaw = xml.number(start, "yaw", 0.0)
        for mob in before.living() if before else ():
            if not any(box.holds((mob.pose.x, mob.y, mob.pose.z)) for box in handlers.cuboids):
                level.add(mob)
        for mob in mission.landscape.mobs:
            level.add(mob)
        self._level, self._world = level, handlers.world
        return level


def _compile_kernels() -> None:
    """Now, as a client would take the first mission's long silence for a crash."""
    mission = load_experiment("one-zombie").mission
    level = Level(mission, 0, None)
    level.add(mission.landscape.mobs[0])
    level.tick()


async def _stall(mission: Mission, ticks: int = STALL_TICKS) -> None:
    await asyncio.sleep(ticks * mission.ms_per_tick / 1000)


def _mission_ended(status: str, reason: str) -> str:
    return (
        '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>'
        f'<MissionEnded xmlns="{xml.NAMESPACE}"><Status>{status}</Status>'
        f"<HumanReadableStatus>{escape(reason)}</HumanReadableStatus>"
        "<MissionDiagnostics/></MissionEnded>"
    )
