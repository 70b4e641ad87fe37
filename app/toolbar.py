"""The controls of the run: what to train, where, and how fast."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QSlider, QToolBar

from app import widgets
from app.icons import icon
from app.models.monitor import Monitor
from app.models.watcher import Watcher
from app.theme import Theme
from app.widgets import action, switch
from core.experiment.files import PRESETS, load_experiment
from core.live.pacing import PACES

WORLDS = ("Simulator", "Minecraft")


class Toolbar(QToolBar):
    def __init__(self, monitor: Monitor, watcher: Watcher, theme: Theme) -> None:
        super().__init__("Run", movable=False)
        self.setObjectName("toolbar")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setIconSize(QSize(16, 16))
        self._theme, self._icons = theme, dict[QAction, str]()
        theme.changed.connect(self._draw_icons)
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
        self.speed.setFixedWidth(100)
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
            lambda on: monitor.play_baseline("random" * on),
            "Hand control to the random agent, and back",
        )
        self.scripted = switch(
            self,
            "Scripted",
            "Ctrl+Shift+B",
            lambda on: monitor.play_baseline("scripted" * on),
            "Hand control to the hand-coded fighter, and back",
        )

        self.watched = QComboBox()
        self.watched.setAccessibleName("Watched run")
        self.watched.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 30))
        self.watched.activated.connect(self._pick_run)
        self._for_training = [self.addWidget(self.experiments), self.addWidget(self.worlds)]
        self._for_watching = self.addWidget(self.watched)
        self.addSeparator()
        self.add(pause=self.pause, step=self.step)
        self.widgetForAction(self.pause).setMinimumWidth(
            self.fontMetrics().horizontalAdvance("Resume_______")
        )
        self.addSeparator()
        for widget in (widgets.label("Speed "), self.speed, self._pace):
            self.addWidget(widget)
        self.addSeparator()
        self.add(random=self.baseline, scripted=self.scripted)
        self.addSeparator()
        monitor.replaced.connect(self._show_experiment)
        monitor.changed.connect(self._follow)
        watcher.changed.connect(self._list_watched)
        self._show_experiment()
        self._list_watched()
        self._follow()

    def add(self, **actions: QAction) -> None:
        """Each under the name of its icon."""
        self.addActions(list(actions.values()))
        self._icons |= {each: name for name, each in actions.items()}
        self._draw_icons()

    def _draw_icons(self) -> None:
        for each, name in self._icons.items():
            each.setIcon(icon(name, self._theme.colours.text))
            each.setIconVisibleInMenu(False)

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
        if (text := "Resume" if monitor.paused else "Pause") != self.pause.text():
            self.pause.setText(text)
            self._icons[self.pause] = text.lower()
            self._draw_icons()
        self.baseline.setChecked(monitor.baseline == "random")
        self.scripted.setChecked(monitor.baseline == "scripted")
        self.step.setEnabled(monitor.session is not None)
        self.speed.setEnabled(not monitor.games)
        self._pace.setText("Game's" if monitor.games else monitor.pace.label)
