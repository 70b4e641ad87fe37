"""Picks the two dimensions of a Q-table that the heatmap shows, and what becomes of the others."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QWidget

from app import widgets
from app.models.inspector import Inspector
from core.inspection.heatmap import Heatmap
from core.inspection.table_view import ACTION, MOST_PANELS, Dimension, TableView

MOST_LISTED = 50  # bins or actions in a menu


class AxisPicker(QWidget):
    """Hidden unless the policy is a table."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self._view: TableView | None = None
        self._dimensions: dict[str, Dimension] = {}
        self.rows, self.columns = QComboBox(), QComboBox()
        for box, name in ((self.rows, "Rows"), (self.columns, "Columns")):
            box.setAccessibleName(name)
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
            box.activated.connect(self._pick_axes)
        self.others, self.menu = QPushButton("Others"), QMenu(self)
        self.others.setMenu(self.menu)
        self.others.setToolTip("Show the other dimensions merged, side by side, or in one bin")
        self.unseen = widgets.fixed_height(widgets.label(name="hint"))
        parts = (self.rows, widgets.label("by"), self.columns, self.others, self.unseen)
        self.setLayout(widgets.row(*parts, stretch=self.unseen))
        self.hide()
        inspector.answered.connect(lambda: self._follow(inspector.answer.heatmap))

    def _follow(self, heatmap: Heatmap | None) -> None:
        if heatmap is None or (heatmap.view, heatmap.dimensions) == (self._view, self._dimensions):
            return
        view, dimensions = self._view, self._dimensions = heatmap.view, heatmap.dimensions or {}
        self.setVisible(view is not None)
        if view is None:
            return
        for box, name in ((self.rows, view.rows), (self.columns, view.columns)):
            box.clear()
            box.addItems(list(dimensions))
            box.setCurrentText(name)
        self.unseen.setText(heatmap.unseen)
        self.unseen.setToolTip(widgets.plain_tip(heatmap.unseen))
        for submenu in self.menu.findChildren(QMenu):
            submenu.deleteLater()
        self.menu.clear()
        for name, dimension in dimensions.items():
            if name not in (view.rows, view.columns):
                self._add_choices(view, dimension)
        self.others.setEnabled(not self.menu.isEmpty())

    def _add_choices(self, view: TableView, dimension: Dimension) -> None:
        name, submenu = dimension.name, self.menu.addMenu(widgets.plain_entry(dimension.name))
        group = QActionGroup(submenu)

        def add(text: str, is_on: bool, changed: Callable[[], TableView]) -> None:
            entry = submenu.addAction(widgets.plain_entry(text))
            entry.setCheckable(True)
            entry.setChecked(is_on)
            entry.triggered.connect(lambda: self._inspector.pick_view(changed()))
            group.addAction(entry)

        merged = "The best" if name == ACTION else "All, merged by visits"
        add(merged, view.without(name) == view, partial(view.without, name))
        if name != ACTION and len(dimension.labels) <= MOST_PANELS:
            side_by_side = partial(view.with_panels, name, self._dimensions)
            add("Side by side", name in view.panels, side_by_side)
        submenu.addSeparator()
        for index, label in enumerate(dimension.labels[:MOST_LISTED]):
            add(label, (name, index) in view.fixed, partial(view.with_bin, name, index))

    def _pick_axes(self) -> None:
        if self._view:
            axes = (self.rows.currentText(), self.columns.currentText())
            self._inspector.pick_view(self._view.with_axes(*axes))
