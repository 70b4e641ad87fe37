"""Saves and restores the attributes of a user's agent or task, without pickle.

Arrays and numbers are stored as they are. Anything else is stored as JSON in which each value is
tagged with its kind: `{"list": [...]}`. No class is ever made from a file, so an object of the
user's own is restored into the one that their `__init__` has made.
"""

import json
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from core.saving import SavedState, StateDict

USER_MODULE_PREFIX = "user_code_"
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "deque": deque}


class _Unsupported(Exception):
    """A value such as a function or an open file."""


def is_storable(value: Any) -> bool:
    return bool(_stored_attributes({"value": value}))


def save_attributes(owner: object, names: Iterable[str]) -> StateDict:
    """Those of the attributes that can be stored."""
    return _stored_attributes({name: getattr(owner, name) for name in names})


def load_attributes(owner: object, names: Iterable[str], saved: SavedState) -> None:
    for name in names:
        current, stored = getattr(owner, name, None), saved.array(name)
        if isinstance(current, np.random.Generator):
            saved.restore_generator(name, current)
        elif stored.dtype.kind != "U":
            setattr(owner, name, _restored_array(stored, current))
        else:
            try:
                setattr(owner, name, _decode(json.loads(stored.item()), current))
            except (_Unsupported, ValueError, TypeError, KeyError, RecursionError):
                saved.require(False, name, "does not fit what the class's __init__ makes")


def _stored_attributes(values: dict[str, Any]) -> dict[str, Any]:
    state = {}
    for name, value in values.items():
        if isinstance(value, np.random.Generator) or _is_numeric(value):
            state[name] = value
        else:
            with suppress(_Unsupported, RecursionError):
                state[name] = json.dumps(_encode(value))
    return state


def _is_numeric(value: Any) -> bool:
    is_array_like = isinstance(value, np.ndarray | np.generic | int | float)
    return is_array_like and np.asarray(value).dtype.kind in "biuf"


def _is_users_object(value: Any) -> bool:
    return type(value).__module__.startswith(USER_MODULE_PREFIX) and hasattr(value, "__dict__")


def _restored_array(stored: Any, current: Any) -> Any:
    if isinstance(current, np.ndarray) and current.shape == stored.shape:
        if current.dtype == stored.dtype:
            current[...] = stored  # in place, as other attributes may be views of it
            return current
        return stored
    if stored.ndim:
        return stored
    return stored.item() if stored.dtype in (np.int64, np.float64, np.bool_) else stored[()]


def _encode(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if _is_numeric(value):
        array = np.asarray(value)
        return {"array": [array.ravel().tolist(), array.dtype.str, array.shape]}
    if isinstance(value, np.random.Generator):
        return {"generator": value.bit_generator.state}
    if isinstance(value, dict):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if type(value) in _COLLECTIONS.values():
        return {type(value).__name__: [_encode(item) for item in value]}
    if _is_users_object(value):
        fields = {name: item for name, item in vars(value).items() if is_storable(item)}
        return {"object": {name: _encode(item) for name, item in fields.items()}}
    raise _Unsupported


def _decode(tagged: Any, current: Any) -> Any:
    """`current` is the value that is being replaced, or None."""
    if not isinstance(tagged, dict):
        return tagged
    ((kind, content),) = tagged.items()
    if kind == "array":
        values, dtype, shape = content
        if np.dtype(dtype).kind not in "biuf":
            raise _Unsupported
        return _restored_array(np.array(values, dtype).reshape(shape), current)
    if kind == "generator":
        rng = current if isinstance(current, np.random.Generator) else np.random.default_rng()
        rng.bit_generator.state = content
        return rng
    if kind == "dict":
        result = current if isinstance(current, dict) else {}  # a defaultdict stays one
        pairs = [(_decode(key, None), item) for key, item in content]
        items = {key: _decode(item, result.get(key)) for key, item in pairs}
        result.clear()
        result.update(items)
        return result
    if kind == "object":
        if not _is_users_object(current):
            raise _Unsupported
        fields = vars(current)
        fields.update({name: _decode(item, fields.get(name)) for name, item in content.items()})
        return current
    earlier = dict(enumerate(current)) if isinstance(current, list | tuple | deque) else {}
    elements = [_decode(item, earlier.get(index)) for index, item in enumerate(content)]
    if isinstance(current, deque):
        return deque(elements, current.maxlen)
    return _COLLECTIONS[kind](elements)
