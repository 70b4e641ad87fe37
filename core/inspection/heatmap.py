"""A policy's values as grids of cells. The window and the exported figures draw the same one."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.agents import Agent
from core.agents.q_learning import QLearning
from core.inspection.scenes import appraise, duels, first_opponent, nearest_mob
from core.inspection.symbols import key_to_symbols, symbols_of
from core.inspection.table_view import ACTION, Dimension, TableView, dimensions_of
from core.records import Array
from core.tasks import Scene, Task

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
    unit: str = "points"


Q_VALUE = Quantity("Q-value", "Q", "best action")
BEST_VALUE = Quantity("Best Q-value", "max Q", "best action")
PREFERENCE = Quantity("Preference", "preference", "chosen action", "")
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
    key: str  # to the marks
    quantity: Quantity = Q_VALUE
    # Only for a table:
    view: TableView | None = None
    dimensions: dict[str, Dimension] | None = None
    unseen: str = ""  # what has become of the dimensions that are not shown


def heatmap_of(agent: Agent, view: TableView | None = None) -> Heatmap:
    """`view` is used where the agent has a table that it fits."""
    if not isinstance(agent, QLearning):
        return _field(agent)
    dimensions = dimensions_of(agent.task.spec)
    if view is None or view.misfit(dimensions):
        view = TableView.usual(dimensions)
    return _table(agent, view, dimensions)


def colour_range(*heatmaps: Heatmap) -> tuple[float, float]:
    values = np.concatenate([heatmap.values.ravel() for heatmap in heatmaps])
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    return (low, high) if high - low > 1e-3 * max(1, abs(low)) else (low - 1, high + 1)


def locate(agent: Agent, heatmap: Heatmap, scene: Scene) -> Cell | None:
    """The cells that a one-arena scene falls in."""
    task = agent.task
    if view := heatmap.view:
        (state,) = task.states(task.observe(scene, np.zeros(1, np.int64)))
        names = [axis.feature for axis in task.axes]
        bins = dict(zip(names, map(int, np.unravel_index(state, task.table_shape)), strict=True))
        if any(bins.get(name, index) != index for name, index in view.fixed):
            return None
        panel = 0
        for name in view.panels:
            panel = panel * task.table_shape[names.index(name)] + bins[name]
        return panel, bins.get(view.rows), bins.get(view.columns)
    if not scene.now.mobs[0]["health"].any():
        return None
    ((distance, bearing, facing),) = nearest_mob(scene)
    off = FACINGS - abs(facing) if task.faces_mob else BEARINGS - bearing
    return 0, int(np.abs(_distances(task) - distance).argmin()), int(np.abs(off).argmin())


def _table(agent: QLearning, view: TableView, dimensions: dict[str, Dimension]) -> Heatmap:
    """Where a cell merges several states, each counts as often as it was visited."""
    task, names, fixed = agent.task, list(dimensions), dict(view.fixed)
    shown, rows, columns = [*view.panels, view.rows, view.columns], view.rows, view.columns
    size = {name: len(each.labels) for name, each in dimensions.items()}
    states = tuple(slice(fixed[n], fixed[n] + 1) if n in fixed else slice(None) for n in names[:-1])
    q, visits = (cells.reshape(*size.values())[states] for cells in (agent.q, agent.visits))
    merged = tuple(index for index, name in enumerate(names[:-1]) if name not in shown)

    def summed(cells: Array) -> Array:
        sums: Array = cells.sum(axis=merged, keepdims=True)
        return sums

    def laid_out(cells: Array) -> Array:
        order = sorted(names, key=lambda name: shown.index(name) if name in shown else -1)
        return cells.transpose(*map(names.index, order)).reshape(-1, size[rows], size[columns])

    weights, best_q = visits.sum(axis=-1, keepdims=True), q.max(axis=-1, keepdims=True)
    votes, symbols = summed(weights * (q == best_q)), np.array(symbols_of(task.actions))
    best, most = votes.argmax(axis=-1, keepdims=True), votes.max(axis=-1, keepdims=True)
    marks = np.where(most > 0, symbols[best], "")
    if is_by_action := ACTION in shown or ACTION in fixed:
        actions = [fixed[ACTION]] if ACTION in fixed else slice(None)
        marks = np.where((votes == most) & (most > 0), symbols, "")[..., actions]
        q, visits = q[..., actions], visits[..., actions]
        weights, notes = weights * (visits > 0), _counts(summed(visits))
    else:
        q, notes = best_q, "best: " + np.array(task.spec.action_names)[best] + ", "
        notes += _counts(summed(weights))
    with np.errstate(invalid="ignore"):
        values = summed(weights * q) / summed(weights)

    def signs(name: str) -> list[str]:
        return symbols.tolist() if name == ACTION else list(dimensions[name].labels)

    return Heatmap(
        values=laid_out(values),
        marks=laid_out(marks),
        notes=laid_out(notes),
        titles=_panel_titles([dimensions[name] for name in view.panels]),
        x_title=dimensions[columns].title,
        x_labels=list(dimensions[columns].labels),
        x_symbols=signs(columns),
        y_title=dimensions[rows].title,
        y_labels=list(dimensions[rows].labels),
        key=key_to_symbols(task.actions),
        quantity=Q_VALUE if is_by_action else BEST_VALUE,
        view=view,
        dimensions=dimensions,
        unseen=_unseen(view, dimensions),
    )


def _counts(visits: Array) -> Array:
    return np.reshape([f"{count:,} visits" for count in visits.ravel().tolist()], visits.shape)


def _panel_titles(panels: Sequence[Dimension]) -> list[str]:
    """A bare range or `yes` would not say what it is of, unless the axis has words of its own."""
    labels = (
        [
            f"{each.name} {label}" if each.title.startswith(each.name) else label
            for label in each.labels
        ]
        for each in panels
    )
    return [", ".join(parts) for parts in itertools.product(*labels)]


def _unseen(view: TableView, dimensions: dict[str, Dimension]) -> str:
    named = {ACTION, view.rows, view.columns, *view.panels, *dict(view.fixed)}
    parts = [f"{name} {dimensions[name].labels[index]}" for name, index in view.fixed]
    if merged := [name for name in dimensions if name not in named]:
        parts.append(f"mean over {', '.join(merged)}, by visits")
    return "; ".join(parts)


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
    # An agent that does not learn has no returns to estimate, and only ranks its actions.
    quantity = STATE_VALUE if has_probabilities else Q_VALUE if agent.learns else PREFERENCE
    best, decided = values.argmax(axis=1), np.ptp(values, axis=1) > 0
    symbols = np.array(symbols_of(task.actions))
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
        key=key_to_symbols(task.actions),
        notes=np.where(decided, notes, "all equal").reshape(cells),
        titles=[f"{what}, against one {name.lower()}"],
        x_title=FACING_TITLE.format(name.lower()) if task.faces_mob else BEARING_TITLE.format(name),
        x_labels=labels,
        x_symbols=[label * (index % 2 == 0) for index, label in enumerate(labels)],
        y_title="Distance (blocks)",
        y_labels=[f"{distance:g}" for distance in distances],
        quantity=quantity,
    )
