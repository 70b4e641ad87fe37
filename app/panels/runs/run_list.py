"""The list of saved runs: to open, overlay, rename or delete."""

import asyncio

from PySide6.QtCore import QFile, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QInputDialog, QTreeWidget, QTreeWidgetItem, QWidget

from app import widgets
from app.models.comparison import Comparison
from app.models.monitor import Monitor
from core.errors import InputError
from core.storage.folder import RunFolder
from core.storage.library import list_runs
from core.storage.locks import locked
from core.storage.manifest import Manifest

HEADERS = (
    "Run (tick to overlay)",
    "Experiment",
    "Agent",
    "World",
    "Episodes",
    "Best: wins, deaths, time-outs",
)
Check = Qt.CheckState


class _Row(QTreeWidgetItem):
    def __init__(self, folder: RunFolder, manifest: Manifest, overlaid: bool) -> None:
        wins = "" if manifest.best_win_rate is None else f"{manifest.best_win_rate:.0%}"
        if best := manifest.best_outcomes:
            wins = ", ".join(f"{count / best.episodes:.0%}" for _, count in best)
        world, episodes = manifest.world.capitalize(), f"{manifest.totals.episodes:,}"
        super().__init__(
            [manifest.name, manifest.experiment, manifest.agent, world, episodes, wins]
        )
        self.folder = folder
        self.setCheckState(0, Check.Checked if overlaid else Check.Unchecked)


class RunList(QWidget):
    def __init__(self, monitor: Monitor, comparison: Comparison) -> None:
        super().__init__()
        self._monitor, self._comparison, self._run = monitor, comparison, monitor.notices.run
        self.tree = QTreeWidget()
        self.tree.setHeaderLabels(HEADERS)
        self.tree.setRootIsDecorated(False)
        self.tree.setUniformRowHeights(True)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.itemDoubleClicked.connect(self._open)
        self.tree.itemChanged.connect(self._overlay)
        buttons = widgets.row(
            widgets.button("Open", self._open),
            widgets.button("Rename…", self._ask_for_name),
            widgets.button("Move to trash", lambda: self._run(self._delete())),
            widgets.button("Refresh", self.reload),
        )
        self.setLayout(widgets.column(self.tree, buttons, stretch=self.tree, margin=6))
        monitor.replaced.connect(self.reload)
        comparison.changed.connect(self._list_new_overlays)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def reload(self) -> None:
        if self.isVisible():
            self._run(self._reload())

    async def _reload(self) -> None:
        runs = dict(await asyncio.to_thread(list_runs, self._monitor.runs_folder))
        for record in [*self._comparison.overlays.values(), *filter(None, [self._monitor.record])]:
            runs.setdefault(record.folder, record.manifest)
        self.tree.clear()
        self.tree.addTopLevelItems(
            [
                _Row(folder, manifest, folder in self._comparison.overlays)
                for folder, manifest in runs.items()
            ]
        )
        for column in range(1, len(HEADERS)):
            self.tree.resizeColumnToContents(column)

    def _list_new_overlays(self) -> None:
        rows = (self.tree.topLevelItem(index) for index in range(self.tree.topLevelItemCount()))
        ticked = {
            row.folder
            for row in rows
            if isinstance(row, _Row) and row.checkState(0) == Check.Checked
        }
        if self._comparison.overlays.keys() - ticked:
            self.reload()

    def _selected(self) -> _Row | None:
        row = self.tree.currentItem()
        return row if isinstance(row, _Row) else None

    def _open(self) -> None:
        if row := self._selected():
            self._run(self._monitor.open_run(row.folder))

    def _overlay(self, row: _Row) -> None:
        if row.checkState(0) == Check.Checked:
            self._run(self._comparison.overlay(row.folder))
        else:
            self._comparison.remove(row.folder)

    def _ask_for_name(self) -> None:
        if row := self._selected():
            folder, dialog = row.folder, QInputDialog(self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle("Rename the run")
            dialog.setLabelText("Name in lists, figures and reports:")
            dialog.setTextValue(row.text(0))
            dialog.textValueSelected.connect(
                lambda name: self._run(self._rename(folder, name.strip()))
            )
            dialog.open()

    async def _rename(self, folder: RunFolder, name: str) -> None:
        if not name:
            raise InputError("A run needs a name.")
        if (session := self._monitor.session) and self._monitor.is_showing(folder):
            session.rename(name)
            await asyncio.wrap_future(session.save())
        else:
            await asyncio.to_thread(folder.rename, name)
        if folder in self._comparison.overlays:
            await self._comparison.overlay(folder)
        await self._reload()

    async def _delete(self) -> None:
        if (row := self._selected()) is None:
            return
        if self._monitor.is_showing(row.folder):
            raise InputError("This run is on show. Open or start another one first.")
        with locked(row.folder.path):  # refuses a run that another process is training
            pass
        if not QFile(row.folder.path).moveToTrash():
            raise InputError(
                f"There is no trash for {row.folder.path}. Delete the folder yourself."
            )
        self._comparison.remove(row.folder)
        await self._reload()
