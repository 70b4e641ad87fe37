"""Learning over time: a slider through the policies that were kept, and the last update."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from app import widgets
from app.models.inspector import Inspector


class HistorySlider(QWidget):
    """The slider's right end is the current policy."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self._inspector, self._monitor = inspector, inspector.monitor
        self._kept: list[int] = []
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(0, 0)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Earlier policies")
        self.when, self.last_update = widgets.label("Now"), widgets.fixed_height(widgets.label())
        self.when.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("After 88,888,888 decisions")
        )
        self.setLayout(
            widgets.column(
                widgets.row(self.slider, self.when, stretch=self.slider), self.last_update
            )
        )
        self.hide()
        self.slider.valueChanged.connect(self._look_back)
        self._monitor.changed.connect(self._follow)
        self._monitor.replaced.connect(self._return_to_now)

    def setVisible(self, visible: bool) -> None:
        super().setVisible(visible)
        self._return_to_now()

    def _return_to_now(self) -> None:
        self.slider.setValue(self.slider.maximum())

    def _follow(self) -> None:
        record, update = self._monitor.record, self._monitor.progress.last_update
        self.last_update.setText(update and f"Last update: {update}")
        was_current = self.slider.value() == self.slider.maximum()
        self._kept = sorted(record.history) if record else []
        self.slider.setMaximum(len(self._kept))
        if was_current:
            self.slider.setValue(len(self._kept))

    def _look_back(self, index: int) -> None:
        decisions = self._kept[index] if index < len(self._kept) else None
        self.when.setText("Now" if decisions is None else f"After {decisions:,} decisions")
        self._monitor.notices.run(self._inspector.look_back(decisions))
