"""The commands that play a fight."""

import numpy as np

from core import rules
from core.records import dtype_of
from core.worlds.contract import HELD_CONTROLS, Controls

_NAMES = dtype_of(Controls).names or ()


class CommandEncoder:
    """Turns Controls into commands. Malmo holds a value until it changes, so only changes go."""

    def __init__(self, turn_speed: float) -> None:
        self._per_turn = rules.TURN_DEGREES_PER_SECOND / turn_speed
        self._held = dict.fromkeys(HELD_CONTROLS, 0.0)
        self._hotbar = 1
        self._has_set_yaw = False  # in the last answer

    def commands(self, controls: Controls) -> list[str]:
        given = dict(zip(_NAMES, np.asarray(controls).item(), strict=True))  # quicker than by name
        wanted = {verb: float(given[verb]) for verb in HELD_CONTROLS}
        for verb in ("turn", "pitch"):
            wanted[verb] *= self._per_turn
        changed = [verb for verb, value in wanted.items() if value != self._held[verb]]
        # Crouching and using an item shrink the value that Malmo holds for `strafe`, every tick.
        is_slowed = any(each[verb] for each in (wanted, self._held) for verb in ("crouch", "use"))
        if is_slowed and wanted["strafe"] and "strafe" not in changed:
            changed.append("strafe")
        commands, self._held = [f"{verb} {wanted[verb]:g}" for verb in changed], wanted

        if given["hotbar"] and given["hotbar"] != self._hotbar:
            self._hotbar = int(given["hotbar"])
            commands += press(f"hotbar.{self._hotbar}")
        # Each setYaw is a teleport, and the server ignores the player's steps until the newest is
        # confirmed. With one in every tick, none might ever be.
        self._has_set_yaw = bool(given["set_yaw"]) and not self._has_set_yaw
        if self._has_set_yaw:
            commands.append(f"setYaw {given['yaw'] % 360:.3f}")
        if given["attack"]:  # a held key never swings again
            commands += press("attack")
        return commands


def press(key: str) -> list[str]:
    return [f"{key} 1", f"{key} 0"]
