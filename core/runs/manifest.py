"""`run.json`: what a run is, and how far it has come."""

import platform
import shlex
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel, Field

from core import VERSION
from core.experiment.experiment import Experiment, is_user_code
from core.runs.storage import FORMAT

_LIBRARIES = ("numpy", "numba", "scikit-learn")


@cache
def _versions() -> dict[str, str]:
    ours = {"zombie-arena": VERSION, "python": platform.python_version()}
    return ours | {name: version(name) for name in _LIBRARIES}


class Totals(BaseModel):
    episodes: int = 0  # in episodes.csv
    decisions: int = 0
    ticks: int = 0
    seconds: float = 0.0


class Change(Totals):
    """A setting that was changed while the run went on, and when. None follows the schedule."""

    key: str
    value: float | None

    @property
    def label(self) -> str:
        symbol = {"epsilon": "ε", "learning_rate": "α"}.get(self.key, self.key)
        return f"{symbol} on schedule" if self.value is None else f"{symbol} = {self.value:g}"


class Manifest(BaseModel):
    format: int = FORMAT
    name: str
    created: datetime = Field(default_factory=lambda: datetime.now().astimezone())
    experiment: str
    agent: str
    user_task: str | None = None
    code: list[str] = []  # the SHA-256 of the user's files
    minecraft: list[str] = []  # the games' addresses; none in the simulator
    from_policy: bool = False  # it began from start.npz
    seed: int
    settings: dict[str, Any]
    versions: dict[str, str] = Field(default_factory=_versions)
    changes: list[Change] = []
    totals: Totals = Totals()
    best_win_rate: float | None = None
    finished: bool = False

    @classmethod
    def of(cls, experiment: Experiment, name: str) -> "Manifest":
        return cls(
            name=name,
            experiment=experiment.name,
            agent=experiment.agent_name,
            user_task=str(experiment.user_task) if experiment.user_task else None,
            code=[code.digest for code in experiment.user_code],
            seed=experiment.settings.training.seed,
            settings=experiment.settings.model_dump(),
        )

    def command(self, experiment_file: str) -> str:
        """The command that repeats the run, but for changes made by hand."""
        words = ["zombie-arena", "train", experiment_file, "--out", "again"]
        words += ["--agent", self.agent] if is_user_code(self.agent) else []
        words += ["--task", self.user_task] if self.user_task else []
        words += ["--policy", "start.npz"] if self.from_policy else []
        return shlex.join(
            words + [word for game in self.minecraft for word in ("--minecraft", game)]
        )
