"""Going on with a stored run: with which experiment, and from where its checkpoint left off."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import polars as pl
from pydantic import BaseModel, ValidationError

from core.errors import InputError
from core.experiment.experiment import Experiment, Origins
from core.experiment.overrides import as_text
from core.experiment.settings import BUDGET_KEYS, Settings
from core.runs.episodes import HELD_OUT_TABLE
from core.runs.folder import RunFolder, numbered_files
from core.runs.manifest import Change, Manifest
from core.runs.policy import Policy
from core.runs.record import stored_replays
from core.runs.storage import read_arrays
from core.runs.tables import Fingerprint, read_table
from core.saving import BadState, SavedState
from core.training.budget import Budget
from core.training.trainer import Trainer

_MAY_CHANGE = (*BUDGET_KEYS, "training.checkpoint_seconds", "minecraft.")
# We store checkpoints uncompressed, so only a foreign one unpacks to many times its size.
MOST_UNPACKING, SMALL_CHECKPOINT = 20, 64 * 2**20


class _CheckpointHeader(BaseModel):
    created: datetime | None = None  # the run's; format 1 did not say
    changes: list[Change] = []
    episodes: Fingerprint = Fingerprint()  # of the log


def experiment_to_resume(folder: RunFolder, named: Experiment, games: int = 0) -> Experiment:
    """The run's own settings, with the budget that `named` asks for. Other changes are refused."""
    stored, manifest = folder.experiment(named.user_code), folder.manifest()
    folder.require_code(stored)
    anew = f"start a new run with --policy {folder.policy}"
    if named.mission.digest != stored.mission.digest:
        raise InputError(
            f"{folder.path} is a run of {stored.name}, not of {named.name} with this mission. "
            f"To change the fight, {anew}."
        )
    if foreign := [code for code in named.user_code if code not in stored.user_code]:
        raise InputError(f"{folder.path} was not trained with {foreign[0]}. To use it, {anew}.")
    if games != len(manifest.minecraft):
        count = len(manifest.minecraft)
        world = f"{count} game(s): give --minecraft as often" if count else "the simulator"
        raise InputError(f"{folder.path} goes on only in {world}. For another world, {anew}.")

    asked = _keys_asked_for(named, stored) - ({"training.arenas"} if games else set())
    if not asked.isdisjoint(BUDGET_KEYS):
        asked |= set(BUDGET_KEYS)
    before, now = stored.values, named.values
    changes = {key: now[key] for key in now if key in asked}
    for key, value in changes.items():
        if value != before[key] and not key.startswith(_MAY_CHANGE):
            raise InputError(
                f"{folder.path} was trained with {key}={as_text(before[key])}, not "
                f"{as_text(value)}, and a run keeps its settings. To change them, {anew}."
            )
    origins = Origins(
        preset=stored.origins.preset,
        file=named.origins.file if named.name == stored.name else stored.origins.file,
        overridden=tuple(dict.fromkeys([*stored.origins.overridden, *named.origins.overridden])),
    )
    return replace(stored.adapted(changes), origins=origins)


def _keys_asked_for(named: Experiment, stored: Experiment) -> set[str]:
    """The overrides, and the lines of the user's file that are not as they were for the run."""
    then, now = stored.origins.file, named.origins.file
    edited = {key for key, value in now.items() if key not in then or then[key] != value}
    removed = then.keys() - now.keys() if named.name == stored.name else set()
    return {*named.origins.overridden, *edited, *removed}


def policy_to_resume_from(folder: RunFolder, named: Policy | None) -> Policy | None:
    """The policy that the run began from, if it never got as far as a checkpoint."""
    manifest = folder.manifest()
    needs_start = manifest.from_policy and not _has_begun(folder, manifest)
    own = (
        Policy.load(folder.start_policy)
        if manifest.from_policy and (named or needs_start)
        else None
    )
    if named and not (own and own.has_arrays_of(named)):
        raise InputError(
            f"{folder.path} did not begin from that policy. Leave out --policy to go on with it, "
            "or --resume to begin anew in another folder."
        )
    return own if needs_start else None


