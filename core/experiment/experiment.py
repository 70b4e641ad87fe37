"""One validated experiment: its settings, its mission, and the fight they add up to."""

import codecs
import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from core import rules
from core.errors import InputError
from core.experiment.fight import Fight, resolve_fight
from core.experiment.learners import LEARNER_SECTIONS, SECTION_OF, LearnerSettings
from core.experiment.mission import Mission
from core.experiment.overrides import apply_overrides, setting_of
from core.experiment.section import flatten
from core.experiment.settings import Settings
from core.experiment.task_settings import TaskSettings
from core.kinds.mobs import MOBS
from core.records import Array


def is_user_code(name: str) -> bool:
    """Whether an agent's or task's name points at a file, and not at one of ours."""
    return ".py" in name


@dataclass(frozen=True)
class UserClass:
    """A class in a user's file. Only the user names one: never a run, policy or TOML file."""

    path: Path
    name: str
    source: bytes = field(repr=False)  # read once, so that a study can send it to other machines

    @classmethod
    def named(cls, reference: str) -> UserClass:
        """From `FILE.py:Class`."""
        file, _, name = reference.rpartition(":")
        if not file.endswith(".py") or not name.isidentifier():
            raise InputError(f"'{reference}' is not of the form FILE.py:Class.")
        path = Path(file).expanduser().absolute()
        try:
            return cls(path, name, path.read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error

    def read_again(self) -> UserClass:
        return self.named(f"{self.path}:{self.name}")

    @property
    def digest(self) -> str:
        """The SHA-256 of the source, whichever line ends and byte-order mark an editor gave it."""
        plain = self.source.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        return hashlib.sha256(plain).hexdigest()

    def has_digest(self, digest: str) -> bool:
        """Format 1 has the digest of the bytes as they were."""
        return digest in (self.digest, hashlib.sha256(self.source).hexdigest())

    def __str__(self) -> str:
        return f"{self.path.name}:{self.name}"


class Origins(BaseModel, frozen=True):
    """Where an experiment's settings came from. Those that nobody chose may be fitted to a run."""

    preset: str | None = None
    file: dict[str, Any] = {}  # what the user's own TOML file said
    overridden: tuple[str, ...] = ()  # the keys given on the command line, in a form or in Python

    @property
    def chosen(self) -> set[str]:
        return {*self.file, *self.overridden, *map(setting_of, self.overridden)}


@dataclass(frozen=True)
class Experiment:
    name: str
    settings: Settings
    mission: Mission
    user_agent: UserClass | None = None
    user_task: UserClass | None = None
    origins: Origins = field(default=Origins(), compare=False)
    fight: Fight = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fight", resolve_fight(self.mission, self.settings))

    @property
    def agent_name(self) -> str:
        return str(self.user_agent or self.settings.agent)

    @property
    def learner_section(self) -> str | None:
        """The section of the settings that the agent reads. A baseline has none."""
        return "custom" if self.user_agent else SECTION_OF.get(self.settings.agent)

    @property
    def learner_settings(self) -> LearnerSettings:
        settings: LearnerSettings = getattr(self.settings, self.learner_section or "custom")
        return settings

    @property
    def task_settings(self) -> TaskSettings:
        """Those in force. The scripted fighter keeps the actions and features of its script."""
        task = self.settings.task
        return task.without_choices() if self.agent_name == "scripted" else task

    @property
    def values(self) -> dict[str, Any]:
        """Every setting by its dotted key."""
        return flatten(self.settings.model_dump())

    @property
    def effective_settings(self) -> dict[str, Any]:
        """Those in force, by section, but for other learners' and the count of threads."""
        others = set(LEARNER_SECTIONS) - {self.learner_section}
        sections = self.settings.in_force()
        sections["training"].pop("threads", None)
        return {name: each for name, each in sections.items() if name not in others}

    @property
    def ms_per_tick(self) -> int:
        """In the game."""
        return self.settings.minecraft.ms_per_tick or self.mission.ms_per_tick

    @property
    def notes(self) -> tuple[str, ...]:
        """All that is changed or left out of the mission, in sentences."""
        task, speed = self.settings.task.name, self.fight.turn_speed
        turns_freely = task == "combat" or self.task_settings.chooses_actions
        if turns_freely or speed <= rules.TURN_DEGREES_PER_SECOND:
            return self.fight.notes
        usual = f"The {task} task turns at {rules.TURN_DEGREES_PER_SECOND} degrees a second"
        return (*self.fight.notes, f"{usual}, though turnSpeedDegs allows {speed:g}.")

    @cached_property
    def full_health(self) -> Array:
        """An opponent's, by the number of its kind."""
        chosen = self.settings.mobs.health
        return np.full(len(MOBS), chosen) if chosen else np.maximum(MOBS["health"], 1)

    @property
    def user_code(self) -> list[UserClass]:
        return [code for code in (self.user_agent, self.user_task) if code]

    def with_settings(
        self, overrides: Mapping[str, Any], mission: Mission | None = None
    ) -> Experiment:
        """A copy with changes such as `{"mobs.count": 10}`, and perhaps another mission."""
        overridden = tuple(dict.fromkeys([*self.origins.overridden, *overrides]))
        origins = self.origins.model_copy(update={"overridden": overridden})
        settings = apply_overrides(self.settings, overrides)
        return replace(self, settings=settings, mission=mission or self.mission, origins=origins)

    def adapted(self, values: Mapping[str, Any]) -> Experiment:
        """A copy with changes that are ours, and so do not count as chosen."""
        return replace(self, settings=apply_overrides(self.settings, values))

    def with_defaults(self, values: Mapping[str, Any]) -> Experiment:
        """A copy with those of the changes that touch nothing chosen."""
        chosen = self.origins.chosen
        return self.adapted({key: value for key, value in values.items() if key not in chosen})

    def without_choices(self, keys: Collection[str]) -> Experiment:
        """A copy in which these settings keep their values, but no longer count as chosen."""
        origins = Origins(
            preset=self.origins.preset,
            file={key: value for key, value in self.origins.file.items() if key not in keys},
            overridden=tuple(key for key in self.origins.overridden if key not in keys),
        )
        return replace(self, origins=origins)

    def with_agent(self, agent: str) -> Experiment:
        """A copy played by a built-in agent, or by `FILE.py:Class`."""
        if is_user_code(agent):
            return replace(self, user_agent=UserClass.named(agent))
        return replace(self.with_settings({"agent": agent}), user_agent=None)

    def with_code_read_again(self) -> Experiment:
        agent, task = (code and code.read_again() for code in (self.user_agent, self.user_task))
        return replace(self, user_agent=agent, user_task=task)

    def with_task(self, task: str) -> Experiment:
        """A copy with the features and rewards of `FILE.py:Class`."""
        return replace(self, user_task=UserClass.named(task))
