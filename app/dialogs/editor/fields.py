"""One editor for each type of setting. One that is unset shows, faintly, the value in force."""

from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QSizePolicy, QWidget

from app import widgets
from core.experiment.overrides import FIELDS, as_inline_toml, as_text, is_agents_own, typed_value
from core.tasks.spec import REFLEXES

Edited = Callable[[Any], None]
ACTION_LINES = 8


class ChoiceField(QComboBox):
    def __init__(self, choices: list[Any], may_be_unset: bool, edited: Edited) -> None:
        super().__init__()
        self._values = [None] * may_be_unset + choices
        self.addItems(list(map(as_text, self._values)))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.activated.connect(lambda index: edited(self._values[index]))

    def display(self, value: Any, in_force: str) -> None:
        if self._values[0] is None and (value is None or self.itemText(0) == as_text(None)):
            self.setItemText(0, f"({in_force})" if value is None else "(unset)")
        self.setCurrentIndex(self._values.index(value))


class TextField(QLineEdit):
    def __init__(self, key: str, edited: Edited) -> None:
        super().__init__()
        self._as_text = as_inline_toml if is_agents_own(key) else as_text
        self._is_typing = False

        def typed(text: str) -> None:
            self._is_typing = True
            edited(typed_value(key, text.strip()) if text.strip() else None)
            self._is_typing = False

        self.textEdited.connect(typed)

    def display(self, value: Any, in_force: str) -> None:
        self.setPlaceholderText(in_force)
        text = "" if value is None else self._as_text(value)
        if not self._is_typing and text != self.text():
            self.setText(text)
            self.setCursorPosition(0)


class ActionsField(QPlainTextEdit):
    """An action a line."""

    def __init__(self, edited: Edited) -> None:
        super().__init__()
        self._is_typing = False
        self.setFixedHeight(ACTION_LINES * self.fontMetrics().lineSpacing() + 12)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setTabChangesFocus(True)

        def typed() -> None:
            self._is_typing = True
            edited([line for line in self.toPlainText().splitlines() if line.strip()] or None)
            self._is_typing = False

        self.textChanged.connect(typed)

    def display(self, value: Any, in_force: str) -> None:
        lines = in_force.splitlines()
        if len(lines) > ACTION_LINES:
            lines[ACTION_LINES - 1 :] = [f"… {len(lines):,} in all. Type your own, one a line."]
        self.setPlaceholderText("\n".join(lines))
        if not self._is_typing and (text := "\n".join(value or ())) != self.toPlainText():
            with QSignalBlocker(self):
                self.setPlainText(text)


class ReflexesField(QWidget):
    def __init__(self, edited: Edited) -> None:
        super().__init__()
        self.boxes = {name: QCheckBox(name) for name in REFLEXES}
        self.setLayout(widgets.row(*self.boxes.values()))
        for box in self.boxes.values():
            box.clicked.connect(lambda: edited([n for n, b in self.boxes.items() if b.isChecked()]))

    def display(self, value: Any, in_force: str) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in (in_force if value is None else value))


def field_for(key: str, edited: Edited) -> ChoiceField | TextField | ActionsField | ReflexesField:
    if key == "task.actions":
        return ActionsField(edited)
    if key == "task.reflexes":
        return ReflexesField(edited)
    if key not in FIELDS:
        return TextField(key, edited)
    kinds = (FIELDS[key].annotation, *get_args(FIELDS[key].annotation))
    named = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    if choices := [True, False] if bool in kinds else named:
        return ChoiceField(choices, FIELDS[key].default is None, edited)
    return TextField(key, edited)
