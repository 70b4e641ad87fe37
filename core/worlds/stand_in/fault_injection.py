"""The faults that the stand-in can inject, each modelled on a report from Malmo's users."""

import json
import random
from enum import StrEnum
from typing import Any

OVERSIZED_FRAME = 2**31 - 1  # bytes announced


class InjectedFault(StrEnum):
    # Before the fight
    BUSY = "busy"
    SLOW_START = "slow-start"
    START_ERROR = "start-error"
    WRONG_START = "wrong-start"
    MISSING_MOB = "missing-mob"
    EXTRA_MOB = "extra-mob"
    LOST_GEAR = "lost-gear"
    WRONG_RULE = "wrong-rule"
    # During it, and survivable
    MISSING_KEYS = "missing-keys"
    REPEATED_TICKS = "repeated-ticks"
    SKIPPED_TICKS = "skipped-ticks"
    BURST = "burst"
    SPLIT_FRAMES = "split-frames"
    LITTER = "litter"
    MALFORMED = "malformed"
    # Costing the episode
    VANISHING_MOB = "vanishing-mob"
    INTRUDER = "intruder"
    OVERSIZED = "oversized"
    SILENCE = "silence"
    CRASH = "crash"
    PAUSE = "pause"
    FROZEN_PLAYER = "frozen-player"
    SPOILT_WORLD = "spoilt-world"


def frame(text: str) -> bytes:
    payload = text.encode("cp1252", "replace")  # Java 8's default on a Western Windows
    return len(payload).to_bytes(4, "big") + payload


class FrameCorrupter:
    """Turns each observation into the bytes to send now, spoilt by one fault or none."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._held = b""
        self._last_time = 0

    def bytes_for(self, observation: dict[str, Any], fault: InjectedFault | None) -> bytes:
        strikes = self._rng.random() < 0.3
        if fault is InjectedFault.MISSING_KEYS and strikes:
            observation = {
                key: value for key, value in observation.items() if self._rng.random() < 0.5
            }
        if fault is InjectedFault.REPEATED_TICKS and strikes:
            observation["TotalTime"] = self._last_time
        self._last_time = observation.get("TotalTime", self._last_time)

        text = json.dumps(observation, separators=(",", ":"), ensure_ascii=False)
        data, self._held = self._held + frame(text), b""
        match fault:
            case InjectedFault.SILENCE:
                return b""
            case InjectedFault.SKIPPED_TICKS if strikes:
                return b""
            case InjectedFault.MALFORMED if strikes:
                return frame(text[: len(text) // 2])
            case InjectedFault.OVERSIZED:
                return OVERSIZED_FRAME.to_bytes(4, "big")
            case InjectedFault.BURST if not strikes:
                data, self._held = b"", data
            case InjectedFault.SPLIT_FRAMES:
                cut = len(data) - self._rng.randrange(len(text) + 4)
                data, self._held = data[:cut], data[cut:]
        return data
