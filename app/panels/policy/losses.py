"""Why it loses: what dealt the damage in lost fights, where they ended, and one to watch."""

import asyncio
import itertools

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QComboBox, QWidget

from app import widgets
from app.models.viewer import Viewer
from app.panels.arena import camera
from app.panels.arena.floor_plan import floor_plan
from app.panels.arena.painter import ArenaPainter
from app.theme import Theme
from core.experiment.fight import Fight
from core.inspection.fights import play_fights
from core.inspection.losses import Losses
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.worlds.contract import Status

EPISODES, MOST_LOSSES = 200, 60
SOURCES = ("The greedy policy", "Training")
MARK = 3  # pixels


def _losses_of(record: RunRecord, policy: Policy | None) -> Losses:
    """Without a policy, among the replays that training has kept."""
    if policy is None:
        kept = [replay.load() for _, replay in sorted(record.replays.items(), reverse=True)]
        lost = [each for each in kept if each.players[-1].status != Status.WIN]
        return Losses.of(record.experiment.fight, lost, len(kept))
    played = play_fights(record.experiment, policy, EPISODES)
    places = [index for index, each in enumerate(played) if each.outcome != Status.WIN]
    played = played[: places[MOST_LOSSES - 1] + 1] if len(places) > MOST_LOSSES else played
    lost = [played[index].load() for index in places[:MOST_LOSSES]]
    return Losses.of(record.experiment.fight, lost, len(played))


class _Picture(QWidget):
    """A bar for each cause, beside the map."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.shown: tuple[Fight, Losses] | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.shown and self.shown[1].fights:
            side = min(self.height(), self.width() / 2)
            with QPainter(self) as painter:
                self._paint_bars(painter, QRectF(0, 0, self.width() - side - 16, self.height()))
                self._paint_map(painter, QRectF(self.width() - side, 0, side, self.height()))

    def _paint_bars(self, painter: QPainter, area: QRectF) -> None:
        colours, metrics = self._theme.colours, self.fontMetrics()
        damage, line = self.shown[1].damage if self.shown else {}, metrics.height() + 3
        painter.setPen(QColor(colours.faint))
        painter.drawText(area, "Damage taken in them, by cause" if damage else "Nothing hurt it.")
        key = "Map:  × died   ○ ran out of time"
        painter.drawText(area, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, key)
        left = max(map(metrics.horizontalAdvance, damage), default=0) + 8
        room = area.width() - left - metrics.horizontalAdvance(" 100%")
        painter.setPen(QColor(colours.text))
        for row, cause in enumerate(list(damage)[: max(1, int(area.height() / line) - 2)], 1):
            share = damage[cause] / sum(damage.values())
            bar = QRectF(left, row * line + 2, share * room, line - 6)
            painter.fillRect(bar, QColor(colours.danger))
            painter.drawText(QRectF(0, row * line, left, line), cause)
            painter.drawText(QRectF(bar.right(), row * line, area.width(), line), f" {share:.0%}")

    def _paint_map(self, painter: QPainter, area: QRectF) -> None:
        assert self.shown
        (fight, losses), colours = self.shown, self._theme.colours
        arena = ArenaPainter(camera.whole_arena(fight), area)
        painter.setClipRect(area)
        arena.floor(painter, floor_plan(fight, colours))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colours.text), 1.5))
        for at in itertools.starmap(arena.point, losses.endings(Status.DEATH)):
            arms = (QPointF(MARK, MARK), QPointF(MARK, -MARK))
            painter.drawLines([QLineF(at - arm, at + arm) for arm in arms])
        for at in itertools.starmap(arena.point, losses.endings(Status.TIMEOUT)):
            painter.drawEllipse(at, MARK, MARK)


class LossPanel(QWidget):
    def __init__(self, viewer: Viewer, theme: Theme) -> None:
        super().__init__()
        self._viewer, self._monitor = viewer, viewer.monitor
        self._policy: Policy | None = None
        self._shown_losses = itertools.count()
        self.source, self.picture = QComboBox(), _Picture(theme)
        self.source.setAccessibleName("Whose losses")
        self.source.addItems(SOURCES)
        self.source.activated.connect(self.reload)
        self.summary = widgets.fixed_height(widgets.label())
        buttons = (
            widgets.button("Refresh", self.reload),
            widgets.button("Show me a loss", self.show_one),
        )
        top = widgets.row(self.source, self.summary, *buttons, stretch=self.summary)
        self.setLayout(widgets.column(top, self.picture, stretch=self.picture, margin=6))
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._monitor.replaced.connect(self._forget)
        self._monitor.moved_on.connect(self.reload)

    def reload(self) -> None:
        if not self.visibleRegion().isEmpty():
            self._monitor.notices.run(self._reload())

    def show_one(self) -> None:
        """Each press plays the next."""

        async def show() -> None:
            is_current = self._policy is not None and self._policy is self._monitor.current_policy
            if not (shown := (is_current and self.picture.shown) or await self._reload()):
                return
            if not (fights := shown[1].fights):
                self._monitor.notices.tell(f"There is no loss to show. {self.summary.text()}")
            elif self._policy:
                fight = fights[next(self._shown_losses) % len(fights)]
                self._viewer.show_fight(fight, "A loss of", self._policy)
            else:
                self._viewer.show_training_fight(fights[next(self._shown_losses) % len(fights)])

        self._monitor.notices.run(show())

    async def _reload(self) -> tuple[Fight, Losses] | None:
        monitor, run, record = self._monitor, self._monitor.run_token, self._monitor.record
        if record is None:
            return None
        if monitor.current_policy is None or record.experiment.fight.unsimulated:
            self.source.setCurrentIndex(1)
        policy = None if self.source.currentIndex() else monitor.current_policy
        losses = await asyncio.to_thread(_losses_of, record, policy)
        if run is not monitor.run_token:
            return None
        among = f"after {policy.about.decisions:,} decisions" if policy else "replays kept"
        text = f"Lost {len(losses.fights)} of {losses.episodes} {among}."
        self.summary.setText(text)
        self.summary.setToolTip(text)
        self._policy, self.picture.shown = policy, (record.experiment.fight, losses)
        self.picture.update()
        return self.picture.shown

    def _forget(self) -> None:
        self.picture.shown = None
        self.summary.clear()
        self.picture.update()
