"""The View menu."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from app.docks import Docks
from app.models.comparison import Comparison
from app.models.viewer import Mode, Viewer
from app.theme import Theme
from app.widgets import action, switch
from core.storage.curves import XAxis


class ViewMenu(QMenu):
    def __init__(
        self,
        window: QMainWindow,
        viewer: Viewer,
        comparison: Comparison,
        theme: Theme,
        docks: Docks,
    ) -> None:
        super().__init__("&View", window)
        self._views = {
            Mode.LIVE: action(self, "One arena", "Ctrl+1", viewer.go_live),
            Mode.WALL: action(
                self, "Wall of arenas", "Ctrl+2", partial(viewer.show_gallery, Mode.WALL)
            ),
            Mode.SIDE_BY_SIDE: action(
                self,
                "Early against late",
                "Ctrl+3",
                partial(viewer.show_gallery, Mode.SIDE_BY_SIDE),
            ),
        }
        views = QActionGroup(self)
        for view in self._views.values():
            view.setCheckable(True)
            self.addAction(views.addAction(view))
        self._views[Mode.LIVE].setChecked(True)
        viewer.changed.connect(
            lambda: self._views.get(viewer.mode, self._views[Mode.LIVE]).setChecked(True)
        )
        self.addSeparator()
        axes = QActionGroup(self)
        for axis in XAxis:
            choice = action(self, f"Plot against {axis}", "", partial(comparison.set_axis, axis))
            choice.setCheckable(True)
            choice.setChecked(axis is comparison.axis)
            self.addAction(axes.addAction(choice))
        for text, key, step in (("Smooth more", "]", 1), ("Smooth less", "[", -1)):
            self.addAction(action(self, text, key, partial(docks.diagnostics.smooth, step)))
        self.addSeparator()
        self.dark = switch(self, "Dark theme", "Ctrl+D", lambda on: theme.apply(on, theme.large))
        self.large = switch(
            self, "Large type", "Ctrl+Shift+L", lambda on: theme.apply(theme.dark, on)
        )
        self.dark.setChecked(theme.dark)
        self.large.setChecked(theme.large)
        self.addActions([self.dark, self.large])
        self.addSeparator()
        self.addMenu("Panels").addActions(
            [dock.toggleViewAction() for dock in docks.by_name.values()]
        )
        self.addAction(action(self, "Reset the layout", "", docks.arrange))
