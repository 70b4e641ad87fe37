"""Epsilon and the learning rate, set by hand while the run goes on."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QDoubleSpinBox, QGridLayout, QWidget

from app import widgets
from app.models.monitor import Monitor

DIALS = {"epsilon": ("Epsilon (ε)", 3), "learning_rate": ("Learning rate (α)", 6)}  # with decimals


class TuningPanel(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self.values: dict[str, QDoubleSpinBox] = {}
        self.scheduled: dict[str, QCheckBox] = {}
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        grid = QGridLayout(self)
        for row, (key, (title, decimals)) in enumerate(DIALS.items()):
            value = self.values[key] = QDoubleSpinBox(decimals=decimals, maximum=1.0)
            value.setStepType(QAbstractSpinBox.StepType.AdaptiveDecimalStepType)
            value.setKeyboardTracking(False)
            value.setAccessibleName(title)
            value.valueChanged.connect(lambda number, key=key: self._tune(key, number))
            scheduled = self.scheduled[key] = QCheckBox("Follow the schedule")
            scheduled.clicked.connect(
                lambda on, key=key: self._tune(key, None if on else self.values[key].value())
            )
            for column, widget in enumerate((widgets.label(title), value, scheduled)):
                grid.addWidget(widget, row, column)
        hint = widgets.label("Each change is logged, and marked on the plots.", "hint")
        grid.addWidget(hint, len(DIALS), 0, 1, 3)
        grid.setRowStretch(len(DIALS) + 1, 1)
        monitor.changed.connect(self._follow)

    def _tune(self, key: str, value: float | None) -> None:
        if self._monitor.session:
            self._monitor.session.tune(key, value)

    def _follow(self) -> None:
        monitor = self._monitor
        self.setEnabled(monitor.session is not None)
        changes = monitor.record.manifest.changes if monitor.record else []
        latest = {str(change.key): change.value for change in changes}
        for key, box in self.values.items():
            self.scheduled[key].setChecked(latest.get(key) is None)
            if not box.hasFocus():
                with QSignalBlocker(box):
                    box.setValue(getattr(monitor.progress, key))
