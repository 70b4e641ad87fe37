"""The command that shows what an experiment amounts to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from app.cli import options, output
lazy from core.experiment.overrides import as_text
lazy from core.tasks import Task
lazy from core.tasks.choices import notes_on
lazy from core.training.vetting import vetted_task
lazy from core.worlds.minecraft.limits import reasons_against

MOST_LISTED = 12


def check(
    source: options.Source, assignments: options.Assignments = None, json: options.Json = False
) -> None:
    """Say what was understood of an experiment, and what the simulator cannot do."""
    experiment = options.load(source, options.overrides_from(assignments))
    fight, settings, gear = experiment.fight, experiment.settings, experiment.fight.gear
    start, sharpness = fight.player_start and fight.player_start.pose, settings.player.sharpness
    # A task takes a second to import, which a plain mission need not wait for.
    own = settings.task
    has_choices = own.chooses_actions or own.chooses_features or own.reflexes is not None
    task = vetted_task(experiment) if has_choices or settings.curriculum else None
    notes = [*experiment.notes, *(notes_on(task.spec, experiment) if task else ())]
    stages, (fewest, most) = settings.curriculum or [], fight.opponent_counts
    mobs = [" or ".join(mob.kinds) for mob in fight.mobs] + [prop.kind for prop in fight.props]
    against_game = list(reasons_against(experiment))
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
        "minecraft": not (fight.unplayable or against_game),
        "reasons": [*fight.unsimulated, *against_game],
        "notes": notes,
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
        **(_rows_of(task) if task else {}),
        **by_stage,
        "Minecraft": "\n".join([_verdict(found["minecraft"]), *against_game]),
        "Simulator": "\n".join([_verdict(found["simulator"]), *fight.unsimulated]),
        "Notes": "\n".join(notes) or "none",
    }
    output.print_table(rows.items())


def _rows_of(task: Task) -> dict[str, str]:
    def listed(names: Sequence[str]) -> str:
        rest = [f"… {len(names):,} in all"] * (len(names) > MOST_LISTED)
        return "; ".join([*names[:MOST_LISTED], *rest]) or "none"

    rows = {
        "Actions": listed(task.spec.action_names),
        "Reflexes": listed(task.spec.all_reflexes),
        "Features": listed(task.feature_names),
    }
    if task.experiment.settings.agent == "q-learning":
        bins = " x ".join(map(str, task.table_shape))
        rows["Q-table"] = f"{bins} = {task.table_size():,} states, by {len(task.actions)} actions"
    return rows


def _verdict(can_play: bool) -> str:
    return "can play it" if can_play else "cannot play it"
