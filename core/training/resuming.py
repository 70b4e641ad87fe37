"""Going on with a stored run: with which experiment, and from where its checkpoint left off."""

from collections.abc import Mapping
from typing import Any

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.overrides import flatten
from core.runs.episodes import read_csv
from core.runs.folder import RunFolder, numbered_files, write_code
from core.runs.manifest import Change
from core.runs.policy import Policy
from core.runs.record import require_code, stored_replays
from core.runs.storage import read_arrays
from core.saving import restore
from core.training.budget import BUDGET_KEYS
from core.training.trainer import Trainer

_MAY_CHANGE = (*BUDGET_KEYS, "training.checkpoint_seconds", "minecraft.")


def experiment_to_resume(
    folder: RunFolder, named: Experiment, overrides: Mapping[str, Any]
) -> Experiment:
    """The run's own settings, with `overrides` of its budget. Any other change is refused."""
    stored = folder.experiment(named.user_code)
    require_code(folder, stored)
    same_task = named.settings.task.name == stored.settings.task.name
    if not same_task or named.mission.xml != stored.mission.xml:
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


def go_on(trainer: Trainer) -> None:
    """Put a new trainer in the state of its folder's checkpoint."""
    folder, manifest = trainer.folder, trainer.folder.manifest()
    games = len(manifest.minecraft)
    if games != len(trainer.manifest.minecraft):
        world = f"{games} game(s): give --minecraft as often" if games else "the simulator"
        raise InputError(
            f"{folder.path} goes on only in {world}. For another world, "
            f"start a new run with --policy {folder.policy}."
        )
    about, state = read_arrays(folder.checkpoint, "checkpoint")
    try:
        restore(trainer, state)
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{folder.checkpoint} does not fit this run's agent and task.") from None
    if not folder.episodes.exists() or folder.episodes.stat().st_size < trainer.log.length:
        raise InputError(f"{folder.episodes} is shorter than at the last checkpoint. Restore it.")

    manifest.changes = [Change(**change) for change in about["changes"]]
    before, now = folder.experiment().settings.training, trainer.experiment.settings.training
    manifest.follow_budget(before.episodes, now.episodes, trainer.loop.decisions)
    manifest.code = trainer.manifest.code  # the user may have mended it
    write_code(folder.path, trainer.experiment, manifest)
    trainer.manifest = manifest
    trainer.flushed_at = trainer.saved_at = trainer.seconds
    _take_over_files(trainer)
    trainer.archive.note("resumed", episodes=trainer.log.rows)
    if trainer.minecraft:
        trainer.loop.abandon()


def _take_over_files(trainer: Trainer) -> None:
    """What was written after the checkpoint is left out, as it is about to be played again."""
    folder, selection = trainer.folder, trainer.selection
    history = numbered_files(folder.history).items()
    selection.history = {
        at: Policy.load(path) for at, path in history if at <= selection.kept_until
    }
    trainer.keeper.adopt(stored_replays(folder))
    replays = numbered_files(folder.replays)
    for episode in replays.keys() - trainer.keeper.kept.keys():
        replays[episode].unlink()
    trainer.curves.add(read_csv(folder.episodes).head(trainer.log.rows))
    trainer.baselines = read_csv(folder.baselines)
    folder.held_out.unlink(missing_ok=True)
