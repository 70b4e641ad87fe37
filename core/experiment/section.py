"""What every section of the settings is made of."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

_LIST_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")


def setting(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


def flatten(sections: Mapping[str, Any]) -> dict[str, Any]:
    """`{"mobs": {"count": 3}}` as `{"mobs.count": 3}`."""
    flat: dict[str, Any] = {}
    for name, value in sections.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat


def as_list(value: Any) -> Any:
    """Takes a list as people type it: `Zombie, Spider` or `["Zombie", "Spider"]`.

    A comma within quotes is part of its item.
    """
    if not isinstance(value, str):
        return value
    items = _LIST_ITEM.findall(value.strip().removeprefix("[").removesuffix("]"))
    return [item.strip().strip("\"'") for item in items if item.strip()]


def as_toml(value: Any) -> Any:
    """Takes text as the value that it would be in a TOML file."""
    if not isinstance(value, str):
        return value
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError, RecursionError:
        raise ValueError("It should be written as in a TOML file") from None


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
