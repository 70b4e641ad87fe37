"""What wins and loses a fight, from the mission's handlers and the settings."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from core import rules
from core.errors import InputError
from core.experiment.gear import Gear
from core.experiment.mission.model import Landscape
from core.experiment.mission.objectives import Objectives, Trigger
from core.experiment.roster import MobPlan
from core.experiment.survey import JUMP_HEIGHT, Ground
from core.experiment.task_settings import GoalName, TaskSettings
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
    notes += [
        f"It ends on {end}, which is out of reach." for end in ends if not _exists(end, landscape)
    ]
    good, bad = _sorted_ends(
        [end for end in ends if _exists(end, landscape)], landscape, objectives
    )
    # The survey knows no jump over a gap, so a goal that it misses may still be reached.
    doubtful = [end for end in good if not _is_on_the_way(end, landscape)]
    has_opponents = bool(landscape.spawners) or not all(mob.bystander for mob in mobs)
    if len(good) > len(doubtful) or (good and not has_opponents):
        usual: GoalName = "reach"
    else:
        usual = "survive" if _is_about_survival(landscape, objectives, gear) else "kill"
    name = settings.goal or usual
    if name == "reach" and not good:
        raise InputError(
            "task.goal is reach, but the mission has no AgentQuitFromReachingPosition or "
            "AgentQuitFromTouchingBlockType that the player can reach."
        )

    wins, losses = good if name == "reach" else (), bad if name in (usual, "reach") else ()
    ignored = (end for end in (*good, *bad) if end not in (*wins, *losses))
    notes += [f"It ends on {end}, which is ignored as task.goal is {name}." for end in ignored]
    notes += [f"It ends on {end}, which counts as a death." for end in losses]
    notes += [f"No way on foot was found to its goal of {end}." for end in doubtful]

    kinds = [MOB_KINDS[kind] for mob in mobs for kind in mob.kinds]
    hunted = [kind.name for kind in kinds if kind.is_hunted]
    if hunted and not settings.protect and any(kind.hunts_villagers for kind in kinds):
        notes.append(
            f"Its {hunted[0]} may die without losing the fight. "
            f"To change that, set task.protect={hunted[0]}."
        )
    return Goal(name, settings.protect, wins, losses)


def _materials_of(trigger: Trigger, terrain: Terrain) -> list[Material]:
    """Those of its blocks that the terrain has, and not only buried in rock."""
    if not any(map(trigger.matches, terrain.materials)):
        return []
    is_free = ~terrain.by_kind("top")
    beside = [shifted(is_free, axis, step) for axis in range(3) for step in (-1, 0, 1)]
    exposed = np.unique(terrain.blocks[terrain.by_material(trigger.matches) & np.any(beside, 0)])
    return [terrain.materials[number] for number in exposed]


def _exists(trigger: Trigger, landscape: Landscape) -> bool:
    return bool(trigger.place or (landscape.is_known and _materials_of(trigger, landscape.terrain)))


def _is_on_the_way(trigger: Trigger, landscape: Landscape) -> bool:
    meeting = footholds_of_goal(trigger, landscape.terrain, landscape.ground)
    return not landscape.is_known or bool(meeting.any())


@lru_cache(maxsize=64)
def footholds_meeting(trigger: Trigger, terrain: Terrain, ground: Ground, jump: float = 0) -> Array:
    """Whether the player sets it off somewhere on each foothold, or up to `jump` above it."""
    (xs, ys, zs), heights = ground.footholds.cells, ground.footholds.heights
    if trigger.place:
        (x, y, z), (left, _, top) = trigger.place, terrain.origin
        dx, dz = (np.maximum(0, np.abs(d + 0.5) - 0.5) for d in (xs + left - x, zs + top - z))
        dy = y - np.clip(y, heights, heights + jump)
        meets = dx**2 + dy**2 + dz**2 < trigger.tolerance**2
    else:
        matching = terrain.by_material(trigger.matches)
        beside = np.any([shifted(matching, axis, by) for axis in (0, 2) for by in (-1, 0, 1)], 0)
        meets = matching[xs, np.maximum(0, ys - 1), zs]
        for rise in range(math.ceil(rules.PLAYER_HEIGHT + jump)):
            meets |= beside[xs, np.minimum(ys + rise, matching.shape[1] - 1), zs]
    reached: Array = meets & ground.is_reached
    return reached


def footholds_of_goal(trigger: Trigger, terrain: Terrain, ground: Ground) -> Array:
    """Those on which it is met, or failing those, the ones from which a jump meets it."""
    standing = footholds_meeting(trigger, terrain, ground)
    return standing if standing.any() else footholds_meeting(trigger, terrain, ground, JUMP_HEIGHT)


def _sorted_ends(
    ends: list[Trigger], landscape: Landscape, objectives: Objectives
) -> tuple[tuple[Trigger, ...], tuple[Trigger, ...]]:
    """Into those that win and those that lose. One that names blocks of both sorts is split."""
    good, bad = list[Trigger](), list[Trigger]()
    paying = [each for each in objectives.triggers if not each.ends]
    for end in ends:
        if end.place:
            reward = end.reward + sum(each.reward for each in paying if each.place == end.place)
            (bad if reward < 0 else good).append(end)
            continue
        materials = _materials_of(end, landscape.terrain)
        losing = tuple(each for each in materials if _loses(each, end, paying))
        winning = tuple(each for each in materials if each not in losing)
        good += [end._replace(materials=winning)] * bool(winning)
        bad += [end._replace(materials=losing)] * bool(losing)
    return tuple(good), tuple(bad)


def _loses(material: Material, end: Trigger, paying: list[Trigger]) -> bool:
    """Whether touching it is paid less than nothing, or else hurts."""
    if reward := end.reward + sum(each.reward for each in paying if each.matches(material)):
        return reward < 0
    return BLOCK_KINDS[block_number(material)].is_harmful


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
