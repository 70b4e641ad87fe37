"""Policy files: arrays and a description, with nothing in them that runs."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from core import rules
from core.agents import Agent, make_agent
from core.agents.agent import copy_policy_arrays, policy_arrays_of
from core.errors import InputError
from core.experiment.experiment import Experiment, is_user_code
from core.experiment.learners import POLICY_SHAPE_KEYS
from core.experiment.overrides import is_agents_own
from core.experiment.roster import FIGURES, with_figures
from core.experiment.settings import VARIATION_KEYS
from core.experiment.task_settings import CHOICE_KEYS
from core.records import Array, Arrays
from core.saving import to_arrays
from core.storage.files import read_arrays, write_arrays
from core.storage.folder import RunFolder
from core.tasks import TASKS, Task, make_task
from core.tasks.spec import TaskSpec

LARGEST_POLICY = 64 * 2**20  # bytes
_TASK_PREFIX = "task."  # of the arrays that belong to the task
_CONDITION_SECTIONS = ("player.", "mobs.", "delay.", "task.", "rewards.")


class About(BaseModel):
    agent: str
    task: str
    task_spec: TaskSpec
    code: dict[str, str] = {}  # the digest of each of the user's classes, by FILE.py:Class
    task_makes_inputs: bool = False  # the user's task computes what the agent sees
    learns: bool = True
    decisions: int = Field(0, ge=0)  # of training in its own run
    # In that run and those that it began from. Schedules go by this.
    decisions_per_arena: float = Field(0.0, ge=0, allow_inf_nan=False)
    conditions: dict[str, Any] = {}  # of the fight
    training: dict[str, Any] = {}  # the settings of the learner and of training


def conditions_of(experiment: Experiment) -> dict[str, Any]:
    """All that makes one fight harder than another, or pays it differently."""
    fight, arena, gear = experiment.fight, experiment.settings.arena, experiment.fight.gear
    values, (fewest, most) = experiment.values.items(), fight.opponent_counts
    conditions = {key: value for key, value in values if key.startswith(_CONDITION_SECTIONS)} | {
        "rules": rules.VERSION,
        "arena.size": list(fight.arena.size) if fight.arena else None,
        "arena.blocks": None if fight.is_bare_floor else fight.terrain.digest[-8:],
        "arena.difficulty": arena.difficulty,
        "arena.time_limit": fight.time_limit_ms / 1000,
        "arena.random_start": fight.player_start is None,
        "mobs.count": most if fewest == most else [fewest, most],
        "mobs.kinds": sorted(kind.name for kind in fight.opposing_kinds),
        "mobs.bows": any(mob.has_bow for mob in fight.mobs) and fight.arrow_columns > 0,
        "player.weapon": gear.weapon,
        "player.arrows": gear.arrows,
        "player.shield": gear.shield,
        "player.armour": list(gear.armour),
        "task.goal": fight.goal.name,
    }
    if len(fight.opposing_kinds) == 1:  # so that to give a kind's own figure is no difference
        kind = with_figures(fight.opposing_kinds[0].name, experiment.settings.mobs)
        conditions |= {f"mobs.{name}": getattr(kind, name) for name in FIGURES}
    if fight.player_start:
        conditions["player.start"] = list(fight.player_start.pose)
    if starts := [list(mob.start.pose) for mob in fight.opponents if mob.start]:
        conditions["mobs.starts"] = starts
    else:
        conditions["arena.start_distance"] = arena.start_distance
    return conditions


def _training_of(experiment: Experiment) -> dict[str, Any]:
    sections = ("training.", "curriculum", f"{experiment.learner_section}.")
    values = experiment.values.items()
    return {k: v for k, v in values if k.startswith(sections) and k != "training.threads"}


def _holds_finite_numbers(array: Array) -> bool:
    return array.dtype.kind in "biuf" and bool(np.isfinite(array).all())


@dataclass(frozen=True, eq=False)
class Policy:
    about: About
    arrays: Arrays

    @classmethod
    def of(
        cls, agent: Agent, decisions: int, decisions_per_arena: float, run: Experiment | None = None
    ) -> Policy:
        """`run` is the experiment of the whole run, where the agent plays only a stage of it."""
        task, experiment = agent.task, run or agent.task.experiment
        about = About(
            agent=experiment.agent_name,
            task=task.name,
            task_spec=task.spec,
            code={str(code): code.digest for code in experiment.user_code},
            task_makes_inputs=task.overrides_inputs(),
            learns=agent.learns,
            decisions=decisions,
            decisions_per_arena=decisions_per_arena,
            conditions=conditions_of(experiment),
            training=_training_of(experiment),
        )
        own = to_arrays(policy_arrays_of(task, task.policy_arrays), _TASK_PREFIX)
        return cls(about, agent.policy() | own)

    @classmethod
    def load(cls, path: Path | str) -> Policy:
        """From a policy's file, or from a run's folder."""
        if (path := Path(path)).is_dir():
            RunFolder(path).require_own_learner()
            path = RunFolder(path).policy
        header, arrays = read_arrays(path, "policy", LARGEST_POLICY)
        try:
            policy = cls(About.model_validate(header), arrays)
        except ValidationError:
            raise InputError(f"{path} does not say what it was trained for.") from None
        if not policy.is_finite:
            raise InputError(f"{path} holds values that are not finite numbers.")
        folder = RunFolder(path.parent)
        if path == folder.policy and policy.about.task_spec.rewards is None:
            with suppress(InputError):
                return policy._completed_from(folder)
        return policy

    @property
    def is_finite(self) -> bool:
        return all(map(_holds_finite_numbers, self.arrays.values()))

    def has_arrays_of(self, other: Policy) -> bool:
        return self.arrays.keys() == other.arrays.keys() and all(
            np.array_equal(array, other.arrays[name]) for name, array in self.arrays.items()
        )

    def save(self, path: Path) -> None:
        write_arrays(path, "policy", self.about.model_dump(), self.arrays)

    def fitted_to(self, experiment: Experiment) -> Experiment:
        """The experiment with this policy's kind of agent, and the settings that shape it."""
        agent, experiment = self.about.agent, self._with_own_task(experiment)
        if is_user_code(agent):
            if not experiment.user_agent or experiment.user_agent.name != agent.rpartition(":")[2]:
                raise InputError(
                    f"The policy needs its own code. If you trust it, add --agent {agent}."
                )
            trained_with = self.about.training.items()
            return experiment.with_defaults({k: v for k, v in trained_with if is_agents_own(k)})
        own = self.fixed_settings()
        for key, value in own.items():
            if key in experiment.origins.overridden and experiment.values[key] != value:
                raise InputError(
                    f"The policy has {key}={value}, not {experiment.values[key]}. "
                    "Leave that option out, or begin without a policy."
                )
        return replace(experiment.adapted(own), user_agent=None)

    def _with_own_task(self, experiment: Experiment) -> Experiment:
        """The policy brings its task to a bare mission, and its `[task]` choices to any fight."""
        conditions = self.about.conditions
        name = conditions.get("task.name", self.about.task)
        own = {key: conditions.get(key) for key in CHOICE_KEYS}
        if not experiment.origins.chosen.isdisjoint(CHOICE_KEYS):
            own = {}
        if name not in TASKS or (experiment.origins.preset and not any(own.values())):
            return experiment
        reflexes = conditions.get("task.reflexes")
        if any(own.values()):  # its actions mean something else if they are held for longer
            own["task.decision_ticks"] = conditions["task.decision_ticks"]
        return experiment.with_defaults({"task.name": name, "task.reflexes": reflexes, **own})

    def fixed_settings(self) -> dict[str, Any]:
        """Those without which its arrays mean nothing."""
        if is_user_code(self.about.agent):
            return {}
        training = self.about.training.items()
        return {"agent": self.about.agent} | {k: v for k, v in training if k in POLICY_SHAPE_KEYS}

    def agent_for(self, experiment: Experiment) -> Agent:
        """A new agent, with a task of its own."""
        task = make_task(self.fitted_to(experiment))
        self._require_fit(task, ("features", "actions"))
        agent = make_agent(task)
        if agent.task.experiment.learner_settings.reads_bins:
            self._require_fit(task, ("bins",))
        self.load_into(agent)
        return agent

    def load_into(self, agent: Agent) -> None:
        agent.load_policy(self.arrays)
        of_task = {
            name.removeprefix(_TASK_PREFIX): array
            for name, array in self.arrays.items()
            if name.startswith(_TASK_PREFIX)
        }
        copy_policy_arrays(of_task, agent.task, agent.task.policy_arrays)

    def require_own_code(self, experiment: Experiment) -> None:
        """Refuse edited code, and other code where only its own gives its arrays meaning."""
        about = self.about
        if edited := self._edited_code(experiment):
            raise InputError(
                f"{edited[0]} has changed since the policy was trained with it. "
                "Name the copy in the policy's run instead."
            )
        needed = [("--agent", about.agent, experiment.user_agent)]
        needed += [("--task", about.task, experiment.user_task)] * about.task_makes_inputs
        for option, name, given in needed:
            if name in about.code and not (given and given.has_digest(about.code[name])):
                raise InputError(
                    f"The policy needs its own code. If you trust it, add {option} {name}, "
                    "of which its run holds a copy."
                )

    def differences(self, experiment: Experiment) -> list[str]:
        """How the fight differs from the one that this policy was trained on."""
        then = dict(self.about.conditions)
        # What it brings with it may make the fight easier, so whoever marks it must be told.
        brings_choices = any(map(then.get, CHOICE_KEYS))
        now = conditions_of(experiment if brings_choices else self._with_own_task(experiment))
        if experiment.user_task or is_user_code(self.about.task):
            then["task"], now["task"] = self.about.task, str(experiment.user_task or "built in")
        return [
            f"{key} was {then[key]!s:.80} in training and is {value!s:.80} here"
            for key, value in now.items()
            if then.get(key, value) != value and key not in VARIATION_KEYS
        ] + [f"{name} has changed since training" for name in self._edited_code(experiment)]

    def _edited_code(self, experiment: Experiment) -> list[str]:
        own = self.about.code
        codes = [code for code in experiment.user_code if str(code) in own]
        return [str(code) for code in codes if not code.has_digest(own[str(code)])]

    def _require_fit(self, other: Task, parts: tuple[str, ...]) -> None:
        about, task, spec, experiment = self.about, other.name, other.spec, other.experiment
        conflicts = about.task_spec.conflicts(spec)
        cut_then, cut_now = about.conditions.get("task.bins"), experiment.task_settings.bins
        if about.agent == "sarsa" and {*(cut_then or ())} != {*(cut_now or ())}:
            conflicts.append("bins")  # it is linear in the others, whatever their usual edges
        if different := [part for part in parts if part in conflicts]:
            then, now = about.task_spec.all_reflexes, spec.all_reflexes
            if experiment.task_settings != experiment.task_settings.without_choices():
                cure = "name its run's experiment.toml, or leave those keys of [task] out"
            elif about.task == task and then != now:
                cure = f"set task.reflexes=[{','.join(then)}]"
            elif about.task == task == "combat":
                cure = "choose a fight with the same gear, ground and goal"
            elif not is_user_code(about.task):
                cure = f"use a {about.task} experiment, without --task"
            elif about.task == task:
                cure = "name the copy of that file in the policy's run"
            else:
                cure = f"add --task {about.task}"
            here = "those" if task == about.task else f"those of {task}"
            raise InputError(
                f"The policy is for the {about.task} task, whose {' and '.join(different)} differ "
                f"from {here} here. To play it, {cure}."
            )

    def _completed_from(self, folder: RunFolder) -> Policy:
        """A policy of format 1 says less about its training than the run around it does."""
        manifest, about = folder.manifest(), self.about
        experiment = folder.experiment()
        conditions = conditions_of(experiment) | {"rules": about.conditions.get("rules")}
        if manifest.agent != about.agent or not about.conditions.items() <= conditions.items():
            return self
        known = {"code": manifest.digests, "conditions": conditions}
        training = _training_of(experiment) | about.training
        return Policy(about.model_copy(update=known | {"training": training}), self.arrays)
