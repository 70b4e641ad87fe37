"""`run.json`: what a run is, and how far it has come."""

import platform
import shlex
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel, Field

from core import VERSION, rules
from core.experiment.experiment import Experiment, Origins, is_user_code
from core.storage.outcomes import Outcomes
from core.storage.tables import Fingerprint
from core.tasks.spec import TaskSpec

TASK_FOLDER = "task"
_LIBRARIES = ("numpy", "numba", "scikit-learn")


@cache
def _versions() -> dict[str, str]:
    ours = {"zombie-arena": VERSION, "python": platform.python_version()}
    return ours | {name: version(name) for name in _LIBRARIES}


class Totals(BaseModel):
    episodes: int = 0  # finished
    decisions: int = 0
    ticks: int = 0
    seconds: float = 0.0


class Change(Totals):
    """A setting that was changed while the run went on, and when. None follows the schedule."""

    key: Literal["epsilon", "learning_rate"]
    value: float | None = Field(ge=0, le=1)
    mid_episode: bool = False  # an episode's first choice adds nothing to `decisions`

    @property
    def label(self) -> str:
        symbol = {"epsilon": "ε", "learning_rate": "α"}[self.key]
        return f"{symbol} on schedule" if self.value is None else f"{symbol} = {self.value:g}"


class StageEnd(Totals):
    """Where a stage of the curriculum gave way to the next."""

    last_episode: int


class Manifest(BaseModel):
    name: str
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    experiment: str
    agent: str
    user_task: str | None = None
    code: list[str] = []  # the digests of the user's agent and task, in that order
    minecraft: list[str] = []  # the games' addresses; none in the simulator
    is_outside: bool = False  # a Recorder wrote it, so it has no policy and no checkpoint
    from_policy: bool = False  # it began from start.npz
    # Format 1 began the schedules where the first policy had left them, and not as `settings` say.
    schedule_has_head_start: bool = False
    seed: int
    settings: dict[str, Any]  # as they ran
    origins: Origins = Origins()
    mission_digest: str | None = None
    task_spec: TaskSpec | None = None
    versions: dict[str, str] = Field(default_factory=_versions)
    rules_version: int = 1  # of the rules under which it began
    changes: list[Change] = []
    stage_ends: list[StageEnd] = []
    # Near a budget in episodes, arenas stop beginning new ones, which changes what is learned. So
    # `repeat` needs each budget that the run has had, by the decision at which it was replaced.
    earlier_episode_limits: dict[int, int | None] = {}
    totals: Totals = Totals()
    outcomes: Outcomes | None = None  # of the training episodes
    best_win_rate: float | None = None
    best_outcomes: Outcomes | None = None  # of the saved policy's greedy evaluation
    finished: bool = False
    tables: dict[str, Fingerprint] = {}  # of the CSV files, by name

    @classmethod
    def of(cls, experiment: Experiment, task_spec: TaskSpec, name: str) -> Manifest:
        return cls(
            name=name,
            experiment=experiment.name,
            agent=experiment.agent_name,
            user_task=str(experiment.user_task) if experiment.user_task else None,
            code=[code.digest for code in experiment.user_code],
            seed=experiment.settings.training.seed,
            settings=experiment.settings.model_dump(),
            origins=experiment.origins,
            mission_digest=experiment.mission.digest,
            task_spec=task_spec,
            rules_version=rules.VERSION,
        )

    @property
    def world(self) -> str:
        return "minecraft" if self.minecraft else "simulator"

    @property
    def stages_left(self) -> int:
        """Of its curriculum, with the one that is on."""
        return len(self.settings.get("curriculum") or ()) - len(self.stage_ends)

    @property
    def marks(self) -> list[tuple[Totals, str]]:
        """What the plots mark: where each stage began, and changes by hand."""
        starts = [StageEnd(last_episode=0), *self.stage_ends]
        names = [f"stage {number}" for number in range(1, len(starts))]
        names.append(f"stage {len(starts)}" if self.stages_left else "full fight")
        stages = zip(starts, names, strict=True) if self.settings.get("curriculum") else ()
        return [*stages, *((change, change.label) for change in self.changes)]

    def stage_of(self, episode: int) -> int:
        """From 0, for a training episode."""
        return sum(episode > end.last_episode for end in self.stage_ends)

    @property
    def digests(self) -> dict[str, str]:
        """Of the user's code, by FILE.py:Class."""
        names = [name for name in (self.agent, self.user_task or "") if is_user_code(name)]
        return dict(zip(names, self.code, strict=False))

    @property
    def best_result(self) -> str:
        """How the saved policy did in the evaluation that chose it; empty if there was none."""
        if self.best_outcomes:
            return f"{self.best_outcomes} in {self.best_outcomes.episodes:,} greedy episodes"
        return "" if self.best_win_rate is None else f"{self.best_win_rate:.0%} greedy wins"

    @property
    def task_folder(self) -> str:
        """Where in the run the task's copy lies. Apart, if it would replace the agent's."""
        names = {name.rpartition(":")[0].casefold() for name in (self.agent, self.user_task or "")}
        two_files = len(set(self.code)) == 2
        return f"{TASK_FOLDER}/" if two_files and len(names) == 1 else ""

    def follow_budget(self, before: int | None, now: int | None, decisions: int) -> None:
        """Note that the limit on episodes has gone from `before` to `now`."""
        if before != now:
            self.earlier_episode_limits = self.earlier_episode_limits | {
                decisions: self.earlier_episode_limits.get(decisions, before)
            }

    def commands(self) -> list[str]:
        """From the run's folder: one that trains with its settings, and one that checks it."""
        if self.is_outside:
            return []
        code = ["--agent", self.agent] if is_user_code(self.agent) else []
        code += ["--task", self.task_folder + self.user_task] if self.user_task else []
        train = ["zombie-arena", "train", "experiment.toml", "--out", "again", *code]
        train += ["--policy", "start.npz"] if self.from_policy else []
        train += [word for game in self.minecraft for word in ("--minecraft", game)]
        checks = [] if self.minecraft else [["zombie-arena", "repeat", ".", *code]]
        return [shlex.join(words) for words in (train, *checks)]
