"""The arena's keys: steering one's own fight, and moving through a replay."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from app.models.viewer import Mode, Viewer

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
    **{Key.Key_1 + slot: ("hotbar", slot + 1) for slot in range(9)},
}


class ArenaKeyboard(QObject):
    def __init__(self, arena: QWidget, viewer: Viewer) -> None:
        super().__init__(arena)
        self._viewer = viewer
        self._held: set[int] = set()
        arena.installEventFilter(self)
        viewer.changed.connect(lambda: viewer.mode is Mode.LIVE or arena.setFocus())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._hold(set())
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.ShortcutOverride:
            return False
        viewer, key, pressed = self._viewer, event.key(), event.type() == QEvent.Type.KeyPress
        if key == Key.Key_Escape and viewer.mode is not Mode.LIVE:
            viewer.go_live()
        elif viewer.mode is Mode.PLAY and key in STEERING:
            if not event.isAutoRepeat():
                self._hold(self._held | {key} if pressed else self._held - {key})
        elif viewer.mode is Mode.REPLAY and pressed and key in (Key.Key_Left, Key.Key_Right):
            by_hit = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            jump = viewer.jump_to_hit if by_hit else viewer.step
            jump(1 if key == Key.Key_Right else -1)
        else:
            return False
        return True

    def _hold(self, keys: set[int]) -> None:
        self._held = keys
        if human := self._viewer.demos.human:
            wanted: dict[str, float] = {}
            for control, direction in {STEERING[key] for key in keys}:
                wanted[control] = wanted.get(control, 0) + direction
            human.wanted = wanted
            human.is_ready |= bool(keys)
