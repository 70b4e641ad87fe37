"""What stands in for each setting that is unset, as the mission, a kind or the task has it."""

from core.experiment.controls import WrittenAction
from core.experiment.experiment import Experiment
from core.experiment.overrides import as_text
from core.experiment.roster import FIGURES
from core.tasks import Task


def values_in_force(experiment: Experiment, task: Task | None) -> dict[str, str]:
    fight, gear = experiment.fight, experiment.fight.gear
    width, depth = fight.arena.size if fight.arena else ("no walls",) * 2
    (fewest, most), kinds = fight.opponent_counts, fight.opposing_kinds
    materials = dict.fromkeys(piece.partition("_")[0] for piece in gear.armour)
    values: dict[str, object] = {
        "arena.width": width,
        "arena.depth": depth,
        "arena.time_limit": f"{fight.time_limit_ms / 1000:g}",
        "player.weapon": gear.weapon or "fist",
        "player.arrows": gear.arrows,
        "player.shield": gear.shield,
        "player.armour": ", ".join(materials) or "bare",
        "mobs.count": most if fewest == most else [fewest, most],
        "mobs.kinds": ", ".join(kind.name for kind in kinds) or "no mob",
        "mobs.bows": any(mob.has_bow for mob in fight.mobs),
        "task.goal": fight.goal.name,
        "task.protect": "nobody",
        "task.controls": "the actions above",
        "training.threads": "one for each free core",
        "training.episodes": "no limit",
        "training.seconds": "no limit",
        "minecraft.ms_per_tick": experiment.ms_per_tick,
        "curriculum": "no stages",
    }
    for name in FIGURES:
        figures = sorted({getattr(kind, name) for kind in kinds})
        values[f"mobs.{name}"] = " to ".join(f"{each:g}" for each in figures[:1] + figures[1:][-1:])
    if task:
        held = (action.controls or {"move": 0} for action in task.actions)
        values["task.actions"] = "\n".join(str(WrittenAction("", each)) for each in held)
        values["task.reflexes"] = ", ".join(task.spec.all_reflexes)
    return {key: as_text(value) for key, value in values.items()}
