"""A table of the run's episodes. A click on a row replays it."""

import asyncio
from typing import Any

import polars as pl
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QHeaderView, QTableView, QWidget

from app import widgets
from app.models.viewer import Viewer
from core.storage.record import RunRecord

HEADERS = {
    "replay": "Replay",
    "episode": "Episode",
    "outcome": "Outcome",
    "return": "Return",
    "ticks": "Ticks",
    "kills": "Kills",
    "damage_dealt": "Dealt",
    "damage_taken": "Taken",
}
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


def _read(record: RunRecord, only_replays: bool) -> pl.DataFrame:
    has_replay = pl.col("episode").is_in(list(record.replays))
    episodes = record.folder.table(record.folder.episodes, record.manifest)
    episodes = episodes.filter(has_replay | (not only_replays))
    mark = pl.when(has_replay).then(pl.lit("▶")).otherwise(pl.lit(""))
    return episodes.with_columns(replay=mark).select(list(HEADERS))


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.frame = pl.DataFrame(schema=list(HEADERS))

    def show(self, frame: pl.DataFrame) -> None:
        self.beginResetModel()
        self.frame = frame
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.frame)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return list(HEADERS.values())[section] if is_title else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = self.frame.item(index.row(), index.column())
        if isinstance(value, str):
            return value
        return f"{value:,.1f}" if isinstance(value, float) else f"{value:,}"

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self.show(
            self.frame.sort(list(HEADERS)[column], descending=order == Qt.SortOrder.DescendingOrder)
        )


class EpisodeTable(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._monitor = viewer, viewer.monitor
        self.rows, self.table = _Rows(), QTableView()
        self.table.setModel(self.rows)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.sortByColumn(1, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        self.table.clicked.connect(self._replay)
        self.only_replays = QCheckBox("Only episodes with a replay")
        self.only_replays.setChecked(True)
        self.only_replays.toggled.connect(self.reload)
        controls = widgets.row(
            self.only_replays, widgets.button("Refresh", self.reload), stretch=self.only_replays
        )
        self.setLayout(widgets.column(self.table, controls, stretch=self.table, margin=6))
        self._monitor.replaced.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        if self.isVisible():
            self._monitor.notices.run(self._reload())

    async def _reload(self) -> None:
        record, header = self._monitor.record, self.table.horizontalHeader()
        run, frame = self._monitor.run_token, self.rows.frame.clear()
        if record:
            frame = await asyncio.to_thread(_read, record, self.only_replays.isChecked())
        if run is not self._monitor.run_token:
            return
        self.rows.show(frame)
        self.rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def _replay(self, index: QModelIndex) -> None:
        self._monitor.notices.run(self._viewer.replay(self.rows.frame["episode"][index.row()]))
