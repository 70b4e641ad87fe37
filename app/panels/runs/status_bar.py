"""The status bar: how far the run has come, how fast it goes, and in which world."""

import html
import time
from collections import deque

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QStatusBar

from app import widgets
from app.models.monitor import Monitor
from core.live.messages import SessionState
from core.live.pacing import paced_seconds_left
from core.storage.curves import OUTCOME_METRICS, Curves
from core.storage.manifest import Totals

RATE_SAMPLES = 12


class StatusBar(QStatusBar):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self._samples: deque[tuple[float, int, float]] = deque(maxlen=RATE_SAMPLES)
        self.figures = widgets.fixed_height(widgets.label())
        self.world = widgets.label()
        self.world.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedWidth(90)
        self.addWidget(self._bar)
        self.addWidget(self.figures, 1)
        self.addWidget(self.world)
        self.setSizeGripEnabled(False)
        monitor.changed.connect(self._follow)

    def _follow(self) -> None:
        monitor, progress, record = self._monitor, self._monitor.progress, self._monitor.record
        is_stored = monitor.is_finished and not monitor.session
        parts = ["Not training" if is_stored else progress.state.capitalize()]
        if record:
            parts.append(f"{record.manifest.totals.episodes:,} episodes")
            if record.manifest.stages_left:
                parts.append(f"stage {len(record.manifest.stage_ends) + 1}")
            if monitor.session:
                parts.append(f"ε {progress.epsilon:.2f}")
            if progress.warm_up_left:
                parts.append(f"warming up for {progress.warm_up_left:,} decisions")
            if record.curves.episodes:
                parts.append(_recent_outcomes(record.curves))
            parts += self._speed(record.manifest.totals)
        self.figures.setText("  ·  ".join(parts))
        self._bar.setValue(round(1000 * progress.share_spent))

        games = [str(game) for game in progress.games or monitor.games]
        games = record.manifest.minecraft if record and not monitor.session else games
        others = f" (+{len(games) - 1})" if len(games) > 1 else ""
        self.world.setText(f"Minecraft {games[0]}{others}" if games else "Simulator")
        # A game's status changes all the time, and must not make the window lay itself out again.
        self.world.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * (52 if games else 10)))
        self.figures.setToolTip(html.escape(self.figures.text()))
        self.world.setToolTip("<br>".join(map(html.escape, games)))

    def _speed(self, totals: Totals) -> list[str]:
        """Over the last few seconds of the wall clock. A run's very start says little of it."""
        monitor, share = self._monitor, self._monitor.progress.share_spent
        if monitor.progress.state is not SessionState.TRAINING or not totals.episodes:
            self._samples.clear()
            return []
        self._samples.append((time.perf_counter(), totals.decisions, share))
        seconds, made, spent = (
            new - old for new, old in zip(self._samples[-1], self._samples[0], strict=True)
        )
        if not spent > 0:
            return []
        left = (1 - share) * seconds / spent
        if monitor.pace.spreads_budget and not monitor.games:
            # The pace, unless the work itself takes longer.
            left = max(
                paced_seconds_left(share, monitor.progress.risen),
                (1 - share) * totals.seconds / share,
            )
        return [f"{widgets.compact(made / seconds)} decisions/s", f"{_duration(left)} left"]


def _recent_outcomes(curves: Curves) -> str:
    """Where the plots of wins and losses end."""
    wins, deaths, timeouts = map(curves.recent, OUTCOME_METRICS)
    last = min(curves.window, curves.episodes)
    return f"last {last:,}: {wins:.0f}% won, {deaths:.0f}% died, {timeouts:.0f}% timed out"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.0f} h"
