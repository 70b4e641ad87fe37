"""Puts the editor together: tools, canvas, notes and form; and opens, plays, saves and starts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QToolBar,
    QWidget,
)

from app import widgets
from app.dialogs import files
from app.dialogs.editor.canvas import Canvas
from app.dialogs.editor.form import SettingsForm
from app.dialogs.editor.history import History
from app.dialogs.editor.playtest import Playtest
from app.dialogs.editor.tools import Tool
from app.theme import Theme
from core.editing.draft import Draft
from core.errors import InputError, describe
from core.experiment.experiment import Experiment
from core.experiment.files import PRESETS, load_experiment
from core.kinds.mobs import CREATURES, MOB_KINDS
from core.storage.experiment_files import save_experiment

NOTE_LINES = 4


class Editor(QDialog):
    def __init__(
        self, parent: QWidget, draft: Draft, theme: Theme, start: Callable[[Experiment], None]
    ) -> None:
        super().__init__(parent)
        self._start, self.history = start, History(draft)
        self._saved = draft
        self._has_replaced_work = False  # by opening something else; Undo brings it back
        self._written: tuple[Path, str] | None = None  # the last mission saved, and its text
        self.playtest: Playtest | None = None
        self.canvas, self.form = Canvas(draft, theme), SettingsForm(self._edit)
        self.canvas.drawn.connect(self._take)
        self.hint = widgets.fixed_height(widgets.label(name="hint"))
        self.problem = widgets.label(name="problem", wraps=True)
        self.canvas.refused.connect(self.problem.setText)
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setAccessibleName("Notes")
        self.notes.setFixedHeight(NOTE_LINES * self.fontMetrics().lineSpacing() + 12)
        self.random_start = QCheckBox("Everyone starts at random")
        self.random_start.clicked.connect(lambda on: self._edit({"arena.random_start": on}))
        self.play = widgets.button("Play", self._toggle_playing)
        self._finishers = [
            widgets.button("Save as TOML…", self._ask_where),
            widgets.button("Start", self._begin),
        ]

        drawing = widgets.row(self._tool_bar(), self.canvas, stretch=self.canvas)
        below = widgets.row(self.random_start, self.play, stretch=self.random_start)
        arena = widgets.column(drawing, self.hint, below, self.notes)
        arena.setStretchFactor(drawing, 1)
        body = widgets.row(arena, self.form)
        body.setStretchFactor(arena, 6)
        body.setStretchFactor(self.form, 5)
        ends = (self._open_button(), self.problem, widgets.button("Cancel", self.reject))
        footer = widgets.row(*ends, *self._finishers, stretch=self.problem)
        self.setLayout(widgets.column(body, footer, margin=10))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(parent.size().shrunkBy(QMargins(20, 20, 20, 20)))
        self.finished.connect(self._stop_playing)
        self._display()

    @property
    def draft(self) -> Draft:
        return self.history.current

    def reject(self) -> None:
        """Asks first, if work would be lost."""
        if not (self._is_unsaved() or self._has_replaced_work):
            super().reject()
            return
        buttons = QMessageBox.StandardButton
        question = QMessageBox(
            QMessageBox.Icon.Question,
            "Close the editor",
            "Your changes have not been saved.",
            buttons.Discard | buttons.Cancel,
            self,
        )
        question.button(buttons.Discard).clicked.connect(lambda: self.done(0))
        question.open()

    def _is_unsaved(self) -> bool:
        return (self.draft.sketch, self.draft.values) != (self._saved.sketch, self._saved.values)

    def _tool_bar(self) -> QToolBar:
        bar, group = QToolBar(orientation=Qt.Orientation.Vertical), QActionGroup(self)
        for tool in Tool:
            entry = widgets.action(self, tool.value, "", partial(self._pick, tool), tool.hint)
            entry.setCheckable(True)
            entry.setChecked(tool is self.canvas.tool)
            bar.addAction(group.addAction(entry))
        self.kinds = QComboBox()
        self.kinds.setAccessibleName("Kind of mob")
        self.kinds.addItems([name for name in CREATURES if MOB_KINDS[name].simulated])
        self.kinds.setCurrentText(self.canvas.kind)
        self.kinds.activated.connect(lambda: entry.trigger())  # the last tool places mobs
        bar.addWidget(self.kinds)
        bar.addSeparator()
        self._undo = widgets.action(self, "Undo", "Ctrl+Z", lambda: self._go(self.history.undo))
        self._redo = widgets.action(self, "Redo", "Ctrl+Y", lambda: self._go(self.history.redo))
        bar.addActions([self._undo, self._redo])
        for button in map(bar.widgetForAction, bar.actions()):
            button.setMinimumWidth(self.kinds.sizeHint().width())
        return bar

    def _open_button(self) -> QPushButton:
        button, menu = QPushButton("Open"), QMenu(self)
        menu.addAction("A blank arena", lambda: self._open(None))
        for preset in PRESETS:
            menu.addAction(preset, partial(self._open, preset))
        kinds = "Experiments (*.toml *.xml)"
        menu.addAction("A file…", lambda: files.ask_for_file(self, "Edit", kinds, self._open))
        button.setMenu(menu)
        button.setAutoDefault(False)
        return button

    def _pick(self, tool: Tool) -> None:
        self.canvas.tool, self.canvas.kind = tool, self.kinds.currentText()
        self.hint.setText(tool.hint)

    def _open(self, source: Path | str | None) -> None:
        self._has_replaced_work |= self._is_unsaved()
        try:
            self._saved = Draft.of(load_experiment(source)) if source else Draft.blank()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self._take(self._saved)

    def _edit(self, values: Mapping[str, Any]) -> None:
        self._take(self.draft.with_values(values), next(iter(values)))

    def _take(self, draft: Draft, subject: object = None) -> None:
        self._go(partial(self.history.add, draft, subject))

    def _go(self, move: Callable[[], None]) -> None:
        self._stop_playing()
        move()
        self._display()

    def _display(self) -> None:
        draft, task, experiment = self.draft, self.draft.task, self.draft.experiment
        self.canvas.display(draft)
        self.form.display(draft)
        self.hint.setText(self.canvas.tool.hint)
        self.problem.setText(str(task) if isinstance(task, InputError) else "")
        self.random_start.setChecked(draft.values["arena.random_start"])
        fight = experiment.fight if isinstance(experiment, Experiment) else None
        if isinstance(experiment, Experiment):
            self.notes.setPlainText("\n".join([_summary(draft, experiment), *draft.notes]))
        is_whole = fight is not None and not (self.problem.text() or fight.unplayable)
        self.play.setEnabled(is_whole and fight is not None and not fight.unsimulated)
        self._finishers[0].setEnabled(not self.problem.text())
        self._finishers[1].setEnabled(is_whole)
        self._undo.setEnabled(bool(self.history.earlier))
        self._redo.setEnabled(bool(self.history.undone))
        self.setWindowTitle(f"Edit {draft.base.name}")

    def _toggle_playing(self) -> None:
        if self.playtest:
            self._stop_playing()
        elif isinstance(experiment := self.draft.with_own_room().experiment, Experiment):
            self.playtest = Playtest(self.canvas, experiment)
            self.playtest.told.connect(self.hint.setText)
            self.playtest.ended.connect(self._stop_playing)
            self.play.setText("Stop")

    def _stop_playing(self) -> None:
        if self.playtest:
            self.playtest.stop()
            self.playtest = None
            self.play.setText("Play")
            self.hint.setText(self.canvas.tool.hint)

    def _ask_where(self) -> None:
        name = self.draft.base.name
        suggestion = f"{'my-' * (name in PRESETS)}{name}.toml"
        files.ask_where_to_save(self, "Save the experiment", suggestion, self._save)

    def _save(self, path: Path) -> None:
        if isinstance(experiment := self.draft.experiment, InputError):
            return
        try:
            mission = save_experiment(experiment, path, self._written)
        except OSError as error:
            self.problem.setText(describe(error))
            return
        self._written = (mission, experiment.mission.indented_xml)
        self._saved = replace(self.draft, base=replace(self.draft.base, name=path.stem))
        self.history.current, self._has_replaced_work = self._saved, False
        self._display()
        self.hint.setText(f"Saved as {path.name}, with {mission.name}.")

    def _begin(self) -> None:
        if isinstance(self.draft.experiment, Experiment):
            self._start(self.draft.experiment)
            self.accept()


def _summary(draft: Draft, experiment: Experiment) -> str:
    fight, (fewest, most) = experiment.fight, experiment.fight.opponent_counts
    size = "{} × {}".format(*fight.arena.size) if fight.arena else "No walls"
    mobs = f"{fewest} to {most}" if fewest < most else most
    facts = f"{size}, opponents: {mobs}, {fight.time_limit_ms / 1000:g} s. Goal: {fight.goal}."
    if draft.draws_mobs_at_random:
        return f"{facts} The mobs are drawn anew in every episode; these are one episode's."
    return facts + " Every episode draws the places anew." * (fight.player_start is None)
