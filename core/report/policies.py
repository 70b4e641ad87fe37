"""Puts beside a report what it takes to check it: each run's policy, settings and own code."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.report.series import Series
from core.runs.folder import EXPERIMENT_FILE, MISSION_FILE, RunFolder
from core.runs.manifest import TASK_FOLDER
from core.runs.storage import make_folder, write_bytes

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
        folders = [run.record.folder for run in series.runs]
        for folder in folders:
            _copy(folder.path, target / folder.path.relative_to(series.source), _run_files(folder))
        if folders[0].path != series.source:  # a study, whose command runs in its own folder
            _copy(series.source, target, [EXPERIMENT_FILE, MISSION_FILE])
            _copy(folders[0].path, target, _code_files(folders[0]))
        commands[target.relative_to(report).as_posix()] = series.commands
    return commands


def _run_files(folder: RunFolder) -> list[str]:
    own = (folder.manifest_file, folder.policy, folder.start_policy)
    return [*(path.name for path in own), EXPERIMENT_FILE, MISSION_FILE, *_code_files(folder)]


def _code_files(folder: RunFolder) -> list[str]:
    files = (*folder.path.glob("*.py"), *folder.path.glob(f"{TASK_FOLDER}/*.py"))
    return [str(file.relative_to(folder.path)) for file in files]


def _copy(source: Path, target: Path, names: list[str]) -> None:
    if RunFolder(target).episodes.exists():
        raise InputError(f"{target} is a run, which the report would overwrite. Export elsewhere.")
    for name in names:
        # A run may come from anyone, and a link in it could bring any file into the report.
        if (file := source.resolve() / name).is_file() and file.resolve() == file:
            make_folder((target / name).parent)
            write_bytes(target / name, file.read_bytes())
