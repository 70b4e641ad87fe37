"""Runs a study's jobs, here or on a Dask cluster.

A run takes its name in the study only once it is whole. A local worker trains beside that name,
where `watch` finds it. A cluster's worker sends its folder as bytes, so no disk need be shared.
"""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from core import api
from core.agents import make_agent
from core.errors import InputError, describe
from core.experiment.defaults import fitted_to_budget, keys_fitted_to_budget
from core.experiment.experiment import Experiment
from core.experiment.files import settings_in
from core.experiment.unused import Unused, Use, unused_settings, warn
from core.storage.experiment_files import write_experiment
from core.storage.files import PARTIAL_SUFFIX, make_folder, move, write_document
from core.storage.folder import EXPERIMENT_FILE, RunFolder
from core.storage.locks import is_unused, locked
from core.storage.outcomes import Outcomes
from core.studies.plan import STUDY_FILE, Plan, PlannedRun, plan_study
from core.studies.workers import run_locally, run_on_cluster
from core.tasks import make_task
from core.training.curriculum import tasks_of_stages
from core.training.vetting import require_ability_to_learn
from core.worlds.simulator.world import Simulator


class JobResult(NamedTuple):
    job: PlannedRun
    error: str = ""
    held_out: Outcomes | None = None
    archive: bytes = b""


def _play(job: PlannedRun, path: Path) -> JobResult:
    try:
        record = api.train(job.experiment, path, on_unused=lambda unused: None, name=job.label)
        held_out = api.evaluate(record.experiment, record.policy)
        record.folder.add_held_out(held_out)
        return JobResult(job, "", Outcomes.of(held_out))
    except Exception as error:
        return JobResult(job, describe(error))


def _play_here(study: Path, job: PlannedRun) -> JobResult:
    return _play(job, _under_way(study, job))


def _play_elsewhere(job: PlannedRun) -> JobResult:
    with tempfile.TemporaryDirectory(prefix="zombie-arena-") as scratch:
        result, archive = _play(job, run := Path(scratch, "run")), io.BytesIO()
        with zipfile.ZipFile(archive, "w") as packed:
            for file in () if result.error else run.rglob("*"):
                packed.write(file, file.relative_to(run))
    return result._replace(archive=archive.getvalue())


def _under_way(study: Path, job: PlannedRun) -> Path:
    return study / (job.folder + PARTIAL_SUFFIX)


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
            toml = self.plan.experiment_toml
            write_experiment(self.folder, self._experiment, self._last_written, toml)
            write_document(self.folder / STUDY_FILE, self.plan)
            self._remove_unfinished()
            if scheduler:
                results = run_on_cluster(_play_elsewhere, self.missing, workers, scheduler)
            else:
                here = partial(_play_here, self.folder.absolute())
                results = run_locally(here, self.missing, workers)
            try:
                for result in results:
                    if not result.error:
                        self._keep(result)
                    yield result._replace(archive=b"")
            finally:
                results.close()  # which stops the workers
                self._remove_unfinished()

    def _keep(self, result: JobResult) -> None:
        under_way = _under_way(self.folder, result.job)
        if result.archive:
            with zipfile.ZipFile(io.BytesIO(result.archive)) as packed:
                packed.extractall(under_way)
        move(under_way, self.folder / result.job.folder)

    def _remove_unfinished(self) -> None:
        for job in self.missing:
            if (under_way := _under_way(self.folder, job)).exists():
                shutil.rmtree(under_way, ignore_errors=True)
                with suppress(OSError):  # unless the arm has other runs
                    under_way.parent.rmdir()

    def _shared_defaults(self, jobs: list[PlannedRun], seeds: int) -> dict[str, Any]:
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
