"""Microsoft's own client, the `malmo` package, as a transport."""

import asyncio
import importlib
import importlib.util
from types import ModuleType
from typing import Any

from core.errors import InputError, RunError
from core.worlds.minecraft import protocol
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.faults import Busy, Fault
from core.worlds.minecraft.protocol import Ended
from core.worlds.minecraft.tcp import probe

POLL_SECONDS = 0.001  # the package has no way to wait for news


def load_malmo() -> ModuleType:
    """The extension module, as pip installs it or as Malmo's build leaves it."""
    name = "malmo.MalmoPython" if importlib.util.find_spec("malmo") else "MalmoPython"
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise InputError(
            f"minecraft.transport=malmo needs Malmo's Python module, which does not load: {error}. "
            "Build it for this Python and put it on PYTHONPATH, or leave the setting at tcp."
        ) from None


class NativeTransport:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._malmo = load_malmo()
        self._host: Any = None

    async def start(self, mission: str) -> None:
        malmo = self._malmo
        await probe(self._address)  # the package cannot tell an absent game from a busy one
        games = malmo.ClientPool()
        games.add(malmo.ClientInfo(*self._address))
        try:
            if self._host is None:
                self._host = malmo.AgentHost()
                self._host.setObservationsPolicy(malmo.ObservationsPolicy.KEEP_ALL_OBSERVATIONS)
            one_line = protocol.lines(mission).decode().strip()
            record = malmo.MissionRecordSpec()
            self._host.startMission(
                malmo.MissionSpec(one_line, False), games, record, 0, "zombie-arena"
            )
        except malmo.MissionException as error:
            code = error.details.errorCode
            if code == malmo.MissionErrorCode.MISSION_INSUFFICIENT_CLIENTS_AVAILABLE:
                raise Busy("the game is busy") from None
            if code == malmo.MissionErrorCode.MISSION_BAD_INSTALLATION:
                raise RunError(f"The malmo package cannot start: {error.details.message}") from None
            raise Fault(error.details.message) from None
        except RuntimeError as error:
            raise RunError(f"The malmo package cannot start: {error}") from None

    async def began(self) -> Ended | None:
        while not (state := self._host.peekWorldState()).has_mission_begun:
            if ended := _end_of(state):
                return ended
            await asyncio.sleep(POLL_SECONDS)
        return None

    async def receive(self) -> list[bytes] | Ended:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            state = self._host.peekWorldState()
            if ended := _end_of(state):
                return ended
            if len(state.observations):
                state = self._host.getWorldState()
                return _end_of(state) or [seen.text.encode() for seen in state.observations]

    def send(self, commands: list[str]) -> None:
        for command in commands if self._host else ():
            self._host.sendCommand(command)

    async def release(self) -> None:
        # A host that believes in a running mission refuses another, and cannot be told otherwise.
        if self._host and self._host.getWorldState().is_mission_running:
            self._host = None


def _end_of(state: Any) -> Ended | None:
    for message in state.mission_control_messages:
        if isinstance(ended := protocol.read_control(message.text.encode()), Ended):
            return ended
    return None
