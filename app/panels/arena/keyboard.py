"""The arena's keys: steering one's own fight, and moving through a replay."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from app.models.viewer import Mode, Viewer
from core.live.demos import HumanAgent

Key = Qt.Key
STEERING: dict[int, tuple[str, int]] = {  # the control that a key moves, and which way
    **dict.fromkeys((Key.Key_W, Key.Key_Up), ("move", 1)),
    **dict.fromkeys((Key.Key_S, Key.Key_Down), ("move", -1)),
    Key.Key_A: ("strafe", -1),
    Key.Key_D: ("strafe", 1),
    Key.Key_Left: ("turn", -1),
    Key.Key_Right: ("turn", 1),
    Key.Key_J: ("jump", 1),
    Key.Key_E: ("use", 1),
    Key.Key_R: ("sprint", 1),
    Key.Key_F: ("attack", 1),
    Key.Key_C: ("crouch", 1),
    Key.Key_I: ("pitch", -1),
    Key.Key_K: ("pitch", 1),
    **{Key.Key_1 + slot: ("hotbar", slot + 1) for slot in range(9)},
}


class Steering:
    """Turns the keys that are held into the controls that a person's agent wants."""

    def __init__(self, human: Callable[[], HumanAgent | None]) -> None:
        self._human = human
        self._held: set[int] = set()

    def takes(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._hold(set())
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.ShortcutOverride:
            return False
        if event.key() not in STEERING:
            return False
        if not event.isAutoRepeat():
            is_press = event.type() == QEvent.Type.KeyPress
            self._hold(self._held | {event.key()} if is_press else self._held - {event.key()})
        return True

    def _hold(self, keys: set[int]) -> None:
        self._held = keys
        if human := self._human():
            wanted: dict[str, float] = {}
            for control, direction in {STEERING[key] for key in keys}:
                wanted[control] = wanted.get(control, 0) + direction
            human.wanted = wanted
            human.is_ready |= bool(keys)


class ArenaKeyboard(QObject):
    def __init__(self, arena: QWidget, viewer: Viewer) -> None:
        super().__init__(arena)
        self._viewer, self._steering = viewer, Steering(lambda: viewer.demos.human)
        arena.installEventFilter(self)
        viewer.changed.connect(lambda: viewer.mode is Mode.LIVE or arena.setFocus())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        viewer = self._viewer
        if self._steering.takes(event) and viewer.mode is Mode.PLAY:
            return True
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Key.Key_Escape and viewer.mode is not Mode.LIVE:
            viewer.go_live()
        elif viewer.mode is Mode.REPLAY and event.key() in (Key.Key_Left, Key.Key_Right):
            by_hit = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            jump = viewer.jump_to_hit if by_hit else viewer.step
            jump(1 if event.key() == Key.Key_Right else -1)
        else:
            return False
        return True
