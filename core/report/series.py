"""What a report compares: runs on their own, and a study's arms with a run for each seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from core import api
from core.errors import InputError
from core.experiment.experiment import UserClass
from core.runs.episodes import read_csv
from core.runs.folder import RunFolder
from core.runs.record import RunRecord
from core.studies.plan import STUDY_FILE, Plan


class Run:
    def __init__(self, folder: RunFolder, trusted: Sequence[UserClass]) -> None:
        folder.manifest()  # says first if this is no run
        self.episodes = read_csv(folder.episodes)
        self.record = RunRecord.read(folder, trusted, self.episodes)

    @property
    def is_playable(self) -> bool:
        """Its policy can be asked: it has one, and no code is missing."""
        return self.record.policy is not None and not self.record.missing_code()

    @cached_property
    def held_out(self) -> pl.DataFrame:
        """The saved policy's greedy episodes, which a study has played already."""
        record = self.record
        can_play = self.is_playable and not record.experiment.fight.reasons
        if record.folder.held_out.exists() or not can_play:
            return read_csv(record.folder.held_out)
        return api.evaluate(record.experiment, record.policy)


@dataclass
class Series:
    label: str
    runs: list[Run]
    source: Path  # the run's or study's folder
    commands: list[str]  # that repeat it, from there


def load_series(sources: Sequence[Path], trusted: Sequence[UserClass] = ()) -> list[Series]:
    series = []
    for source in sources:
        if (source / STUDY_FILE).exists():
            plan = Plan.read(source)
            for arm in plan.arms:
                folders = [RunFolder(source / run) for run in arm.runs if (source / run).exists()]
                runs = [Run(folder, trusted) for folder in folders]
                series.append(Series(arm.label, runs, source, [plan.command]))
        else:
            run = Run(RunFolder(source), trusted)
            manifest = run.record.manifest
            series.append(Series(manifest.name, [run], source, manifest.commands()))

    labels = [one.label for one in series]
    for index, one in enumerate(series):
        one.runs = [run for run in one.runs if len(run.episodes)]
        if labels.count(one.label) > 1:
            one.label += f" ({labels[: index + 1].count(one.label)})"
    if not any(one.runs for one in series):
        raise InputError("There is no finished episode to export yet. Train for longer.")
    return [one for one in series if one.runs]
