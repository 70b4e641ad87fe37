"""The line above the arena in which the window speaks: news, errors, and what to do next."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from app import widgets
from app.models.notices import Notices


class Banner(QFrame):
    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self._buttons: list[QPushButton] = []
        self.text = widgets.label(wraps=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)
        self._button_row = widgets.row()
        self._button_row.addStretch()
        self.setObjectName("banner")
        self.setLayout(widgets.column(self.text, self._button_row, margin=8))
        self.hide()
        notices.changed.connect(self._follow)

    def _follow(self) -> None:
        notice = self._notices.current
        while self._buttons:
            old = self._buttons.pop()
            old.hide()
            old.deleteLater()
        if notice:
            self.text.setText(notice.text)
            self._buttons = [
                widgets.button(*offer)
                for offer in (*notice.offers, ("Dismiss", self._notices.clear))
            ]
            for button in self._buttons:
                self._button_row.addWidget(button)
            self.setProperty("problem", notice.is_problem)
            self.style().unpolish(self)
            self.style().polish(self)
        self.setVisible(notice is not None)
