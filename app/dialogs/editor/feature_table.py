"""The catalogue of features, in which the user ticks those that the agent sees, and cuts them."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem, QWidget

from app import widgets
from core.experiment.overrides import as_text
from core.tasks import Task
from core.tasks.choices import catalogued

NAME, UNIT, BINS, MEANING = range(4)
Check = Qt.CheckState


def _edges_text(edges: Any) -> str:
    return as_text(list(edges) if isinstance(edges, tuple) else edges).strip("[]")


class FeatureTable(QWidget):
    def __init__(self, edited: Callable[[Mapping[str, Any]], None]) -> None:
        super().__init__()
        self._edited = edited
        self._features: list[str] = []  # those that are ticked, in order
        self._bins: dict[str, Any] = {}
        self._listed: object = None
        self.rows: dict[str, QTreeWidgetItem] = {}
        self.summary, self.tree = widgets.label(name="hint", wraps=True), QTreeWidget()
        self.tree.setHeaderLabels(["Feature", "Unit", "Bin edges", "Meaning"])
        self.tree.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.tree.setIndentation(12)
        self.tree.itemClicked.connect(self._edit_bins)
        self.tree.itemChanged.connect(self._change, Qt.ConnectionType.QueuedConnection)
        self.meaning = widgets.label(wraps=True)
        self.tree.setMouseTracking(True)
        self.tree.itemEntered.connect(lambda row: self.meaning.setText(row.text(MEANING)))
        for label in (self.summary, self.meaning):  # so that the rows never move
            label.setFixedHeight(2 * self.fontMetrics().lineSpacing())
        parts = (self.summary, self.tree, self.meaning)
        self.setLayout(widgets.column(*parts, stretch=self.tree, margin=6))

    def display(self, values: Mapping[str, Any], task: Task | None) -> None:
        """Without a `task`, the settings are faulty, and the ticks stay as the user left them."""
        self._bins = dict(values["task.bins"] or {})
        if task is None:
            return
        is_listed = task.experiment.task_settings.chooses_features or not task.rescaled_features
        self._features = list(task.feature_names) if is_listed else []
        self.summary.setText(
            f"The agent sees {', '.join(self._features[:12])}{', …' * (len(self._features) > 12)}."
            if is_listed
            else f"The agent sees the {len(task.feature_names)} features of the {task.name} task. "
            "Tick some to choose your own. A table can hold only a few."
        )
        has_table = task.experiment.settings.agent == "q-learning" or task.experiment.user_agent
        edges = {axis.feature: axis.edges for axis in task.axes} if has_table else self._bins
        with QSignalBlocker(self.tree):
            self._list(task)
            for name, row in self.rows.items():
                row.setCheckState(
                    NAME, Check.Checked if name in self._features else Check.Unchecked
                )
                row.setText(BINS, _edges_text(edges.get(name, ())))

    def _list(self, task: Task) -> None:
        own = [name for name in task.own_spec.features if name not in task.rescaled_features]
        if self._listed == own:
            return
        self._listed, self.rows = own, {}
        self.tree.clear()
        catalogue = catalogued(task.own_spec, task.rescaled_features).values()
        listed = [(name, task.name, "", f"The {task.name} task's own") for name in own]
        listed += [(f.name, f.group or "player", f.measure.unit, f.meaning) for f in catalogue]
        groups: dict[str, QTreeWidgetItem] = {}
        for name, group, unit, meaning in sorted(listed, key=lambda each: each[1] != "mob1"):
            if group not in groups:
                groups[group] = QTreeWidgetItem(self.tree, [group])
                groups[group].setExpanded(group in ("mob1", "player", task.name))
            row = self.rows[name] = QTreeWidgetItem(groups[group], [name, unit, "", meaning])
            row.setFlags(row.flags() | Qt.ItemFlag.ItemIsEditable)
        digit = self.fontMetrics().horizontalAdvance("0")
        for column, digits in ((NAME, 24), (UNIT, 8), (BINS, 16)):
            self.tree.setColumnWidth(column, digits * digit)

    def _edit_bins(self, row: QTreeWidgetItem, column: int) -> None:
        if column == BINS and row.parent():
            self.tree.editItem(row, BINS)

    def _change(self, row: QTreeWidgetItem, column: int) -> None:
        name, text = row.text(NAME), row.text(BINS).strip()
        is_ticked = row.checkState(NAME) == Check.Checked or (column == BINS and bool(text))
        self._features = [
            each for each in dict.fromkeys([*self._features, name]) if each != name or is_ticked
        ]
        if column == BINS and text:
            self._bins[name] = text
        elif column == BINS or not is_ticked:
            self._bins.pop(name, None)
        self._edited(
            {"task.features": self._features or None, "task.bins": dict(self._bins) or None}
        )
