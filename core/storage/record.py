"""All that there is to show of a run, whether it is training now or was read from its folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.storage.curves import Curves
from core.storage.folder import RunFolder, numbered_files
from core.storage.manifest import Manifest
from core.storage.policy import Policy, conditions_of
from core.storage.trajectory import Trajectory


class Replay(NamedTuple):
    load: Callable[[], Trajectory]
    size: int  # bytes on disk
    end_decisions: int  # the run's, when the episode ended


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
    metrics: pl.DataFrame  # `decisions`, and the scalars that were logged

    @classmethod
    def read(cls, folder: RunFolder, trusted: Sequence[UserClass] = ()) -> RunRecord:
        return read_run(folder, trusted)[0]

    def missing_code(self) -> str:
        """The options that would name again the user's code that this run was made with."""
        return self.folder.missing_code(self.manifest, self.experiment)


def read_run(
    folder: RunFolder, trusted: Sequence[UserClass] = ()
) -> tuple[RunRecord, pl.DataFrame]:
    """The run as of its last checkpoint, and its episodes."""
    manifest = folder.manifest()
    experiment, episodes = folder.experiment(trusted), folder.table(folder.episodes, manifest)
    policy = Policy.load(folder.policy) if folder.policy.exists() else None
    if policy and not _belongs(policy, manifest, experiment):
        raise InputError(f"{folder.policy} is the policy of another run. Put this run's own back.")
    spec = policy.about.task_spec if policy else manifest.task_spec
    record = RunRecord(
        folder,
        manifest,
        experiment,
        Curves.of(episodes, manifest.totals, experiment.settings.training.arenas),
        folder.table(folder.baselines, manifest),
        folder.table(folder.evaluations, manifest),
        policy,
        {at: partial(Policy.load, path) for at, path in numbered_files(folder.history).items()},
        stored_replays(folder, episodes, spec.action_names if spec else None),
        folder.scalars(manifest),
    )
    return record, episodes


def stored_replays(
    folder: RunFolder, episodes: pl.DataFrame, actions: tuple[str, ...] | None
) -> dict[int, Replay]:
    """Of those episodes. `actions` are the names of the run's, if known."""
    files = numbered_files(folder.replays)
    kept = episodes.filter(pl.col("episode").is_in(list(files))).sort("episode")
    return {
        episode: Replay(
            partial(_load_replay, files[episode], episode, actions), _size(files[episode]), end
        )
        for episode, end in kept.select("episode", "end_decisions").rows()
    }


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:  # the run is being trained, and has just dropped this replay
        return 0


def _load_replay(path: Path, episode: int, actions: tuple[str, ...] | None) -> Trajectory:
    trajectory = Trajectory.load(path, actions)
    if trajectory.episode != episode:
        raise InputError(f"{path} is the replay of episode {trajectory.episode}, not of {episode}.")
    return trajectory


def _belongs(policy: Policy, manifest: Manifest, experiment: Experiment) -> bool:
    then, now = policy.about.conditions, conditions_of(experiment)
    same_fight = all(then.get(key, now[key]) == now[key] for key in now.keys() - {"rules"})
    same_seed = policy.about.training.get("training.seed", manifest.seed) == manifest.seed
    return same_fight and same_seed and policy.about.agent == manifest.agent
