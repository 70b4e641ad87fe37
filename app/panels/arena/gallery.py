"""In the arena's place: a wall of training fights, or an early policy beside a late one."""

import math

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QRegion
from PySide6.QtWidgets import QWidget

from app.models.gallery import WALL_TILES, Gallery
from app.models.playback import Playback
from app.models.viewer import Mode
from app.panels.arena import camera
from app.panels.arena import text as arena_text
from app.panels.arena.floor_plan import floor_plan
from app.panels.arena.painter import ArenaPainter
from app.panels.arena.scene import paint_row
from app.theme import Theme
from core.report import palette

MARGIN, GAP = 10, 4
SMALLEST_SPRITE = 10  # pixels
COLUMNS = math.isqrt(WALL_TILES)


class GalleryView(QWidget):
    def __init__(self, gallery: Gallery, theme: Theme) -> None:
        super().__init__()
        self._gallery, self._theme = gallery, theme
        self._floors, self._look = QPixmap(), object()
        self._tiles: list[tuple[QRectF, ArenaPainter]] = []
        self._shown: list[tuple[Playback, int]] = []  # each tile's fight and frame
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName("Many fights")

    def tile_rect(self, index: int) -> QRectF:
        top = 2 * self.fontMetrics().height() + MARGIN
        area = QRectF(self.rect()).adjusted(MARGIN, top, GAP - MARGIN, GAP - MARGIN)
        width, height = area.width() / COLUMNS, area.height() / COLUMNS
        row, column = divmod(index, COLUMNS)
        return QRectF(area.x() + column * width, area.y() + row * height, width - GAP, height - GAP)

    def refresh(self) -> None:
        """On the wall a body moves about a pixel a tick, so a tile is redrawn once a tick."""
        before = self._shown
        self._shown = [(each, int(each.position)) for each in self._gallery.playbacks]
        if self._gallery.viewer.mode is not Mode.WALL or not 0 < len(before) == len(self._shown):
            self.update()
            return
        for index, (then, now) in enumerate(zip(before, self._shown, strict=True)):
            if then != now:
                self.update(self.tile_rect(index).toAlignedRect())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, playbacks = self._theme.colours, self._gallery.playbacks
        with QPainter(self) as painter:
            if self._gallery.viewer.mode is Mode.WALL and playbacks:
                self._paint_wall(painter, event.region())
                return
            painter.fillRect(self.rect(), QColor(colours.panel))
            area = QRectF(self.rect()).adjusted(MARGIN, MARGIN / 2, -MARGIN, -MARGIN)
            if playbacks:
                paint_row(painter, colours, area, playbacks)
            else:
                painter.setPen(QColor(colours.faint))
                painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self._gallery.waiting_for)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        viewer = self._gallery.viewer
        for index, playback in enumerate(self._gallery.playbacks):
            if viewer.mode is Mode.WALL and self.tile_rect(index).contains(event.position()):
                viewer.show_training_fight(playback.trajectory)

    def _paint_wall(self, painter: QPainter, dirty: QRegion) -> None:
        colours, height = self._theme.colours, self.fontMetrics().height()
        painter.drawPixmap(0, 0, self._backdrop())
        inks = {"Won": palette.GREEN, "Died": colours.danger}
        for playback, (floor, arena) in zip(self._gallery.playbacks, self._tiles, strict=True):
            if not dirty.intersects(floor.adjusted(0, 0, 0, height).toRect()):
                continue
            painter.setClipRect(floor)
            arena.fighters(painter, colours, playback.arena_frame(is_plain=True))
            painter.setClipping(False)
            ending = arena_text.ENDINGS.get(playback.status, "")
            painter.setPen(QColor(inks.get(ending, colours.faint)))
            line = QRectF(floor.x(), floor.bottom(), floor.width(), height)
            painter.drawText(line, Qt.AlignmentFlag.AlignHCenter, ending or playback.caption)

    def _backdrop(self) -> QPixmap:
        """The heading and the floors. The tiles are laid out anew with it."""
        colours, ratio = self._theme.colours, self.devicePixelRatio()
        experiments = [playback.experiment for playback in self._gallery.playbacks]
        look = (list(map(id, experiments)), self.size(), colours, ratio, self.font())
        if look != self._look:
            self._look, self._floors = look, QPixmap(self.size() * ratio)
            self._floors.setDevicePixelRatio(ratio)
            self._floors.fill(QColor(colours.panel))
            with QPainter(self._floors) as painter:
                painter.setFont(self.font())
                height = self.fontMetrics().height()
                line = QRectF(MARGIN, MARGIN / 2, self.width() - 2 * MARGIN, height)
                arena_text.paint_heading(painter, colours, line, experiments[0])
                caption = "Training episodes. Click one to replay it; the plots follow the first."
                arena_text.write(painter, line.translated(0, height), caption, colours.faint)
                self._tiles = []
                for index, experiment in enumerate(experiments):
                    floor = self.tile_rect(index).adjusted(0, 0, 0, -height)
                    blocks = camera.whole_arena(experiment.fight)
                    arena = ArenaPainter(blocks, floor, SMALLEST_SPRITE)
                    self._tiles.append((floor, arena))
                    painter.setClipRect(floor)
                    arena.floor(painter, floor_plan(experiment.fight, colours))
        return self._floors
