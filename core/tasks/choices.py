"""Puts the actions, reflexes, features and bins of `[task]` in place of a task's own."""

import itertools
from collections.abc import Collection, Sequence

from core.errors import InputError, nearest_name
from core.experiment.controls import WrittenAction, parse_action
from core.experiment.experiment import Experiment
from core.experiment.task_settings import TaskSettings, is_in_group
from core.tasks.catalogue import CATALOGUE, GROUPS, SWITCH, Feature
from core.tasks.spec import REFLEXES, Action, Axis, TaskSpec

# The control that each reflex works. Actions that hold it take the reflex's place.
_CONTROL_OF = {"attack": "attack", "pitch": "pitch", "face": "turn", "release": "use"}


def catalogued(own: TaskSpec, rescaled: Collection[str]) -> dict[str, Feature]:
    """The catalogue, without the names that the task gives to features of its own.

    Its `rescaled` features are the catalogue's, but in other units, so there the catalogue wins.
    """
    return {
        name: feature
        for name, feature in CATALOGUE.items()
        if name in rescaled or name not in own.features
    }


def with_choices(own: TaskSpec, experiment: Experiment, catalogue: dict[str, Feature]) -> TaskSpec:
    settings = experiment.task_settings
    actions = _chosen_actions(settings) or own.actions
    held = {control for action in actions for control in action.controls or ()}
    reflexes = {*own.all_reflexes}
    if settings.reflexes is not None:
        reflexes = {*settings.reflexes}
        if "face" in reflexes and "turn" in held:
            raise InputError("The actions turn, so take face out of task.reflexes.")
    elif settings.chooses_actions:
        taken_over = held if experiment.fight.gear.bow_slot is not None else held - {"use"}
        reflexes = {name for name in reflexes if _CONTROL_OF.get(name) not in taken_over}

    known = [name for name in REFLEXES if name in reflexes and name != "face"]
    changes: dict[str, object] = {
        "actions": actions,
        "faces_mob": "face" in reflexes,
        "reflexes": (*known, *sorted(reflexes - {*REFLEXES})),
    }
    if settings.chooses_features:
        names = _chosen_features(own, settings, catalogue)
        sizes = own.features | {name: each.measure.size for name, each in catalogue.items()}
        axes = (_axis(name, own, catalogue.get(name), settings.bins or {}) for name in names)
        changes["features"] = {name: sizes[name] for name in names}
        changes["axes"] = tuple(filter(None, axes))
    return own.model_copy(update=changes)


def _chosen_actions(settings: TaskSettings) -> tuple[Action, ...]:
    if settings.controls:
        written = [
            WrittenAction("", {name: value for name, value in held if value} or dict(held[:1]))
            for held in itertools.product(
                *([(name, value) for value in each] for name, each in settings.controls.items())
            )
        ]
    else:
        written = list(map(parse_action, settings.actions or ()))
    return tuple(Action(action.label or str(action), **action.controls) for action in written)


def _chosen_features(
    own: TaskSpec, settings: TaskSettings, catalogue: dict[str, Feature]
) -> list[str]:
    known, binned = [*own.features, *catalogue], list(settings.bins or ())
    for name in binned:
        if name in GROUPS and name not in known:
            example = next(each for each in catalogue if is_in_group(each, name))
            raise InputError(f"task.bins: {name} is a group. Cut a feature, such as {example}.")
        _require_known(name, known, "task.bins")
    if settings.features is None:
        recuts_own_table = own.axes and own.features.keys() >= {*binned}
        return list(own.features) if recuts_own_table else binned
    names = []
    for name in settings.features:
        _require_known(name, [*known, *GROUPS], "task.features")
        names += [name] if name in known else [n for n in CATALOGUE if CATALOGUE[n].group == name]
    return list(dict.fromkeys(names))


def _require_known(name: str, known: Sequence[str], key: str) -> None:
    if name not in known:
        close = nearest_name(name, known)
        cure = f"Did you mean {close}?" if close else "The `features` command lists them."
        raise InputError(f"{key}: there is no feature '{name:.60}'. {cure}")


def _axis(
    name: str, own: TaskSpec, feature: Feature | None, bins: dict[str, list[float]]
) -> Axis | None:
    """None for a feature of the task's own that nobody has cut."""
    if feature is None:
        usual = next((axis for axis in own.axes or () if axis.feature == name), None)
        return Axis.of(name, bins[name], usual.title if usual else "") if name in bins else usual
    measure = feature.measure
    edges = bins.get(name, measure.edges)
    if outside := [edge for edge in edges if not measure.low < edge <= measure.high]:
        raise InputError(
            f"task.bins: {name} lies from {measure.low:g} to {measure.high:g}"
            f"{_in_brackets(measure.unit)}, so an edge at {outside[0]:g} leaves a bin empty."
        )
    if measure is SWITCH and len(edges) == 1:
        return Axis(name, name, tuple(edges), ("no", "yes"))
    return Axis.of(name, edges, name + _in_brackets(measure.unit))


def _in_brackets(unit: str) -> str:
    """Nothing for a plain number, whose unit is only its range."""
    return f" ({unit})" if unit[0].isalpha() else ""


def notes_on(spec: TaskSpec, experiment: Experiment) -> list[str]:
    """On chosen actions and reflexes that can do nothing in this fight."""
    settings, fight, notes = experiment.task_settings, experiment.fight, []
    held = {control for action in spec.actions for control in action.controls or ()}
    has_bow = fight.gear.bow_slot is not None
    if "use" in held and not (has_bow or fight.gear.shield):
        notes.append("Some actions hold `use`, but the player has neither a bow nor a shield.")
    if "release" in (settings.reflexes or ()) and not has_bow:
        notes.append("The release reflex does nothing, as the player has no bow with arrows.")
    can_shoot = has_bow and ("release" in spec.reflexes or "use" in held)
    if fight.goal.name == "kill" and not ("attack" in {*held, *spec.reflexes} or can_shoot):
        notes.append("Neither an action nor a reflex attacks, so the player can hurt no mob.")
    return notes
