"""What a report compares: runs on their own, and a study's arms with a run for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from core import api
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.storage.folder import RunFolder
from core.storage.labels import labels_of, numbered
from core.storage.record import RunRecord, read_run
from core.studies.plan import STUDY_FILE, Plan
from core.training.evaluation import HELD_OUT_EPISODES


class ReportedRun:
    """Raises an error that names the run, unless it can be reported in full."""

    def __init__(self, folder: RunFolder, trusted: Sequence[UserClass]) -> None:
        self.record, self.episodes = record, episodes = read_run(folder, trusted)
        manifest = record.manifest
        if record.policy is None and not manifest.is_outside:
            raise InputError(f"{folder.path} has no policy.npz. Train it on with --resume.")
        if len(episodes) < manifest.totals.episodes:
            raise InputError(
                f"{folder.episodes} was held by another program, and lacks the last episodes. "
                "Close that program, and train with --resume to write them."
            )
        if not self.can_be_scored and episodes.is_empty():
            raise InputError(f"{folder.path} has not finished an episode yet. Train for longer.")
        self._is_scored = folder.held_out.name in manifest.tables and folder.held_out.exists()
        if record.policy and not self._is_scored:
            folder.require_code(record.experiment)

    @property
    def can_be_scored(self) -> bool:
        """It has a policy, and the simulator can play its fight."""
        return self.record.policy is not None and not self.record.experiment.fight.unsimulated

    @cached_property
    def held_out(self) -> pl.DataFrame:
        """The saved policy's greedy episodes in the simulator, if it can be scored."""
        record, folder = self.record, self.record.folder
        if not self.can_be_scored:
            return self.episodes.clear()
        if not self._is_scored:
            return api.evaluate(record.experiment, record.policy)
        stored = folder.table(folder.held_out, record.manifest)
        if len(stored) != HELD_OUT_EPISODES:
            raise InputError(
                f"{folder.held_out} has been changed. Delete it to score the run anew."
            )
        return stored


@dataclass
class Series:
    label: str
    runs: list[ReportedRun]
    source: Path  # the run's or study's folder
    commands: list[str]  # that repeat it, from there


def _require_seeds_of_one_experiment(runs: list[ReportedRun]) -> None:
    def but_for_the_seed(record: RunRecord) -> object:
        settings = record.experiment.adapted({"training.seed": 0}).effective_settings
        return (
            settings,
            record.experiment.mission.digest,
            record.manifest.agent,
            record.manifest.code,
        )

    first = runs[0].record
    for record in (run.record for run in runs):
        if record.folder.path.name != f"seed-{record.manifest.seed}":
            raise InputError(
                f"{record.folder.path} holds the run of seed {record.manifest.seed}. Remove it."
            )
        if but_for_the_seed(record) != but_for_the_seed(first):
            raise InputError(
                f"{record.folder.path} and {first.folder.path} differ in more than their seeds, as "
                "after --resume. Move the changed one out of the study, and repeat its command."
            )


def load_series(
    sources: Sequence[Path], trusted: Sequence[UserClass] = ()
) -> tuple[list[Series], list[Path]]:
    """Also returns the runs that a study plans, and does not hold."""
    series, missing = [], []
    for source in sources:
        if (source / STUDY_FILE).exists():
            plan = Plan.read(source)
            for arm in plan.arms:
                paths = [source / run for run in arm.runs]
                missing += [path for path in paths if not path.exists()]
                if runs := [
                    ReportedRun(RunFolder(path), trusted) for path in paths if path.exists()
                ]:
                    _require_seeds_of_one_experiment(runs)
                    series.append(Series(arm.label, runs, source, [plan.command]))
        else:
            run = ReportedRun(RunFolder(source), trusted)
            manifest = run.record.manifest
            series.append(Series(manifest.name, [run], source, manifest.commands()))
    if not series:
        raise InputError(f"{sources[0]} has no finished run. Repeat its `study` command.")

    alone = [one for one in series if not (one.source / STUDY_FILE).exists()]
    names = labels_of([one.runs[0].record.manifest for one in alone])
    for one, name in zip(alone, names, strict=True):
        one.label = name
    for one, label in zip(series, numbered([one.label for one in series]), strict=True):
        one.label = label
    return series, missing
