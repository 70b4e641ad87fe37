"""The `[task]` section, and the ways in which its lists and tables may be written."""

import itertools
import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer, TypeAdapter, ValidationError

from core.experiment.controls import ACTION_CONTROLS, checked_control, checked_value, parse_action
from core.experiment.section import Section, as_list, as_toml, setting
from core.kinds.mobs import CREATURES

TaskName = Literal["combat", "one-zombie", "boss-duel", "horde"]
GoalName = Literal["kill", "survive", "reach"]
ReflexName = Literal["attack", "pitch", "release", "face"]
if TYPE_CHECKING:
    MobName = str
else:
    MobName = Literal[CREATURES]

MOST_ACTIONS, MOST_EDGES = 4096, 100
# Those that replace what the task itself has.
CHOICE_KEYS = ("task.actions", "task.controls", "task.features", "task.bins")
_NUMBERS = TypeAdapter(list[float])


def _listed(value: Any) -> list[Any]:
    items = as_list(value)
    return list(items) if isinstance(items, list | tuple) else [items]


def _table(value: Any, example: str) -> dict[str, Any]:
    table = as_toml(value)
    if not (isinstance(table, dict) and table):
        raise ValueError(f"It should be a table such as {example}.")
    return table


def _require_a_choice(count: int) -> None:
    if not 2 <= count <= MOST_ACTIONS:
        raise ValueError(f"That makes {count:,} action(s); a task has from 2 to {MOST_ACTIONS:,}.")


def _as_actions(value: Any) -> list[str]:
    texts = _listed(value)
    if not all(isinstance(text, str) for text in texts):
        raise ValueError('It should be a list of texts, such as ["move 1", "move -1, turn 1"].')
    actions = list(map(parse_action, texts))
    _require_a_choice(len(actions))
    first_with: dict[object, int] = {}
    for index, action in enumerate(actions):
        held = frozenset(item for item in action.controls.items() if item[1])
        for mark in (held, action.label or held):
            if (first := first_with.setdefault(mark, index)) != index:
                raise ValueError(f"'{actions[first]}' and '{action}' are the same. Remove one.")
    return list(map(str, actions))


def _as_controls(value: Any) -> dict[str, list[float]]:
    controls: dict[str, list[float]] = {}
    for written, options in _table(value, "{move = [-1, 0, 1], jump = [0, 1]}").items():
        control = checked_control(written)
        values = [checked_value(control, option) for option in _listed(options)]
        if control in controls or len(set(values)) < max(1, len(values)):
            raise ValueError(f"Give {control} one list of different values.")
        controls[control] = values
    _require_a_choice(math.prod(map(len, controls.values())))
    return {name: controls[name] for name in ACTION_CONTROLS if name in controls}


def _as_names(value: Any) -> Any:
    names = _listed(value)
    if not (names and all(isinstance(name, str) for name in names)):
        raise ValueError('It should be a list of names, such as ["mob1_distance", "health"].')
    return [name.strip() for name in names]


def _as_edges(name: str, value: Any) -> list[float]:
    if isinstance(value, int | float) and not isinstance(value, bool):  # perhaps meant as a count
        raise ValueError(f"Give {name:.40} the edges between its bins as a list: [{value}].")
    items = [each.replace("−", "-") if isinstance(each, str) else each for each in _listed(value)]
    try:
        edges = _NUMBERS.validate_python(items)
    except ValidationError:
        edges = []
    are_numbers = all(map(math.isfinite, edges)) and bool not in map(type, items)
    if not (are_numbers and 1 <= len(edges) <= MOST_EDGES):
        raise ValueError(f"Give {name:.40} from 1 to {MOST_EDGES} numbers, such as [2, 3.5, 6].")
    if any(low >= high for low, high in itertools.pairwise(edges)):
        raise ValueError(f"The edges of {name:.40} must rise, and decimals take a point.")
    return edges


def _as_bins(value: Any) -> dict[str, list[float]]:
    table = _table(value, "{mob1_distance = [2, 3, 5]}")
    return {name.strip(): _as_edges(name, edges) for name, edges in table.items()}


# A whole one is written without its point.
Number = Annotated[
    float, PlainSerializer(lambda x: int(x) if x.is_integer() and abs(x) < 1e9 else x)
]
Actions = Annotated[list[str], BeforeValidator(_as_actions)]
ControlValues = Annotated[dict[str, list[Number]], BeforeValidator(_as_controls)]
ReflexNames = Annotated[list[ReflexName], BeforeValidator(as_list)]
FeatureNames = Annotated[list[str], BeforeValidator(_as_names)]
Bins = Annotated[dict[str, list[Number]], BeforeValidator(_as_bins)]


class TaskSettings(Section):
    """What the agent sees and may do. What is left unset is as the named task has it."""

    name: TaskName = setting("combat", "The built-in task that it starts from")
    goal: GoalName | None = setting(None, "What wins; unset, it is worked out from the mission")
    protect: MobName | None = setting(None, "The kind of mob whose death loses the fight")
    actions: Actions | None = setting(None, 'In Malmo\'s words, such as "move -1, strafe 1"')
    controls: ControlValues | None = setting(
        None, "Instead of actions, every combination: {move = [-1, 0, 1], jump = [0, 1]}"
    )
    reflexes: ReflexNames | None = setting(
        None, "What happens without the agent: attack, pitch, release, face"
    )
    features: FeatureNames | None = setting(None, "Names or groups from the catalogue")
    bins: Bins | None = setting(None, "The edges that cut each feature for a Q-table")
    decision_ticks: int = setting(2, "Ticks between decisions", ge=1, le=100)

    @property
    def chooses_actions(self) -> bool:
        return bool(self.actions or self.controls)

    @property
    def chooses_features(self) -> bool:
        return bool(self.features or self.bins)

    def without_choices(self) -> TaskSettings:
        return self.model_copy(update={key.removeprefix("task."): None for key in CHOICE_KEYS})


def is_in_group(feature: str, group: str) -> bool:
    """A group is the first part of several names, as `mob1` is of `mob1_distance`."""
    return feature.startswith(f"{group}_")
