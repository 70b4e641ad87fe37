"""What the mod answers on its own port: to reservations, and to the missions it is offered."""

import asyncio
import re
import time
from typing import NamedTuple

from core.errors import InputError
from core.experiment.mission import Mission, read_mission
from core.experiment.mission import document as xml
from core.experiment.mission.document import Element


class AcceptedMission(NamedTuple):
    init: Element  # the MissionInit as it came
    mission: Mission
    agent_ip: str


class Handshake:
    def __init__(self, version: str) -> None:
        self._version = version
        self.accepted: asyncio.Queue[AcceptedMission] = asyncio.Queue()
        self.busy = False
        self._reserved_for, self._reserved_until = "", 0.0

    @property
    def _reserved(self) -> bool:
        return time.perf_counter() < self._reserved_until

    def reply(self, line: bytes, agent_ip: str) -> str | None:
        """None where the mod hangs up without a word."""
        text = line.decode("latin-1")
        if text.startswith("MALMO_REQUEST_CLIENT"):
            return self._reserve(text)
        if text == "MALMO_CANCEL_REQUEST":
            return self._cancel()
        try:
            init = xml.parse(line)
        except xml.MissionError:
            return None
        if xml.name_of(init) != "MissionInit" or init.prefix:
            return None
        try:
            return self._book(AcceptedMission(init, read_mission(line, "MissionInit"), agent_ip))
        except InputError as error:
            return f"MALMOERROR{error}"

    def _reserve(self, request: str) -> str:
        expected = f"MALMO_REQUEST_CLIENT:{self._version}:"
        if not request.startswith(expected):
            mismatch = f"(Got {request}, expected {expected})"
            return f"MALMOERRORVERSIONMISMATCH in reservation string {mismatch}"
        if self.busy or self._reserved:
            return "MALMOBUSY"
        if not (terms := re.fullmatch(r"([0-9]{1,9}):(.*)", request.removeprefix(expected))):
            return "MALMOERRORThe reservation has no duration."
        self._reserved_for = terms[2]
        self._reserved_until = time.perf_counter() + int(terms[1]) / 1000
        return "MALMOOK"

    def _cancel(self) -> str:
        if not self._reserved:
            return "MALMOERRORAttempt to cancel a reservation that was never made."
        self._reserved_until = 0.0
        return "MALMOOK"

    def _book(self, accepted: AcceptedMission) -> str:
        if (version := accepted.init.get("PlatformVersion")) != self._version:
            return f"MALMOERRORVERSIONMISMATCH (Got {version}, expected {self._version})"
        is_stranger = xml.text_of(accepted.init, "ExperimentUID") != self._reserved_for
        if self.busy or (self._reserved and is_stranger):
            return "MALMOBUSY"
        self.busy, self._reserved_until = True, 0.0
        self.accepted.put_nowait(accepted)
        return "MALMOOK"
