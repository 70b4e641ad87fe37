"""A study's folder, and `study.json`: the runs that it consists of."""

import hashlib
import itertools
import math
import re
import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import choices_toml
from core.experiment.overrides import as_text, parse_assignments, setting_of
from core.experiment.settings import BUDGET_KEYS
from core.experiment.unused import Unused, Use, reasons_for_no_effect
from core.storage.files import read_document
from core.storage.folder import MISSION_FILE

STUDY_FILE = "study.json"
LONGEST_NAME = 240  # bytes; a file system allows 255
MOST_RUNS = 10_000
_ACTION_KEYS = {"task.actions", "task.controls"}  # each replaces the other
_SAME_NAME = "Two agents or swept values have the same name. Rename one."


class Arm(BaseModel):
    """One agent with one value of each swept setting."""

    label: str
    # Folders within the study's, a seed each. A study may come from anyone, so none may lead out.
    runs: list[Annotated[str, Field(pattern=r"^runs/[^/\\:]+/seed-[0-9]+$")]]


class Plan(BaseModel):
    command: str  # that repeats the study, from its folder
    arms: list[Arm]
    experiment_toml: str = ""  # as we wrote it beside this file; format 1 did not keep it

    @classmethod
    def read(cls, folder: Path) -> Plan:
        return read_document(folder / STUDY_FILE, "study", cls)


class PlannedRun(NamedTuple):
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
    """At the commas, except those inside [brackets] or {braces}, which make one value."""
    values, depth = [""], 0
    for character in text:
        depth += (character in "[{") - (character in "]}")
        if character == "," and depth <= 0:
            values.append("")
        else:
            values[-1] += character
    return list(dict.fromkeys(filter(None, map(str.strip, values))))


def plan_study(
    experiment: Experiment,
    agents: Sequence[str],
    seeds: int,
    sweeps: Mapping[str, Sequence[str]],
    stored_labels: Collection[str] = (),
) -> tuple[Plan, list[PlannedRun]]:
    """Seeds count up from the experiment's own. `stored_labels` are the arms it has already."""
    if len(agents) * seeds * math.prod(map(len, sweeps.values())) > MOST_RUNS:
        raise InputError(f"A study has at most {MOST_RUNS:,} runs. Sweep fewer values.")
    if not agents or {"agent", "training.seed"} & set(sweeps):
        raise InputError("Name the agents with --agents and count the seeds with --seeds.")
    _require_no_override_is_replaced(experiment, agents, sweeps)
    arms, jobs = [], []
    first_seed = experiment.settings.training.seed
    for label, variant in _variants(experiment, agents, sweeps, stored_labels).items():
        folder = _folder_name(label)
        runs = [
            PlannedRun(
                f"{label}, seed {seed}",
                variant.with_settings({"training.seed": seed}),
                f"runs/{folder}/seed-{seed}",
            )
            for seed in range(first_seed, first_seed + seeds)
        ]
        arms.append(Arm(label=label, runs=[job.folder for job in runs]))
        jobs += runs
    if len({job.folder.casefold() for job in jobs}) < len(jobs):
        raise InputError(_SAME_NAME)

    words = ["zombie-arena", "study", "experiment.toml", "--out", "again", "--seeds", str(seeds)]
    words += ["--agents", ",".join(Path(agent).name for agent in agents)]
    words += ["--task", str(experiment.user_task)] if experiment.user_task else []
    for key, values in sweeps.items():
        words += ["--sweep", f"{key}={','.join(values)}"]
    toml = choices_toml(experiment, MISSION_FILE)
    return Plan(command=shlex.join(words), arms=arms, experiment_toml=toml), jobs


def _require_no_override_is_replaced(
    experiment: Experiment, agents: Sequence[str], sweeps: Mapping[str, Sequence[str]]
) -> None:
    overridden, values = experiment.origins.overridden, experiment.values
    replaced = set(sweeps) | (set(BUDGET_KEYS) if "training.decisions" in sweeps else set())
    replaced |= _ACTION_KEYS if replaced & _ACTION_KEYS else set()
    replaced |= {"agent"} if experiment.settings.agent not in agents else set()
    for key in overridden:
        value = values.get(setting_of(key))
        if not replaced.isdisjoint({key, setting_of(key)}) and value is not None:
            raise InputError(
                f"--sweep or --agents would replace {setting_of(key)}={as_text(value)}. "
                "Leave one out."
            )


def _variants(
    experiment: Experiment,
    agents: Sequence[str],
    sweeps: Mapping[str, Sequence[str]],
    stored_labels: Collection[str],
) -> dict[str, Experiment]:
    """By label. An agent is swept only over the settings that have an effect on it."""
    variants: dict[str, Experiment] = {}
    effective: set[str] = set()
    reasons: dict[str, str] = {}
    bases = [experiment.with_agent(agent) for agent in agents]
    if len({base.agent_name for base in bases}) < len(bases):
        raise InputError(_SAME_NAME)
    for base, values in itertools.product(bases, itertools.product(*sweeps.values())):
        swept = parse_assignments(
            f"{key}={value}" for key, value in zip(sweeps, values, strict=True)
        )
        no_effect = reasons_for_no_effect(base.with_settings(swept), Use())
        effective |= swept.keys() - no_effect.keys()
        reasons |= no_effect
        if _label(base, swept) not in stored_labels:
            swept = {key: value for key, value in swept.items() if key not in no_effect}
        is_stored_apart = any(label.startswith(f"{base.agent_name}, ") for label in stored_labels)
        if swept or not (sweeps and is_stored_apart):  # format 1 swept every agent over everything
            variants[_label(base, swept)] = base.with_settings(swept)
    for key in sweeps:
        if key not in effective:
            raise InputError(f"{Unused(key, reasons[key])}. Sweep another setting.")
    return variants


def _folder_name(label: str) -> str:
    name = re.sub(r"[^\w.=+-]+", "_", label)
    if len(name.encode()) <= LONGEST_NAME:
        return name
    return f"{name[:50]}_{hashlib.sha256(label.encode()).hexdigest()[:12]}"


def _label(experiment: Experiment, swept: Mapping[str, object]) -> str:
    return ", ".join([experiment.agent_name, *(f"{key}={value}" for key, value in swept.items())])
