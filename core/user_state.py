"""Saves and restores the attributes of a user's agent or task, without pickle.

Arrays and numbers are stored as they are, and torch's objects as their arrays. Anything else is
stored as JSON in which each value is tagged with its kind: `{"list": [...]}`. A file can name only
named tuples and the classes of code that the user has named, and no method of either runs when it
is read.
"""

import json
import random
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np

from core import torch_state
from core.errors import RunError
from core.saving import SavedState, StateDict

USER_MODULE_PREFIX = "user_code_"
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "deque": deque}


class _Unsupported(Exception):
    """A value such as a function or an open file."""


def is_storable(value: Any) -> bool:
    return bool(_stored_attributes({"value": value}))


def save_attributes(owner: object, names: Iterable[str], required: bool = False) -> StateDict:
    """Unless they are `required`, attributes such as functions and open files are left out."""
    values = {name: getattr(owner, name) for name in names}
    state = _stored_attributes(values)
    if required and (left_out := values.keys() - state.keys()):
        raise RunError(
            f"{type(owner).__name__}.{min(left_out)} cannot be saved. Keep in it only arrays, "
            "numbers, text, generators, and collections and objects of your own that hold those."
        )
    return state


def load_attributes(owner: object, names: Iterable[str], saved: SavedState) -> None:
    for name in names:
        current = getattr(owner, name, None)
        if (arrays := saved.part(name).arrays()) or torch_state.has_state(current):
            try:
                setattr(owner, name, torch_state.restored(current, arrays))
            except ValueError as error:
                saved.require(False, name, f"does not fit: {error!s:.200}")
            continue
        stored = saved.array(name)
        if isinstance(current, np.random.Generator):
            saved.restore_generator(name, current)
        elif stored.dtype.kind != "U":
            setattr(owner, name, _restored_array(stored, current))
        else:
            try:
                setattr(owner, name, _decode(json.loads(stored.item()), current))
            except _Unsupported, ValueError, TypeError, KeyError, AttributeError, RecursionError:
                saved.require(False, name, "holds something that its class does not define")


def _stored_attributes(values: dict[str, Any]) -> dict[str, Any]:
    state = {}
    for name, value in values.items():
        if isinstance(value, np.random.Generator) or _is_numeric(value):
            state[name] = value
        elif torch_state.has_state(value):
            state[name] = torch_state.arrays_of(value)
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


def _name_of(kind: type) -> list[str]:
    return [kind.__module__, kind.__qualname__]


def _class_named(name: list[str]) -> Any:
    """From a module that is loaded already."""
    module, path = name
    kind: Any = reduce(lambda owner, part: vars(owner)[part], path.split("."), sys.modules[module])
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    if not (is_named_tuple or kind.__module__.startswith(USER_MODULE_PREFIX)):
        raise _Unsupported
    return kind


def _encode(value: Any) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    if _is_numeric(value):
        array = np.asarray(value)
        return {"array": [array.ravel().tolist(), array.dtype.str, array.shape]}
    if torch_state.has_state(value):
        arrays = torch_state.arrays_of(value).items()
        return {"torch": {k: _encode(v if _is_numeric(v) else v.item()) for k, v in arrays}}
    if isinstance(value, np.random.Generator):
        return {"generator": value.bit_generator.state}
    if type(value) is random.Random:
        return {"random": _encode(value.getstate())}
    if type(value) is np.random.RandomState:
        return {"random_state": _encode(value.get_state())}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {"named_tuple": [_name_of(type(value)), [_encode(item) for item in value]]}
    if isinstance(value, dict):
        return {"dict": [[_encode(key), _encode(item)] for key, item in value.items()]}
    if type(value) in _COLLECTIONS.values():
        return {type(value).__name__: [_encode(item) for item in value]}
    if _is_users_object(value):
        fields = {}
        for name, item in vars(value).items():
            with suppress(_Unsupported):
                fields[name] = _encode(item)
        return {"object": [_name_of(type(value)), fields]}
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
    if kind == "torch":
        arrays = {name: np.asarray(_decode(item, None)) for name, item in content.items()}
        return torch_state.restored(current, arrays)
    if kind == "generator":
        rng = current if isinstance(current, np.random.Generator) else np.random.default_rng()
        rng.bit_generator.state = content
        return rng
    if kind == "random":
        generator = current if type(current) is random.Random else random.Random()
        generator.setstate(_decode(content, None))
        return generator
    if kind == "random_state":
        legacy = current if type(current) is np.random.RandomState else np.random.RandomState()
        legacy.set_state(_decode(content, None))
        return legacy
    if kind == "named_tuple":
        return tuple.__new__(_class_named(content[0]), [_decode(item, None) for item in content[1]])
    if kind == "dict":
        result = current if isinstance(current, dict) else {}  # a defaultdict stays one
        pairs = [(_decode(key, None), item) for key, item in content]
        items = {key: _decode(item, result.get(key)) for key, item in pairs}
        result.clear()
        result.update(items)
        return result
    if kind == "object":
        instance = (
            current if _is_users_object(current) else object.__new__(_class_named(content[0]))
        )
        fields = vars(instance)
        fields.update({name: _decode(item, fields.get(name)) for name, item in content[1].items()})
        return instance
    earlier = dict(enumerate(current)) if isinstance(current, list | tuple | deque) else {}
    elements = [_decode(item, earlier.get(index)) for index, item in enumerate(content)]
    if isinstance(current, deque):
        return deque(elements, current.maxlen)
    return _COLLECTIONS[kind](elements)
