"""A hand-coded fighter for any fight. It sees the learners' features, and is not tuned."""

import numpy as np

from core import rules
from core.experiment.fight import Fight
from core.records import Array, Floats
from core.tasks import horde_features
from core.tasks.combat_features import NAMES
from core.tasks.horde_features import DIRECTIONS
from core.tasks.horde_script import retreat_and_strike

AIM_GAIN = 0.25  # the share of the error in yaw that a tick's turn should remove
BOW_NEARNESS = 0.3  # of the nearest opponent, above which the bow is put away


def wanted_controls(features: Floats, fight: Fight) -> dict[str, Array]:
    """A column for each control that it cares about, in Malmo's units."""

    def read(first: str, count: int = 1) -> Floats:
        return features[:, NAMES.index(first) : NAMES.index(first) + count]

    # Hand to hand it fights as against a horde, and shuns hazards as it would walls.
    as_horde, ways = features[:, : len(horde_features.NAMES)].copy(), len(DIRECTIONS)
    walls = as_horde[:, NAMES.index("wall_ahead") :][:, :ways]
    np.maximum(walls, read("hazard_ahead", ways), out=walls)
    wanted = retreat_and_strike(as_horde)
    per_tick = fight.turn_speed / rules.TICKS_PER_SECOND
    wanted["turn"] = wanted["turn"] * min(1, rules.TURN_DEGREES_PER_TICK / per_tick)

    gear = fight.gear
    if gear.bow_slot is not None:
        shoots = (read("arrows") > 0) & (read("mob1_in_sight") > 0)
        if gear.has_melee_weapon:
            shoots &= read("mob1_nearness") < BOW_NEARNESS
        wanted = {name: column * ~shoots for name, column in wanted.items()}
        wanted["turn"] += shoots * AIM_GAIN * 90 * read("aim_coarse") / per_tick
        wanted["hotbar"] = 1 + np.where(shoots, gear.bow_slot, gear.melee_slot)
    if fight.goal.name == "reach":
        ahead, right = read("goal_ahead"), read("goal_right")
        turn = AIM_GAIN * np.degrees(np.arctan2(right, ahead)) / per_tick
        wanted |= {"move": np.round(ahead), "strafe": np.round(right), "turn": turn}
    wanted["sprint"] = (wanted["move"] > 0) & (read("mob1_nearness") < 1)
    wanted["jump"] = (read("step_ahead") > 0.5) & (wanted["move"] > 0)
    wanted["use"] = (read("arrow_nearness") > 0) & (read("arrow_ahead") > 0)
    return wanted
