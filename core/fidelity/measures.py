"""Reads figures from a take, each in a way that the other rules and the delay do not affect."""

import math

import numpy as np

from core.fidelity.takes import Take
from core.kinds.mobs import ARROW
from core.records import Array

PACE_FRAMES = 6  # two of the updates that a client gets of a mob
SETTLING_FRAMES = 15  # after a hit, until the knock-back is spent
LEAP_RANGE = 4.5  # blocks


def _median(values: Array | list[float]) -> float:
    return float(np.median(values)) if len(values) else math.nan


def _first(flags: Array) -> int | None:
    return int(flags.argmax()) if flags.any() else None


def _steps(body: Array, frames: int = 1) -> Array:
    """Blocks a tick, over so many frames from each."""
    dx, dz = (body[axis][frames:] - body[axis][:-frames] for axis in "xz")
    steps: Array = np.hypot(dx, dz) / frames
    return steps


def _gaps(take: Take) -> Array:
    player, mob = take.player, take.mob
    gaps: Array = np.hypot(player["x"] - mob["x"], player["z"] - mob["z"])
    return gaps


def _first_wound(body: Array) -> int | None:
    return _first(body["health"] < body["health"][0])


def delay(take: Take) -> float:
    """From each answer that begins a turn to the first frame that has turned."""
    yaws, frames = take.player["yaw"], sorted(take.answers)
    turns = [bool(take.answers[frame].get("turn")) for frame in frames]
    starts = np.array(frames[1:])[np.diff(np.array(turns, int)) > 0]
    waits = (_first(yaws[start:] != yaws[start]) for start in starts)
    return _median([float(wait) for wait in waits if wait])


def _full_turns(take: Take) -> Array:
    """Degrees in each tick of a turn, but for its first and last, which may be partial."""
    turns = np.abs((np.diff(take.player["yaw"]) + 180) % 360 - 180)
    full: Array = turns[1:-1][(turns[:-2] > 0) & (turns[2:] > 0)]
    return full


def turn_rate(take: Take) -> float:
    turns = _full_turns(take)
    return float(turns.mean()) if len(turns) else math.nan


def turn_noise(take: Take) -> float:
    turns = _full_turns(take)
    return float(turns.std() / turns.mean()) if len(turns) else math.nan


def player_pace(frames: slice, take: Take) -> float:
    return _median(_steps(take.player)[frames])


def jump_height(take: Take) -> float:
    return float(np.ptp(take.player["y"]))


def mob_health(take: Take) -> float:
    return float(take.mob["health"][0])


def health_lost(take: Take) -> float:
    return float(take.player["damage_taken"][-1])


def first_wound(who: str, take: Take) -> float:
    """`who` is "player" or "mob", here and below."""
    body = getattr(take, who)
    frame = _first_wound(body)
    return float(body["health"][0] - body["health"][frame]) if frame else math.nan


def gap_at_wound(who: str, take: Take) -> float:
    frame = _first_wound(getattr(take, who))
    return float(_gaps(take)[frame - 1]) if frame else math.nan


def knock_back(who: str, take: Take) -> float:
    body = getattr(take, who)
    frame = _first_wound(body)
    if not frame:
        return math.nan
    return float(body["z"][frame - 1] - body["z"][-1]) * (1 if who == "player" else -1)


def _top_pace(steps: Array) -> float:
    """The usual one of the quick stretches, so neither a pause nor a turn counts."""
    return _median(steps[steps > 0.75 * steps.max()]) if len(steps) and steps.any() else math.nan


def chasing_pace(take: Take) -> float:
    gaps = _gaps(take)
    arrival = _first(gaps < LEAP_RANGE)
    return _top_pace(_steps(take.mob[:arrival], PACE_FRAMES)) if arrival else math.nan


def fleeing_pace(take: Take) -> float:
    frame = _first_wound(take.mob)
    return (
        _top_pace(_steps(take.mob[frame + SETTLING_FRAMES :], PACE_FRAMES)) if frame else math.nan
    )


def fuse(take: Take) -> float:
    """From coming within 3 blocks to the blast. The game lists the creeper for a tick longer."""
    near, blast = _first(_gaps(take) < 3), _first_wound(take.player)
    return float(blast - near) if near and blast else math.nan


def _first_flight(take: Take) -> Array:
    """The places of the first arrow, by frame, without its last step, which a hit cuts short."""
    columns = take.columns
    is_flying = columns["present"] & (columns["kind"] == ARROW)
    if (start := _first(is_flying.any(axis=1))) is None:
        return np.zeros((0, 3))
    column = is_flying[start].argmax()
    flight = columns[start:, column][: _first(~is_flying[start:, column])][:-1]
    return np.column_stack([flight[axis] for axis in "xyz"])


def arrow_speed(take: Take) -> float:
    return _median(np.linalg.norm(np.diff(_first_flight(take)[:4], axis=0), axis=1))


def arrow_gravity(take: Take) -> float:
    return -_median(np.diff(_first_flight(take)[:, 1], 2))
