"""What the game cannot do as the simulator does: see far, or give a mob over 1,024 health."""

import math
from collections.abc import Iterator

from core import rules
from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.roster import with_figures
from core.kinds.items import item_kind

TRACKING_RANGE = 80  # blocks on each axis; the server tells a client of no mob farther away
LARGEST_SCALE = 1000
BLOW_TOLERANCE = 0.005  # as shares of a blow
SWEEP_TOLERANCE = 0.05


def reasons_against(experiment: Experiment) -> Iterator[str]:
    """Why Minecraft cannot play a fight, beside those that hold for both worlds."""
    fight = experiment.fight
    start = fight.player_start.pose if fight.player_start else fight.start_area.centre
    places = [mob.start.pose for mob in fight.mobs if mob.start]
    span = max([0, *(max(abs(x - start.x), abs(z - start.z)) for x, z, _ in places)])
    if fight.arena and (fight.mobs or fight.spawners):
        span = max(span, *fight.arena.size)
    if span > TRACKING_RANGE:
        yield (
            f"Its mobs can be {span:.0f} blocks from the player, and Minecraft reports none beyond "
            f"{TRACKING_RANGE}. Make the arena smaller."
        )
    try:
        scale_boss(experiment)
    except InputError as error:
        yield str(error)


def scale_boss(experiment: Experiment) -> tuple[int, int]:
    """The factor that brings mob health under Minecraft's cap, and the Sharpness to match it."""
    fight, settings = experiment.fight, experiment.settings
    health, sharpness = settings.mobs.health or 0, settings.player.sharpness
    if health <= rules.HEALTH_CAP:
        return 1, sharpness
    cap = f"Minecraft caps health at {rules.HEALTH_CAP:g}"
    if fight.gear.melee_slot or not (fight.is_closed or fight.unsimulated):
        raise InputError(
            f"{cap}, and only the blows of the first weapon can be scaled to match, not arrows, "
            "blasts, fire or falls. Lower mobs.health."
        )
    weapon = item_kind(fight.gear.weapon)
    armours = {with_figures(kind.name, settings.mobs).armour for kind in fight.opposing_kinds}

    def blow(level: int, armour: float) -> float:
        return rules.after_armour(weapon.damage + rules.sharpness_damage(level), armour, 0.0)

    # Armour stops a larger share of a smaller blow, so blows are compared after it.
    wanted = {armour: blow(sharpness, armour) for armour in armours or {0.0}}
    largest = LARGEST_SCALE
    if weapon.sweeps and len(fight.opponents) > 1:  # a sweep deals 1 point at any scale
        largest = min(largest, 1 + int(SWEEP_TOLERANCE * min(wanted.values())))
    for factor in range(math.ceil(health / rules.HEALTH_CAP), largest + 1):
        for level in range(sharpness + 1):
            if all(
                math.isclose(factor * blow(level, armour), damage, rel_tol=BLOW_TOLERANCE)
                for armour, damage in wanted.items()
            ):
                return factor, level
    raise InputError(
        f"{cap}, and no sword deals a matching share of {max(wanted.values()):g} damage. "
        "Lower mobs.health or raise player.sharpness."
    )
