"""The menus, with the commands that ask for a file or open a dialog."""

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QActionGroup, QDesktopServices
from PySide6.QtWidgets import QMainWindow, QMenu

from app.dialogs import files
from app.dialogs.experiment_form import ExperimentForm
from app.dialogs.study import StudyDialog
from app.docks import Docks
from app.exporting import export_report
from app.models.comparison import Comparison
from app.models.inspector import Inspector
from app.models.monitor import Monitor
from app.models.viewer import Mode, Viewer
from app.theme import Theme
from app.toolbar import Toolbar
from app.widgets import action, switch
from core.experiment.files import load_experiment
from core.runs.curves import XAxis
from core.runs.folder import RunFolder

POLICIES = "Policies (*.npz)"


class FileMenu(QMenu):
    def __init__(
        self, window: QMainWindow, monitor: Monitor, comparison: Comparison, theme: Theme
    ) -> None:
        super().__init__("&File", window)
        self._window, self._monitor, self._comparison, self._theme = (
            window,
            monitor,
            comparison,
            theme,
        )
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
                action(self, "New experiment…", "Ctrl+N", self._new_experiment),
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
                    "Overlay a run's folder…",
                    "",
                    lambda: self._ask_for_run(comparison.overlay),
                ),
                action(self, "Show this run's folder", "", self._show_folder),
            ]
        )
        self.addSeparator()
        self.addActions([self.save_policy, self.load_policy, self.export])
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
        export = self._then(lambda folder: export_report(self._monitor, self._comparison, folder))
        files.ask_for_folder(self._window, "Export to", export)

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

    def _new_experiment(self) -> None:
        ExperimentForm(
            self._window, self._monitor.experiment, self._theme, self._monitor.switch_experiment
        ).open()

    def _new_study(self) -> None:
        if not (self.study and self.study.isVisible()):
            self.study = StudyDialog(self._window, self._monitor.experiment, self._monitor.notices)
        self.study.show()
        self.study.raise_()

    def _show_folder(self) -> None:
        if record := self._monitor.record:
            QDesktopServices.openUrl(QUrl.fromLocalFile(record.folder.path))


class RunMenu(QMenu):
    def __init__(
        self, window: QMainWindow, toolbar: Toolbar, monitor: Monitor, docks: Docks
    ) -> None:
        super().__init__("&Run", window)
        self.addActions(
            [toolbar.pause, toolbar.step, toolbar.slower, toolbar.faster, toolbar.baseline]
        )
        self.addSeparator()
        self.addAction(action(self, "Continue training", "Ctrl+Return", monitor.carry_on))
        self.addAction(
            action(
                self,
                "Start again",
                "Ctrl+Shift+R",
                lambda: monitor.switch_experiment(monitor.experiment),
            )
        )
        self.addAction(
            action(self, "Epsilon and learning rate", "Ctrl+U", lambda: docks.reveal("tuning"))
        )
        self.addAction(action(self, "Saved runs", "Ctrl+R", lambda: docks.reveal("runs")))


class ExplainMenu(QMenu):
    def __init__(
        self, window: QMainWindow, viewer: Viewer, inspector: Inspector, docks: Docks
    ) -> None:
        super().__init__("E&xplain", window)
        self._viewer, self._inspector = viewer, inspector
        self.probe = switch(self, "Probe", "Ctrl+P", inspector.set_probing)
        self.play = switch(self, "Play yourself", "Ctrl+G", viewer.play)
        self.history = switch(self, "Learning over time", "Ctrl+Y", docks.history.setVisible)
        self.history.triggered.connect(lambda: docks.reveal("values"))
        self.addAction(
            action(self, "Episodes and replays", "Ctrl+I", lambda: docks.reveal("episodes"))
        )
        self.addActions([self.history, self.probe, self.play])
        viewer.changed.connect(self._follow)
        inspector.probing_changed.connect(self._follow)

    def _follow(self) -> None:
        self.probe.setChecked(self._inspector.probe is not None)
        self.play.setChecked(self._viewer.mode is Mode.PLAY)
        self.play.setEnabled(not self._viewer.monitor.experiment.fight.reasons)


class ViewMenu(QMenu):
    def __init__(
        self, window: QMainWindow, comparison: Comparison, theme: Theme, docks: Docks
    ) -> None:
        super().__init__("&View", window)
        self._theme = theme
        axes = QActionGroup(self)
        for axis in XAxis:
            choice = action(self, f"Plot against {axis}", "", partial(comparison.set_axis, axis))
            choice.setCheckable(True)
            choice.setChecked(axis is comparison.axis)
            self.addAction(axes.addAction(choice))
        self.addSeparator()
        self.dark = switch(self, "Dark theme", "Ctrl+D", lambda _: self.apply_theme())
        self.large = switch(self, "Large type", "Ctrl+Shift+L", lambda _: self.apply_theme())
        self.addActions([self.dark, self.large])
        self.addSeparator()
        self.addMenu("Panels").addActions(
            [dock.toggleViewAction() for dock in docks.by_name.values()]
        )
        self.addAction(action(self, "Reset the layout", "", docks.arrange))

    def apply_theme(self) -> None:
        self._theme.apply(self.dark.isChecked(), self.large.isChecked())
