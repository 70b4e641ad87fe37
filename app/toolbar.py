"""The controls of the run: what to train, where, and how fast."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QSlider, QToolBar

from app import widgets
from app.models.monitor import Monitor
from app.models.watcher import Watcher
from app.widgets import action, switch
from core.experiment.files import PRESETS, load_experiment
from core.live.pacing import PACES

WORLDS = ("Simulator", "Minecraft")


class Toolbar(QToolBar):
    def __init__(self, monitor: Monitor, watcher: Watcher) -> None:
        super().__init__("Run", movable=False)
        self.setObjectName("toolbar")
        self._monitor, self._watcher = monitor, watcher
        self.toggleViewAction().setVisible(False)
        self.experiments, self.worlds = QComboBox(), QComboBox()
        self.experiments.setAccessibleName("Experiment")
        self.worlds.setAccessibleName("World")
        self.experiments.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.experiments.setMinimumContentsLength(10)
        self.experiments.activated.connect(self._choose_experiment)
        self.worlds.addItems(WORLDS)
        self.worlds.setToolTip("Switching begins a new run from the best policy so far.")
        self.worlds.activated.connect(self._choose_world)
        self.speed = QSlider(Qt.Orientation.Horizontal)
        self.speed.setRange(0, len(PACES) - 1)
        self.speed.setPageStep(1)
        self.speed.setAccessibleName("Speed")
        self.speed.setFixedWidth(130)
        self.speed.setValue(PACES.index(monitor.pace))
        self.speed.valueChanged.connect(lambda index: monitor.set_pace(PACES[index]))
        self._pace = widgets.label()
        self._pace.setMinimumWidth(self.fontMetrics().horizontalAdvance("Maximum__"))

        self.pause = action(self, "Pause", "Space", lambda: monitor.pause(not monitor.paused))
        self.step = action(
            self, "Step", ".", monitor.step, "Play one decision; in Minecraft, one episode"
        )
        self.slower = action(
            self, "Slower", "-", lambda: self.speed.setValue(self.speed.value() - 1)
        )
        self.faster = action(
            self, "Faster", "+", lambda: self.speed.setValue(self.speed.value() + 1)
        )
        self.baseline = switch(
            self,
            "Random baseline",
            "Ctrl+B",
            monitor.play_baseline,
            "Hand control to the random agent, and back",
        )

        self.watched = QComboBox()
        self.watched.setAccessibleName("Watched run")
        self.watched.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 30))
        self.watched.activated.connect(self._pick_run)
        self._for_training = [self.addWidget(self.experiments), self.addWidget(self.worlds)]
        self._for_watching = self.addWidget(self.watched)
        self.addSeparator()
        self.addActions([self.pause, self.step])
        self.widgetForAction(self.pause).setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Resume____")
        )
        self.addSeparator()
        for widget in (widgets.label("Speed "), self.speed, self._pace):
            self.addWidget(widget)
        self.addSeparator()
        self.addAction(self.baseline)
        self.addSeparator()
        monitor.replaced.connect(self._show_experiment)
        monitor.changed.connect(self._follow)
        watcher.changed.connect(self._list_watched)
        self._show_experiment()
        self._list_watched()
        self._follow()

    def _list_watched(self) -> None:
        names, shown, *_ = self._watcher.seen
        self._for_watching.setVisible(bool(names))
        for control in self._for_training:
            control.setVisible(not names)
        self.watched.clear()
        self.watched.addItems([f"Latest: {shown}", *names])
        self.watched.setCurrentText(self._watcher.picked or "")

    def _pick_run(self, index: int) -> None:
        self._watcher.picked = self.watched.itemText(index) if index else None

    def _choose_experiment(self, index: int) -> None:
        is_preset = index < len(PRESETS)
        self._monitor.switch_experiment(
            load_experiment(PRESETS[index]) if is_preset else self._monitor.experiment
        )

    def _choose_world(self, index: int) -> None:
        if bool(index) != bool(self._monitor.games):
            self._monitor.switch_world(minecraft=bool(index))

    def _show_experiment(self) -> None:
        name = self._monitor.experiment.name
        self.experiments.clear()
        self.experiments.addItems(list(dict.fromkeys([*PRESETS, name])))
        self.experiments.setCurrentText(name)

    def _follow(self) -> None:
        monitor = self._monitor
        self.worlds.setCurrentIndex(bool(monitor.games))
        self.pause.setText("Resume" if monitor.paused else "Pause")
        self.baseline.setChecked(monitor.baseline)
        self.step.setEnabled(monitor.session is not None)
        self.speed.setEnabled(not monitor.games)
        self._pace.setText("Game's" if monitor.games else monitor.pace.label)
