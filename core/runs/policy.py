"""Policy files: arrays and a description, with nothing in them that runs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from core import rules
from core.agents import Agent, make_agent
from core.errors import InputError
from core.experiment.experiment import Experiment, is_user_code
from core.experiment.overrides import flatten
from core.records import Array, Arrays
from core.runs.folder import RunFolder
from core.runs.storage import read_arrays, write_arrays
from core.tasks import Task, make_task

LARGEST_POLICY = 64 * 2**20  # bytes
_CONDITION_SECTIONS = {"player", "mobs", "delay", "task", "rewards"}


class About(BaseModel):
    agent: str
    task: str
    features: list[str]
    actions: list[str]
    width: int | None = None  # of a network
    decisions: int = 0  # of training behind it
    rounds: float = 0.0  # the same per arena, by which schedules go
    conditions: dict[str, Any] = {}


def _conditions(experiment: Experiment) -> dict[str, Any]:
    fight = experiment.fight
    return flatten(experiment.settings.model_dump(include=_CONDITION_SECTIONS)) | {
        "rules": rules.VERSION,
        "arena.size": list(fight.arena.size) if fight.arena else None,
        "arena.difficulty": experiment.settings.arena.difficulty,
        "mobs.count": len(fight.mobs),
        "player.weapon": fight.weapon,
        "player.armour": list(fight.armour),
    }


def _holds_finite_numbers(array: Array) -> bool:
    return array.dtype.kind in "biuf" and bool(np.isfinite(array).all())


@dataclass(frozen=True, eq=False)
class Policy:
    about: About
    arrays: Arrays

    @classmethod
    def of(cls, agent: Agent, decisions: int, rounds: float) -> "Policy":
        task, experiment = agent.task, agent.task.experiment
        about = About(
            agent=experiment.agent_name,
            task=task.name,
            features=list(task.feature_names),
            actions=[action.name for action in task.actions],
            width=experiment.settings.dqn.width if experiment.agent_name == "dqn" else None,
            decisions=decisions,
            rounds=rounds,
            conditions=_conditions(experiment),
        )
        return cls(about, agent.policy())

    @classmethod
    def load(cls, path: Path | str) -> "Policy":
        """From a policy's file, or from a run's folder."""
        path = RunFolder(Path(path)).policy if Path(path).is_dir() else Path(path)
        about, arrays = read_arrays(path, "policy", LARGEST_POLICY)
        if not all(map(_holds_finite_numbers, arrays.values())):
            raise InputError(f"{path} holds values that are not finite numbers.")
        try:
            return cls(About.model_validate(about), arrays)
        except ValidationError:
            raise InputError(f"{path} does not say what it was trained for.") from None

    def save(self, path: Path) -> None:
        write_arrays(path, "policy", self.about.model_dump(), self.arrays)

    def fitted_to(self, experiment: Experiment) -> Experiment:
        """The experiment with this policy's kind of agent."""
        agent = self.about.agent
        if not is_user_code(agent):
            width = {"dqn.width": self.about.width} if self.about.width else {}
            return experiment.with_agent(agent).with_settings(width)
        if not experiment.user_agent or experiment.user_agent.name != agent.rpartition(":")[2]:
            raise InputError(
                f"The policy needs its own code. If you trust it, add --agent {agent}."
            )
        return experiment

    def agent_for(self, experiment: Experiment) -> Agent:
        task = make_task(self.fitted_to(experiment))
        self.require_fit(task)
        agent = make_agent(task)
        agent.adopt(self.arrays)
        return agent

    def require_fit(self, task: Task) -> None:
        about = self.about
        same = {
            "features": about.features == list(task.feature_names),
            "actions": about.actions == [action.name for action in task.actions],
        }
        if different := [what for what, is_same in same.items() if not is_same]:
            is_own = is_user_code(about.task)
            cure = f"add --task {about.task}" if is_own else f"use a {about.task} experiment"
            raise InputError(
                f"The policy is for the {about.task} task, whose {' and '.join(different)} differ "
                f"from those of {task.name}. To play it, {cure}."
            )

    def differences(self, experiment: Experiment) -> list[str]:
        """How the fight differs from the one that this policy was trained on."""
        then = self.about.conditions
        return [
            f"{key} was {then[key]} in training and is {value} here"
            for key, value in _conditions(experiment).items()
            if then.get(key, value) != value
        ]
