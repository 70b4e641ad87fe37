"""A fight with its captions, drawn into any rectangle: side by side, on a wall, or for a clip."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from app.models.playback import Playback
from app.panels.arena import camera
from app.panels.arena import text as arena_text
from app.panels.arena.floor_plan import floor_plan
from app.panels.arena.painter import ArenaPainter
from app.theme import Colours


def paint_playback(painter: QPainter, colours: Colours, area: QRectF, playback: Playback) -> None:
    """With its caption above, and the health bars below."""
    experiment, height = playback.experiment, painter.fontMetrics().height()
    line, arena_frame = QRectF(area.x(), area.y(), area.width(), height), playback.arena_frame()
    ending = arena_text.ENDINGS.get(playback.status, "")
    arena_text.write(painter, line, ending, colours.text, right=True)
    room = line.adjusted(0, 0, -painter.fontMetrics().horizontalAdvance(ending + " "), 0)
    arena_text.write(painter, room, playback.caption, colours.text)

    floor = area.adjusted(0, 1.2 * height, 0, -1.8 * height)
    view = camera.view_at(experiment.fight, 1, playback.trajectory, playback.position)
    arena = ArenaPainter(view, floor)
    painter.save()
    painter.setClipRect(floor)
    arena.floor(painter, floor_plan(experiment.fight, colours))
    arena.fighters(painter, colours, arena_frame)
    painter.restore()
    line.moveTop(floor.bottom() + 0.2 * height)
    at_start = playback.trajectory.mobs[0]
    arena_text.paint_health(painter, colours, line, experiment, arena_frame, at_start)


def paint_row(painter: QPainter, colours: Colours, area: QRectF, row: list[Playback]) -> None:
    """Fights of one experiment side by side, under its heading and above its legend."""
    experiment, height = row[0].experiment, painter.fontMetrics().height()
    line = QRectF(area.x(), area.y(), area.width(), height)
    arena_text.paint_heading(painter, colours, line, experiment)
    line.moveBottom(area.bottom())
    plan = floor_plan(experiment.fight, colours)
    arena_text.paint_legend(painter, colours, line, experiment.fight, plan)

    width = (area.width() - height * (len(row) - 1)) / len(row)
    room = area.height() - 2.8 * height
    tall = min(room, width + 3 * height)
    for index, playback in enumerate(row):
        left, top = area.x() + index * (width + height), area.y() + 1.3 * height + (room - tall) / 2
        paint_playback(painter, colours, QRectF(left, top, width, tall), playback)