def go_on(trainer: Trainer, start_from: Policy | None) -> Settings:
    """Put a new trainer in the state of its folder, and return the settings stored there."""
    folder, manifest = trainer.folder, trainer.folder.manifest()
    header = _CheckpointHeader()
    if _has_begun(folder, manifest):
        header = _load_checkpoint(trainer, manifest)
    elif start_from and manifest.schedule_has_head_start:
        trainer.schedule.head_start = start_from.about.decisions_per_arena

    before, now = folder.experiment().settings, trainer.experiment.settings
    if Budget.of(before.training) != trainer.budget and trainer.share_spent >= 1:
        totals = trainer.totals
        raise InputError(
            f"{folder.path} has had {totals.decisions:,} decisions, {totals.episodes:,} episodes "
            f"and {totals.seconds:.1f} s. A budget counts from the start, so give a larger one."
        )
    manifest.changes, manifest.minecraft = header.changes, trainer.manifest.minecraft
    manifest.mission_digest = trainer.manifest.mission_digest
    manifest.task_spec = trainer.manifest.task_spec
    manifest.follow_budget(before.training.episodes, now.training.episodes, trainer.loop.decisions)
    trainer.manifest = manifest
    episodes = _take_over_tables(trainer, header.episodes)
    _take_over_policies(trainer)
    _take_over_replays(trainer, episodes)
    trainer.archive.note("resumed", episodes=trainer.loop.ended)
    if trainer.minecraft:
        trainer.loop.abandon()
    return before


def _has_begun(folder: RunFolder, manifest: Manifest) -> bool:
    return folder.checkpoint.exists() or manifest.totals.decisions > 0


def _load_checkpoint(trainer: Trainer, manifest: Manifest) -> _CheckpointHeader:
    path, cure = (
        trainer.folder.checkpoint,
        f"Start a new run with --policy {trainer.folder.policy}.",
    )
    if not path.exists():
        raise InputError(f"{path} is missing, so the run cannot go on. {cure}")
    limit = max(SMALL_CHECKPOINT, MOST_UNPACKING * path.stat().st_size)
    about, arrays = read_arrays(path, "checkpoint", limit)
    try:
        header = _CheckpointHeader.model_validate(about)
        if header.created not in (None, manifest.created):
            raise BadState("it belongs to another run")
        trainer.load_state_dict(SavedState(arrays))
    except ValidationError:
        raise InputError(f"{path} is damaged. {cure}") from None
    except BadState as error:
        raise InputError(f"{path} does not fit this run: {error}. {cure}") from None
    return header


def _take_over_tables(trainer: Trainer, logged: Fingerprint) -> pl.DataFrame:
    """Rows from after the checkpoint are left out, as they are about to be played again."""
    folder, tables = trainer.folder, trainer.manifest.tables
    baselines, evaluations = (
        tables.get(file.name, Fingerprint()) for file in (folder.baselines, folder.evaluations)
    )
    trainer.baselines = trainer.baseline_table.take_over(baselines)
    trainer.evaluation_table.take_over(evaluations, len(trainer.selection.results))
    episodes = trainer.log.table.take_over(logged)
    trainer.count(episodes)
    if folder.held_out.name in tables and folder.held_out.exists():  # further training deletes it
        read_table(folder.held_out, HELD_OUT_TABLE, tables[folder.held_out.name], to_rewrite=True)
    return episodes


def _take_over_policies(trainer: Trainer) -> None:
    """An earlier policy that is missing or damaged is only left out, unless it is the best."""
    folder, selection = trainer.folder, trainer.selection
    for decisions, path in numbered_files(folder.history).items():
        with suppress(InputError):
            policy = Policy.load(path)
            if policy.about.decisions == decisions:
                trainer.archive.history.ours.add(decisions)
                if decisions <= selection.kept_until:
                    selection.history[decisions] = policy
    best = selection.best()
    if best and best.decisions not in selection.history:
        policy = Policy.load(folder.policy)
        if policy.about.decisions != best.decisions:
            raise InputError(
                f"{folder.history / str(best.decisions)}.npz, the run's best policy, is missing. "
                f"Restore it, or start a new run with --policy {folder.policy}."
            )
        selection.history[best.decisions] = policy


def _take_over_replays(trainer: Trainer, episodes: pl.DataFrame) -> None:
    actions, whole = trainer.agent.task.spec.action_names, {}
    for episode, replay in stored_replays(trainer.folder, episodes, actions).items():
        with suppress(InputError):
            replay.load()
            whole[episode] = replay
    trainer.archive.replays.ours = set(whole)
    trainer.keeper.adopt(whole)
