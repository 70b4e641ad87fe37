"""The state that a checkpoint holds: named arrays, which are checked as they are read back.

A component that has state offers `state_dict` and `load_state_dict`, and spells out its keys in
both. The keys, and the field names of saved records, are the file format. Kernels check no bounds
and a checkpoint may come from anyone, so whatever is used as an index is loaded with its limits.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from core.records import Array, Arrays, Table

StateDict = Mapping[str, Any]  # of arrays, records, numbers, generators and further StateDicts
Limits = tuple[float, float]  # the lowest and the highest value allowed

LARGEST_COUNT = 2**62
COUNTS: Limits = (0, LARGEST_COUNT)
FINITE: Limits = (-3e38, 3e38)  # what a float32 can hold
UNLIMITED: Limits = (-np.inf, np.inf)  # anything but NaN


class BadState(Exception):
    """A saved value is missing, or is not one that training can have produced."""


def to_arrays(state: StateDict, prefix: str = "") -> Arrays:
    """A copy of the state, with the keys of nested parts joined by dots."""
    arrays: Arrays = {}
    for name, value in state.items():
        if isinstance(value, Mapping):
            arrays |= to_arrays(value, f"{prefix}{name}.")
        elif isinstance(value, np.random.Generator):
            arrays[prefix + name] = np.array(json.dumps(value.bit_generator.state))
        else:
            arrays[prefix + name] = np.array(value)
    return arrays


def named_columns(matrix: Array, names: Sequence[str]) -> Array:
    """A view of a matrix as records, so that its columns are saved and loaded by name."""
    return matrix.view([(name, matrix.dtype) for name in names])[:, 0]


class SavedState:
    """Reads what `to_arrays` made."""

    def __init__(self, arrays: Arrays, prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def part(self, name: str) -> SavedState:
        return SavedState(self._arrays, f"{self._prefix}{name}.")

    def names(self) -> list[str]:
        prefix = self._prefix
        return [key.removeprefix(prefix) for key in self._arrays if key.startswith(prefix)]

    def arrays(self) -> Arrays:
        """Unchecked."""
        return {name: self.array(name) for name in self.names()}

    def array(self, name: str) -> Array:
        """Unchecked."""
        self.require(self._prefix + name in self._arrays, name, "is missing")
        return self._arrays[self._prefix + name]

    def rows(self, name: str) -> int:
        """The length of an array that grows."""
        self.require(self.array(name).ndim > 0, name, "has no rows")
        return len(self.array(name))

    def integer(self, name: str, limits: Limits = COUNTS) -> int:
        value = np.zeros((), np.int64)
        self.fill(name, value, limits)
        return int(value)

    def number(self, name: str, limits: Limits = FINITE) -> float:
        value = np.zeros(())
        self.fill(name, value, limits)
        return float(value)

    def optional_number(self, name: str, limits: Limits = FINITE) -> float | None:
        return self.number(name, limits) if self._prefix + name in self._arrays else None

    def fill(self, name: str, target: Array, limits: Limits = FINITE) -> None:
        """Copy an array in place, as kernels and views may hold `target`."""
        self._copy(name, self.array(name), target, limits)

    def fill_records(
        self, name: str, target: Table[Any] | Array, /, **limits: Limits | None
    ) -> None:
        """Copy records field by field. A field that was not saved keeps the value it has.

        Fields must be finite, unless `limits` gives others for them, or None for no check.
        """
        stored, records = self.array(name), np.asarray(target)
        self.require(stored.dtype.names is not None, name, "has no named fields")
        self.require(stored.shape == records.shape, name, f"has the shape {stored.shape}")
        for field in set(records.dtype.names or ()) & set(stored.dtype.names or ()):
            self._copy(f"{name}.{field}", stored[field], records[field], limits.get(field, FINITE))

    def restore_generator(self, name: str, rng: np.random.Generator) -> None:
        try:
            rng.bit_generator.state = json.loads(self.array(name).item())
        except ValueError, TypeError, KeyError, OverflowError, RecursionError:
            self.require(False, name, "is not the state of a random generator")

    def require(self, holds: bool | np.bool_, name: str, otherwise: str) -> None:
        if not holds:
            raise BadState(f"{self._prefix}{name} {otherwise}")

    def _copy(self, name: str, stored: Array, target: Array, limits: Limits | None) -> None:
        self.require(stored.shape == target.shape, name, f"has the shape {stored.shape}")
        is_same_kind = np.can_cast(stored.dtype, target.dtype, "same_kind")
        self.require(is_same_kind, name, f"is of the type {stored.dtype}")
        if limits and stored.size:  # a NaN fails both comparisons
            is_within = limits[0] <= stored.min().item() and stored.max().item() <= limits[1]
            self.require(is_within, name, "has a value that is out of range")
        target[...] = stored
