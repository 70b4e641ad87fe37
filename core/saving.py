"""Turns an object's state into named arrays and back, for checkpoints."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from core.records import Arrays


class Stateful:
    """Has attributes that a checkpoint must hold.

    They may be arrays, numbers, numpy generators, named tuples of these, or other Statefuls.
    """

    saved: tuple[str, ...] = ()


def _leaves(owner: Any, prefix: str) -> Iterator[tuple[str, Any, str]]:
    """(key, owner, attribute) of everything that is saved."""
    for name in owner.saved if isinstance(owner, Stateful) else owner._fields:
        value = getattr(owner, name)
        if isinstance(value, Stateful | tuple):
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield prefix + name, owner, name


def capture(root: Stateful) -> Arrays:
    """A copy of the state."""
    arrays = {}
    for key, owner, name in _leaves(root, ""):
        value = getattr(owner, name)
        is_generator = isinstance(value, np.random.Generator)
        arrays[key] = np.array(json.dumps(value.bit_generator.state) if is_generator else value)
    return arrays


def restore(root: Stateful, arrays: Arrays) -> None:
    """Put a captured state back, in place where others may hold the same array."""
    for key, owner, name in _leaves(root, ""):
        current, stored = getattr(owner, name), arrays[key]
        if isinstance(current, np.random.Generator):
            current.bit_generator.state = json.loads(stored.item())
        elif not isinstance(current, np.ndarray):
            setattr(owner, name, stored.item())
        elif current.shape == stored.shape:
            current[...] = stored
        elif len(current) == 0 and current.shape[1:] == stored.shape[1:]:  # one that grows
            setattr(owner, name, stored.astype(current.dtype))
        else:
            raise ValueError(f"{key} was saved with the shape {stored.shape}")
