"""The experiment with which a run goes on."""

from collections.abc import Mapping
from typing import Any

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.overrides import flatten
from core.runs.folder import RunFolder
from core.runs.record import missing_code
from core.training.budget import BUDGET_KEYS

_MAY_CHANGE = (*BUDGET_KEYS, "training.checkpoint_seconds", "minecraft.")


def experiment_to_resume(
    folder: RunFolder, named: Experiment, overrides: Mapping[str, Any]
) -> Experiment:
    """The run's own settings, with `overrides` of its budget. Any other change is refused."""
    stored = folder.experiment(named.user_code)
    if options := missing_code(folder.manifest(), stored):
        raise InputError(f"{folder.path} needs its own code. If you trust it, add {options}.")
    if (named.mission.xml, named.settings.task.name) != (
        stored.mission.xml,
        stored.settings.task.name,
    ):
        raise InputError(f"{folder.path} is a run of {stored.name}, not of {named.name}.")
    resumed = stored.with_settings(overrides)
    before, after = (flatten(each.settings.model_dump()) for each in (stored, resumed))
    for key, value in before.items():
        if after[key] != value and not key.startswith(_MAY_CHANGE):
            raise InputError(
                f"{folder.path} was trained with {key}={value}, and a run keeps its settings. "
                f"To change them, start a new run with --policy {folder.policy}."
            )
    return resumed
