"""Runs a study's jobs, here or on a Dask cluster.

A worker trains in a temporary folder and sends it back as bytes, so no disk need be shared.
"""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from core import api
from core.agents import make_agent
from core.errors import InputError, describe
from core.experiment.defaults import fitted_to_budget, keys_fitted_to_budget
from core.experiment.experiment import Experiment
from core.experiment.files import settings_in
from core.experiment.unused import Unused, Use, unused_settings, warn
from core.runs.create import require_ability_to_learn
from core.storage.experiment_files import write_experiment
from core.storage.files import PARTIAL_SUFFIX, make_folder, move, write_document
from core.storage.folder import EXPERIMENT_FILE, RunFolder
from core.storage.locks import is_unused, locked
from core.storage.outcomes import Outcomes
from core.studies.plan import STUDY_FILE, Job, Plan, plan_study
from core.studies.workers import run_locally, run_on_cluster
from core.tasks import make_task
from core.training.curriculum import tasks_of_stages
from core.worlds.simulator.world import Simulator


class JobResult(NamedTuple):
    job: Job
    error: str = ""
    held_out: Outcomes | None = None
    archive: bytes = b""


def _play(job: Job) -> JobResult:
    try:
        with tempfile.TemporaryDirectory(prefix="zombie-arena-") as scratch:
            record = api.train(job.experiment, Path(scratch, "run"), on_unused=lambda unused: None)
            held_out = api.evaluate(record.experiment, record.policy)
            record.folder.add_held_out(held_out)
            record.folder.rename(job.label)
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as packed:
                for file in record.folder.path.rglob("*"):
                    packed.write(file, file.relative_to(record.folder.path))
            return JobResult(job, "", Outcomes.of(held_out), archive.getvalue())
    except Exception as error:
        return JobResult(job, describe(error))


class Study:
    """Checks everything that can be checked before any run starts."""

    def __init__(
        self,
        experiment: Experiment,
        folder: Path,
        agents: Sequence[str],
        seeds: int,
        sweeps: Mapping[str, Sequence[str]],
        on_unused: Callable[[Unused], None] = warn,
    ) -> None:
        self.folder = folder
        self._stored = Plan.read(folder) if (folder / STUDY_FILE).exists() else None
        labels = [arm.label for arm in self._stored.arms] if self._stored else []
        toml = self._stored and self._stored.experiment_toml
        self._last_written = settings_in(toml) if toml else experiment.settings
        _, jobs = plan_study(experiment, agents, seeds, sweeps, labels)
        self._experiment = experiment.with_settings(self._shared_defaults(jobs, seeds))
        self.plan, self.jobs = plan_study(self._experiment, agents, seeds, sweeps, labels)
        arms = [self.jobs[first : first + seeds] for first in range(0, len(jobs), seeds)]
        self.missing = [job for job in self.jobs if not job.is_done(folder)]

        for unused in _unused_by_all([job.experiment for job in jobs[::seeds]], experiment):
            on_unused(unused)
        for first, *others in arms:
            Simulator(first.experiment.fight, first.experiment.settings, 1)
            agent = make_agent(make_task(first.experiment))
            tasks_of_stages(agent.task)
            if not all(job.is_done(folder) for job in (first, *others)):
                require_ability_to_learn(agent)
        make_folder(folder)
        if not is_unused(folder) and not self._stored:
            raise InputError(f"{folder} is not empty, and holds no study. Choose another folder.")
        self._require_same_study()

    def run(self, workers: int = -1, scheduler: str | None = None) -> Iterator[JobResult]:
        """Yields each missing run as it ends. Whatever fails, those before it are kept."""
        with locked(self.folder):
            mission, toml = self._experiment.mission, self.plan.experiment_toml
            write_experiment(self.folder, mission, toml, self._last_written)
            write_document(self.folder / STUDY_FILE, self.plan)
            if scheduler:
                results = run_on_cluster(_play, self.missing, workers, scheduler)
            else:
                results = run_locally(_play, self.missing, workers)
            for result in results:
                if not result.error:
                    _unpack(result.archive, self.folder / result.job.folder)
                yield result._replace(archive=b"")

    def _shared_defaults(self, jobs: list[Job], seeds: int) -> dict[str, Any]:
        """Arms are compared, so what is fitted to the budget is fitted once, for all of them.

        It is what the stored runs were given, or else what suits the arm with the least budget.
        """
        done = {job.label.rpartition(", seed")[0]: job for job in jobs if job.is_done(self.folder)}
        stored = [RunFolder(self.folder / job.folder).experiment().values for job in done.values()]
        values: dict[str, Any] = {}
        for job in jobs[::seeds]:
            fitted = fitted_to_budget(job.experiment).values
            for key in keys_fitted_to_budget(job.experiment):
                of_least_budget = max if key.endswith(".epochs") else min
                values[key] = of_least_budget(values.get(key, fitted[key]), fitted[key])
        for job, settings in zip(done.values(), stored, strict=True):
            values |= {key: settings[key] for key in keys_fitted_to_budget(job.experiment)}
        chosen = {key for job in jobs for key in job.experiment.origins.chosen}  # swept ones too
        return {key: values[key] for key in sorted(values.keys() - chosen)}

    def _require_same_study(self) -> None:
        """A study may grow, but what it holds already must belong to the new plan as it is."""
        planned = {self.folder / job.folder: job.experiment for job in self.jobs}
        for file in self.folder.glob("runs/*/*[0-9]/run.json"):
            run, experiment = RunFolder(file.parent), planned.get(file.parent)
            stored, manifest = run.experiment(), run.manifest()
            if experiment is None:
                cause = f"the run '{manifest.name}', which this command leaves out"
            elif stored.mission.digest != experiment.mission.digest:
                cause = "another mission"
            elif (
                replace(stored, user_agent=experiment.user_agent).effective_settings
                != experiment.effective_settings
            ):
                cause = "other settings"
            elif run.missing_code(manifest, experiment) or (
                len(manifest.code) != len(experiment.user_code)
            ):
                cause = "an earlier version of your code"
            else:
                continue
            raise InputError(
                f"{self.folder} holds a study with {cause}. Choose another folder, or to go on "
                f"with it, name its {EXPERIMENT_FILE} as the experiment."
            )


def _unused_by_all(arms: list[Experiment], base: Experiment) -> list[Unused]:
    """Of what was chosen for the whole study. --agents is meant to replace its agent."""
    first, *others = (unused_settings(arm, Use()) for arm in arms)
    chosen = base.origins.chosen - {"agent"}
    everywhere = chosen.intersection(*({unused.key for unused in each} for each in others))
    return [unused for unused in first if unused.key in everywhere]


def _unpack(archive: bytes, folder: Path) -> None:
    partial = folder.with_name(folder.name + PARTIAL_SUFFIX)
    shutil.rmtree(partial, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        packed.extractall(partial)
    move(partial, folder)
