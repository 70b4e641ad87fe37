"""The probe, over the arena: the map of what the policy would do, and dragging with the mouse."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QObject, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QWidget

from app.models.inspector import Inspector
from app.panels.arena_painter import ArenaPainter, Fighter, Moment
from app.panels.heat import heat_image
from core import rules
from core.experiment.places import Pose
from core.inspection.probe import PLAYER, Reading, fighter
from core.tasks import Action, Scene

GRAB_PIXELS = 18


def probed_moment(scene: Scene, mob_health: float) -> Moment:
    player = scene.now.players[0]
    return Moment(
        Fighter(player.x, player.z, player.yaw, player.health / rules.PLAYER_HEALTH),
        [
            Fighter(mob.x, mob.z, mob.yaw, mob.health / mob_health)
            for mob in scene.now.mobs[0]
            if mob.present
        ],
    )


def paint_reading(
    painter: QPainter, arena: ArenaPainter, reading: Reading, actions: Sequence[Action], ink: str
) -> None:
    """Colour is the best value at each spot. The arrow is its step, and a hook its turn."""
    half, spots = reading.spacing / 2, reading.spots
    values = reading.best_values.reshape(len(np.unique(spots[:, 1])), -1)
    painter.setOpacity(0.45)
    corners = QRectF(arena.point(*(spots[0] - half)), arena.point(*(spots[-1] + half)))
    painter.drawImage(corners, heat_image(values, values.min(), values.max()))
    painter.setOpacity(1)

    move, strafe, turn = np.array([action[1:] for action in actions])[reading.best_actions].T
    ahead = np.exp(1j * np.radians(reading.yaws + 90))  # screen directions, as complex numbers
    step = np.where((move == 0) & (strafe == 0), 0, ahead * np.exp(1j * np.arctan2(strafe, move)))
    size, origin = 0.3 * reading.spacing * arena.scale, arena.point(0, 0)
    centre = (spots[:, 0] + 1j * spots[:, 1]) * arena.scale + complex(origin.x(), origin.y())
    tip, hook = centre + size * step, centre + 0.5 * size * ahead * np.abs(turn)
    strokes = [
        (centre - size * step, tip),
        (centre, hook),
        (hook, hook + 0.5j * size * ahead * turn),
    ]
    strokes += [(tip, tip - 0.6 * size * step * np.exp(side * 0.5j)) for side in (-1, 1)]
    ends = np.concatenate(
        [np.column_stack([a.real, a.imag, b.real, b.imag])[a != b] for a, b in strokes]
    )
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(ink), 1))
    painter.drawLines([QLineF(*line) for line in ends.tolist()])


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
            body, to = (
                fighter(scene, self._held),
                arena.to_screen.inverted()[0].map(event.position()),
            )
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
