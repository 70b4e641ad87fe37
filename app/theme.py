"""Light and dark colours, and the size of the type."""

from importlib import resources
from string import Template
from typing import NamedTuple

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication

LARGE_TYPE = 1.3


class Colours(NamedTuple):
    window: str
    panel: str
    floor: str
    line: str
    text: str
    faint: str
    accent: str
    danger: str


LIGHT = Colours(
    "#e9ecf0", "#ffffff", "#f4f6f8", "#d5dae1", "#1c2128", "#5d6672", "#0072b2", "#c2410c"
)
DARK = Colours(
    "#14171c", "#1e232b", "#262c36", "#39414d", "#e6e9ee", "#9aa4b2", "#56b4e9", "#ff8a50"
)


class Theme(QObject):
    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__()
        self._application = application
        self._usual_font = QFont(application.font())
        self.colours, self.large = LIGHT, False
        application.setStyle("Fusion")

    @property
    def dark(self) -> bool:
        return self.colours is DARK

    def system_is_dark(self) -> bool:
        return self._application.styleHints().colorScheme() == Qt.ColorScheme.Dark

    def apply(self, dark: bool, large: bool) -> None:
        colours = self.colours = DARK if dark else LIGHT
        self.large = large
        role = QPalette.ColorRole
        palette = QPalette(QColor(colours.panel), QColor(colours.window))
        for name, colour in {
            role.Base: colours.panel,
            role.AlternateBase: colours.floor,
            role.Highlight: colours.accent,
            role.Accent: colours.accent,
            role.HighlightedText: colours.panel,
            role.PlaceholderText: colours.faint,
        }.items():
            palette.setColor(name, QColor(colour))
        for name in (role.Text, role.WindowText, role.ButtonText):
            palette.setColor(name, QColor(colours.text))
            palette.setColor(
                QPalette.ColorGroup.Disabled,
                name,
                QColor(colours.faint).darker(130 if dark else 65),
            )

        font = QFont(self._usual_font)
        font.setPointSizeF(font.pointSizeF() * (LARGE_TYPE if large else 1))
        style = resources.files("resources").joinpath("window.qss").read_text(encoding="utf-8")
        self._application.setPalette(palette)
        self._application.setFont(font)
        self._application.setStyleSheet(Template(style).safe_substitute(colours._asdict()))
        self.changed.emit()


def translucent(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result
