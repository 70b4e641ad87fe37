"""Flat records that compiled kernels, numpy and mypy all understand.

A subclass of `Record` only declares fields. `table` makes a numpy array of such rows, which is
read by row (`mobs[3].x`) or by column (`mobs["x"]`), and saved like any other array.
"""

from collections.abc import Iterator
from typing import Any, Protocol, Self, TypeVar, cast, get_type_hints, overload

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Arrays = dict[str, Array]

Row_co = TypeVar("Row_co", covariant=True)


class Struct:
    """Base of the classes that declare a row's fields."""

    def __init_subclass__(cls) -> None:
        fields = np.dtype(list(get_type_hints(cls).items()), align=True)
        _DTYPES[cls] = np.dtype((np.record, fields))


_DTYPES: dict[type[Struct], np.dtype[Any]] = {}


class Table(Protocol[Row_co]):
    """The type of a numpy array of records."""

    @overload
    def __getitem__(self, key: int | np.int64) -> Row_co: ...
    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Array) -> Self: ...
    def __setitem__(self, key: object, value: object) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Row_co]: ...
    def __array__(self) -> Array: ...
    def copy(self) -> Self: ...
    def take(self, rows: Array) -> Self: ...  # far quicker than indexing by them


Row = TypeVar("Row", bound=Struct)


def dtype_of(record: type[Struct]) -> np.dtype[Any]:
    return _DTYPES[record]


def table(record: type[Row], rows: int) -> Table[Row]:
    """`rows` records, all zero."""
    return cast("Table[Row]", np.zeros(rows, dtype_of(record)))


def grid(record: type[Row], rows: int, columns: int) -> Table[Table[Row]]:
    """`rows` tables of `columns` records, all zero."""
    return cast("Table[Table[Row]]", np.zeros((rows, columns), dtype_of(record)))
