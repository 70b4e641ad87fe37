"""A run's folder: where each file lies, and reading them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock
from pydantic import ValidationError

from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.experiment.files import experiment_toml, load_mission
from core.experiment.overrides import apply_overrides, flatten
from core.experiment.settings import Settings
from core.runs.locks import is_unused, lock_folder, locked
from core.runs.manifest import Manifest
from core.runs.storage import make_folder, require_known_format, write_bytes, write_text

EXPERIMENT_FILE, MISSION_FILE = "experiment.toml", "mission.xml"


def save_experiment(experiment: Experiment, path: Path, mission_name: str | None = None) -> None:
    """As a TOML file that any command can load, with its mission beside it."""
    mission_name = mission_name or f"{path.stem}.mission.xml"
    write_text(path.with_name(mission_name), experiment.mission.xml)
    write_text(path, experiment_toml(experiment.settings, mission_name))


def write_experiment(folder: Path, experiment: Experiment) -> None:
    save_experiment(experiment, folder / EXPERIMENT_FILE, MISSION_FILE)


def write_code(folder: Path, experiment: Experiment, manifest: Manifest) -> None:
    """A copy for people, of the user's files as they ran. Nothing runs it unasked."""
    make_folder(tasks := folder / manifest.task_folder)
    for place, code in ((folder, experiment.user_agent), (tasks, experiment.user_task)):
        if code:
            write_bytes(place / code.path.name, code.source)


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
            load_mission(self.path / MISSION_FILE),
            code.get(manifest.agent),
            code.get(manifest.user_task or ""),
        )

    def claim(self, existing: bool) -> BaseFileLock:
        """Take the folder for writing. Only with `existing` may it hold a run already."""
        make_folder(self.path)
        holds_run = self.manifest_file.exists()
        if not is_unused(self.path) and not (existing and holds_run):
            cure = "Add --resume to continue it, or choose" if holds_run else "Choose"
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
