"""A run's CSV files, which people open in spreadsheets and may save again.

A table's fingerprint is taken from its values, not its bytes. So it survives other line ends,
separators, quotes and ways to write a number, and shows any value that was changed.
"""

import io
import os
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from core.errors import InputError
from core.storage.files import write_bytes

_FORMULA_START = r"[=+\-@\t\r]"
_CURE = "Restore the file as training wrote it, or begin a new run with --policy."


class TableFormat(NamedTuple):
    columns: pl.Schema
    order: Sequence[str] = ()  # the rows are written in this order, and put back in it if sorted
    may_be_empty: Sequence[str] = ()  # columns in which a cell need have no value
    # What stands in for each column that format 1 lacks.
    added_later: Mapping[str, pl.Expr] = MappingProxyType({})


class Fingerprint(BaseModel, frozen=True):
    rows: int | None = Field(0, ge=0)  # None where format 1 did not say
    checksums: dict[str, int] = {}  # the CRC-32 of each column

    def extended(self, frame: pl.DataFrame) -> Fingerprint:
        checksums = {
            column.name: zlib.crc32(_canonical(column), self.checksums.get(column.name, 0))
            for column in frame
        }
        return Fingerprint(rows=(self.rows or 0) + len(frame), checksums=checksums)


def _canonical(column: pl.Series) -> bytes | memoryview:
    if column.dtype == pl.String:
        return str((column.fill_null("") + "\n").str.join("").item()).encode()
    filled = column.cast(pl.Float64).fill_null(np.inf) if column.has_nulls() else column
    return memoryview((filled.to_numpy().astype(float) + 0.0).astype("<f8"))  # no -0.0


def csv_bytes(frame: pl.DataFrame, header: bool = True) -> bytes:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    buffer = io.BytesIO()
    guarded = frame.with_columns(pl.col(pl.String).str.replace(f"^({_FORMULA_START})", "'$1"))
    guarded.write_csv(buffer, include_header=header)
    return buffer.getvalue()


def read_table(
    path: Path, form: TableFormat, expected: Fingerprint, to_rewrite: bool = False
) -> pl.DataFrame:
    """The rows that `expected` stands for. Any after them were written since, and are left out.

    With `to_rewrite`, the file must hold nothing of anyone else's that rewriting it would lose.
    """
    if not expected.rows and not (path.exists() and path.stat().st_size):
        return pl.DataFrame(schema=form.columns)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_CURE}") from error
    cells, ends_in_line_break = _parse(path, data, form), data.endswith(b"\n")
    frame = _typed(path, cells, form)
    if to_rewrite:
        _require_no_added_column(
            path, cells.drop(form.columns, strict=False).slice(0, expected.rows)
        )
    is_whole = frame.select(_is_whole(form)).to_series()
    is_cut = len(frame) > (expected.rows or 0) and not ends_in_line_break and not is_whole[-1]
    if is_cut and frame.item(-1, 0) is not None:  # a row of ours begins with a number
        frame, is_whole = frame.head(-1), is_whole.head(-1)  # a line that was being written

    rows = len(frame) if expected.rows is None else expected.rows
    if not is_whole.all() and (to_rewrite or not is_whole.head(rows).all()):
        row = is_whole.not_().arg_true()[0] + 2  # as a spreadsheet counts
        raise InputError(f"{path}: row {row} has an empty or unreadable cell. {_CURE}")
    if len(frame) < rows:
        raise InputError(f"{path} has {len(frame):,} of its {rows:,} rows. {_CURE}")
    frame = frame.filter(is_whole)
    frame = (frame.sort(form.order, maintain_order=True) if form.order else frame).head(rows)
    found = Fingerprint().extended(frame).checksums
    for name, checksum in expected.checksums.items():
        if found.get(name, checksum) != checksum:
            raise InputError(f"{path}: the column '{name}' has been changed or sorted. {_CURE}")
    return frame


def _parse(path: Path, data: bytes, form: TableFormat) -> pl.DataFrame:
    """The rows but the blank ones."""
    # Where the decimal mark is a comma, spreadsheets separate cells by semicolons.
    has_semicolons = b";" in data[: data.find(b"\n")]
    try:
        cells = pl.read_csv(
            data,
            separator=";" if has_semicolons else ",",
            decimal_comma=has_semicolons,
            infer_schema=False,
            # A spreadsheet may write a whole number as 1.0 or 1E+06. What is no number is empty.
            schema_overrides={
                name: pl.Float64
                for name, kind in form.columns.items()
                if kind != pl.String and name.encode() in data[: data.find(b"\n")]
            },
            ignore_errors=True,
        )
    except pl.exceptions.PolarsError:
        raise InputError(
            f"{path} is not CSV in UTF-8, or a row has more cells than the first. {_CURE}"
        ) from None
    cells = cells.with_columns(pl.col(pl.String).replace("", None))
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


