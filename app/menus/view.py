"""The View menu."""

from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from app.docks import Docks
from app.models.comparison import Comparison
from app.theme import Theme
from app.widgets import action, switch
from core.storage.curves import XAxis


class ViewMenu(QMenu):
    def __init__(
        self, window: QMainWindow, comparison: Comparison, theme: Theme, docks: Docks
    ) -> None:
        super().__init__("&View", window)
        axes = QActionGroup(self)
        for axis in XAxis:
            choice = action(self, f"Plot against {axis}", "", partial(comparison.set_axis, axis))
            choice.setCheckable(True)
            choice.setChecked(axis is comparison.axis)
            self.addAction(axes.addAction(choice))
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
