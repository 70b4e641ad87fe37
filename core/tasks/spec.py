"""A task's description as one value, which is stored with each run and policy."""

import itertools
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from pydantic import BaseModel
from pydantic.dataclasses import dataclass

from core.experiment.controls import ACTION_CONTROLS, RATES, can_be
from core.experiment.task_settings import ReflexName
from core.kinds.items import HOTBAR_SLOTS

REFLEXES = get_args(ReflexName)


class Action(BaseModel, frozen=True):
    """A name, and the controls that it holds: `Action("back left", move=-1, strafe=-1)`."""

    name: str
    controls: dict[str, float] | None  # those that are not 0; None if a file of format 1 names it

    def __init__(self, name: str, **controls: Any) -> None:
        # pydantic passes the field itself when it reads a stored action.
        held = controls.get("controls", {key: value for key, value in controls.items() if value})
        super().__init__(name=name, controls=held)

    def __getitem__(self, control: str) -> float:
        return (self.controls or {}).get(control, 0.0)


@dataclass(frozen=True)
class Axis:
    """Cuts one feature into the bins of a Q-table."""

    feature: str
    title: str
    edges: tuple[float, ...]
    labels: tuple[str, ...]  # one more than `edges`

    @classmethod
    def of(cls, feature: str, edges: Sequence[float], title: str = "") -> Axis:
        """With labels made from the edges. A value on an edge lies in the bin above it."""
        texts = [f"{edge:g}".replace("-", "−") for edge in edges]
        dash = "…" if min(edges) < 0 else "–"
        between = (dash.join(ends) for ends in itertools.pairwise(texts))
        labels = (f"< {texts[0]}", *between, f"≥ {texts[-1]}")
        return cls(feature, title or feature, tuple(edges), labels)


class TaskSpec(BaseModel, frozen=True):
    """None stands for what a file of format 1 does not say."""

    actions: tuple[Action, ...]
    features: dict[str, float | None]  # in order, each with its usual size
    axes: tuple[Axis, ...] | None = None
    faces_mob: bool | None = None  # a reflex turns the player to the nearest mob
    reflexes: tuple[str, ...] = ("attack",)  # the others
    rewards: dict[str, float] | None = None  # the weight of each term

    @property
    def action_names(self) -> tuple[str, ...]:
        return tuple(action.name for action in self.actions)

    @property
    def all_reflexes(self) -> tuple[str, ...]:
        """As `task.reflexes` names them."""
        return (*self.reflexes, *["face"] * bool(self.faces_mob))

    def contradiction(self) -> str:
        """What is wrong with the description; empty if nothing is."""
        held = {
            name: value
            for action in self.actions
            for name, value in (action.controls or {}).items()
        }
        if unknown := sorted(held.keys() - {*ACTION_CONTROLS}):
            return f"There is no control '{unknown[0]}'. Use {', '.join(ACTION_CONTROLS)}."
        if not self.actions or not all(
            can_be(name, action[name]) for action in self.actions for name in held
        ):
            return (
                f"It needs actions, with {', '.join(RATES)} between -1 and 1, hotbar from 1 to "
                f"{HOTBAR_SLOTS}, and every other control 0 or 1."
            )
        if unknown := sorted({*self.reflexes} - {*REFLEXES}):
            return f"There is no reflex '{unknown[0]}'. Use {', '.join(REFLEXES)}."
        if "pitch" in held and "pitch" in self.reflexes:
            return "Its actions choose the pitch, so take that out of its reflexes."
        if not all(size and 0 < size < np.inf for size in self.features.values()):
            return "Every size in feature_sizes must be above 0."
        for axis in self.axes or ():
            if axis.feature not in self.features:
                return f"It has an axis for '{axis.feature}', but no such feature."
            if len(axis.labels) != len(axis.edges) + 1 or sorted(axis.edges) != list(axis.edges):
                return f"The axis for '{axis.feature}' needs rising edges, and one more label."
        return ""

    def conflicts(self, other: TaskSpec) -> list[str]:
        """The parts that differ so that a policy's numbers would mean something else in `other`."""
        same_features = list(self.features) == list(other.features) and all(
            size in (None, other.features[name]) for name, size in self.features.items()
        )
        same_actions = self.action_names == other.action_names and all(
            ours.controls in (None, theirs.controls)
            for ours, theirs in zip(self.actions, other.actions, strict=True)
        )
        same = {
            "features": same_features,
            "actions": same_actions
            and self.faces_mob in (None, other.faces_mob)
            and self.reflexes == other.reflexes,
            "bins": self.axes is None or self._bins() == other._bins(),
        }
        return [part for part, is_same in same.items() if not is_same]

    def _bins(self) -> list[tuple[str, tuple[float, ...]]]:
        return [(axis.feature, axis.edges) for axis in self.axes or ()]
