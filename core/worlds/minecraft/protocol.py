"""Malmo's wire format, without sockets.

The agent writes lines; the mod writes frames, each a 4-byte big-endian length and a payload.
"""

import re
from typing import NamedTuple
from xml.sax.saxutils import escape

from core.errors import RunError
from core.experiment.mission import document as xml
from core.worlds.minecraft.faults import Busy, Fault, WrongVersion

NEWEST_VERSION = "0.37.0"
RESERVATION_MS = 20_000
HEADER_BYTES = 4
LARGEST_FRAME = 8 * 2**20  # the echo of the largest mission fits

PLAYER_DIED = "PLAYER_DIED"
BAD_MISSION = "MOD_FAILED_TO_INSTANTIATE_HANDLERS"


class Ports(NamedTuple):
    """Where the agent listens."""

    mission_control: int
    observations: int
    rewards: int
    video: int = 0


class Started(NamedTuple):
    commands_port: int


class Ended(NamedTuple):
    status: str
    reason: str


class FrameBuffer:
    """Takes bytes as they come, and gives back whole frames."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        self._bytes += data
        frames = []
        while len(self._bytes) >= HEADER_BYTES:
            end = HEADER_BYTES + int.from_bytes(self._bytes[:HEADER_BYTES])
            if end > LARGEST_FRAME:
                raise Fault(f"the game announced a frame of {end - HEADER_BYTES:,} bytes")
            if len(self._bytes) < end:
                break
            frames.append(bytes(self._bytes[HEADER_BYTES:end]))
            del self._bytes[:end]
        return frames


def text_of(frame: bytes) -> str:
    """The mod writes in the JVM's default charset, whatever it declares. We need only ASCII."""
    return frame.decode("ascii", "replace")


def lines(*texts: str) -> bytes:
    # The mod decodes with the JVM's default charset, so only ASCII is safe.
    return "".join(f"{text}\n" for text in texts).encode("ascii", "xmlcharrefreplace")


def reservation(version: str, experiment_id: str) -> bytes:
    return lines(f"MALMO_REQUEST_CLIENT:{version}:{RESERVATION_MS}:{experiment_id}")


def mission_init(
    mission: str,
    version: str,
    experiment_id: str,
    game: tuple[str, int],
    agent_host: str,
    ports: Ports,
) -> bytes:
    """`mission` is a Mission element on one line, in the default namespace."""
    connection = {
        "ClientIPAddress": escape(game[0]),
        "ClientMissionControlPort": game[1],
        "ClientCommandsPort": 0,
        "AgentIPAddress": agent_host,
        "AgentMissionControlPort": ports.mission_control,
        "AgentVideoPort": ports.video,
        "AgentDepthPort": ports.video,
        "AgentLuminancePort": ports.video,
        "AgentObservationsPort": ports.observations,
        "AgentRewardsPort": ports.rewards,
        "AgentColourMapPort": ports.video,
    }
    inherited = mission.replace(f' xmlns="{xml.NAMESPACE}"', "", 1)
    return lines(
        f'<?xml version="1.0" encoding="utf-8"?><MissionInit xmlns="{xml.NAMESPACE}" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        f'SchemaVersion="" PlatformVersion="{version}">{inherited}'
        f"<ExperimentUID>{experiment_id}</ExperimentUID><ClientRole>0</ClientRole>"
        "<ClientAgentConnection>"
        + "".join(f"<{name}>{value}</{name}>" for name, value in connection.items())
        + "</ClientAgentConnection></MissionInit>"
    )


def require_ok(reply: bytes) -> None:
    """Raise whatever a reply on the game's own port means, unless it is a yes."""
    text = reply.decode("latin-1")
    if text == "MALMOOK":
        return
    if text == "MALMOBUSY":
        raise Busy("the game is busy")
    if expected := re.search(
        r"VERSIONMISMATCH.*expected (?:MALMO_REQUEST_CLIENT:)?(\d+\.\d+\.\d+)", text
    ):
        raise WrongVersion(expected[1])
    if text.startswith("MALMOERROR"):
        raise RunError(f"Minecraft refused the mission: {text.removeprefix('MALMOERROR'):.400}")
    raise Fault(f"the answer {text[:40]!r} is not Malmo's")


def read_control(frame: bytes) -> Started | Ended | None:
    """A message on the mission control channel. A ping gives None."""
    try:
        root = xml.parse(text_of(frame).encode())
        if xml.name_of(root) == "MissionInit":
            port = xml.integer(xml.require(root, "ClientAgentConnection/ClientCommandsPort"))
            if not 0 < port < 2**16:
                raise Fault(f"the game named {port} as its command port")
            return Started(port)
    except xml.MissionError as error:
        raise Fault(f"the game sent a malformed message ({error})") from None
    if xml.name_of(root) == "MissionEnded":
        return Ended(xml.text_of(root, "Status"), xml.text_of(root, "HumanReadableStatus"))
    return None
