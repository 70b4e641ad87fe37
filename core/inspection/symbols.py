"""Short signs for actions, where their names would not fit."""

from collections.abc import Sequence

import numpy as np

from core.agents.network import chosen_controls
from core.tasks import Action

_STEPS = ("↙↓↘", "←•→", "↖↑↗")  # by the signs of move and strafe
_PAIRS = {"turn": "↺↻", "pitch": "▴▾"}
_LETTERS = {"attack": "A", "use": "U", "jump": "J", "sprint": "S", "crouch": "C"}


def symbols_of(actions: Sequence[Action]) -> list[str]:
    """An arrow for the step, as the player faces, and a sign for each other control that varies."""
    varied = chosen_controls(actions)

    def symbol(action: Action) -> str:
        step = _STEPS[int(np.sign(action["move"])) + 1][int(np.sign(action["strafe"])) + 1]
        others = "".join(
            _PAIRS[name][action[name] > 0]
            if name in _PAIRS
            else _LETTERS.get(name, f"{action[name]:g}")
            for name in varied
            if action[name] and name not in ("move", "strafe")
        )
        return others if others and step == "•" else step + others

    return list(map(symbol, actions))


def key_to_symbols(actions: Sequence[Action]) -> str:
    meanings = {"move": "↑ ↓ ← → step", "strafe": "↑ ↓ ← → step", "turn": "↺ ↻ turn"}
    meanings |= {"pitch": "▴ ▾ look", "hotbar": "1 to 9 slot"}
    meanings |= {name: f"{letter} {name}" for name, letter in _LETTERS.items()}
    used = dict.fromkeys(meanings[name] for name in chosen_controls(actions))
    return ", ".join([*used, *["• stand"] * ("•" in symbols_of(actions))])
