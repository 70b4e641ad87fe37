"""Puts beside a report what it takes to check it: each run's policy, settings and own code."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.report.series import Run, Series
from core.runs.folder import RunFolder, write_experiment
from core.runs.policy import Policy
from core.runs.storage import make_folder, replacing

FOLDER = "policies"


def copy_policies(all_series: Sequence[Series], report: Path) -> dict[str, list[str]]:
    """Returns a folder for each run or study, with the commands that repeat it from there."""
    names: Counter[str] = Counter()
    targets: dict[Path, Path] = {}
    commands = {}
    for series in all_series:
        if series.source not in targets:
            name = series.source.resolve().name
            names[name.casefold()] += 1  # as Windows and macOS compare names
            count = names[name.casefold()]
            targets[series.source] = report / FOLDER / (f"{name} ({count})" if count > 1 else name)
        target = targets[series.source]
        for run in series.runs:
            _copy_run(run, target / run.record.folder.path.relative_to(series.source), target)
        if series.runs[0].record.folder.path != series.source:  # a study
            for file in ("experiment.toml", "mission.xml"):
                _write(target / file, (series.source / file).read_bytes())
        commands[target.relative_to(report).as_posix()] = series.commands
    return commands


def _copy_run(run: Run, path: Path, code_folder: Path) -> None:
    record, copy = run.record, RunFolder(path)
    if copy.episodes.exists():
        raise InputError(f"{path} is a run, which the report would overwrite. Export elsewhere.")
    make_folder(path)
    copy.write_manifest(record.manifest)
    write_experiment(path, record.experiment)
    if record.policy:
        record.policy.save(copy.policy)
    if record.folder.start_policy.exists():
        Policy.load(record.folder.start_policy).save(copy.start_policy)
    for code in record.experiment.user_code:
        _write(code_folder / code.path.name, code.source)


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)
