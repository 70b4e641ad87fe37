"""A hand-coded fighter for hordes. It sees the same features as the learners."""

from typing import NamedTuple

import numpy as np

from core import rules
from core.records import Array, Floats, Indices, Table
from core.tasks.horde_features import AHEAD, NEAR_RANGE, RIGHT
from core.worlds.contract import Controls

WAYS = np.column_stack([AHEAD, RIGHT])

Wanted = dict[str, Array]  # a column for each control that a script cares about


class Reader(NamedTuple):
    """Reads one feature, or several in a row, as columns."""

    features: Floats
    names: tuple[str, ...]

    def __call__(self, first: str, count: int = 1) -> Array:
        return self.features[:, self.names.index(first) : self.names.index(first) + count]


class Tactics(NamedTuple):
    """Weights that `tests/benchmarks/tactics.py` found against 10 to 30 zombies."""

    charged_distance: float = 2.9  # blocks to keep from the nearest zombie
    uncharged_distance: float = 2.83
    spacing: float = 0.53
    near_crowd: float = 2.15
    far_crowd: float = 0.37
    wall: float = 1.77
    wall_sharpness: float = 2.11
    momentum: float = 0.61
    circling: float = 0.03
    rest: float = 0.45
    turn_lead: float = 0.21  # decisions of turning still on their way to the game
    drift_lead: float = 1.46  # the same for the sidestep, which swings the bearing
    aim_tolerance: float = 1.08  # in decisions of turning


def best_step(pull: Array, danger: Array, rest: float) -> Wanted:
    """The way that most follows `pull` and shuns `danger`, unless it gains under `rest`."""
    appeal = pull @ WAYS.T - danger + danger.mean(axis=1, keepdims=True)
    step = np.round(WAYS[appeal.argmax(axis=1)]) * (appeal.max(axis=1, keepdims=True) > rest)
    return {"move": step[:, :1], "strafe": step[:, 1:]}


def retreat_and_strike(
    read: Reader,
    tactics: Tactics,
    pull: Array | float = 0.0,
    danger: Array | float = 0.0,
    keep: Array | float = np.nan,
    target: Array | None = None,
) -> Wanted:
    """Face the nearest opponent, keep it at sword's length, and step away from crowds and walls.

    A caller may add a `pull` and a `danger` of its own, and name another distance to `keep`, or
    the direction of another `target` to face.
    """
    distance, toward = NEAR_RANGE * (1 - read("mob1_nearness") / 2), read("mob1_ahead", 2)
    usual = np.where(read("charge") > 0.7, tactics.charged_distance, tactics.uncharged_distance)
    too_far = np.minimum(distance - np.where(np.isnan(keep), usual, keep), 2.0)
    danger = danger + (
        tactics.near_crowd * read("near_crowd_ahead", len(WAYS))
        + tactics.far_crowd * read("far_crowd_ahead", len(WAYS))
        + tactics.wall * read("wall_ahead", len(WAYS)) ** tactics.wall_sharpness
    )
    pull = pull + (
        tactics.spacing * too_far * toward
        + tactics.momentum * read("speed_ahead", 2)
        + tactics.circling * toward[:, ::-1] * (-1, 1)
    )

    target = toward if target is None else target
    error = np.degrees(np.arctan2(target[:, 1:], target[:, :1])) / (2 * rules.TURN_DEGREES_PER_TICK)
    error -= tactics.turn_lead * read("turn")
    error -= tactics.drift_lead * read("speed_right") / np.maximum(distance, 1.0)
    turn = np.sign(error) * (np.abs(error) > tactics.aim_tolerance)
    return best_step(np.asarray(pull), np.asarray(danger), tactics.rest) | {"turn": turn}


def nearest_actions(wanted: Wanted, actions: Table[Controls]) -> Indices:
    mismatch = sum(
        np.abs(column.astype(np.float32) - actions[name].astype(np.float32))
        for name, column in wanted.items()
    )
    nearest: Indices = np.argmin(mismatch, axis=1)
    return nearest
