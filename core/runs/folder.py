"""A run's folder: where each file lies, and reading them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_data_path
from pydantic import ValidationError

from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.experiment.files import experiment_toml, load_mission
from core.experiment.overrides import apply_overrides, flatten
from core.experiment.settings import Settings
from core.runs.manifest import Manifest
from core.runs.storage import PARTIAL_SUFFIX, make_folder, require_known_format, write_text

DATA_VARIABLE = "ZOMBIE_ARENA_DATA"
LOCK = ".lock"


def data_folder() -> Path:
    """Where the window keeps its runs, studies and layout."""
    chosen = os.environ.get(DATA_VARIABLE)
    return Path(chosen).absolute() if chosen else user_data_path("zombie-arena", appauthor=False)


def unused_path(parent: Path, label: str) -> Path:
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{label:.60}"
    paths = (parent / (f"{stem}-{count}" if count > 1 else stem) for count in range(1, 10**6))
    return next(path for path in paths if not path.exists())


def lock_folder(path: Path) -> BaseFileLock:
    """Held until released, or until the process ends in any way."""
    lock = FileLock(path / LOCK, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path} is in use. Wait for its run to end, or stop it.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write in {path}: {error.strerror}. Choose another folder."
        ) from error
    return lock


@contextmanager
def locked(path: Path) -> Iterator[None]:
    lock = lock_folder(path)
    try:
        yield
    finally:
        lock.release()


def is_unused(path: Path) -> bool:
    return all(file.name == LOCK or file.suffix == PARTIAL_SUFFIX for file in path.iterdir())


def save_experiment(experiment: Experiment, path: Path, mission_name: str | None = None) -> None:
    """As a TOML file that any command can load, with its mission beside it."""
    mission_name = mission_name or f"{path.stem}.mission.xml"
    write_text(path.with_name(mission_name), experiment.mission.xml)
    write_text(path, experiment_toml(experiment.settings, mission_name))


def write_experiment(folder: Path, experiment: Experiment) -> None:
    save_experiment(experiment, folder / "experiment.toml", "mission.xml")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def manifest_file(self) -> Path:
        return self.path / "run.json"

    @property
    def episodes(self) -> Path:
        return self.path / "episodes.csv"

    @property
    def baselines(self) -> Path:
        return self.path / "baselines.csv"

    @property
    def evaluations(self) -> Path:
        return self.path / "evaluations.csv"

    @property
    def held_out(self) -> Path:
        return self.path / "held_out.csv"

    @property
    def events(self) -> Path:
        return self.path / "events.jsonl"

    @property
    def policy(self) -> Path:
        return self.path / "policy.npz"

    @property
    def start_policy(self) -> Path:
        return self.path / "start.npz"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.npz"

    @property
    def history(self) -> Path:
        """Earlier policies, named after the decisions behind them."""
        return self.path / "history"

    @property
    def replays(self) -> Path:
        """Films, named after their episodes."""
        return self.path / "replays"

    def manifest(self) -> Manifest:
        try:
            manifest = Manifest.model_validate_json(self.manifest_file.read_bytes())
        except OSError:
            raise InputError(f"{self.path} is not a run: it has no run.json.") from None
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"]])
            raise InputError(
                f"{self.manifest_file} is damaged, or from a later version: {cause}."
            ) from None
        require_known_format(self.manifest_file, manifest.format)
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        write_text(self.manifest_file, manifest.model_dump_json(indent=2) + "\n")

    def experiment(self, trusted: Sequence[UserClass] = ()) -> Experiment:
        """The run's experiment. If it needs a user's code, that comes only from `trusted`."""
        manifest, code = self.manifest(), {str(each): each for each in trusted}
        return Experiment(
            manifest.experiment,
            apply_overrides(Settings(), flatten(manifest.settings)),
            load_mission(self.path / "mission.xml"),
            code.get(manifest.agent),
            code.get(manifest.user_task or ""),
        )

    def claim(self, existing: bool) -> BaseFileLock:
        """Take the folder for writing. Only with `existing` may it hold a run already."""
        make_folder(self.path)
        if not is_unused(self.path) and not (existing and self.manifest_file.exists()):
            cure = (
                "Add --resume to continue it, or choose"
                if self.manifest_file.exists()
                else "Choose"
            )
            raise InputError(f"{self.path} is not empty. {cure} another folder.")
        lock = lock_folder(self.path)
        if not existing and not is_unused(self.path):  # another process was quicker
            lock.release()
            raise InputError(f"{self.path} is not empty. Choose another folder.")
        return lock

    def rename(self, name: str) -> None:
        """Only the name in run.json changes, so it may be any text."""
        with locked(self.path):
            self.write_manifest(self.manifest().model_copy(update={"name": name}))


def numbered_files(folder: Path) -> dict[int, Path]:
    found = {int(path.stem): path for path in folder.glob("*.npz") if path.stem.isdecimal()}
    return dict(sorted(found.items()))


def list_runs(parent: Path) -> list[tuple[RunFolder, Manifest]]:
    """The readable runs in a folder, newest first."""
    runs = []
    for file in parent.glob("*/run.json"):
        folder = RunFolder(file.parent)
        try:
            runs.append((folder, folder.manifest()))
        except InputError:
            continue
    return sorted(runs, key=lambda run: run[1].created, reverse=True)
