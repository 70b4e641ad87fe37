"""Actions in Malmo's own words, such as `move -1, strafe 1`."""

import re
from typing import NamedTuple

from core.errors import nearest_name
from core.kinds.items import HOTBAR_SLOTS

# The fields of Controls that an action can set, by Malmo's verbs.
ACTION_CONTROLS = (
    *("move", "strafe", "turn", "pitch", "jump", "crouch", "sprint", "use"),
    *("hotbar", "attack"),
)
RATES = ACTION_CONTROLS[:4]
_SLOT_VERB = re.compile(r"hotbar\.(\d)")


class WrittenAction(NamedTuple):
    label: str  # empty unless it is written `label: move 1`
    controls: dict[str, float]

    def __str__(self) -> str:
        commands = ", ".join(_command(*held) for held in self.controls.items())
        return f"{self.label}: {commands}" if self.label else commands


def _command(control: str, value: float) -> str:
    return f"hotbar.{value:g} 1" if control == "hotbar" and value else f"{control} {value:.12g}"


def can_be(control: str, value: float) -> bool:
    if control in RATES:
        return abs(value) <= 1
    return value in range(HOTBAR_SLOTS + 1 if control == "hotbar" else 2)


def checked_control(written: str) -> str:
    control = written.strip().lower()
    if control not in ACTION_CONTROLS:
        close = nearest_name(control, ACTION_CONTROLS)
        cure = f"Did you mean {close}?" if close else f"Use {', '.join(ACTION_CONTROLS)}."
        raise ValueError(f"There is no control '{written:.40}'. {cure}")
    return control


def checked_value(control: str, written: object) -> float:
    try:
        value = float(str(written).replace("−", "-")) + 0.0  # no -0.0
    except ValueError:
        value = float("nan")
    if not can_be(control, value):
        allowed = "from -1 to 1" if control in RATES else "0 or 1"
        allowed = f"a slot from 1 to {HOTBAR_SLOTS}" if control == "hotbar" else allowed
        raise ValueError(f"{control} takes {allowed}, not '{written!s:.20}'.")
    return value


def parse_action(text: str) -> WrittenAction:
    """Raises a ValueError that names the cure."""
    label, _, commands = text.rpartition(":")
    controls: dict[str, float] = {}
    for command in filter(None, map(str.strip, re.split("[,;\n]", commands))):
        verb, *values = command.split()
        if slot := _SLOT_VERB.fullmatch(verb.lower()):
            verb, values = "hotbar", [slot[1]] if values in ([], ["1"]) else values[:0]
        control = checked_control(verb)
        if len(values) != 1:
            example = _command(control, 1)
            raise ValueError(f"Write '{command:.40}' as '{example}', with commas between commands.")
        if control in controls:
            raise ValueError(f"'{text:.40}' has {control} twice. Give each action its own quotes.")
        controls[control] = checked_value(control, values[0])
    if not controls:
        raise ValueError("An action is empty. To do nothing, write 'move 0'.")
    return WrittenAction(" ".join(label.split()), controls)
