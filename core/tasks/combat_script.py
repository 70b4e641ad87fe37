"""A hand-coded fighter for any fight. It sees the same features as the learners.

It has three ways to fight, each with weights that `tests/benchmarks/tactics.py` found on a preset:
with a weapon on `mixed-mobs`, with fists beside a hazard on `lava-pit`, with a bow on `archery`.
"""

from typing import NamedTuple

import numpy as np

from core import rules
from core.experiment.fight import Fight
from core.records import Array, Floats
from core.tasks.combat_features import (
    FINE_BEARING,
    FINE_LOOK,
    FINE_PITCH,
    FINE_TURN,
    NAMES,
    blocks_of,
)
from core.tasks.horde_features import WALKING_STEP, WALL_RANGE
from core.tasks.horde_script import WAYS, Reader, Tactics, Wanted, best_step, retreat_and_strike

AIM_GAIN = 0.25  # the share of the error in yaw that a tick's turn toward a goal should remove
BOW_NEARNESS = 0.3  # of the nearest opponent, above which the bow is put away


class Melee(NamedTuple):
    """Beside the horde's weights, which are for the nearest opponent and the crowd."""

    flee_fuse: float = 0.55  # the creeper's feature, above which it runs or blocks
    flee: float = 1.68
    block_fuse: float = 0.66
    block_readiness: float = 0.75  # the next archer's feature
    block_ahead: float = 0.28  # the cosine of its bearing
    busy_distance: float = 0.9  # blocks to the nearest opponent, within which it does not block
    archer_distance: float = 1.63  # to keep from a skeleton
    spider_distance: float = 3.48
    creeper_distance: float = 1.96
    dodge: float = 0.32  # across an archer's line of fire
    watch_readiness: float = 0.53  # above which it turns to that archer
    watch_distance: float = 4.6  # unless an opponent is nearer than this


class Shoving(NamedTuple):
    hazard: float = 4.96
    hazard_range: float = 0.6  # blocks within which a direction counts as dangerous
    rim: float = 0.28  # blocks to keep from the edge
    rim_pull: float = 1.17
    mob_rim: float = 1.06  # an opponent that is nearer to the edge than this can be knocked in
    inset: float = 0.45  # by which it then steps inward
    retreat: float = 2.16  # along the edge, for each block that the nearest is within
    retreat_distance: float = 3.39
    lead: float = 1.71  # blocks that it walks on before a step takes effect
    gathered: float = 0.67  # how close together the herd must be before it goes to the edge
    wariness: float = 8.08
    habit: float = 0.81  # for going round one way


class Archery(NamedTuple):
    turn_lead: float = 0.78  # decisions of turning still on their way to the game
    previous_turn_lead: float = 0.15
    drift_lead: float = 1.98  # flights by which to lead a moving target
    fast_turn: float = 11.73  # degrees of error, above which it turns at full speed
    aim_tolerance: float = 1.12  # degrees
    pitch_lead: float = 0.7
    pitch_tolerance: float = 1.87
    retreat: float = 1.26
    dodge: float = 0.21
    wall: float = 0.17
    hazard: float = 1.7


class CombatTactics(NamedTuple):
    weapon: Tactics = Tactics(
        charged_distance=3.69,
        uncharged_distance=3.78,
        spacing=1.53,
        near_crowd=1.15,
        far_crowd=0.44,
        wall=1.0,
        wall_sharpness=3.07,
        momentum=0.45,
        circling=0.15,
        rest=0.63,
        turn_lead=0.2,
        drift_lead=1.32,
        aim_tolerance=0.88,
    )
    melee: Melee = Melee()
    fists: Tactics = Tactics(
        charged_distance=1.66,
        uncharged_distance=1.86,
        spacing=0.91,
        near_crowd=1.12,
        far_crowd=0.11,
        wall=0.12,
        wall_sharpness=2.14,
        momentum=0.17,
        circling=0.07,
        rest=1.4,
        turn_lead=0.42,
        drift_lead=0.41,
        aim_tolerance=0.62,
    )
    shoving: Shoving = Shoving()
    archery: Archery = Archery()


def _across(direction: Array) -> Array:
    return np.column_stack([-direction[:, 1], direction[:, 0]])


def _dot(one: Array, other: Array) -> Array:
    products: Array = (one * other).sum(axis=1, keepdims=True)
    return products


def _dodge(read: Reader) -> Array:
    """Across the line of the archer who will shoot next, on the side that the player moves to."""
    across = _across(read("next_archer_ahead", 2))
    return np.where(_dot(across, read("speed_ahead", 2)) >= 0, across, -across)


def _with_weapon(read: Reader, fight: Fight, tactics: Tactics, melee: Melee) -> Wanted:
    """Keep each kind at its own distance, run from a fuse, and block what cannot be avoided."""
    distance, fuse = blocks_of(read("mob1_distance")), read("creeper_fuse")
    readiness = read("next_archer_readiness")
    keep = np.select(
        [read(f"mob1_is_{family}") > 0 for family in ("skeleton", "spider", "creeper")],
        [melee.archer_distance, melee.spider_distance, melee.creeper_distance],
        np.nan,
    )
    is_free = distance > melee.watch_distance
    pull = melee.dodge * _dodge(read) * (distance > melee.busy_distance)
    pull -= melee.flee * (fuse > melee.flee_fuse) * read("creeper_ahead", 2)
    target = np.select(
        [fuse > melee.flee_fuse, is_free & (readiness > melee.watch_readiness)],
        [read("creeper_ahead", 2), read("next_archer_ahead", 2)],
        read("mob1_ahead", 2),
    )
    danger = tactics.wall * read("hazard_ahead", len(WAYS)) ** tactics.wall_sharpness
    wanted = retreat_and_strike(read, tactics, pull, danger, keep, target)
    expects_arrow = (readiness > melee.block_readiness) & (distance > melee.busy_distance)
    expects_arrow &= read("next_archer_ahead") > melee.block_ahead
    wanted["attack"] = (read("charge") >= 1) & (distance < rules.REACH)  # unless that is a reflex
    return wanted | {"use": fight.gear.shield & (expects_arrow | (fuse > melee.block_fuse))}


