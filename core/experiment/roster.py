"""The mobs with which a fight begins, from the mission's drawing and the settings."""

from typing import NamedTuple

from core.errors import InputError
from core.experiment.mission.model import Landscape
from core.experiment.mission.objectives import Objectives
from core.experiment.places import Spawn
from core.experiment.settings import MOST_MOBS, MobSettings, Settings
from core.kinds.mobs import HOSTILE, MOB_KINDS, MobKind

FIGURES = ("health", "damage", "speed", "armour")  # those of a kind that settings may replace


class MobPlan(NamedTuple):
    kinds: tuple[str, ...]  # one is drawn in each episode
    start: Spawn | None = None  # None: at random
    bystander: bool = False  # it need not die for a win
    has_bow: bool = False  # if its kind uses one
    is_optional: bool = False  # it takes part only where the count that is drawn is high enough


def with_figures(kind: str, settings: MobSettings) -> MobKind:
    """An opponent's row, as the settings change it."""
    chosen = {name: getattr(settings, name) for name in FIGURES}
    return MOB_KINDS[kind]._replace(**{k: v for k, v in chosen.items() if v is not None})


def is_opponent(
    kind: str, has_hostile: bool, protected: str | None, objectives: Objectives
) -> bool:
    """Where nothing is hostile, the animals are, except those that it costs reward to hurt."""
    is_spared = dict(objectives.damage_rewards).get(kind, 0) < 0
    return kind != protected and (kind in HOSTILE if has_hostile else not is_spared)


def resolve_roster(
    landscape: Landscape, objectives: Objectives, settings: Settings, notes: list[str]
) -> tuple[MobPlan, ...]:
    """The opponents come first."""
    chosen, protected = settings.mobs, settings.task.protect
    drawn = [mob for mob in landscape.mobs if mob.kind in MOB_KINDS]
    is_replaced = bool(chosen.count or chosen.kinds)
    kinds = [mob.kind for mob in drawn] + [spawner.kind for spawner in landscape.spawners]
    has_hostile = is_replaced or not HOSTILE.isdisjoint(kinds)
    opponents, bystanders = list[Spawn](), list[Spawn]()
    for mob in drawn:
        must_die = is_opponent(mob.kind, has_hostile, protected, objectives)
        (opponents if must_die else bystanders).append(mob)
    if is_replaced:
        plan = MobPlan(tuple(chosen.kinds or ["Zombie"]), has_bow=chosen.bows is not False)
        fewest, most = chosen.counts or (len(opponents) or 1,) * 2
        plans = [plan] * fewest + [plan._replace(is_optional=True)] * (most - fewest)
    else:
        is_random = settings.arena.random_start
        plans = [
            MobPlan((mob.kind,), None if is_random else mob, has_bow=bool(chosen.bows))
            for mob in opponents
        ]
        if chosen.bows is None and any(MOB_KINDS[mob.kind].uses_bow for mob in opponents):
            notes.append(
                "A drawn Skeleton has no bow, as in Malmo, and fights hand to hand. "
                "To arm it, set mobs.bows=true."
            )
    plans += [MobPlan((mob.kind,), mob, bystander=True) for mob in bystanders]
    if len(plans) > MOST_MOBS:
        raise InputError(f"The fight has {len(plans)} mobs; the limit is {MOST_MOBS}.")
    if protected and not any(plan.bystander and protected in plan.kinds for plan in plans):
        raise InputError(f"task.protect is {protected}, but the mission draws none to protect.")
    return tuple(plans)
