"""A policy's values as grids of cells. The window and the exported figures draw the same one."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from core.agents import Agent
from core.agents.q_learning import QLearning
from core.inspection.scenes import appraise, duels, first_opponent, nearest_mob
from core.records import Array
from core.tasks import Scene, Task
from core.tasks.task import checked_features

DISTANCES = np.array([1.5, 2.25, 3, 4, 6, 9])  # blocks
BOW_DISTANCES = np.array([5, 8, 11, 14, 17, 20])
BEARINGS = np.array([-150, -110, -75, -45, -25, -10, 0, 10, 25, 45, 75, 110, 150])  # degrees
FACINGS = np.array([0, 15, 45, 75, 105, 135, 180])
BEARING_TITLE = "{}'s bearing (°, right is positive)"
FACING_TITLE = "How far the {} looks past the player (°)"

Cell = tuple[int, int | None, int | None]  # panel, row and column; None stands for all of them


class Quantity(NamedTuple):
    """What the colours and the marks of a heatmap stand for."""

    name: str
    symbol: str
    marked: str


Q_VALUE = Quantity("Q-value", "Q", "best action")
STATE_VALUE = Quantity("State value", "V", "likeliest action")


class Heatmap(NamedTuple):
    """The arrays are indexed by panel, row and column."""

    values: Array  # NaN where the agent has never been
    marks: Array  # the symbol of the best action, or ""
    notes: Array  # more about each cell
    titles: list[str]
    x_title: str
    x_labels: list[str]
    x_symbols: list[str]  # for where the labels do not fit
    y_title: str
    y_labels: list[str]
    quantity: Quantity = Q_VALUE


def heatmap_of(agent: Agent) -> Heatmap:
    return _table(agent) if isinstance(agent, QLearning) else _field(agent)


def colour_range(*heatmaps: Heatmap) -> tuple[float, float]:
    values = np.concatenate([heatmap.values.ravel() for heatmap in heatmaps])
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return (low, high) if high - low > 1e-3 * max(1, abs(low)) else (low - 1, high + 1)


def locate(agent: Agent, scene: Scene) -> Cell | None:
    """The cells that a one-arena scene falls in."""
    task = agent.task
    if isinstance(agent, QLearning):
        state = int(task.states(checked_features(task, scene, np.zeros(1, np.int64)))[0])
        row, panel = divmod(state, math.prod(task.table_shape[1:]))
        return panel, row, None
    if not scene.now.mobs[0]["health"].any():
        return None
    ((distance, bearing, facing),) = nearest_mob(scene)
    off = FACINGS - abs(facing) if task.faces_mob else BEARINGS - bearing
    return 0, int(np.abs(_distances(task) - distance).argmin()), int(np.abs(off).argmin())


def _table(agent: QLearning) -> Heatmap:
    """The first axis by action, in one panel for each combination of the other axes."""
    task = agent.task
    rows, *others = task.axes

    def by_panel(cells: Array) -> Array:
        return cells.reshape(len(rows.labels), -1, len(task.actions)).transpose(1, 0, 2)

    q, visits = by_panel(agent.q), by_panel(agent.visits)
    is_best = (q == q.max(axis=2, keepdims=True)) & visits.any(axis=2, keepdims=True)
    return Heatmap(
        values=np.where(visits > 0, q, np.nan),
        marks=np.where(is_best, [action.symbol for action in task.actions], ""),
        notes=np.reshape([f"{count:,} visits" for count in visits.ravel()], q.shape),
        titles=[
            ", ".join(labels) for labels in itertools.product(*(axis.labels for axis in others))
        ],
        x_title="Action",
        x_labels=[action.name for action in task.actions],
        x_symbols=[action.symbol for action in task.actions],
        y_title=rows.title,
        y_labels=list(rows.labels),
    )


def _distances(task: Task) -> Array:
    gear = task.experiment.fight.gear
    return DISTANCES if gear.bow_slot is None or gear.has_melee_weapon else BOW_DISTANCES


def _field(agent: Agent) -> Heatmap:
    """The preferred action and the state's worth, over distance and angle to a lone opponent."""
    task, name = agent.task, first_opponent(agent.task.experiment).name
    distances, angles = _distances(task), FACINGS if task.faces_mob else BEARINGS
    distance_grid, angle_grid = np.meshgrid(distances, angles, indexing="ij")
    scene = duels(task.experiment, distance_grid.ravel(), angle_grid.ravel(), task.faces_mob)
    values, state_values, has_probabilities = appraise(agent, scene)
    best, decided = values.argmax(axis=1), np.ptp(values, axis=1) > 0
    symbols = np.array([action.symbol for action in task.actions])
    notes = [
        f"likeliest: {task.actions[action].name} ({row[action]:.0%})"
        if has_probabilities
        else f"best: {task.actions[action].name}"
        for action, row in zip(best, values, strict=True)
    ]
    what = "Likeliest action and state value" if has_probabilities else "Best action and its value"
    labels, cells = [f"{angle}".replace("-", "−") for angle in angles], (1, *angle_grid.shape)
    return Heatmap(
        values=state_values.reshape(cells),
        marks=np.where(decided, symbols[best], "").reshape(cells),
        notes=np.where(decided, notes, "all equal").reshape(cells),
        titles=[f"{what}, against one {name.lower()}"],
        x_title=FACING_TITLE.format(name.lower()) if task.faces_mob else BEARING_TITLE.format(name),
        x_labels=labels,
        x_symbols=[label * (index % 2 == 0) for index, label in enumerate(labels)],
        y_title="Distance (blocks)",
        y_labels=[f"{distance:g}" for distance in distances],
        quantity=STATE_VALUE if has_probabilities else Q_VALUE,
    )
