"""The Explain menu."""

from functools import partial

from PySide6.QtWidgets import QMainWindow, QMenu

from app.docks import Docks
from app.models.inspector import Inspector
from app.models.viewer import Mode, Viewer
from app.widgets import action, switch


def _show_a_loss(docks: Docks) -> None:
    docks.reveal("why")
    docks.losses.show_one()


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
        self.addAction(action(self, "Show me a loss", "Ctrl+K", partial(_show_a_loss, docks)))
        self.addAction(action(self, "What it saw", "", lambda: docks.reveal("inputs")))
        self.addActions([self.history, self.probe, self.play])
        viewer.changed.connect(self._follow)
        inspector.probing_changed.connect(self._follow)

    def _follow(self) -> None:
        self.probe.setChecked(self._inspector.probe is not None)
        self.play.setChecked(self._viewer.mode is Mode.PLAY)
        self.play.setEnabled(not self._viewer.monitor.experiment.fight.unsimulated)
