"""All that there is to show of a run, whether it is training now or was read from its folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import polars as pl

from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.runs.curves import METRICS, Curves
from core.runs.episodes import read_csv
from core.runs.film import Film
from core.runs.folder import RunFolder, numbered_files
from core.runs.manifest import Manifest
from core.runs.policy import Policy

EVALUATION_COLUMNS = pl.Schema(
    {"episode": pl.Int64, "decisions": pl.Int64, "seconds": pl.Float64}
    | dict.fromkeys(METRICS, pl.Float64)
)


class Replay(NamedTuple):
    load: Callable[[], Film]
    size: int = 0  # bytes on disk


@dataclass(frozen=True, eq=False)
class RunRecord:
    folder: RunFolder
    manifest: Manifest
    experiment: Experiment
    curves: Curves
    baselines: pl.DataFrame  # episodes of the random agent and of people
    evaluations: pl.DataFrame  # a row of mean metrics for each greedy evaluation
    policy: Policy | None  # the best
    history: Mapping[int, Callable[[], Policy]]  # by decisions
    replays: Mapping[int, Replay]  # by episode

    @classmethod
    def read(
        cls,
        folder: RunFolder,
        trusted: Sequence[UserClass] = (),
        episodes: pl.DataFrame | None = None,
    ) -> "RunRecord":
        """Give `episodes` if they have been read already."""
        return cls(
            folder,
            folder.manifest(),
            folder.experiment(trusted),
            Curves.of(read_csv(folder.episodes) if episodes is None else episodes),
            read_csv(folder.baselines),
            read_csv(folder.evaluations, EVALUATION_COLUMNS),
            Policy.load(folder.policy) if folder.policy.exists() else None,
            {at: partial(Policy.load, path) for at, path in numbered_files(folder.history).items()},
            stored_replays(folder),
        )

    def missing_code(self) -> str:
        """The options that would name again the user's code that this run was made with."""
        return missing_code(self.manifest, self.experiment)


def missing_code(manifest: Manifest, experiment: Experiment) -> str:
    options = []
    if manifest.agent != experiment.agent_name:
        options.append(f"--agent {manifest.agent}")
    if manifest.user_task and not experiment.user_task:
        options.append(f"--task {manifest.user_task}")
    return " ".join(options)


def require_code(folder: RunFolder, experiment: Experiment) -> None:
    if options := missing_code(folder.manifest(), experiment):
        raise InputError(f"{folder.path} needs its own code. If you trust it, add {options}.")


def stored_replays(folder: RunFolder) -> dict[int, Replay]:
    return {
        episode: Replay(partial(Film.load, path), path.stat().st_size)
        for episode, path in numbered_files(folder.replays).items()
    }