def _with_fists(read: Reader, tactics: Tactics, shoving: Shoving) -> Wanted:
    """Back along the edge until the opponents trail on it, then step inward and strike outward."""
    edges = WALL_RANGE * (1 - np.sqrt(read("hazard_ahead", len(WAYS)) / 2))  # blocks
    outward = np.exp(-2 * edges) @ WAYS
    now_to_edge = edges.min(axis=1, keepdims=True)
    edges -= shoving.lead * read("speed_ahead", 2) @ WAYS.T  # as they will be when the step acts
    outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-6
    distance, toward = blocks_of(read("mob1_distance")), read("mob1_ahead", 2)
    mob_to_edge = now_to_edge - distance * _dot(toward, outward)
    crowds = read("far_crowd_ahead", len(WAYS))
    herd = crowds @ WAYS / (crowds.sum(axis=1, keepdims=True) + 1e-6)  # short while it is spread

    rim = shoving.rim + shoving.inset * (mob_to_edge < shoving.mob_rim)
    rim += shoving.wariness * np.maximum(0, shoving.gathered - _dot(herd, herd))
    away = _across(outward) * np.sign(shoving.habit - _dot(herd, _across(outward)))
    pull = shoving.rim_pull * np.clip(edges.min(axis=1, keepdims=True) - rim, -1, 1) * outward
    pull += shoving.retreat * np.clip(shoving.retreat_distance - distance, 0, 2) * away
    danger = shoving.hazard * np.maximum(0, shoving.hazard_range - edges)
    return retreat_and_strike(read, tactics, pull, danger)


def _with_bow(read: Reader, archery: Archery) -> Wanted:
    """Back out of the archers' range, across their line of fire, and aim ahead of the target."""
    decision = 2 * rules.TURN_DEGREES_PER_TICK  # degrees, at full speed
    is_fine = np.abs(read("aim_fine")) < 2
    error = np.where(is_fine, FINE_BEARING * read("aim_fine"), 90 * read("aim_coarse"))
    # A walker's drift of 1 leads by the same angle at any distance, as an arrow keeps its speed.
    error += archery.drift_lead * np.degrees(WALKING_STEP / rules.ARROW_SPEED) * read("aim_drift")
    error -= decision * archery.turn_lead * read("turn")
    error -= decision * archery.previous_turn_lead * read("previous_turn")
    pace = np.where(np.abs(error) > archery.fast_turn, 1.0, FINE_TURN / 2)
    low = FINE_PITCH * read("aim_pitch") - decision * archery.pitch_lead * FINE_LOOK * read("look")

    pull = archery.dodge * _dodge(read) - archery.retreat * read("mob1_ahead", 2)
    danger = archery.wall * read("wall_ahead", len(WAYS))
    danger += archery.hazard * read("hazard_ahead", len(WAYS))
    return best_step(pull, danger, rest=0.0) | {
        "turn": pace * np.sign(error) * (np.abs(error) > archery.aim_tolerance),
        "pitch": np.sign(low) * (np.abs(low) > archery.pitch_tolerance),
    }


def wanted_controls(features: Floats, fight: Fight, tactics: CombatTactics) -> Wanted:
    read, gear = Reader(features, NAMES), fight.gear
    if fight.ground.has_hazards and not gear.has_melee_weapon:
        wanted = _with_fists(read, tactics.fists, tactics.shoving)
    else:
        # The tuned distances wait for mobs that come, which prey or a calm pigman never would.
        all_come = all(kind.seeks_player for kind in fight.opposing_kinds)
        wanted = _with_weapon(read, fight, tactics.weapon if all_come else Tactics(), tactics.melee)

    if gear.bow_slot is not None:
        shoots = (read("arrows") > 0) & (read("mob1_in_sight") > 0)
        if gear.has_melee_weapon:
            shoots &= read("mob1_nearness") < BOW_NEARNESS
        wanted = {name: column * ~shoots for name, column in wanted.items()}
        for name, column in _with_bow(read, tactics.archery).items():
            wanted[name] = wanted.get(name, 0) + column * shoots
        wanted["hotbar"] = 1 + np.where(shoots, gear.bow_slot, gear.melee_slot)
    if fight.goal.name == "reach":
        ahead, right = read("goal_ahead"), read("goal_right")
        turn = AIM_GAIN * np.degrees(np.arctan2(right, ahead)) / rules.TURN_DEGREES_PER_TICK
        wanted |= {"move": np.round(ahead), "strafe": np.round(right), "turn": turn}
    # From shares of 180 degrees a second to shares of the mission's turnSpeedDegs.
    wanted["turn"] = wanted["turn"] * min(1, rules.TURN_DEGREES_PER_SECOND / fight.turn_speed)
    wanted["sprint"] = (wanted["move"] > 0) & (read("mob1_nearness") < 1)
    wanted["jump"] = (read("step_ahead") > 0.5) & (wanted["move"] > 0)
    return wanted
