"""The main window. It only puts the models and panels together, and closes them again."""

import asyncio
import os
import sys
import time
from contextlib import suppress

from PySide6.QtCore import QByteArray, QSettings, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from app import widgets
from app.dialogs.editor.dialog import Editor
from app.docks import Docks
from app.frame_clock import FrameClock
from app.menus.explain import ExplainMenu
from app.menus.file import FileMenu
from app.menus.run import RunMenu
from app.menus.view import ViewMenu
from app.models.comparison import Comparison
from app.models.gallery import Gallery
from app.models.guide import Guide
from app.models.inspector import Inspector
from app.models.monitor import Monitor
from app.models.notices import Notices, Offer
from app.models.viewer import Viewer
from app.models.watcher import Watcher
from app.panels.arena.gallery import GalleryView
from app.panels.arena.keyboard import ArenaKeyboard
from app.panels.arena.probe_mouse import ProbeMouse
from app.panels.arena.timeline import Timeline
from app.panels.arena.view import ArenaView
from app.panels.banner import Banner
from app.panels.runs.status_bar import StatusBar
from app.theme import Theme
from app.toolbar import Toolbar
from core.errors import INTERRUPTED, describe
from core.experiment.experiment import Experiment
from core.storage.library import data_folder

FIRST_SIZE = (1340, 740)  # fits a screen of 1366 x 768
STUCK_SECONDS = 0.7


class Window(QMainWindow):
    def __init__(self, experiment: Experiment, theme: Theme) -> None:
        super().__init__()
        self.closed = asyncio.Event()
        self._closing = False
        self._settings = QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)
        self._theme = theme
        # Before any widget is made, as some take their size from the type only then.
        dark = self._settings.value("dark", theme.system_is_dark(), bool)
        theme.apply(bool(dark), bool(self._settings.value("large", False, bool)))
        self.notices = Notices()
        self.monitor = Monitor(experiment, self.notices)
        self.guide = Guide(self.monitor)
        self.viewer, self.comparison = Viewer(self.monitor), Comparison()
        self.inspector = Inspector(self.viewer)
        self.watcher = Watcher(self.monitor, self.comparison)
        self.resize(self.screen().availableSize().boundedTo(QSize(*FIRST_SIZE)))

        self.arena, self.banner = (
            ArenaView(self.viewer, self.inspector, theme),
            Banner(self.notices),
        )
        self.timeline = Timeline(self.viewer, lambda: self.file_menu.save_clip.trigger())
        ArenaKeyboard(self.arena, self.viewer)
        ProbeMouse(self.arena, self.inspector, self.arena.geometry_now)
        self.gallery = Gallery(self.viewer)
        self.gallery_view, views = GalleryView(self.gallery, theme), QStackedWidget()
        for view in (self.arena, self.gallery_view):
            views.addWidget(view)
        self.viewer.changed.connect(lambda: views.setCurrentIndex(self.viewer.is_gallery))
        self.setCentralWidget(centre := QWidget())
        centre.setLayout(widgets.column(self.banner, views, self.timeline, stretch=views))
        self.docks = Docks(self, self.viewer, self.inspector, self.comparison, theme)
        self.status = StatusBar(self.monitor)
        self.setStatusBar(self.status)
        self._add_controls(theme)
        self._recall_layout()

        plots = [
            *self.docks.fight_plots.values(),
            *self.docks.curves.values(),
            self.docks.diagnostics,
        ]
        jobs = [
            self.inspector.poll,
            self.docks.inputs.refresh,
            self.docks.game.refresh,
            *(plot.refresh for plot in plots),
        ]
        self.clock = FrameClock(self._draw_frame, jobs, lambda: self.monitor.redraw_seconds)
        self.clock.start()
        self.monitor.replaced.connect(self._name_window)
        self._name_window()
        self.arena.setFocus()

    def closeEvent(self, event: QCloseEvent) -> None:
        """The window stays until the mission has ended and the run is saved."""
        event.setAccepted(self.closed.is_set())
        if not self._closing:
            self._closing = True
            self.notices.run(self._save_and_close())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Qt would give the arena all that a wider window adds."""
        if 0 < event.oldSize().width() != event.size().width():
            self.docks.share_width(event.oldSize().width(), event.size().width())

    def interrupt(self) -> None:
        """Ctrl-C: close without waiting for an export, or for a user's code that hangs."""
        if not self._closing:
            self.notices.cancel_jobs()
        self.close()
        QTimer.singleShot(round(1000 * STUCK_SECONDS), self, self._exit_if_stuck)

    def _exit_if_stuck(self) -> None:
        session = self.monitor.session
        since = session.working_since if session else None
        if since is not None and time.perf_counter() - since >= STUCK_SECONDS / 2:
            print("Stopped within a step. The run stands at its last checkpoint.", file=sys.stderr)
            os._exit(INTERRUPTED)  # a thread cannot be stopped from outside

    def _add_controls(self, theme: Theme) -> None:
        self.toolbar = Toolbar(self.monitor, self.watcher, theme)
        self.file_menu = FileMenu(self, self.viewer, self.inspector, self.comparison, theme)
        self.explain_menu = ExplainMenu(self, self.viewer, self.inspector, self.docks)
        self.view_menu = ViewMenu(self, self.viewer, self.comparison, theme, self.docks)
        run_menu = RunMenu(self, self.toolbar, self.monitor, self.docks)
        for menu in (self.file_menu, run_menu, self.explain_menu, self.view_menu):
            self.menuBar().addMenu(menu)
        files = self.file_menu
        self.toolbar.add(save=files.save_policy, load=files.load_policy, export=files.export)
        self.addToolBar(self.toolbar)

    def _recall_layout(self) -> None:
        for key, restore in (("geometry", self.restoreGeometry), ("docks", self.restoreState)):
            if isinstance(stored := self._settings.value(key), QByteArray):
                restore(stored)

    def _remember(self) -> None:
        look = {"dark": self._theme.dark, "large": self._theme.large}
        layout = {"geometry": self.saveGeometry(), "docks": self.saveState()}
        for key, value in (look | layout).items():
            self._settings.setValue(key, value)
        self._settings.sync()

    def _draw_frame(self, seconds: float) -> None:
        self.monitor.poll()
        self.viewer.advance(seconds)
        if self.viewer.is_gallery:
            self.gallery.advance(seconds)
            self.gallery_view.refresh()
        else:
            self.arena.refresh()
        self.timeline.refresh()
        self.docks.decision.refresh()

    def _name_window(self) -> None:
        monitor = self.monitor
        self.setWindowTitle(f"{monitor.experiment.name}, {monitor.agent_name} – Zombie Arena")

    async def _save_and_close(self) -> None:
        self.notices.tell("Saving the run…")
        try:
            await self.monitor.close()
        except Exception as error:
            self._closing = False
            self.notices.warn(
                describe(error),
                Offer("Quit without saving", lambda: self.notices.run(self._close())),
            )
        else:
            await self._close()

    async def _close(self) -> None:
        self._closing = True
        self._remember()
        self.clock.stop()
        self.watcher.stop()
        if self.file_menu.study:
            self.file_menu.study.close()
        for editor in self.findChildren(Editor):
            editor.done(0)
        await self.notices.finish_jobs()  # first, as one of them may yet begin a run
        with suppress(Exception):
            await self.monitor.abandon()
        await self.viewer.demos.close()
        self.inspector.close()
        self.closed.set()
        self.close()