def _require_no_added_column(path: Path, others: pl.DataFrame) -> None:
    for column in others:
        if column.is_not_null().any():
            raise InputError(
                f"{path} has a column '{column.name:.40}' of someone's own, which training would "
                "lose. Keep a copy elsewhere, and remove the column here."
            )


def _typed(path: Path, cells: pl.DataFrame, form: TableFormat) -> pl.DataFrame:
    missing = [name for name in form.columns if name not in cells.columns]
    for name in missing:
        if name not in form.added_later:
            raise InputError(
                f"{path} has no column '{name}' in its first row, with commas or semicolons "
                f"between the names. {_CURE}"
            )
    filled = cells.with_columns(**{name: form.added_later[name] for name in missing})
    frame = filled.select(list(form.columns)).cast(form.columns, strict=False)
    return frame.with_columns(pl.col(pl.String).str.replace(f"^'({_FORMULA_START})", "$1"))


def _is_whole(form: TableFormat) -> pl.Expr:
    return pl.all_horizontal(
        pl.col(name).is_not_null() & (pl.col(name).is_finite() if kind.is_float() else True)
        for name, kind in form.columns.items()
        if name not in form.may_be_empty
    )


class TableTail:
    """Reads the rows that another process appends to a table. They are not checked."""

    def __init__(self, path: Path, form: TableFormat) -> None:
        self._path, self._form = path, form
        self._read_to, self._last_line = 0, b""

    def read(self) -> tuple[pl.DataFrame, bool]:
        """The whole lines since the last call; or all, and True, if the file was written anew."""
        with self._path.open("rb") as file:
            header = file.readline()
            file.seek(self._read_to - len(self._last_line))
            is_anew = not self._read_to or file.read(len(self._last_line)) != self._last_line
            if is_anew:
                file.seek(len(header))
            start, data = file.tell(), file.read()
        lines = data[: data.rfind(b"\n") + 1]
        frame = _typed(self._path, _parse(self._path, header + lines, self._form), self._form)
        if lines or is_anew:
            self._last_line = lines[lines.rfind(b"\n", 0, -1) + 1 :] or header
            self._read_to = start + len(lines)
        return frame.filter(_is_whole(self._form)), is_anew


class TableWriter:
    """Appends to a table, and notices if anyone else has saved the file in between."""

    def __init__(self, path: Path, form: TableFormat) -> None:
        self.path, self.form = path, form
        self.fingerprint = Fingerprint()
        self.is_locked = False  # by another program, as a spreadsheet on Windows does
        self._as_left: tuple[int, int] | None = None  # the file's size and time of change

    @property
    def rows(self) -> int:
        return self.fingerprint.rows or 0

    def take_over(self, expected: Fingerprint, most_rows: int | None = None) -> pl.DataFrame:
        """Check a stored table and return its rows. It changes only at the next `append`."""
        frame = read_table(self.path, self.form, expected, to_rewrite=True).slice(0, most_rows)
        self.fingerprint, self._as_left = Fingerprint().extended(frame), None
        return frame

    def append(self, frame: pl.DataFrame, wider: TableFormat | None = None) -> bool:
        """Tells whether the rows were written. If not, give them again later.

        `wider` is the table's format from now on, if `frame` has further columns.
        """
        self.is_locked = True
        with suppress(PermissionError):
            form = wider if wider and wider.columns != self.form.columns else self.form
            if form is not self.form or self._as_left is None or self._as_left != self._status():
                self._rewrite(form)
            if len(frame):
                self._as_left = None  # a full disk may leave half a line
                with self.path.open("ab") as file:
                    file.write(csv_bytes(frame, header=False))
                self.fingerprint = self.fingerprint.extended(frame)
            self._as_left, self.is_locked = self._status(), False
        return not self.is_locked

    def sync(self) -> None:
        with suppress(PermissionError, FileNotFoundError), self.path.open("r+b") as file:
            os.fsync(file.fileno())

    def _rewrite(self, form: TableFormat) -> None:
        """Leave the rows of the fingerprint, in our own layout."""
        if self.path.exists():
            self.path.open("ab").close()  # fails at once if the file is locked
        frame = read_table(self.path, form, self.fingerprint, to_rewrite=True)
        write_bytes(self.path, csv_bytes(frame))
        self.form, self.fingerprint = form, Fingerprint().extended(frame)

    def _status(self) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = self.path.stat()
            return status.st_size, status.st_mtime_ns
        return None
