"""The episode on show, as it unfolds: its reward by term, and its damage."""

import math

import numpy as np

from app.models.viewer import Mode, Viewer
from app.panels.plots.plot import Plot
from app.theme import Theme
from core import rules
from core.experiment.experiment import Experiment
from core.kinds.mobs import MOB_NAMES
from core.records import Array
from core.report import palette
from core.storage.trajectory import TICK, Trajectory

SHORTEST_SPAN = 10  # seconds


def health_ratio(experiment: Experiment) -> float:
    """The mobs' health for each of the player's, by which damage taken is stretched to compare."""
    healths = (
        experiment.full_health[list(map(MOB_NAMES.index, mob.kinds))].mean()
        for mob in experiment.fight.opponents
    )
    return float(sum(healths)) / rules.PLAYER_HEALTH or 1.0


def _doubling(value: float, smallest: float) -> float:
    """A range that holds `value`, and changes seldom so that the axes stay calm."""
    return smallest * 2.0 ** math.ceil(math.log2(max(value / smallest, 1)))


def _stairs(x: Array, y: Array) -> tuple[Array, Array]:
    """The corners of a line that jumps from each value to the next."""
    jumps = np.flatnonzero(np.diff(y)) + 1
    if len(jumps) > len(y) / 3:  # it changes all the time, so it is a slope
        return x, y
    corners = np.concatenate([[0], np.repeat(jumps, 2), [len(y) - 1]])
    heights = np.repeat(np.concatenate([[0], jumps]), 2)
    return x[corners], y[heights]


class _FightPlot(Plot):
    def __init__(self, viewer: Viewer, theme: Theme, y_label: str) -> None:
        super().__init__(theme, y_label)
        self._viewer = viewer
        self.item.setMouseEnabled(False, False)

    def state(self) -> object:
        trajectory = self._viewer.trajectory
        return trajectory and (trajectory.episode, self._viewer.frame), id(self._viewer.experiment)

    def draw(self) -> str:
        trajectory, frame = self._viewer.trajectory, self._viewer.frame
        self.x_title = "Game time (s)"
        seconds = (
            trajectory.players[-1 if self._viewer.mode is Mode.REPLAY else frame].tick
            if trajectory
            else 0
        )
        self.item.setXRange(
            0, _doubling(seconds / rules.TICKS_PER_SECOND, SHORTEST_SPAN), padding=0.02
        )
        self.draw_fight(trajectory, frame)
        return ""

    def draw_fight(self, trajectory: Trajectory | None, frame: int) -> None:
        raise NotImplementedError


class RewardPlot(_FightPlot):
    def __init__(self, viewer: Viewer, theme: Theme) -> None:
        super().__init__(viewer, theme, "Reward (points)")

    def draw_fight(self, trajectory: Trajectory | None, frame: int) -> None:
        if trajectory is None or not len(trajectory.trace):
            return
        rows = slice(trajectory.decision_at(frame) + 1)
        seconds = trajectory.trace[rows, TICK] / rules.TICKS_PER_SECOND
        totals = trajectory.rewards()[rows].cumsum(axis=0)
        self.line("total", *_stairs(seconds, totals.sum(axis=1)), self.theme.colours.text)
        for (name, colour), term in zip(palette.TERMS.values(), totals.T, strict=True):
            if term.any():
                self.line(name, *_stairs(seconds, term), colour)
        low = min(float(y.min()) for _, y, _ in self.lines.values())
        high = max(float(y.max()) for _, y, _ in self.lines.values())
        smallest = _doubling(max(high, -low) / 8, 0.5)
        self.item.setYRange(-_doubling(-low, smallest), _doubling(high, smallest), padding=0.04)


class DamagePlot(_FightPlot):
    def __init__(self, viewer: Viewer, theme: Theme) -> None:
        super().__init__(viewer, theme, "Dealt (health)")

    def draw_fight(self, trajectory: Trajectory | None, frame: int) -> None:
        ratio = health_ratio(self._viewer.experiment)
        self.second_scale("Taken (health)", ratio, palette.VERMILION)
        most = rules.PLAYER_HEALTH
        if trajectory:
            players = trajectory.players[: frame + 1]
            seconds = players["tick"] / rules.TICKS_PER_SECOND
            self.line("dealt", *_stairs(seconds, players["damage_dealt"]), palette.BLUE)
            self.line("taken", *_stairs(seconds, players["damage_taken"]), palette.VERMILION, ratio)
            most = _doubling(players[frame].damage_taken - 1e-6, most)
        self.item.setYRange(0, most * ratio, padding=0.05)
