"""The commands that play a fight."""

from core.worlds.contract import HELD_CONTROLS, Controls


class CommandEncoder:
    """Turns Controls into commands. Malmo holds a value until it changes, so only changes go."""

    def __init__(self) -> None:
        self._held = dict.fromkeys(HELD_CONTROLS, 0.0)

    def commands(self, controls: Controls) -> list[str]:
        wanted = {verb: getattr(controls, verb) for verb in HELD_CONTROLS}
        commands = [
            f"{verb} {value:g}" for verb, value in wanted.items() if value != self._held[verb]
        ]
        self._held = wanted
        if controls.set_yaw:
            commands.append(f"setYaw {controls.yaw % 360:.3f}")
        if controls.attack:  # a held key never swings again
            commands += ["attack 1", "attack 0"]
        return commands
