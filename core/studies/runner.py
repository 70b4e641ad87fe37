"""Runs a study's jobs through joblib, here or on a Dask cluster.

A worker trains in a temporary folder and sends it back as bytes, so no disk need be shared.
"""

import io
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import NamedTuple

from joblib import Parallel, delayed

from core import api
from core.agents import make_agent
from core.errors import InputError, RunError, describe
from core.experiment.experiment import Experiment
from core.runs.curves import metric_means
from core.runs.episodes import csv_bytes
from core.runs.folder import RunFolder, write_experiment
from core.runs.locks import is_unused, locked
from core.runs.storage import PARTIAL_SUFFIX, make_folder, move, write_text
from core.studies.plan import STUDY_FILE, Job, plan_study
from core.studies.workers import cluster, local_workers
from core.tasks import make_task
from core.worlds.simulator.world import Simulator


class Outcome(NamedTuple):
    job: Job
    error: str = ""
    win_rate: float | None = None  # held out
    archive: bytes = b""


def _play(job: Job) -> Outcome:
    try:
        with tempfile.TemporaryDirectory(prefix="zombie-arena-") as scratch:
            record = api.train(job.experiment, Path(scratch, "run"))
            held_out = api.evaluate(job.experiment, record.policy)
            record.folder.held_out.write_bytes(csv_bytes(held_out))
            record.folder.rename(job.label)
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as packed:
                for file in record.folder.path.rglob("*"):
                    packed.write(file, file.relative_to(record.folder.path))
            return Outcome(
                job, "", round(metric_means(held_out)["wins"] / 100, 6), archive.getvalue()
            )
    except Exception as error:
        return Outcome(job, describe(error))


class Study:
    """Checks everything that can be checked before any run starts."""

    def __init__(
        self,
        experiment: Experiment,
        folder: Path,
        agents: Sequence[str],
        seeds: int,
        sweeps: Mapping[str, Sequence[str]],
    ) -> None:
        self._experiment, self.folder = experiment, folder
        self.plan, self.jobs = plan_study(experiment, agents, seeds, sweeps)
        for job in self.jobs[::seeds]:
            Simulator(job.experiment.fight, job.experiment.settings, 1)
            make_agent(make_task(job.experiment))
        make_folder(folder)
        if not is_unused(folder) and not (folder / STUDY_FILE).exists():
            raise InputError(f"{folder} is not empty, and holds no study. Choose another folder.")
        self.missing = [job for job in self.jobs if not job.is_done(folder)]
        self._require_same_study()

    def _require_same_study(self) -> None:
        """A study may grow, but what it holds already must belong to the new plan as it is."""
        planned = {self.folder / job.folder: job.experiment for job in self.jobs}
        for file in self.folder.glob("runs/*/*[0-9]/run.json"):
            run, experiment = RunFolder(file.parent), planned.get(file.parent)
            stored, manifest = run.experiment(), run.manifest()
            if experiment is None:
                cause = f"the run '{manifest.name}', which this command leaves out"
            elif (stored.settings, stored.mission) != (experiment.settings, experiment.mission):
                cause = "other settings"
            elif manifest.code != [code.digest for code in experiment.user_code]:
                cause = "an earlier version of your code"
            else:
                continue
            raise InputError(f"{self.folder} holds a study with {cause}. Choose another folder.")

    def run(self, workers: int = -1, scheduler: str | None = None) -> Iterator[Outcome]:
        """Yields each missing run as it ends. Whatever fails, those before it are kept."""
        with (
            locked(self.folder),
            cluster(scheduler, workers) if scheduler else local_workers(workers),
        ):
            write_text(self.folder / STUDY_FILE, self.plan.model_dump_json(indent=2) + "\n")
            write_experiment(self.folder, self._experiment)
            parallel = Parallel(return_as="generator_unordered", batch_size=1)
            try:
                for outcome in parallel(map(delayed(_play), self.missing)):
                    if not outcome.error:
                        _unpack(outcome.archive, self.folder / outcome.job.folder)
                    yield outcome._replace(archive=b"")
            except BrokenExecutor as error:
                raise RunError(
                    "A worker was killed. Repeat the command to finish the study."
                ) from error


def _unpack(archive: bytes, folder: Path) -> None:
    partial = folder.with_name(folder.name + PARTIAL_SUFFIX)
    shutil.rmtree(partial, ignore_errors=True)
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        packed.extractall(partial)
    move(partial, folder)
