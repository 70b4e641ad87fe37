"""A form for every setting, made from the settings' own types and help."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from app import widgets
from app.dialogs.editor.feature_table import FeatureTable
from app.dialogs.editor.fields import field_for
from core.editing.draft import Draft
from core.editing.in_force import values_in_force
from core.experiment.experiment import Experiment
from core.experiment.learners import LEARNER_SECTIONS, SECTION_OF
from core.experiment.overrides import meaning_of
from core.tasks import Task

PAGES = {  # the sections on each
    "Task": ("task",),
    "Gear": ("player",),
    "Mobs": ("mobs",),
    "Arena": ("arena",),
    "Rewards": ("rewards",),
    "Agent": ("agent", *LEARNER_SECTIONS),
    "Training": ("training", "curriculum", "delay"),
    "Game": ("minecraft",),
}
IN_FEATURE_TABLE = ("task.features", "task.bins")
WIDE = ("task.actions", "task.controls", "task.reflexes", "curriculum")
# Choosing one of these clears the other.
_RIVALS = {"task.actions": "task.controls", "task.controls": "task.actions"}


class SettingsForm(QTabWidget):
    def __init__(self, edited: Callable[[Mapping[str, Any]], None]) -> None:
        super().__init__()
        self._edited = edited
        self.fields: dict[str, Any] = {}
        self._rows: dict[str, tuple[QWidget, ...]] = {}
        self._grids: dict[str, QGridLayout] = {}
        self._in_force: dict[str, str] = {}
        for title, sections in PAGES.items():
            grid, scroller, page = QGridLayout(), QScrollArea(), QWidget()
            rows = QVBoxLayout(page)
            rows.addLayout(grid)
            rows.addStretch()  # aligning the grid to the top would clip the hints that wrap
            grid.setColumnStretch(2, 1)
            scroller.setWidget(page)
            scroller.setWidgetResizable(True)
            scroller.setFrameShape(QFrame.Shape.NoFrame)
            self.addTab(scroller, title)
            self._grids |= dict.fromkeys(sections, grid)
        self.features = FeatureTable(edited)
        self.insertTab(1, self.features, "Features")

    def display(self, draft: Draft) -> None:
        values, task = draft.values, draft.task if isinstance(draft.task, Task) else None
        if isinstance(draft.experiment, Experiment):
            self._in_force |= values_in_force(draft.experiment, task)
        own = "custom" if draft.base.user_agent else SECTION_OF.get(values["agent"])
        for key in dict.fromkeys([*values, *self.fields]):
            if key in IN_FEATURE_TABLE:
                continue
            if key not in self.fields:
                self._add_row(key)
            self.fields[key].display(values.get(key), self._in_force.get(key, ""))
            section = key.partition(".")[0]
            is_changed = values.get(key) != draft.base.values.get(key)
            for part in self._rows[key]:
                part.setVisible(section == own or section not in LEARNER_SECTIONS or is_changed)
        self.features.display(values, task)

    def _add_row(self, key: str) -> None:
        field = self.fields[key] = field_for(key, partial(self._edit, key))
        field.setAccessibleName(key)
        section = key.partition(".")[0]
        name = widgets.label(key if section == "delay" else key.rpartition(".")[2])
        hint = widgets.label(meaning_of(key), "hint", wraps=True)
        self._rows[key] = (name, field, hint)
        grid, row = self._grids[section], self._grids[section].rowCount()
        grid.addWidget(name, row, 0)
        if key in WIDE:
            grid.addWidget(field, row, 1, 1, 2)
            grid.addWidget(hint, row + 1, 1, 1, 2)
        else:
            field.setFixedWidth(self.fontMetrics().horizontalAdvance("(diamond_sword)") + 36)
            grid.addWidget(field, row, 1)
            grid.addWidget(hint, row, 2)

    def _edit(self, key: str, value: Any) -> None:
        self._edited({key: value} | ({_RIVALS[key]: None} if key in _RIVALS and value else {}))
