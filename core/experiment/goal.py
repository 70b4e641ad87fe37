"""What wins and loses a fight, from the mission's handlers and the settings."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.gear import Gear
from core.experiment.mission.model import Landscape
from core.experiment.mission.objectives import Objectives, Trigger
from core.experiment.roster import MobPlan
from core.experiment.settings import GoalName, TaskSettings
from core.experiment.survey import Ground
from core.experiment.terrain import Terrain, shifted
from core.kinds.blocks import BLOCK_KINDS, Material, block_number
from core.kinds.mobs import HOSTILE, MOB_KINDS
from core.records import Array


class Goal(NamedTuple):
    name: GoalName
    protect: str | None  # the kind whose death loses the fight
    wins: tuple[Trigger, ...]
    losses: tuple[Trigger, ...]

    def __str__(self) -> str:
        ways = f", by {' or '.join(map(str, self.wins))}" if self.wins else ""
        return self.name + ways + (f", and protect the {self.protect}" if self.protect else "")


def resolve_goal(
    landscape: Landscape,
    objectives: Objectives,
    mobs: tuple[MobPlan, ...],
    gear: Gear,
    settings: TaskSettings,
    notes: list[str],
) -> Goal:
    ends = [trigger for trigger in objectives.triggers if trigger.ends]
    near = [each for each in ends if _can_be_met(each, landscape)]
    notes += [f"It ends on {each}, which is out of reach." for each in ends if each not in near]
    losses = tuple(each for each in near if _is_bad(each, objectives))
    wins = tuple(each for each in near if each not in losses)

    if wins:
        usual: GoalName = "reach"
    else:
        usual = "survive" if _is_about_survival(landscape, objectives, gear) else "kill"
    name = settings.goal or usual
    if name == "reach" and not wins:
        raise InputError(
            "task.goal is reach, but the mission has no AgentQuitFromReachingPosition or "
            "AgentQuitFromTouchingBlockType that the player can reach."
        )
    if name != "reach":
        notes += [f"It ends on {each}, which is ignored as task.goal is {name}." for each in wins]
    if settings.goal and name != usual:
        notes += [f"It ends on {each}, which is ignored as task.goal is {name}." for each in losses]
        losses = ()
    notes += [f"It ends on {each}, which counts as a death." for each in losses]

    kinds = [MOB_KINDS[kind] for mob in mobs for kind in mob.kinds]
    hunted = [kind.name for kind in kinds if kind.is_hunted]
    if hunted and not settings.protect and any(kind.hunts_villagers for kind in kinds):
        notes.append(
            f"Its {hunted[0]} may die without losing the fight. "
            f"To change that, set task.protect={hunted[0]}."
        )
    return Goal(name, settings.protect, wins if name == "reach" else (), losses)


def _can_be_met(trigger: Trigger, landscape: Landscape) -> bool:
    if not landscape.is_known:
        return trigger.place is not None
    return bool(columns_meeting(trigger, landscape.terrain, landscape.ground).any())


@lru_cache(maxsize=64)
def columns_meeting(trigger: Trigger, terrain: Terrain, ground: Ground) -> Array:
    """Whether the player sets it off somewhere in each column that they can reach."""
    heights, (left, bottom, top) = ground.reached, terrain.origin
    xs, zs = np.indices(heights.shape)
    if trigger.place:
        x, y, z = trigger.place
        dx, dz = (np.maximum(0, np.abs(d + 0.5) - 0.5) for d in (xs + left - x, zs + top - z))
        is_near: Array = dx**2 + (heights - y) ** 2 + dz**2 <= trigger.tolerance**2
        return is_near
    matching = terrain.by_material(trigger.matches)
    beside = np.any([shifted(matching, axis, step) for axis in (0, 2) for step in (-1, 0, 1)], 0)
    feet = np.ceil(np.nan_to_num(heights - bottom)).astype(np.int64)
    under, low, high = (np.clip(feet + step, 0, matching.shape[1] - 1) for step in (-1, 0, 1))
    touches = matching[xs, under, zs] | beside[xs, low, zs] | beside[xs, high, zs]
    return np.where(np.isnan(heights), False, touches)


def _is_bad(end: Trigger, objectives: Objectives) -> bool:
    """Whether it is paid less than nothing, or else hurts."""
    paying = (each for each in objectives.triggers if not each.ends)
    same = (each for each in paying if each.place == end.place and {*end.blocks} <= {*each.blocks})
    if reward := end.reward + sum(each.reward for each in same):
        return reward < 0
    return any(BLOCK_KINDS[block_number(Material(name))].is_harmful for name in end.blocks)


def _is_about_survival(landscape: Landscape, objectives: Objectives, gear: Gear) -> bool:
    """Monsters keep coming, or the player has no weapon and is paid only for staying alive."""
    if any(spawner.kind in HOSTILE for spawner in landscape.spawners):
        return True
    is_armed = gear.has_melee_weapon or gear.bow_slot is not None
    pays_for_blows = any(reward > 0 for _, reward in objectives.damage_rewards)
    pays_for_life = (
        objectives.death_reward < 0
        or objectives.timeout_reward > 0
        or objectives.time_reward.delta > 0
    )
    return pays_for_life and not (is_armed or pays_for_blows)
