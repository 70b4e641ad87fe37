"""A run's folder: where each file lies, and reading them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from filelock import BaseFileLock

from core.errors import InputError
from core.experiment.defaults import fitted_to_budget
from core.experiment.experiment import Experiment, UserClass
from core.experiment.files import load_mission
from core.experiment.overrides import apply_overrides
from core.experiment.roster import FIGURES
from core.experiment.section import flatten
from core.experiment.settings import Settings
from core.kinds.mobs import MOB_KINDS
from core.storage.episodes import BASELINE_TABLE, EPISODE_TABLE, HELD_OUT_TABLE
from core.storage.evaluations import EVALUATION_TABLE
from core.storage.files import make_folder, read_document, write_bytes, write_document
from core.storage.locks import is_unused, lock_folder, locked
from core.storage.manifest import Manifest
from core.storage.metrics import metrics_table
from core.storage.tables import Fingerprint, csv_bytes, read_table

EXPERIMENT_FILE, MISSION_FILE = "experiment.toml", "mission.xml"
TABLES = {
    "episodes.csv": EPISODE_TABLE,
    "baselines.csv": BASELINE_TABLE,
    "evaluations.csv": EVALUATION_TABLE,
    "held_out.csv": HELD_OUT_TABLE,
}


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
    def metrics(self) -> Path:
        return self.path / "metrics.csv"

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
    def latest_fight(self) -> Path:
        """It is there only while the run is being written."""
        return self.path / "latest.npz"

    @property
    def history(self) -> Path:
        """Earlier policies, named after the decisions behind them."""
        return self.path / "history"

    @property
    def replays(self) -> Path:
        """Trajectories, named after their episodes."""
        return self.path / "replays"

    def manifest(self) -> Manifest:
        try:
            return read_document(self.manifest_file, "run", Manifest)
        except FileNotFoundError, NotADirectoryError:
            raise InputError(f"{self.path} is not a run: it has no run.json.") from None

    def write_manifest(self, manifest: Manifest) -> None:
        write_document(self.manifest_file, manifest)

    def table(self, file: Path, manifest: Manifest) -> pl.DataFrame:
        """One of the run's CSV files, as far as the manifest vouches for it."""
        return read_table(file, TABLES[file.name], manifest.tables.get(file.name, Fingerprint()))

    def scalars(self, manifest: Manifest) -> pl.DataFrame:
        """`metrics.csv`, whose columns the manifest names."""
        expected = manifest.tables.get(self.metrics.name, Fingerprint())
        return read_table(self.metrics, metrics_table(list(expected.checksums)), expected)

    def experiment(self, trusted: Sequence[UserClass] = ()) -> Experiment:
        """The run's experiment. If it needs a user's code, that comes only from `trusted`."""
        manifest, mission = self.manifest(), load_mission(self.path / MISSION_FILE)
        if manifest.mission_digest not in (None, mission.digest):
            raise InputError(
                f"{self.path / MISSION_FILE} has been edited since the run was trained. Restore it."
            )

        def code_named(name: str | None) -> UserClass | None:
            """The version that ran, if it is among several of that name."""
            named = [code for code in trusted if str(code) == name]
            own = (code for code in named if code.has_digest(manifest.digests.get(str(code), "")))
            return next(own, next(iter(named), None))

        settings = self.settings(manifest)
        agent, task = code_named(manifest.agent), code_named(manifest.user_task)
        stored = Experiment(manifest.experiment, settings, mission, agent, task, manifest.origins)
        if "overlap" not in manifest.settings.get("dqn", ()):  # format 1 did not have it
            fitted = fitted_to_budget(stored, len(manifest.minecraft))
            stored = stored.adapted({"dqn.overlap": fitted.settings.dqn.overlap})
        return stored if manifest.rules_version > 1 else _as_under_first_rules(stored)

    def settings(self, manifest: Manifest) -> Settings:
        """As they were written."""
        try:
            return apply_overrides(Settings(), flatten(manifest.settings))
        except InputError as error:
            raise InputError(f"{self.manifest_file}: {error}") from None

    def missing_code(self, manifest: Manifest, experiment: Experiment, exact: bool = True) -> str:
        """The options that name the run's copies of the code that `experiment` lacks.

        With `exact`, code that has been edited since the run counts as lacking.
        """
        needed = (
            ("--agent", manifest.agent, experiment.user_agent, self.path),
            ("--task", manifest.user_task, experiment.user_task, self.path / manifest.task_folder),
        )
        return " ".join(
            f"{option} {place / name}"
            for option, name, code, place in needed
            if name in manifest.digests
            and not (code and (code.has_digest(manifest.digests[name]) or not exact))
        )

    def require_own_learner(self) -> None:
        """Refuse a run that a Recorder wrote."""
        if not self.policy.exists() and self.manifest_file.exists() and self.manifest().is_outside:
            raise InputError(
                f"{self.path} was recorded from another program's learner, so it has no policy "
                "to play, continue or repeat. `watch` and `export` take it."
            )

    def require_code(self, experiment: Experiment, exact: bool = True) -> None:
        if options := self.missing_code(self.manifest(), experiment, exact):
            raise InputError(
                f"{self.path} needs the code that it was trained with, as it was then. "
                f"If you trust the run's own copy, give {options}."
            )

    def claim(self, existing: bool) -> BaseFileLock:
        """Take the folder for writing. Only with `existing` may it hold a run already."""
        make_folder(self.path)
        holds_run = self.manifest_file.exists()
        if not is_unused(self.path) and not (existing and holds_run):
            can_resume = holds_run and self.checkpoint.exists()
            cure = "Add --resume to continue it, or choose" if can_resume else "Choose"
            raise InputError(f"{self.path} is not empty. {cure} another folder.")
        lock = lock_folder(self.path)
        if not existing and not is_unused(self.path):  # another process was quicker
            lock.release()
            raise InputError(f"{self.path} is not empty. Choose another folder.")
        return lock

    def add_held_out(self, episodes: pl.DataFrame) -> None:
        with locked(self.path):
            manifest = self.manifest()
            write_bytes(self.held_out, csv_bytes(episodes))
            manifest.tables[self.held_out.name] = Fingerprint().extended(episodes)
            self.write_manifest(manifest)

    def rename(self, name: str) -> None:
        """Only the name in run.json changes, so it may be any text."""
        with locked(self.path):
            self.write_manifest(self.manifest().model_copy(update={"name": name}))


def numbered_files(folder: Path) -> dict[int, Path]:
    found = {int(path.stem): path for path in folder.glob("*.npz") if _is_number(path.stem)}
    return dict(sorted(found.items()))


def _is_number(text: str) -> bool:
    """As we write one, so that `007.npz` is never taken for `7.npz`."""
    return re.fullmatch("0|[1-9][0-9]{0,17}", text) is not None


def _as_under_first_rules(experiment: Experiment) -> Experiment:
    """Then the goal was always to kill, and a zombie's figure left other kinds their own."""
    fight, mobs, zombie = experiment.fight, experiment.settings.mobs, MOB_KINDS["Zombie"]
    changes: dict[str, str | None] = {} if fight.goal.name == "kill" else {"task.goal": "kill"}
    if fight.opposing_kinds != [zombie]:
        usual = (name for name in FIGURES if getattr(mobs, name) == getattr(zombie, name))
        changes |= {f"mobs.{name}": None for name in usual}
    return experiment.adapted(changes) if changes else experiment
