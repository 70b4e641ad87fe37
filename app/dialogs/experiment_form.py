"""A form for a new experiment, made from the settings' own types and help."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QGridLayout,
    QLineEdit,
    QListWidget,
    QStackedWidget,
    QWidget,
)

from app import widgets
from app.dialogs.files import ask_where_to_save
from app.panels.arena.frame import ArenaFrame, Fighter
from app.panels.arena.painter import ArenaPainter
from app.theme import Theme
from core.errors import InputError, describe
from core.experiment.experiment import Experiment
from core.experiment.learners import SECTION_OF
from core.experiment.overrides import FIELDS, UNSET, as_text
from core.experiment.unused import Unused, Use, reasons_for_no_effect
from core.storage.experiment_files import save_experiment
from core.tasks import make_task
from core.training.curriculum import tasks_of_stages
from core.worlds.starts import ABSENT, StartPlan

SECTION_TITLES = {"": "Agent", "custom": "Your own agent"} | {
    section: agent for agent, section in SECTION_OF.items()
}


def _choices(field: FieldInfo) -> list[str]:
    """Empty where the setting is a number or a list."""
    if field.annotation in (bool, bool | None):
        return [UNSET] * (field.default is None) + ["true", "false"]
    kinds = (field.annotation, *get_args(field.annotation))
    named = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    return [UNSET] * (field.default is None) + named if named else []


def _text_of(editor: QComboBox | QLineEdit) -> str:
    return editor.currentText() if isinstance(editor, QComboBox) else editor.text().strip() or UNSET


class _Preview(QWidget):
    def __init__(self, experiment: Experiment, theme: Theme) -> None:
        super().__init__()
        self.experiment, self._theme = experiment, theme
        self.setMinimumSize(260, 260)

    def paintEvent(self, event: QPaintEvent) -> None:
        settings, colours = self.experiment.settings, self._theme.colours
        plan = StartPlan.of(self.experiment.fight, settings.arena.start_distance)
        starts = plan.draw(settings.training.seed)
        present = starts[starts["kind"] != ABSENT]
        player, *mobs = (Fighter(each.x, each.z, each.yaw, 1.0, each.kind) for each in present)
        arena = ArenaPainter(self.experiment, QRectF(self.rect()), 1.0, player)
        with QPainter(self) as painter:
            arena.floor(painter, colours)
            arena.fighters(painter, colours, ArenaFrame(player, mobs))


class ExperimentForm(QDialog):
    def __init__(
        self, parent: QWidget, base: Experiment, theme: Theme, start: Callable[[Experiment], None]
    ) -> None:
        super().__init__(parent)
        self._base, self._start = base, start
        self.editors: dict[str, QComboBox | QLineEdit] = {}
        self.preview = _Preview(base, theme)
        self.summary = widgets.label(name="hint", wraps=True)
        self.problem = widgets.label(name="problem", wraps=True)
        self.sections, pages = QListWidget(), QStackedWidget()
        self._build_pages(pages)
        self.sections.setFixedWidth(self.sections.sizeHintForColumn(0) + 24)
        self.sections.currentRowChanged.connect(pages.setCurrentIndex)
        self.sections.setCurrentRow(1)
        self._finishers = [
            widgets.button("Save as TOML…", self._ask_where),
            widgets.button("Start", self._begin),
        ]

        side = widgets.column(self.preview, self.summary, stretch=self.preview)
        cancel = widgets.button("Cancel", self.reject)
        footer = widgets.row(self.problem, cancel, *self._finishers, stretch=self.problem)
        body = widgets.row(self.sections, pages, side, stretch=pages)
        self.setLayout(widgets.column(body, footer, margin=10))
        self.setWindowTitle(f"New experiment, from {base.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(1000, 520)
        self._validate()

    def _build_pages(self, pages: QStackedWidget) -> None:
        grids: dict[str, QGridLayout] = {}
        width = self.fontMetrics().horizontalAdvance("diamond_sword") + 40
        for key, value in self._base.values.items():
            section, _, name = key.rpartition(".")
            section = "training" if key == "curriculum" else section
            if section not in grids:
                grids[section] = QGridLayout(page := QWidget())
                grids[section].setAlignment(Qt.AlignmentFlag.AlignTop)
                grids[section].setColumnStretch(2, 1)
                pages.addWidget(page)
                self.sections.addItem(SECTION_TITLES.get(section, section.capitalize()))
            self.editors[key] = self._editor(key, as_text(value))
            hint = widgets.label(FIELDS[key].description or "", "hint", wraps=True)
            grid, row = grids[section], grids[section].rowCount()
            grid.addWidget(widgets.label(name), row, 0)
            if key == "curriculum":  # too long for one column
                grid.addWidget(self.editors[key], row, 1, 1, 2)
                grid.addWidget(hint, row + 1, 1, 1, 2)
            else:
                self.editors[key].setFixedWidth(width)
                grid.addWidget(self.editors[key], row, 1)
                grid.addWidget(hint, row, 2)

    def _editor(self, key: str, text: str) -> QComboBox | QLineEdit:
        editor: QComboBox | QLineEdit
        if choices := _choices(FIELDS[key]):
            editor = QComboBox()
            editor.addItems(choices)
            editor.setCurrentText(text)
            editor.currentTextChanged.connect(self._validate)
        else:
            editor = QLineEdit("" if text == UNSET else text, placeholderText="unset")
            editor.setCursorPosition(0)
            editor.textChanged.connect(self._validate)
        editor.setAccessibleName(key)
        return editor

    def _edited(self) -> Experiment:
        """Only what the user has changed counts as chosen, so the rest still fits the budget."""
        texts = {key: _text_of(editor) for key, editor in self.editors.items()}
        before, after = self._base.values, self._base.adapted(texts).values
        changes = {key: value for key, value in after.items() if value != before[key]}
        experiment = self._base.with_settings(changes).adapted(after)
        for key, reason in reasons_for_no_effect(experiment, Use(in_minecraft=None)).items():
            if key in changes:
                raise InputError(f"{Unused(key, reason)}. Set it back to {as_text(before[key])}.")
        if experiment.settings.curriculum:
            tasks_of_stages(make_task(experiment))  # which refuses a faulty one
        return experiment

    def _validate(self) -> None:
        try:
            self.preview.experiment = self._edited()
            self.problem.clear()
        except InputError as error:
            self.problem.setText(str(error))
        fight = self.preview.experiment.fight
        size = "{} × {}".format(*fight.arena.size) if fight.arena else "No walls"
        fewest, most = sum(not mob.is_optional for mob in fight.mobs), len(fight.mobs)
        mobs = f"{fewest} to {most}" if fewest < most else most
        facts = f"{size}, mobs: {mobs}, {fight.time_limit_ms / 1000:g} s."
        self.summary.setText(" ".join([facts, f"Goal: {fight.goal}.", *fight.unsimulated]))
        self.preview.update()
        for button in self._finishers:
            button.setEnabled(not self.problem.text())

    def _ask_where(self) -> None:
        ask_where_to_save(self, "Save the experiment", f"my-{self._base.name}.toml", self._save)

    def _save(self, path: Path) -> None:
        try:
            save_experiment(self.preview.experiment, path)
        except OSError as error:
            self.problem.setText(describe(error))
        else:
            self._base = replace(self._base, name=path.stem)
            self._validate()
            self.summary.setText(f"Saved as {path}.")

    def _begin(self) -> None:
        self._start(self.preview.experiment)
        self.accept()
