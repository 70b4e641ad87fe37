"""Settings by dotted key, as in `--set mobs.count=10`, with errors that name the cure."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from core.errors import InputError, nearest_name
from core.experiment.section import Section, as_toml
from core.experiment.settings import Settings, Stage

UNSET = "none"
MOST_LISTED = 10  # choices in a message


def _fields() -> Iterator[tuple[str, FieldInfo]]:
    for name, info in Settings.model_fields.items():
        if isinstance(info.default, Section):
            for key, inner in type(info.default).model_fields.items():
                yield f"{name}.{key}", inner
        else:
            yield name, info


FIELDS = dict(_fields())
TABLE_KEYS = ("task.bins", "task.controls")  # whose entries have keys too, as task.bins.health
# Setting the first unsets the others, unless they are given with it.
_REPLACES = {
    "training.decisions": ("training.episodes", "training.seconds"),
    "task.actions": ("task.controls",),
    "task.controls": ("task.actions",),
}


def setting_of(key: str) -> str:
    """The key itself, or that of the table in which it is an entry."""
    table = key.rpartition(".")[0]
    return table if table in TABLE_KEYS else key


def is_agents_own(key: str) -> bool:
    return key.rpartition(".")[0] == "custom" and key not in FIELDS


def meaning_of(key: str) -> str:
    return "Your agent's own" if is_agents_own(key) else FIELDS[key].description or ""


def as_text(value: Any) -> str:
    """A value as --set takes it."""
    if isinstance(value, list):
        is_plain = [isinstance(item, str) and "," not in item for item in value]
        items = zip(value, is_plain, strict=True)
        return f"[{', '.join(item if plain else as_inline_toml(item) for item, plain in items)}]"
    if isinstance(value, dict):
        return as_inline_toml(value)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def as_inline_toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key} = {as_inline_toml(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_inline_toml, value))}]"
    # JSON writes text, numbers and switches as TOML does.
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`["mobs.count=3"]` as `{"mobs.count": "3"}`."""
    parsed: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"'{assignment}' has no value. Write KEY=VALUE, as in mobs.count=10.")
        value = typed_value(key, text)
        if parsed.setdefault(key, value) != value:
            raise InputError(f"{key} is set to both {parsed[key]} and {value}. Give one value.")
    return parsed


def typed_value(key: str, text: str) -> Any:
    """Our own settings know their types. Those of a user's agent have the type that TOML gives."""
    if is_agents_own(key):
        with suppress(ValueError):
            return as_toml(text.lower() if text in ("True", "False") else text)
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", text)
    return quoted[2] if quoted else text


def apply_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    sections = settings.model_dump()
    given = {setting_of(key) for key, value in overrides.items() if not _is_unset(value)}
    replaced = dict.fromkeys(other for key in given for other in _REPLACES.get(key, ()))
    for key, value in {**replaced, **overrides}.items():
        if setting_of(key) == key:
            _put(sections, key, value)
    for key, value in overrides.items():
        if setting_of(key) != key:
            _put_entry(sections, key, value)
    try:
        result = Settings.model_validate(sections)
    except ValidationError as error:
        raise InputError(_explain(error)) from None
    if result.task.actions and result.task.controls:
        raise InputError("Give either task.actions or task.controls, not both.")
    return result


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == UNSET)


def _put(sections: dict[str, Any], key: str, value: Any) -> None:
    section, _, name = key.rpartition(".")
    if is_agents_own(key):
        _put_or_remove(sections[section], name, value)
    elif key not in FIELDS:
        raise InputError(_unknown_key(key))
    elif isinstance(value, bool) and FIELDS[key].annotation not in (bool, bool | None):
        raise InputError(f"{key} cannot be {str(value).lower()}: it is not a switch.")
    else:
        (sections[section] if section else sections)[name] = None if _is_unset(value) else value


def _put_entry(sections: dict[str, Any], key: str, value: Any) -> None:
    section, name, entry = key.split(".")
    table = sections[section][name] or {}
    if not isinstance(table, dict):
        raise InputError(f"Give either {setting_of(key)} or {key}, not both.")
    _put_or_remove(table := dict(table), entry, value)
    sections[section][name] = table or None


def _put_or_remove(table: dict[str, Any], name: str, value: Any) -> None:
    if _is_unset(value):
        table.pop(name, None)
    else:
        table[name] = value


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["loc"][0] == "curriculum" and len(first["loc"]) > 1:
        return _faulty_stage(error)
    key = ".".join(map(str, first["loc"][:2]))
    wanted = first["msg"].removeprefix("Value error, ")
    if wanted.endswith((".", "?")):  # a whole sentence, which names the faulty part
        return f"{key}: {wanted}"
    wanted = wanted.replace("Input", "It", 1) + "."
    if first["type"] == "literal_error":
        choices = re.findall("'(.*?)'", wanted)
        if close := nearest_name(str(first["input"]), choices):
            wanted = f"Did you mean {close}?" + f" {wanted}" * (len(choices) <= MOST_LISTED)
    return f"{key} cannot be {first['input']!r:.60}. {wanted}"


def _faulty_stage(error: ValidationError) -> str:
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    _, index, *key = fault["loc"]
    problem = {
        "missing": "is missing",
        "extra_forbidden": f"is unknown. A stage has {', '.join(Stage.model_fields)}",
    }.get(fault["type"], f"cannot be {fault['input']!r:.60}. {fault['msg']}")
    return f"Stage {int(index) + 1} of the curriculum: {key[0] if key else 'it'!s:.60} {problem}."


def _unknown_key(key: str) -> str:
    if key.startswith("curriculum."):
        return "A curriculum is a list of stages. Begin each with [[curriculum]]."
    if setting_of(within_task := f"task.{key}") in TABLE_KEYS:
        return f"There is no setting '{key:.60}'. Did you mean {within_task:.70}?"
    if close_table := key.count(".") == 2 and nearest_name(key.rpartition(".")[0], TABLE_KEYS):
        return f"There is no setting '{key:.60}'. Did you mean an entry of {close_table}?"
    same_name = [known for known in FIELDS if known.endswith("." + key.rpartition(".")[2])]
    close = same_name or difflib.get_close_matches(key, FIELDS, n=2)
    cure = f"Did you mean {' or '.join(close)}?" if close else "The `settings` command lists them."
    return f"There is no setting '{key:.60}'. {cure}"
