"""Dragging and turning the probe's fighters with the mouse."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

from app.models.inspector import Inspector
from app.panels.arena.painter import ArenaPainter
from core.experiment.places import Pose
from core.inspection.probe import PLAYER, fighter
from core.tasks import Scene

GRAB_PIXELS = 18


class ProbeMouse(QObject):
    """Filters the arena's mouse events while the probe is on."""

    def __init__(
        self, arena: QWidget, inspector: Inspector, geometry: Callable[[], ArenaPainter]
    ) -> None:
        super().__init__(arena)
        self._inspector, self._geometry = inspector, geometry
        self._held: int | None = None
        arena.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        scene = self._inspector.probe
        if scene is None or not isinstance(event, QMouseEvent):
            return False
        arena = self._geometry()
        if event.type() == QEvent.Type.MouseButtonPress:
            self._held = _grabbed(scene, arena, event.position())
        elif event.type() == QEvent.Type.MouseButtonRelease:
            self._held = None
        elif self._held is not None:
            body = fighter(scene, self._held)
            to = arena.to_screen.inverted()[0].map(event.position())
            if event.buttons() & Qt.MouseButton.RightButton:
                pose = Pose(
                    body.x, body.z, math.degrees(math.atan2(body.x - to.x(), to.y() - body.z))
                )
            else:
                pose = Pose(to.x(), to.y(), body.yaw)
            self._inspector.move(self._held, pose)
        return True


def _grabbed(scene: Scene, arena: ArenaPainter, at: QPointF) -> int | None:
    def pixels_to(who: int) -> float:
        body = fighter(scene, who)
        return QLineF(arena.point(body.x, body.z), at).length()

    nearest = min(
        [PLAYER, *np.flatnonzero(scene.now.mobs[0]["health"] > 0).tolist()], key=pixels_to
    )
    return nearest if pixels_to(nearest) < arena.radius + GRAB_PIXELS else None
