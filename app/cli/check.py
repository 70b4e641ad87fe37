"""The command that shows what an experiment amounts to."""

from collections import Counter
from typing import Any

from app.cli import options, output
lazy from core.experiment.overrides import as_text
lazy from core.tasks import make_task
lazy from core.training.curriculum import tasks_of_stages


def check(
    source: options.Source, assignments: options.Assignments = None, json: options.Json = False
) -> None:
    """Say what was understood of an experiment, and what the simulator cannot do."""
    experiment = options.load(source, options.overrides_from(assignments))
    fight, settings, gear = experiment.fight, experiment.settings, experiment.fight.gear
    start, sharpness = fight.player_start and fight.player_start.pose, settings.player.sharpness
    if settings.curriculum:
        tasks_of_stages(make_task(experiment))  # which refuses a faulty one
    stages, (fewest, most) = settings.curriculum or [], fight.opponent_counts
    mobs = [" or ".join(mob.kinds) for mob in fight.mobs] + [prop.kind for prop in fight.props]
    found: dict[str, Any] = {
        "arena": fight.arena.size if fight.arena else None,
        "floor_y": fight.floor_y,
        "start": start._asdict() if start else None,
        "mobs": Counter(mobs),
        "opponents": [fewest, most],
        "spawners": Counter(spawner.kind for spawner in fight.spawners),
        "goal": fight.goal.name,
        "protect": fight.goal.protect,
        "weapon": gear.weapon,
        "arrows": gear.arrows,
        "shield": gear.shield,
        "armour": gear.armour,
        "regeneration": settings.player.regeneration,
        "turn_speed": fight.turn_speed,
        "time_limit_ms": fight.time_limit_ms,
        "ms_per_tick": experiment.ms_per_tick,
        "task": settings.task.name,
        "agent": settings.agent,
        "curriculum": [stage.model_dump() for stage in stages],
        "simulator": not fight.unsimulated,
        "minecraft": not fight.unplayable,
        "reasons": fight.unsimulated,
        "notes": experiment.notes,
    }
    if json:
        output.print_json(found)
        return
    counted = [f"{count} {kind}" for kind, count in found["mobs"].items()]
    if fewest < most:  # the opponents come first
        counted[0] = f"{fewest} to {counted[0]}"
    counted += [f"{count} spawner(s) of {kind}" for kind, count in found["spawners"].items()]
    held = [gear.weapon or "none", *[f"Sharpness {sharpness}"] * bool(sharpness)]
    if gear.bow_slot is not None:
        held.append(f"{'a bow with ' * (gear.bow_slot > 0)}{gear.arrows} arrows")
    by_stage = {
        f"Stage {number}": f"{as_text(stage.set)[1:-1]}, until it wins "
        f"{stage.until_wins:.0%} of {stage.over_episodes:,} episodes"
        for number, stage in enumerate(stages, 1)
    }
    rows = {
        "Arena": "{} x {} inside".format(*fight.arena.size) if fight.arena else "no walls",
        "Start": f"x {start.x:g}, z {start.z:g}, yaw {start.yaw:g}" if start else "at random",
        "Mobs": ", ".join(counted) or "none",
        "Goal": str(fight.goal),
        "Weapon": ", ".join(held + ["a shield"] * gear.shield),
        "Armour": ", ".join(gear.armour) or "none",
        "Regeneration": "on" if found["regeneration"] else "off",
        "Turning": f"up to {fight.turn_speed:g}°/s",
        "Time limit": f"{fight.time_limit_ms / 1000:g} s",
        "Task": f"{settings.task.name}, played by {settings.agent}",
        **by_stage,
        "Minecraft": _verdict(found["minecraft"]),
        "Simulator": "\n".join([_verdict(found["simulator"]), *fight.unsimulated]),
        "Notes": "\n".join(experiment.notes) or "none",
    }
    output.print_table(rows.items())


def _verdict(can_play: bool) -> str:
    return "can play it" if can_play else "cannot play it"
