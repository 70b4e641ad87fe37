"""The list of saved runs and studies: to open, overlay, rename or delete."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import starmap
from pathlib import Path

from PySide6.QtCore import QFile, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHeaderView, QInputDialog, QTreeWidget, QTreeWidgetItem, QWidget

from app import widgets
from app.models.comparison import Comparison
from app.models.monitor import Monitor
from core.errors import InputError
from core.storage.folder import RunFolder
from core.storage.labels import differences_of, given_name
from core.storage.library import list_runs
from core.storage.locks import locked
from core.storage.record import RunRecord
from core.studies.plan import Plan

HEADERS = (
    "Run or study (tick to overlay)",
    "Agent",
    "Differs in",
    "Episodes",
    "Wins, deaths, time-outs",
    "Begun",
)
Check = Qt.CheckState


class _Row(QTreeWidgetItem):
    def __init__(self, path: Path, cells: list[str], is_study: bool = False) -> None:
        super().__init__(cells)
        self.folder, self.is_study = RunFolder(path), is_study
        for column, text in enumerate(cells):
            self.setToolTip(column, widgets.plain_tip(text))


def _run_cells(parent: Path, others: list[RunRecord]) -> dict[Path, list[str]]:
    """For each run in the folder, and each of the others. It takes milliseconds a run."""
    runs, cells = dict(list_runs(parent)), {}
    for record in others:
        runs.setdefault(record.folder, record.manifest)
    differences = differences_of(list(runs.values()))
    for (folder, manifest), differs in zip(runs.items(), differences, strict=True):
        wins = "" if manifest.best_win_rate is None else f"{manifest.best_win_rate:.0%}"
        if best := manifest.best_outcomes:
            wins = ", ".join(f"{count / best.episodes:.0%}" for _, count in best)
        differs = ", ".join(filter(None, ["in Minecraft" * bool(manifest.minecraft), differs]))
        facts = [f"{manifest.totals.episodes:,}", wins, f"{manifest.created:%d %b %H:%M}"]
        name = given_name(manifest) or manifest.experiment
        cells[folder.path] = [name, manifest.agent, differs, *facts]
    return cells


def _study_rows(folders: Iterable[Path]) -> Iterator[_Row]:
    for folder in folders:
        with suppress(InputError, OSError):
            arms = Plan.read(folder).arms
            agents = dict.fromkeys(arm.label.partition(", ")[0] for arm in arms)
            size = f"a study: {len(arms)} series, {len(arms[0].runs)} seeds"
            yield _Row(folder, [folder.name, ", ".join(agents), size], is_study=True)


class RunList(QWidget):
    def __init__(self, monitor: Monitor, comparison: Comparison) -> None:
        super().__init__()
        self._monitor, self._comparison, self._run = monitor, comparison, monitor.notices.run
        self._reloading, self._is_stale = asyncio.Lock(), False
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
        """Requests that come while the folder is being read are met by one more reading."""
        self._is_stale = True
        async with self._reloading:
            if self._is_stale:
                self._is_stale = False
                await self._list()

    async def _list(self) -> None:
        overlays, shown = self._comparison.overlays.values(), self._monitor.record
        others = [each[0].records[0] for each in overlays if not each[0].label]
        others += [shown] if shown else []
        cells = await asyncio.to_thread(_run_cells, self._monitor.runs_folder, others)
        overlaid = self._comparison.overlays
        studies = sorted((self._monitor.runs_folder.parent / "studies").glob("*/"), reverse=True)
        rows = [*starmap(_Row, cells.items()), *_study_rows(dict.fromkeys([*studies, *overlaid]))]
        for row in rows:
            row.setCheckState(0, Check.Checked if row.folder.path in overlaid else Check.Unchecked)
        self.tree.clear()
        self.tree.addTopLevelItems(rows)
        for column in range(1, len(HEADERS)):
            self.tree.resizeColumnToContents(column)
            self.tree.setColumnWidth(column, min(self.tree.columnWidth(column), self.width() // 3))

    def _list_new_overlays(self) -> None:
        rows = (self.tree.topLevelItem(index) for index in range(self.tree.topLevelItemCount()))
        ticked = {
            row.folder.path
            for row in rows
            if isinstance(row, _Row) and row.checkState(0) == Check.Checked
        }
        if self._comparison.overlays.keys() - ticked:
            self.reload()

    def _selected(self) -> _Row | None:
        row = self.tree.currentItem()
        return row if isinstance(row, _Row) else None

    def _open(self) -> None:
        if (row := self._selected()) and row.is_study:
            row.setCheckState(0, Check.Checked)
        elif row:
            self._run(self._monitor.open_run(row.folder))

    def _overlay(self, row: _Row) -> None:
        if row.checkState(0) == Check.Checked:
            self._run(self._comparison.overlay(row.folder.path))
        else:
            self._comparison.remove(row.folder.path)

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
        if folder.path in self._comparison.overlays:
            await self._comparison.overlay(folder.path)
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
        self._comparison.remove(row.folder.path)
        await self._reload()
