"""The features from which `task.features` chooses, each with its unit and its meaning.

Two kernels measure them. `bearing_features.py` works in these units. `combat_features.py` makes
each of its numbers about 1 in size, which the formulas here undo.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from core import rules
from core.kinds.mobs import FAMILIES, Family
from core.records import Array
from core.tasks.bearing_features import ABSENT_DISTANCE, NEAR
from core.tasks.combat_features import DESCRIBED, FINE_BEARING, FINE_PITCH, USUAL_ARROWS, blocks_of
from core.tasks.horde_features import (
    AHEAD,
    DIRECTIONS,
    FAR_RANGE,
    NEAR_RANGE,
    NEAREST,
    RIGHT,
    WALKING_STEP,
    WALL_RANGE,
)
from core.tasks.terrain_features import STEP_RANGE

WALKING_SPEED = WALKING_STEP * rules.TICKS_PER_SECOND

Read = Callable[[str], Array]  # the column of `combat_features.py` with a name
Formula = Callable[[Read], Array]


class Measure(NamedTuple):
    unit: str
    low: float
    high: float
    size: float  # by which networks and linear learners divide it
    edges: tuple[float, ...]  # of its bins, unless `task.bins` has others


class Feature(NamedTuple):
    name: str
    group: str  # empty if it is in none
    measure: Measure
    meaning: str
    formula: Formula | None = None  # None: the column of `bearing_features.py` with its name


DISTANCE = Measure("blocks", 0, math.inf, 20, (2, 3, 5))
BEARING = Measure("degrees", -180, 180, 180, (-45, -10, 10, 45))
FACING = Measure("degrees", 0, 180, 90, (30,))
OFFSET = Measure("blocks", -math.inf, math.inf, 10, (-4, 4))
HEIGHT = Measure("blocks", -math.inf, math.inf, 1, (-0.5, 0.5))
CLEARANCE = Measure("blocks", 0, WALL_RANGE, 5, (2,))
RANGE = Measure("blocks", 0, FAR_RANGE, 8, (3, 8))
SPEED = Measure("blocks/s", 0, math.inf, WALKING_SPEED, (0.6,))
VELOCITY = Measure("blocks/s", -math.inf, math.inf, WALKING_SPEED, (-1, 1))
COUNT = Measure("mobs", 0, math.inf, 5, (2, 3))
SHARE = Measure("0 to 1", 0, 1, 1, (0.5,))
SWITCH = Measure("0 or 1", 0, 1, 1, (1,))
SIGNED = Measure("−1 to 1", -1, 1, 1, (-0.1, 0.1))
LEVEL = Measure("0 to 2", 0, 2, 1, (0.5,))

Row = tuple[str, Measure, str, Formula | None]  # a name within its group, and the rest


def _times(column: str, factor: float = 1) -> Formula:
    return lambda read: factor * read(column)


def _within(column: str, reach: float, nearest: float = 1) -> Formula:
    """Blocks, from a nearness that falls evenly from `nearest` to 0 at `reach`."""
    return lambda read: reach * (1 - read(column) / nearest)


def _to_hazard(column: str) -> Formula:
    return lambda read: WALL_RANGE * (1 - np.sqrt(read(column) / 2))


def _crowd_bearing(read: Read) -> Array:
    crowds = np.column_stack([read(f"far_crowd_{way}") for way in DIRECTIONS])
    bearing: Array = np.degrees(np.arctan2(crowds @ RIGHT, crowds @ AHEAD))
    return bearing


def _direction(group: str, who: str) -> Iterator[Row]:
    yield "ahead", SIGNED, f"The cosine of the bearing of {who}", _times(f"{group}_ahead")
    yield "right", SIGNED, f"The sine of the bearing of {who}", _times(f"{group}_right")


def _bearing(group: str) -> Formula:
    return lambda read: np.degrees(np.arctan2(read(f"{group}_right"), read(f"{group}_ahead")))


def _place(group: str, who: str) -> Iterator[Row]:
    meaning = f"To {who}, up to {FAR_RANGE:g}, which also stands for none"
    yield "distance", RANGE, meaning, _within(f"{group}_nearness", FAR_RANGE, 2)
    yield "bearing", BEARING, f"Of {who}; right is positive", _bearing(group)
    yield from _direction(group, who)


def _player() -> Iterator[Row]:
    health = Measure("points", 0, rules.PLAYER_HEALTH, rules.PLAYER_HEALTH, (10,))
    yield "health", health, "The player's", _times("health", rules.PLAYER_HEALTH)
    yield "charge", SHARE, "Of the weapon since the last swing", _times("charge")
    yield "mobs_left", COUNT, "Living opponents", None
    yield "mobs_near", COUNT._replace(edges=(1, 2)), f"Opponents within {NEAR:g} blocks", None
    yield "crowd_bearing", BEARING, "Of all opponents; the near ones count most", _crowd_bearing
    yield "time_left", SHARE, "Of the time limit", _times("time_left")
    yield "x", OFFSET, "Eastward from the middle of the arena", None
    yield "z", OFFSET, "Southward from the middle of the arena", None
    yield "yaw", BEARING._replace(edges=(-90, 0, 90)), "0 faces south, and 90 west", None
    pitch = Measure("degrees", -90, 90, 45, (-5, 5))
    yield "pitch", pitch, "Down is positive", _times("pitch", 45)
    yield "height", HEIGHT._replace(edges=(0.1,)), "Above the ground", _times("height")
    to_step = Measure("blocks", 0, STEP_RANGE, 1, (1,))
    meaning = f"To a step that needs a jump, up to {STEP_RANGE:g}"
    yield "step_ahead", to_step, meaning, _within("step_ahead", STEP_RANGE)
    arrows = Measure("arrows", 0, USUAL_ARROWS, USUAL_ARROWS, (1,))
    yield "arrows", arrows, f"Left, up to {USUAL_ARROWS}", _times("arrows", USUAL_ARROWS)
    yield "holds_bow", SWITCH, "The bow is in hand", _times("holds_bow")
    yield "using", SWITCH, "The bow is drawn, or the shield is up", _times("using")
    yield "used_for", SHARE, "Of the time that a full draw takes", _times("used_for")


def _speeds() -> Iterator[Row]:
    for way, column in (("ahead", "speed_ahead"), ("right", "speed_right"), ("up", "rise")):
        yield way, VELOCITY, f"The player's speed {way}", _times(column, WALKING_SPEED)


def _action(prefix: str, which: str) -> Iterator[Row]:
    for control in ("move", "strafe", "turn"):
        yield control, SIGNED, f"The {control} of {which}", _times(prefix + control)


def _mob(rank: int) -> Iterator[Row]:
    group = f"mob{rank}"
    who = f"the {('', 'second ', 'third ', 'fourth ')[rank - 1]}nearest opponent"
    yield "distance", DISTANCE, f"To {who}; {ABSENT_DISTANCE:g} if there is none", None
    yield "bearing", BEARING, f"Of {who}; right is positive", None
    yield "facing", FACING, "How far it looks past the player", None
    yield "speed", SPEED, "Its speed along the ground", None
    toward = _times(f"{group}_approach", WALKING_SPEED)
    yield "approach", VELOCITY, "Its speed toward the player", toward
    yield "health", SHARE, "Of its full health", _times(f"{group}_health")
    yield "height", HEIGHT, "Above the player, up to 2 either way", _times(f"{group}_height")
    meaning = f"2 where it touches the player, and 0 from {NEAR_RANGE:g} blocks on"
    yield "nearness", LEVEL, meaning, _times(f"{group}_nearness")
    yield from _direction(group, who)
    off_aim = Measure("blocks", -1, 1, 1, (-0.3, 0.3))
    yield "off_aim", off_aim, "To the right of the aim, up to 1", _times(f"{group}_off_aim")
    if rank <= DESCRIBED:
        yield "in_sight", SWITCH, "No block hides it", _times(f"{group}_in_sight")
        for family in FAMILIES[: Family.OTHER]:
            meaning = f"It is of the {family} family"
            yield f"is_{family}", SWITCH, meaning, _times(f"{group}_is_{family}")
    if rank == 1:
        meaning = f"From it to a hazard behind it, up to {WALL_RANGE:g}"
        yield "hazard", CLEARANCE, meaning, _to_hazard("mob1_hazard")


def _around(measure: Measure, meaning: str, formula: Callable[[str], Formula]) -> Iterator[Row]:
    for way in DIRECTIONS:
        yield way, measure, meaning.format(way.replace("_", " and ")), formula(way)


def _aim() -> Iterator[Row]:
    who = "the opponent most in line"
    yield "distance", DISTANCE, f"To {who}", lambda read: blocks_of(read("aim_distance"))
    yield "bearing", BEARING._replace(size=90), f"Of {who}", _times("aim_coarse", 90)
    fine = Measure("degrees", -2 * FINE_BEARING, 2 * FINE_BEARING, FINE_BEARING, (-2, 2))
    meaning = f"That bearing up to {fine.high:g}, for aiming a bow"
    yield "fine", fine, meaning, _times("aim_fine", FINE_BEARING)
    low = Measure("degrees", -2 * FINE_PITCH, 2 * FINE_PITCH, FINE_PITCH, (-1, 1))
    meaning = f"By which to look down for an arrow to hit it, up to {low.high:g}"
    yield "pitch", low, meaning, _times("aim_pitch", FINE_PITCH)
    yield "drift", VELOCITY, "Its speed to the player's right", _times("aim_drift", WALKING_SPEED)
    yield "health", SHARE, "Of its full health", _times("aim_health")


def _archer(group: str, who: str) -> Iterator[Row]:
    yield from _place(group, who)
    yield "in_sight", SWITCH, "No block hides it", _times(f"{group}_in_sight")
    yield "has_shot", SWITCH, "It has been seen to shoot", _times(f"{group}_has_shot")
    yield "readiness", SHARE, "1 when its next shot is due", _times(f"{group}_readiness", 0.5)


def _groups() -> dict[str, list[Row] | Iterator[Row]]:
    up_to, miss = f"{{}}, up to {WALL_RANGE:g}", Measure("blocks", -2, 2, 1, (-0.6, 0.6))
    return {
        "": _player(),
        **{f"mob{rank}": _mob(rank) for rank in range(1, NEAREST + 1)},
        "speed": _speeds(),
        "last": _action("", "the last action"),
        "previous": _action("previous_", "the action before the last"),
        "centre": [
            ("distance", DISTANCE._replace(edges=(6,)), "To the middle of the arena", None),
            ("bearing", BEARING._replace(edges=(-90, 0, 90)), "Of the middle of the arena", None),
        ],
        "wall": _around(
            CLEARANCE, f"To a wall {up_to}", lambda way: _within(f"wall_{way}", WALL_RANGE)
        ),
        "hazard": _around(
            CLEARANCE,
            f"To lava, fire, cactus or a harmful drop {up_to}",
            lambda way: _to_hazard(f"hazard_{way}"),
        ),
        "near_crowd": _around(
            LEVEL,
            f"The throng within {NEAR_RANGE:g} blocks {{}}",
            lambda way: _times(f"near_crowd_{way}"),
        ),
        "far_crowd": _around(
            LEVEL, "The throng at any distance {}", lambda way: _times(f"far_crowd_{way}")
        ),
        "aim": _aim(),
        "arrow": [
            *_place("arrow", "the nearest arrow that is coming"),
            ("miss", miss, "By which it will pass, up to 2", _times("arrow_miss")),
        ],
        "archer": _archer("archer", "the nearest archer"),
        "next_archer": _archer("next_archer", "the archer who will shoot next"),
        "creeper": [
            *_place("creeper", "the creeper nearest to exploding"),
            ("fuse", SHARE, "How far it has swelled, by estimate", _times("creeper_fuse", 0.5)),
        ],
        "goal": [
            ("distance", DISTANCE, "Of the walk", lambda read: blocks_of(read("goal_distance"))),
            ("bearing", BEARING, "Of the way to the goal", _bearing("goal")),
            *_direction("goal", "the way to the goal"),
        ],
        "bystander": [
            *_place("bystander", "the nearest bystander or mob to protect"),
            ("health", SHARE, "Of its full health", _times("bystander_health")),
        ],
    }


_FEATURES = [
    Feature(f"{group}_{name}" if group else name, group, measure, meaning, formula)
    for group, rows in _groups().items()
    for name, measure, meaning, formula in rows
]
CATALOGUE = {feature.name: feature for feature in _FEATURES}
GROUPS = tuple(dict.fromkeys(feature.group for feature in _FEATURES if feature.group))
