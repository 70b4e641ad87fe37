"""Reads what a stored run needs to go on: its experiment, checkpoint, policies and replays."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import polars as pl
from pydantic import ValidationError

from core.errors import InputError
from core.experiment.experiment import Experiment, Origins
from core.experiment.overrides import as_text, setting_of
from core.experiment.settings import BUDGET_KEYS
from core.runs.checkpoint_writer import CheckpointHeader
from core.saving import BadState, SavedState
from core.storage.files import read_arrays
from core.storage.folder import RunFolder, numbered_files
from core.storage.manifest import Manifest
from core.storage.policy import Policy
from core.storage.record import Replay, stored_replays
from core.training.evaluator import PeriodicEvaluator

_MAY_CHANGE = (*BUDGET_KEYS, "training.checkpoint_seconds", "training.threads", "minecraft.")
# We store checkpoints uncompressed, so only a foreign one unpacks to many times its size.
MOST_UNPACKING, SMALL_CHECKPOINT = 20, 64 * 2**20


def experiment_to_resume(folder: RunFolder, named: Experiment, games: int = 0) -> Experiment:
    """The run's own settings, with the budget that `named` asks for. Other changes are refused."""
    folder.require_own_learner()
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
    changes = {key: now.get(key) for key in now | before if key in asked}
    for key, value in changes.items():
        if value != before.get(key) and not key.startswith(_MAY_CHANGE):
            raise InputError(
                f"{folder.path} was trained with {key}={as_text(before.get(key))}, not "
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
    return {*map(setting_of, named.origins.overridden), *edited, *removed}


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


def read_checkpoint(
    folder: RunFolder, manifest: Manifest, load: Callable[[SavedState], None]
) -> CheckpointHeader:
    """Hand its state to `load`, if the run ever got as far as a checkpoint."""
    path, cure = folder.checkpoint, f"Start a new run with --policy {folder.policy}."
    if not _has_begun(folder, manifest):
        return CheckpointHeader()
    if not path.exists():
        raise InputError(f"{path} is missing, so the run cannot go on. {cure}")
    limit = max(SMALL_CHECKPOINT, MOST_UNPACKING * path.stat().st_size)
    about, arrays = read_arrays(path, "checkpoint", limit)
    try:
        header = CheckpointHeader.model_validate(about)
        if header.created not in (None, manifest.created):
            raise BadState("it belongs to another run")
        load(SavedState(arrays))
    except ValidationError:
        raise InputError(f"{path} is damaged. {cure}") from None
    except BadState as error:
        raise InputError(f"{path} does not fit this run: {error}. {cure}") from None
    return header


def stored_policies(
    folder: RunFolder, evaluator: PeriodicEvaluator
) -> tuple[dict[int, Policy], set[int]]:
    """The history up to the checkpoint, and the numbers of all files in it that are ours.

    An earlier policy that is missing or damaged is only left out, unless it is the best.
    """
    ours = {}
    for decisions, path in numbered_files(folder.history).items():
        with suppress(InputError):
            if (policy := Policy.load(path)).about.decisions == decisions:
                ours[decisions] = policy
    history = {at: policy for at, policy in ours.items() if at <= evaluator.kept_until}
    best = evaluator.best()
    if best and best.decisions not in history:
        history[best.decisions] = policy = Policy.load(folder.policy)
        if policy.about.decisions != best.decisions:
            raise InputError(
                f"{folder.history / str(best.decisions)}.npz, the run's best policy, is missing. "
                f"Restore it, or start a new run with --policy {folder.policy}."
            )
    return history, set(ours)


def whole_replays(
    folder: RunFolder, episodes: pl.DataFrame, actions: tuple[str, ...]
) -> dict[int, Replay]:
    """Those that can be read, and so are known to be ours."""
    whole = {}
    for episode, replay in stored_replays(folder, episodes, actions).items():
        with suppress(InputError):
            replay.load()
            whole[episode] = replay
    return whole


def _has_begun(folder: RunFolder, manifest: Manifest) -> bool:
    return folder.checkpoint.exists() or manifest.totals.decisions > 0
