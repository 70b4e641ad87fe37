"""The stages of a curriculum, each as an experiment of its own."""

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.overrides import FIELDS, is_agents_own, setting_of
from core.experiment.unused import Unused, Use, reasons_for_no_effect

STAGE_KEYS = ("arena.", "player.", "mobs.", "delay.", "rewards.", "task.goal", "task.protect")


def stages_of(experiment: Experiment) -> list[Experiment]:
    """In order, and last the experiment itself."""
    stages = []
    for number, stage in enumerate(experiment.settings.curriculum or (), 1):
        try:
            stages.append(_changed(experiment, stage.set))
        except InputError as error:
            raise InputError(f"Stage {number} of the curriculum: {error}") from None
    return [*stages, experiment]


def _changed(experiment: Experiment, changes: dict[str, object]) -> Experiment:
    for key in changes:
        if (setting_of(key) in FIELDS or is_agents_own(key)) and not key.startswith(STAGE_KEYS):
            raise InputError(f"{key} is the same for a whole run. A stage changes only the fight.")
    stage = experiment.adapted({"curriculum": None, **changes})
    for key, reason in reasons_for_no_effect(stage, Use(in_minecraft=None)).items():
        if key in changes:
            raise InputError(f"{Unused(key, reason)}.")
    if set(reasons := stage.fight.unsimulated) - set(experiment.fight.unsimulated):
        raise InputError(" ".join(reasons))
    return stage
