"""The arena's keys: steering one's own fight, and moving through a replay."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from app.models.viewer import Mode, Viewer

Key = Qt.Key
# What a key adds to move, strafe and turn.
STEERING: dict[int, tuple[int, int, int]] = {
    **dict.fromkeys((Key.Key_W, Key.Key_Up), (1, 0, 0)),
    **dict.fromkeys((Key.Key_S, Key.Key_Down), (-1, 0, 0)),
    Key.Key_A: (0, -1, 0),
    Key.Key_D: (0, 1, 0),
    Key.Key_Left: (0, 0, -1),
    Key.Key_Right: (0, 0, 1),
}


class Keyboard(QObject):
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
            jump(STEERING[key][2])
        else:
            return False
        return True

    def _hold(self, keys: set[int]) -> None:
        self._held = keys
        if human := self._viewer.exhibitions.human:
            move, strafe, turn = (sum(STEERING[key][axis] for key in keys) for axis in range(3))
            human.keys = (max(-1, min(move, 1)), strafe, turn)
            human.is_ready |= bool(keys)
