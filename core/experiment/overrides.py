"""Settings by dotted key, as in `--set mobs.count=10`, with errors that name the cure."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from core.errors import InputError
from core.experiment.section import Section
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


def as_text(value: Any) -> str:
    """A value as --set takes it."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_text, value))}]"
    if isinstance(value, dict):
        return _inline_toml(value)
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _inline_toml(value: Any) -> str:
    if not isinstance(value, dict):
        return json.dumps(value)  # which writes lists, text and numbers as TOML does
    return f"{{{', '.join(f'{key} = {_inline_toml(each)}' for key, each in value.items())}}}"


def parse_assignments(assignments: Iterable[str]) -> dict[str, str]:
    """`["mobs.count=3"]` as `{"mobs.count": "3"}`."""
    parsed: dict[str, str] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"'{assignment}' has no value. Write KEY=VALUE, as in mobs.count=10.")
        key, value = key.strip(), value.strip().strip("\"'")
        if parsed.setdefault(key, value) != value:
            raise InputError(f"{key} is set to both {parsed[key]} and {value}. Give one value.")
    return parsed


def apply_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    sections = settings.model_dump()
    if "training.decisions" in overrides:  # it replaces an earlier budget in another unit
        overrides = {"training.episodes": None, "training.seconds": None, **overrides}
    for key, value in overrides.items():
        if key not in FIELDS:
            raise InputError(_unknown_key(key))
        if isinstance(value, bool) and FIELDS[key].annotation not in (bool, bool | None):
            raise InputError(f"{key} cannot be {str(value).lower()}: it is not a switch.")
        section, _, name = key.rpartition(".")
        (sections[section] if section else sections)[name] = None if value == UNSET else value
    try:
        return Settings.model_validate(sections)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][0] == "curriculum" and len(first["loc"]) > 1:
            raise InputError(_faulty_stage(error)) from None
        key = ".".join(map(str, first["loc"][:2]))
        wanted = first["msg"].removeprefix("Value error, ").replace("Input", "It", 1) + "."
        if first["type"] == "literal_error":
            choices = {name.lower(): name for name in re.findall("'(.*?)'", wanted)}
            close = difflib.get_close_matches(str(first["input"]).lower()[:60], choices, n=1)
            if close and len(choices) > MOST_LISTED:
                wanted = f"Did you mean {choices[close[0]]}?"
        raise InputError(f"{key} cannot be {first['input']!r:.60}. {wanted}") from None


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
    same_name = [known for known in FIELDS if known.endswith("." + key.rpartition(".")[2])]
    close = same_name or difflib.get_close_matches(key, FIELDS, n=2)
    cure = f"Did you mean {' or '.join(close)}?" if close else "The `settings` command lists them."
    return f"There is no setting '{key:.60}'. {cure}"
