"""Flat records that compiled kernels, numpy and mypy all understand.

A subclass of `Struct` only declares fields. `table` makes a numpy array of such rows, which is
read by row (`mobs[3].x`) or by column (`mobs["x"]`), and saved like any other array. A field of the
type `Annotated[Array, dtype, shape]` is an array within the row.
"""

from collections.abc import Iterator, Sequence
from typing import (
    Annotated,
    Any,
    NamedTuple,
    Protocol,
    Self,
    cast,
    get_args,
    get_type_hints,
    overload,
)

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Arrays = dict[str, Array]
# Fields that take less room than `int` and `float`.
Int8 = Annotated[int, np.int8]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Float32 = Annotated[float, np.float32]


class Struct:
    """Base of the classes that declare a row's fields."""

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True).items()
        _DTYPES[cls] = _record([(name, *(get_args(hint)[1:] or [hint])) for name, hint in hints])


def _record(fields: list[Any]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(fields, align=True)))


_DTYPES: dict[type[Struct], np.dtype[Any]] = {}


class Table[Row](Protocol):
    """The type of a numpy array of records."""

    @overload
    def __getitem__(self, key: int | np.int64) -> Row: ...
    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: slice | Array) -> Self: ...
    def __setitem__(self, key: object, value: object) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Row]: ...
    def __array__(self) -> Array: ...
    def copy(self) -> Self: ...
    def take(self, rows: Array) -> Self: ...  # far quicker than indexing by them


def dtype_of(record: type[Struct]) -> np.dtype[Any]:
    return _DTYPES[record]


def table[Row: Struct](record: type[Row], rows: int) -> Table[Row]:
    """`rows` records, all zero."""
    return cast("Table[Row]", np.zeros(rows, dtype_of(record)))


def grid[Row: Struct](record: type[Row], rows: int, columns: int) -> Table[Table[Row]]:
    """`rows` tables of `columns` records, all zero."""
    return cast("Table[Table[Row]]", np.zeros((rows, columns), dtype_of(record)))


def table_of[NamedRow: NamedTuple](rows: Sequence[NamedRow]) -> Table[NamedRow]:
    """The numbers and switches in `rows`, as records that kernels can read."""
    hints = get_type_hints(type(rows[0])).items()
    fields = [(name, hint) for name, hint in hints if hint in (int, float, bool)]
    values = [tuple(getattr(row, name) for name, _ in fields) for row in rows]
    return cast("Table[NamedRow]", np.array(values, _record(fields)))
