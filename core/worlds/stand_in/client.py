"""What lies between the mod's client and its server: frames, teleports and the pause menu."""

import math

from core import rules
from core.worlds.stand_in.level import Level

SCREEN_FRAME_MS = 1000 / 60
CONFIRMING_TICKS = 2  # from a teleport until the server hears that the client has made it
FROZEN_BLOCKS = 30


class Client:
    def __init__(self, level: Level, ms_per_tick: int, waits_for_screen: bool) -> None:
        self._level, self._ticks = level, 0
        self._frames_per_tick = ms_per_tick / SCREEN_FRAME_MS if waits_for_screen else math.inf
        self._confirmed_at = 0.0
        self.server_place = self._place()

    def _place(self) -> tuple[float, float, float]:
        body = self._level.body
        return body.x, body.y + self._level.floor_y, body.z

    def begin_tick(self) -> float:
        """Returns the wall time since the last one, in ticks. Malmo turns by the wall clock."""
        self._ticks += 1
        if (frames := self._frames_per_tick) >= 1:
            return 1.0
        return (int(self._ticks * frames) - int((self._ticks - 1) * frames)) / frames

    def end_tick(self) -> None:
        if self._ticks >= self._confirmed_at:
            self.server_place = self._place()

    def note_teleport(self, moves: bool) -> None:
        """The server ignores the player's steps until its newest teleport is confirmed."""
        self._confirmed_at = max(self._confirmed_at, self._ticks + CONFIRMING_TICKS)
        if moves:
            self.server_place = self._place()

    def freeze(self) -> None:
        """As if the player had walked on while no teleport was ever confirmed."""
        x, y, z = self.server_place
        self.server_place, self._confirmed_at = (x + FROZEN_BLOCKS, y, z), math.inf

    def turn_in_menu(self) -> None:
        self._level.body.yaw += self._level.controls.turn * rules.TURN_DEGREES_PER_TICK
