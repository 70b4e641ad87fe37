"""The panels around the arena, and where they first lie."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from app import widgets
from app.models.comparison import Comparison
from app.models.inspector import Inspector
from app.models.viewer import Mode, Viewer
from app.panels.plots.curve_plot import CurvePlot
from app.panels.plots.diagnostics import DiagnosticsPlot
from app.panels.plots.fight_plots import DamagePlot, RewardPlot
from app.panels.plots.plot import Plot
from app.panels.policy.axis_picker import AxisPicker
from app.panels.policy.decision import DecisionPanel
from app.panels.policy.heatmap import HeatmapView
from app.panels.policy.history import HistorySlider
from app.panels.policy.inputs import InputTable
from app.panels.policy.losses import LossPanel
from app.panels.runs.episode_table import EpisodeTable
from app.panels.runs.game import GamePanel
from app.panels.runs.run_list import RunList
from app.panels.runs.tuning import TuningPanel
from app.theme import Theme
from core.inspection.heatmap import Q_VALUE
from core.report.palette import CHARTS

ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
EASY = 0.4  # the share of fights that random play wins
TOOLS = ("decision", "inputs", "episodes", "runs", "tuning", "game")  # hidden until asked for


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
        self.losses, self.inputs = LossPanel(viewer, theme), InputTable(inspector)
        self.game = GamePanel(monitor)
        self.diagnostics = DiagnosticsPlot(monitor, comparison, theme)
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
            "why": ("Why it loses", self.losses),
            "diagnostics": ("Diagnostics", self.diagnostics),
            "decision": ("Decision", self.decision),
            "inputs": ("What it saw", self.inputs),
            "episodes": ("Episodes", self.episodes),
            "runs": ("Runs", self.runs),
            "game": ("Minecraft", self.game),
            "tuning": ("Epsilon and learning rate", self.tuning),
        }
        self.by_name: dict[str, QDockWidget] = {}
        for name, (title, panel) in panels.items():
            dock = self.by_name[name] = QDockWidget(title, window)
            dock.setObjectName(name)
            dock.setWidget(panel)
            dock.visibilityChanged.connect(lambda: QTimer.singleShot(0, window, self._fit_titles))
        window.setDockNestingEnabled(True)
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        window.setDockOptions(window.dockOptions() | QMainWindow.DockOption.GroupedDragging)
        self.arrange()
        viewer.changed.connect(self._explain_if_asked)
        inspector.answered.connect(self._name_values)
        inspector.probing_changed.connect(self._explain_if_asked)
        self.by_name["why"].visibilityChanged.connect(
            lambda: QTimer.singleShot(0, window, self.losses.reload)
        )
        self._story_of: object = None
        monitor.changed.connect(self._put_story_in_front)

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
            "values": ["why", "diagnostics", "episodes", "runs", "tuning", "game"],
            "reward_now": ["inputs"],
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
            [docks[name] for name in ("reward_now", "score", "values")], [250, 370, 380], DOWN
        )

    def share_width(self, before: int, now: int) -> None:
        """The docks keep their shares of a window whose width has changed."""
        shown = [
            dock
            for dock in self.by_name.values()
            if not (dock.isFloating() or dock.visibleRegion().isEmpty())
        ]
        widths = [round(dock.width() * now / before) for dock in shown]
        self._window.resizeDocks(shown, widths, ACROSS)

    def _fit_titles(self) -> None:
        """A dock among others is named by its tab, so its plot gets the title's room."""
        for dock in self.by_name.values():
            has_tab = any(not each.isHidden() for each in self._window.tabifiedDockWidgets(dock))
            if has_tab != bool(dock.titleBarWidget()):
                dock.setTitleBarWidget(QWidget(dock) if has_tab else None)  # type: ignore[arg-type]

    def _put_story_in_front(self) -> None:
        """Where even random play mostly wins, what is learned is to take less damage."""
        monitor = self._viewer.monitor
        if self._story_of is not monitor.run_token and monitor.record:
            outcomes = monitor.record.baselines.filter(agent="random")["outcome"]
            if len(outcomes):
                self._story_of = monitor.run_token
                is_easy = (outcomes == "win").sum() > EASY * len(outcomes)
                self.by_name["damage" if is_easy else "score"].raise_()

    def _name_values(self) -> None:
        if heatmap := self._inspector.answer.heatmap:
            self.by_name["values"].setWindowTitle(
                title := f"{(Q_VALUE if heatmap.view else heatmap.quantity).name}s"
            )
            self.heatmap.setAccessibleName(title)

    def _explain_if_asked(self) -> None:
        if self._viewer.mode is Mode.REPLAY or self._inspector.probe:
            self.reveal("decision")
            self.by_name["inputs"].show()
