"""Refuses what Malmo 0.37's schemas refuse, without needing the schema files."""

from collections.abc import Iterable, Iterator

from core.errors import nearest_name
from core.experiment.mission.document import NAMESPACE, Element, MissionError, name_of
from core.experiment.mission.grammar import DRAWINGS, ROOTS
from core.experiment.mission.notation import XML_SPACE, ChildGroup, ElementRule, ValueRule, words_of

_PREFIX = f"{{{NAMESPACE}}}"
_XSI = "{http://www.w3.org/2001/XMLSchema-instance}"
_ALLOWED_ANYWHERE = (f"{_XSI}schemaLocation", f"{_XSI}noNamespaceSchemaLocation")
_MOST_NAMES_LISTED = 12


def check_schema(root: Element) -> None:
    """Raise a MissionError for the first fault. The tree must have no comments in it."""
    name = name_of(root)
    if name not in ROOTS or root.tag != _PREFIX + name:
        raise _rejection(root, f'a mission starts <Mission xmlns="{NAMESPACE}">.')
    _check(root, name, ROOTS[name])


def _check(element: Element, name: str, rule: ElementRule) -> None:
    _check_attributes(element, name, rule)
    if rule.groups or len(element):
        _check_children(element, name, rule)
    elif rule.text:
        if not rule.text.accepts(element.text or ""):
            raise _wrong_value(element, name, element.text or "", rule.text)
    elif element.text:
        raise _rejection(element, f"{name} takes no text, not even spaces. Write <{name} ... />.")


def _check_attributes(element: Element, name: str, rule: ElementRule) -> None:
    for key, text in element.items():
        if value := rule.attributes.get(key):
            if not value.accepts(text):
                raise _wrong_value(element, f"{key} of {name}", text, value)
        elif key == f"{_XSI}type" and name == text and name in DRAWINGS:
            continue
        elif key not in _ALLOWED_ANYWHERE:
            cure = _suggestion(key, rule.attributes) or _choices(rule.attributes) or " Remove it."
            raise _rejection(element, f"{name} has no attribute {key:.60}.{cure}")
    if missing := rule.required.difference(element.keys()):
        raise _rejection(element, f"{name} needs the attribute {' and '.join(sorted(missing))}.")


def _check_children(parent: Element, parent_name: str, rule: ElementRule) -> None:
    _refuse_text(parent, None if rule.text else parent.text, parent_name)
    first_in_group: dict[int, str] = {}
    latest = 0
    for child in parent:
        name = str(child.tag).removeprefix(_PREFIX)
        place = rule.places.get(name)
        if place is None or name == child.tag:
            raise _unknown_child(child, parent_name, rule)
        group = rule.groups[place]
        if place not in first_in_group:
            first_in_group[place] = name
        elif not group.repeats:
            raise _rejection(child, f"{parent_name} takes only one {_label(group)}. Remove one.")
        if rule.ordered and place < latest:
            later = first_in_group[min(index for index in first_in_group if index > place)]
            what = f"the {group.label}" if group.label else name
            raise _rejection(child, f"{what} must come before {later}.")
        latest = place
        if name == "DrawObjectType" and child.get(f"{_XSI}type") in DRAWINGS:
            # XML Schema lets an attribute say which kind of drawing this is.
            name = child.attrib[f"{_XSI}type"]
        _check(child, name, group.rules[name])
        _refuse_text(child, child.tail, parent_name)
    for place, group in enumerate(rule.groups):
        if group.required and place not in first_in_group:
            state = "is incomplete" if first_in_group else "is empty"
            needed = f"one of {', '.join(group.rules)}" if len(group.rules) > 1 else _label(group)
            raise _rejection(parent, f"{parent_name} {state}. It needs {needed}.")


def _refuse_text(near: Element, text: str | None, parent_name: str) -> None:
    if text and (stray := text.strip(XML_SPACE)):
        raise _rejection(near, f"{parent_name} contains the stray text {stray[:40]!r}. Remove it.")


def _unknown_child(child: Element, parent_name: str, rule: ElementRule) -> MissionError:
    name = name_of(child)
    if name in rule.places:
        return _rejection(child, f"{name} is not in Malmo's namespace. Remove its xmlns or prefix.")
    if parents := sorted(set(_parents_of(name, "MissionInit", ROOTS["MissionInit"]))):
        return _rejection(child, f"{name} belongs in {' or '.join(parents)}, not in {parent_name}.")
    cure = _suggestion(name, rule.places) or _choices(rule.places) or " Remove it."
    return _rejection(child, f"{parent_name} has no element {name:.60}.{cure}")


def _parents_of(wanted: str, name: str, rule: ElementRule) -> Iterator[str]:
    if wanted in rule.places:
        yield name
    for group in rule.groups:
        for child_name, child_rule in group.rules.items():
            yield from _parents_of(wanted, child_name, child_rule)


def _wrong_value(element: Element, what: str, text: str, value: ValueRule) -> MissionError:
    verb = "is"
    if value.is_list:
        verb, text = "has", next(word for word in words_of(text) if word not in value.names)
    cure = _suggestion(text, value.names)
    return _rejection(
        element, f"{what} {verb} {text[:40]!r}, which is not {value.description}.{cure}"
    )


def _suggestion(wrong: str, names: Iterable[str]) -> str:
    close = nearest_name(wrong[:60].strip().lower().removeprefix("minecraft:"), sorted(names))
    return f" Did you mean {close}?" if close else ""


def _choices(names: Iterable[str]) -> str:
    listed = list(names)
    return f" It takes {', '.join(listed)}." if 0 < len(listed) <= _MOST_NAMES_LISTED else ""


def _label(group: ChildGroup) -> str:
    return group.label or " or ".join(group.rules)


def _rejection(element: Element, cause: str) -> MissionError:
    return MissionError(element.sourceline, f"Malmo's schema rejects it: {cause}")
