"""Where Minecraft listens, and playing or training there."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from app import widgets
from app.models.monitor import Monitor
from core.errors import InputError
from core.worlds.minecraft.address import Address


class GamePanel(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self.address = QLineEdit(placeholderText="HOST:PORT, with commas between several games")
        self.address.setAccessibleName("Minecraft's address")
        self.address.editingFinished.connect(lambda: self._with_address(lambda: None))
        self.play = widgets.button("Play there", lambda: self._with_address(monitor.toggle_game))
        train = widgets.button(
            "Train on there", lambda: self._with_address(lambda: monitor.switch_world(True))
        )
        self.status = widgets.label(wraps=True)
        hint = "Playing keeps this run's curves, and draws the game's results beside them. "
        hint += "Training begins a new run from the best policy so far."
        top = widgets.row(
            widgets.label("Address"), self.address, self.play, train, stretch=self.address
        )
        parts = (top, widgets.label(hint, "hint", wraps=True), self.status, rest := QWidget())
        self.setLayout(widgets.column(*parts, stretch=rest, margin=8))
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def refresh(self) -> bool:
        """Never slow, so it returns False."""
        if not self.isVisible():
            return False
        monitor, player = self._monitor, self._monitor.game_player
        if not (self.address.isModified() or self.address.hasFocus()):
            self.address.setText(", ".join(map(str, monitor.known_games or [Address.usual()])))
        self.play.setText("Stop playing" if player else "Play there")
        if player:
            self.status.setText(f"{player.status}\n{player.outcomes} so far.")
        return False

    def _with_address(self, then: Callable[[], None]) -> None:
        try:
            parts = filter(None, map(str.strip, self.address.text().split(",")))
            self._monitor.known_games = list(map(Address.parse, parts))
        except InputError as error:
            self._monitor.notices.warn(str(error))
        else:
            self.address.setModified(False)
            then()
