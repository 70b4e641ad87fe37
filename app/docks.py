"""The panels around the arena, and where they first lie."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from app import widgets
from app.models.comparison import Comparison
from app.models.inspector import Inspector
from app.models.viewer import Mode, Viewer
from app.panels.plots.curve_plot import CurvePlot
from app.panels.plots.fight_plots import DamagePlot, RewardPlot
from app.panels.plots.plot import Plot
from app.panels.policy.axis_picker import AxisPicker
from app.panels.policy.decision import DecisionPanel
from app.panels.policy.heatmap import HeatmapView
from app.panels.policy.history import HistorySlider
from app.panels.runs.episode_table import EpisodeTable
from app.panels.runs.run_list import RunList
from app.panels.runs.tuning import TuningPanel
from app.theme import Theme
from core.inspection.heatmap import Q_VALUE
from core.report.palette import CHARTS

ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
TOOLS = ("decision", "episodes", "runs", "tuning")  # hidden until asked for


class Docks:
    def __init__(
        self,
        window: QMainWindow,
        viewer: Viewer,
        inspector: Inspector,
        comparison: Comparison,
        theme: Theme,
    ) -> None:
        self._window, self._viewer, self._inspector = window, viewer, inspector
        monitor = viewer.monitor
        self.fight_plots: dict[str, Plot] = {
            "reward_now": RewardPlot(viewer, theme),
            "damage_now": DamagePlot(viewer, theme),
        }
        self.curves = {
            name: CurvePlot(chart, viewer, comparison, theme) for name, chart in CHARTS.items()
        }
        self.heatmap, self.history = HeatmapView(inspector, theme), HistorySlider(inspector)
        self.decision, self.episodes = DecisionPanel(viewer, inspector, theme), EpisodeTable(viewer)
        self.runs, self.tuning = RunList(monitor, comparison), TuningPanel(monitor)
        self.axes, values = AxisPicker(inspector), QWidget()
        parts = (self.axes, self.heatmap, self.history)
        values.setLayout(widgets.column(*parts, stretch=self.heatmap, margin=4))

        panels: dict[str, tuple[str, QWidget]] = {
            "reward_now": ("Reward in this episode", self.fight_plots["reward_now"]),
            "damage_now": ("Damage in this episode", self.fight_plots["damage_now"]),
            **{
                name: (CHARTS[name].title.removesuffix(" per episode"), plot)
                for name, plot in self.curves.items()
            },
            "values": ("Q-values", values),
            "decision": ("Decision", self.decision),
            "episodes": ("Episodes", self.episodes),
            "runs": ("Runs", self.runs),
            "tuning": ("Epsilon and learning rate", self.tuning),
        }
        self.by_name: dict[str, QDockWidget] = {}
        for name, (title, panel) in panels.items():
            dock = self.by_name[name] = QDockWidget(title, window)
            dock.setObjectName(name)
            dock.setWidget(panel)
        window.setDockNestingEnabled(True)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.arrange()
        viewer.changed.connect(self._explain_if_asked)
        inspector.answered.connect(self._name_values)
        inspector.probing_changed.connect(self._explain_if_asked)

    def reveal(self, name: str) -> None:
        self.by_name[name].show()
        self.by_name[name].raise_()

    def arrange(self) -> None:
        window, docks = self._window, self.by_name
        for dock in docks.values():
            dock.setFloating(False)
            window.removeDockWidget(dock)
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, docks["reward_now"])
        for first, second, direction in (
            ("reward_now", "score", DOWN),
            ("score", "values", DOWN),
            ("reward_now", "damage_now", ACROSS),
            ("score", "wins", ACROSS),
        ):
            window.splitDockWidget(docks[first], docks[second], direction)
        tabs = {
            "score": ["damage"],
            "wins": ["losses", "run_time"],
            "values": ["episodes", "runs", "tuning"],
            "damage_now": ["decision"],
        }
        for first, others in tabs.items():
            for other in others:
                window.tabifyDockWidget(docks[first], docks[other])
        for name, dock in docks.items():
            dock.setVisible(name not in TOOLS)
        for first in tabs:
            docks[first].raise_()
        half = round(0.3 * window.width())
        window.resizeDocks(
            [docks[name] for name in ("reward_now", "damage_now", "score", "wins")],
            [half] * 4,
            ACROSS,
        )
        window.resizeDocks([docks["values"]], [2 * half], ACROSS)
        window.resizeDocks(
            [docks[name] for name in ("reward_now", "score", "values")], [280, 380, 340], DOWN
        )

    def _name_values(self) -> None:
        if heatmap := self._inspector.answer.heatmap:
            self.by_name["values"].setWindowTitle(
                title := f"{(Q_VALUE if heatmap.view else heatmap.quantity).name}s"
            )
            self.heatmap.setAccessibleName(title)

    def _explain_if_asked(self) -> None:
        if self._viewer.mode is Mode.REPLAY or self._inspector.probe:
            self.reveal("decision")
