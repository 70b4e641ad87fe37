"""A fight and its goal in one line."""

import re

from core.experiment.experiment import Experiment

_NAMES = {"PigZombie": "zombie pigman", "Ozelot": "ocelot"}
_PLURALS = {"zombie pigman": "zombie pigmen", "sheep": "sheep", "silverfish": "silverfish"}


def in_words(kind: str) -> str:
    """`CaveSpider` as `cave spider`."""
    return _NAMES.get(kind, re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind).lower())


def synopsis(experiment: Experiment) -> str:
    fight = experiment.fight
    gear, seconds, opponents = (
        fight.gear,
        f"{fight.time_limit_ms / 1000:g} s",
        _opponents(experiment),
    )
    aim = {
        "kill": f"Defeat {opponents} within {seconds}",
        "survive": f"Survive {opponents} for {seconds}",
        "reach": f"Reach the goal within {seconds}",
    }[fight.goal.name]
    if fight.goal.protect:
        aim += f", and protect the {in_words(fight.goal.protect)}"
    held = [gear.melee_weapon.name.rpartition("_")[2]] * gear.has_melee_weapon
    held += ["bow"] * (gear.bow_slot is not None) + ["shield"] * gear.shield
    return f"{aim}, with {' and '.join(held) or 'bare fists'}"


def _opponents(experiment: Experiment) -> str:
    fight, health = experiment.fight, experiment.settings.mobs.health
    (fewest, most), kinds = fight.opponent_counts, fight.opposing_kinds
    if fight.spawners:
        return "the spawners' mobs"
    name = in_words(kinds[0].name) if len(kinds) == 1 else "mixed mob"
    count = f"{fewest} to {most}" if fewest < most else str(most)
    named = f"{count} {name if most == 1 else _PLURALS.get(name, name + 's')}"
    return f"{named} of {health:,.0f} health" if health else named
