"""The features that the agent saw at the decision on show."""

from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from app import widgets
from app.models.inspector import Inspector
from core.inspection.inputs import Input


class InputTable(QTreeWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector = inspector
        self._shown: tuple[Input, ...] = ()
        self.setHeaderLabels(["Feature", "Value", "Bin"])
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAccessibleName("What it saw")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def refresh(self) -> bool:
        """Tells whether there was anything to do."""
        inputs, before = self._inspector.answer.inputs, self._shown
        if inputs is before or self.visibleRegion().isEmpty():
            return False
        self._shown = inputs
        if [each.name for each in inputs] != [each.name for each in before]:
            self.clear()
            self.addTopLevelItems([QTreeWidgetItem([each.name]) for each in inputs])
            self.setColumnHidden(2, not any(each.bin for each in inputs))
        for index, (_, value, unit, label) in enumerate(inputs):
            if row := self.topLevelItem(index):
                row.setText(1, f"{widgets.compact(round(value, 3) + 0)} {unit}")
                row.setText(2, label)
        return True
