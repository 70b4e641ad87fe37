"""Small things that several panels make the same way."""

import html
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)


def label(text: str = "", name: str = "", wraps: bool = False) -> QLabel:
    """Shows its text as it is, even where that looks like markup."""
    result = QLabel(text)
    result.setObjectName(name)
    result.setTextFormat(Qt.TextFormat.PlainText)
    result.setWordWrap(wraps)
    return result


def plain_tip(text: str) -> str:
    """For a tool tip, which would otherwise take it for markup."""
    return text and f"<p>{html.escape(text)}</p>"


def plain_entry(text: str) -> str:
    """For a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def fixed_height(widget: QLabel) -> QLabel:
    """A label whose changing text never makes the window lay itself out differently."""
    widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return widget


def button(text: str, pressed: Callable[[], object]) -> QPushButton:
    result = QPushButton(text)
    result.setAutoDefault(False)
    result.clicked.connect(lambda: pressed())
    return result


def _fill(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout, ...], stretch: QWidget | None, margin: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(4 if margin else 6)
    for part in parts:
        if isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, int(part is stretch))
    return layout


def row(*parts: QWidget | QLayout, stretch: QWidget | None = None) -> QBoxLayout:
    return _fill(QHBoxLayout(), parts, stretch, 0)


def column(
    *parts: QWidget | QLayout, stretch: QWidget | None = None, margin: int = 0
) -> QBoxLayout:
    return _fill(QVBoxLayout(), parts, stretch, margin)


def compact(number: float) -> str:
    """A number in about four digits."""
    size = abs(number)
    if size >= 1e6:
        return f"{number / 1e6:.3g} M"
    return f"{number:,.0f}" if size >= 100 else f"{number:.3g}"


def action(
    parent: QWidget, text: str, shortcut: str, triggered: Callable[[], object], tip: str = ""
) -> QAction:
    result = QAction(text, parent, shortcut=QKeySequence(shortcut), toolTip=tip or text)
    result.triggered.connect(lambda: triggered())
    return result


def switch(
    parent: QWidget, text: str, shortcut: str, switched: Callable[[bool], object], tip: str = ""
) -> QAction:
    result = QAction(
        text, parent, shortcut=QKeySequence(shortcut), toolTip=tip or text, checkable=True
    )
    result.triggered.connect(switched)
    return result
