"""The Run menu."""

from PySide6.QtWidgets import QMainWindow, QMenu

from app.docks import Docks
from app.models.monitor import Monitor
from app.toolbar import Toolbar
from app.widgets import action


class RunMenu(QMenu):
    def __init__(
        self, window: QMainWindow, toolbar: Toolbar, monitor: Monitor, docks: Docks
    ) -> None:
        super().__init__("&Run", window)
        self.addActions(
            [
                toolbar.pause,
                toolbar.step,
                toolbar.slower,
                toolbar.faster,
                toolbar.baseline,
                toolbar.scripted,
            ]
        )
        self.addSeparator()
        self.addAction(action(self, "Continue training", "Ctrl+Return", monitor.continue_training))
        self.addAction(action(self, "Start again", "Ctrl+Shift+R", monitor.start_again))
        self.addAction(
            action(self, "Epsilon and learning rate", "Ctrl+U", lambda: docks.reveal("tuning"))
        )
        self.addAction(action(self, "Saved runs", "Ctrl+R", lambda: docks.reveal("runs")))
        self.addAction(action(self, "Minecraft", "Ctrl+Shift+M", lambda: docks.reveal("game")))
