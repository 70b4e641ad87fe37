"""The File menu, whose commands ask for a file or open a dialog."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMainWindow, QMenu

from app.dialogs import files
from app.dialogs.editor.dialog import Editor
from app.dialogs.study import StudyDialog
from app.exporting.clip import export_clip
from app.exporting.report import export_report
from app.models.comparison import Comparison
from app.models.inspector import Inspector
from app.models.viewer import Viewer
from app.theme import Theme
from app.widgets import action
from core.editing.draft import Draft, precompile_starts
from core.experiment.files import load_experiment
from core.storage.folder import RunFolder

POLICIES = "Policies (*.npz)"


class FileMenu(QMenu):
    def __init__(
        self,
        window: QMainWindow,
        viewer: Viewer,
        inspector: Inspector,
        comparison: Comparison,
        theme: Theme,
    ) -> None:
        super().__init__("&File", window)
        self._window = window
        self._inspector = inspector
        self._monitor = monitor = inspector.monitor
        self._comparison = comparison
        self._theme = theme
        self.study: StudyDialog | None = None
        self.save_policy = action(
            self, "Save policy", "Ctrl+S", self._ask_to_save, "Save the best policy so far"
        )
        self.load_policy = action(self, "Load policy", "Ctrl+L", self._ask_to_load)
        self.export = action(
            self, "Export", "Ctrl+E", self._ask_to_export, "Write figures, tables and a report"
        )
        self.addActions(
            [
                action(self, "New arena…", "Ctrl+Shift+N", lambda: self._edit(Draft.blank())),
                action(
                    self,
                    "Edit this experiment…",
                    "Ctrl+N",
                    lambda: self._edit(Draft.of(monitor.experiment)),
                ),
                action(self, "Open experiment…", "Ctrl+O", self._ask_for_experiment),
                action(self, "New study…", "Ctrl+T", self._new_study),
            ]
        )
        self.addSeparator()
        self.addActions(
            [
                action(
                    self, "Open a run's folder…", "", lambda: self._ask_for_run(monitor.open_run)
                ),
                action(
                    self,
                    "Overlay a run or a study…",
                    "",
                    lambda: files.ask_for_folder(
                        window, "A run or a study", self._then(comparison.overlay)
                    ),
                ),
                action(self, "Show this run's folder", "", self._show_folder),
            ]
        )
        self.addSeparator()
        self.save_clip = action(self, "Save a clip…", "Ctrl+M", lambda: self._ask_for_clip(viewer))
        self.addActions([self.save_policy, self.load_policy, self.export, self.save_clip])
        self.addSeparator()
        self.addAction(action(self, "Quit", "Ctrl+Q", window.close))

    def _then(self, job: Callable[[Path], Coroutine[Any, Any, None]]) -> files.Chosen:
        return lambda path: self._monitor.notices.run(job(path))

    def _ask_to_save(self) -> None:
        name = f"{self._monitor.experiment.name}.npz"
        files.ask_where_to_save(
            self._window, "Save the policy", name, self._then(self._monitor.save_policy)
        )

    def _ask_to_load(self) -> None:
        files.ask_for_file(
            self._window, "Load a policy", POLICIES, self._then(self._monitor.load_policy)
        )

    def _ask_to_export(self) -> None:
        heatmap = self._inspector.answer.heatmap
        view = heatmap.view if heatmap and self._inspector.view else None
        export = self._then(partial(export_report, self._monitor, self._comparison, view))
        files.ask_for_folder(self._window, "Export to", export)

    def _ask_for_clip(self, viewer: Viewer) -> None:
        save = self._then(partial(export_clip, viewer, self._theme.dark))
        files.ask_where_to_save(self._window, "Save the clip", "fight.mp4", save, also=".gif")

    def _ask_for_run(self, use: Callable[[RunFolder], Coroutine[Any, Any, None]]) -> None:
        files.ask_for_folder(
            self._window, "A run's folder", self._then(lambda path: use(RunFolder(path)))
        )

    def _ask_for_experiment(self) -> None:
        async def start(path: Path) -> None:
            await self._monitor.start(
                await asyncio.to_thread(load_experiment, path), self._monitor.games
            )

        files.ask_for_file(
            self._window, "Open an experiment", "Experiments (*.toml *.xml)", self._then(start)
        )

    def _edit(self, draft: Draft) -> None:
        async def open_editor() -> None:
            await asyncio.to_thread(precompile_starts)
            Editor(self._window, draft, self._theme, self._monitor.switch_experiment).open()

        self._monitor.notices.run(open_editor())

    def _new_study(self) -> None:
        if not (self.study and self.study.isVisible()):
            self.study = StudyDialog(self._window, self._monitor.experiment, self._monitor.notices)
        self.study.show()
        self.study.raise_()

    def _show_folder(self) -> None:
        if record := self._monitor.record:
            QDesktopServices.openUrl(QUrl.fromLocalFile(record.folder.path))
