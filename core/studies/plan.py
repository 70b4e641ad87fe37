"""A study's folder, and `study.json`: the runs that it consists of."""

import itertools
import math
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.overrides import parse_assignments
from core.runs.storage import FORMAT, require_known_format

STUDY_FILE = "study.json"
MOST_RUNS = 10_000


class Arm(BaseModel):
    """One agent with one value of each swept setting."""

    label: str
    # Folders within the study's, a seed each. A study may come from anyone, so none may lead out.
    runs: list[Annotated[str, Field(pattern=r"^runs/[^/\\:]+/seed-[0-9]+$")]]


class Plan(BaseModel):
    format: int = FORMAT
    command: str  # that repeats the study, from its folder
    arms: list[Arm]

    @classmethod
    def read(cls, folder: Path) -> "Plan":
        try:
            plan = cls.model_validate_json((folder / STUDY_FILE).read_bytes())
        except (OSError, ValidationError):
            raise InputError(f"{folder / STUDY_FILE} is missing or damaged.") from None
        require_known_format(folder / STUDY_FILE, plan.format)
        return plan


class Job(NamedTuple):
    label: str
    experiment: Experiment
    folder: str  # within the study's

    def is_done(self, study: Path) -> bool:
        return (study / self.folder).exists()


def parse_sweeps(sweeps: Iterable[str]) -> dict[str, list[str]]:
    """`["mobs.count=3,10"]` as `{"mobs.count": ["3", "10"]}`."""
    parsed: dict[str, list[str]] = {}
    for sweep in sweeps:
        key, _, text = sweep.partition("=")
        if not (values := split_list(text)):
            raise InputError(f"'{sweep}' has no values. Write KEY=V1,V2, as in mobs.count=3,10.")
        parsed.setdefault(key.strip(), []).extend(values)
    return parsed


def split_list(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def plan_study(
    experiment: Experiment, agents: Sequence[str], seeds: int, sweeps: Mapping[str, Sequence[str]]
) -> tuple[Plan, list[Job]]:
    """Seeds count up from the experiment's own."""
    choices = [[f"{key}={value}" for value in values] for key, values in sweeps.items()]
    if len(agents) * seeds * math.prod(map(len, choices)) > MOST_RUNS:
        raise InputError(f"A study has at most {MOST_RUNS:,} runs. Sweep fewer values.")
    if not agents or {"agent", "training.seed"} & set(sweeps):
        raise InputError("Name the agents with --agents and count the seeds with --seeds.")
    arms, jobs = [], []
    first_seed = experiment.settings.training.seed
    for agent, *assignments in itertools.product(agents, *choices):
        variant = experiment.with_agent(agent).with_settings(parse_assignments(assignments))
        label = ", ".join([variant.agent_name, *assignments])
        folder = re.sub(r"[^\w.=+-]+", "_", label)
        runs = [
            Job(
                f"{label}, seed {seed}",
                variant.with_settings({"training.seed": seed}),
                f"runs/{folder}/seed-{seed}",
            )
            for seed in range(first_seed, first_seed + seeds)
        ]
        arms.append(Arm(label=label, runs=[job.folder for job in runs]))
        jobs += runs
    if len({job.folder for job in jobs}) < len(jobs):
        raise InputError("Two agents or swept values have the same name. Rename one.")

    words = ["zombie-arena", "study", "experiment.toml", "--out", "again", "--seeds", str(seeds)]
    words += ["--agents", ",".join(Path(agent).name for agent in agents)]
    words += ["--task", str(experiment.user_task)] if experiment.user_task else []
    for key, values in sweeps.items():
        words += ["--sweep", f"{key}={','.join(values)}"]
    return Plan(command=shlex.join(words), arms=arms), jobs
