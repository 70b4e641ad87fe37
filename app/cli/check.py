"""The command that shows what an experiment amounts to."""

from collections import Counter
from typing import Any

from app.cli import options, output


def check(
    source: options.Source, assignments: options.Assignments = None, json: options.Json = False
) -> None:
    """Say what was understood of an experiment, and what the simulator cannot do."""
    experiment = options.load(source, options.overrides_from(assignments))
    fight, settings = experiment.fight, experiment.settings
    found: dict[str, Any] = {
        "arena": fight.arena.size if fight.arena else None,
        "floor_y": fight.floor_y,
        "start": fight.player_start._asdict() if fight.player_start else None,
        "mobs": Counter([*fight.mobs, *(mob.kind for mob in fight.bystanders)]),
        "weapon": fight.weapon,
        "armour": fight.armour,
        "regeneration": settings.player.regeneration,
        "time_limit_ms": fight.time_limit_ms,
        "ms_per_tick": experiment.ms_per_tick,
        "task": settings.task.name,
        "agent": settings.agent,
        "simulator": not fight.unsimulated,
        "minecraft": not fight.unplayable,
        "reasons": fight.unsimulated,
    }
    if json:
        output.print_json(found)
        return
    start, sharpness = fight.player_start, settings.player.sharpness
    rows = {
        "Arena": "{} x {} inside".format(*fight.arena.size) if fight.arena else "no walls",
        "Start": f"x {start.x:g}, z {start.z:g}, yaw {start.yaw:g}" if start else "at random",
        "Mobs": ", ".join(f"{count} {kind}" for kind, count in found["mobs"].items()) or "none",
        "Weapon": (fight.weapon or "none") + (f", Sharpness {sharpness}" if sharpness else ""),
        "Armour": ", ".join(fight.armour) or "none",
        "Regeneration": "on" if found["regeneration"] else "off",
        "Time limit": f"{fight.time_limit_ms / 1000:g} s",
        "Task": f"{settings.task.name}, played by {settings.agent}",
        "Minecraft": _verdict(found["minecraft"]),
        "Simulator": "\n".join([_verdict(found["simulator"]), *fight.unsimulated]),
    }
    output.print_table(rows.items())


def _verdict(can_play: bool) -> str:
    return "can play it" if can_play else "cannot play it"
