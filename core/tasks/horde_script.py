"""A hand-coded fighter for hordes. It sees the same features as the learners."""

from typing import NamedTuple

import numpy as np

from core import rules
from core.records import Array, Floats, Indices, Table
from core.tasks.horde_features import AHEAD, NAMES, NEAR_RANGE, RIGHT
from core.worlds.contract import Controls

_WAYS = np.column_stack([AHEAD, RIGHT])


class Tactics(NamedTuple):
    """Weights found by a cross-entropy search for wins against 10 and 20 zombies."""

    charged_distance: float = 2.74  # blocks to keep from the nearest zombie
    uncharged_distance: float = 2.87
    spacing: float = 0.71
    near_crowd: float = 1.44
    far_crowd: float = 0.3
    wall: float = 1.58
    wall_sharpness: float = 2.86
    momentum: float = 0.64
    circling: float = 0.03
    rest: float = 0.3
    turn_lead: float = 0.04  # decisions of turning still on their way to the game
    drift_lead: float = 1.79  # the same for the sidestep, which swings the bearing
    aim_tolerance: float = 0.68  # in decisions of turning


TACTICS = Tactics()


def retreat_and_strike(features: Floats) -> dict[str, Array]:
    """Face the nearest zombie, keep it at sword's length, and step away from crowds and walls.

    Returns a column for each control.
    """

    def read(first: str, count: int = 1) -> Floats:
        return features[:, NAMES.index(first) : NAMES.index(first) + count]

    distance = NEAR_RANGE * (1 - read("zombie1_nearness") / 2)
    toward = read("zombie1_ahead", 2)
    wanted = np.where(read("charge") > 0.7, TACTICS.charged_distance, TACTICS.uncharged_distance)
    danger = (
        TACTICS.near_crowd * read("near_crowd_ahead", len(_WAYS))
        + TACTICS.far_crowd * read("far_crowd_ahead", len(_WAYS))
        + TACTICS.wall * read("wall_ahead", len(_WAYS)) ** TACTICS.wall_sharpness
    )
    pull = (
        TACTICS.spacing * np.minimum(distance - wanted, 2.0) * toward
        + TACTICS.momentum * read("speed_ahead", 2)
        + TACTICS.circling * toward[:, ::-1] * (-1, 1)
    )
    appeal = pull @ _WAYS.T - danger + danger.mean(axis=1, keepdims=True)
    step = np.round(_WAYS[appeal.argmax(axis=1)]) * (
        appeal.max(axis=1, keepdims=True) > TACTICS.rest
    )

    error = np.degrees(np.arctan2(toward[:, 1:], toward[:, :1])) / (2 * rules.TURN_DEGREES_PER_TICK)
    error -= TACTICS.turn_lead * read("turn")
    error -= TACTICS.drift_lead * read("speed_right") / np.maximum(distance, 1.0)
    turn = np.sign(error) * (np.abs(error) > TACTICS.aim_tolerance)

    return {"move": step[:, :1], "strafe": step[:, 1:], "turn": turn}


def nearest_actions(wanted: dict[str, Array], actions: Table[Controls]) -> Indices:
    mismatches = [np.abs(value - actions[name].astype(float)) for name, value in wanted.items()]
    nearest: Indices = np.sum(mismatches, axis=0).argmin(axis=1)
    return nearest
