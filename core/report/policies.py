"""Puts beside a report what it takes to check it: each run's policy, settings and own code."""

from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError
from core.experiment.defaults import continuing_schedules
from core.experiment.experiment import UserClass
from core.experiment.files import exact_toml
from core.report.series import ReportedRun, Series
from core.storage.files import make_folder, write_bytes, write_text
from core.storage.folder import EXPERIMENT_FILE, MISSION_FILE, RunFolder
from core.storage.policy import Policy
from core.studies.plan import Plan

FOLDER = "policies"


def copy_policies(all_series: Sequence[Series], report: Path) -> dict[str, list[str]]:
    """Returns a folder for each run or study, with the commands that repeat it from there."""
    targets: dict[Path, Path] = {}
    commands = {}
    for series in all_series:
        if series.source not in targets:
            targets[series.source] = _free_name(report / FOLDER, series.source.resolve().name)
        target = targets[series.source]
        for run in series.runs:
            _copy_run(run, target / run.record.folder.path.relative_to(series.source))
        first = series.runs[0]
        if first.record.folder.path != series.source:  # a study's command runs in its own folder
            toml = Plan.read(series.source).experiment_toml
            _write_experiment(
                first, target, toml or _contents(series.source, EXPERIMENT_FILE).decode()
            )
        if series.commands:
            commands[target.relative_to(report).as_posix()] = series.commands
    return commands


def _free_name(parent: Path, name: str) -> Path:
    make_folder(parent)
    taken = {path.name.casefold() for path in parent.iterdir()}  # as Windows and macOS compare
    names = (f"{name} ({count})" if count > 1 else name for count in range(1, len(taken) + 2))
    return parent / next(each for each in names if each.casefold() not in taken)


def _copy_run(run: ReportedRun, target: Path) -> None:
    """From what has been read and checked, so that the copy is of the run that is reported."""
    record, copy = run.record, RunFolder(target)
    experiment, start = record.experiment, None
    if record.manifest.from_policy:
        start = Policy.load(record.folder.start_policy)
        if record.manifest.schedule_has_head_start:  # the file must say what really ran
            experiment = continuing_schedules(experiment, start.about.decisions_per_arena)
    _write_experiment(run, target, exact_toml(experiment.settings, MISSION_FILE))
    copy.write_manifest(record.manifest)
    if record.policy:
        record.policy.save(copy.policy)
    if start:
        start.save(copy.start_policy)


def _write_experiment(run: ReportedRun, target: Path, toml: str) -> None:
    record, manifest = run.record, run.record.manifest
    make_folder(target)
    write_text(target / EXPERIMENT_FILE, toml)
    write_text(target / MISSION_FILE, record.experiment.mission.xml)
    for reference, digest in manifest.digests.items():
        folder = manifest.task_folder if reference != manifest.agent else ""
        name = folder + Path(reference.rpartition(":")[0]).name
        named = [code.source for code in record.experiment.user_code if code.has_digest(digest)]
        source = named[0] if named else _contents(record.folder.path, name)
        if not UserClass(Path(name), "", source).has_digest(digest):
            raise InputError(
                f"{record.folder.path / name} has been edited since the run was trained with it. "
                "Name the original with --agent or --task."
            )
        make_folder((target / name).parent)
        write_bytes(target / name, source)


def _contents(folder: Path, name: str) -> bytes:
    # A run may come from anyone, and a link in it could bring any file into the report.
    file = folder.resolve() / name
    if not file.is_file() or file.resolve() != file:
        raise InputError(f"{folder / name} is missing, or is only a link. Put the file there.")
    return file.read_bytes()
