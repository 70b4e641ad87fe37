"""`metrics.csv`: `decisions`, and a column for each scalar that the learner has reported."""

from collections.abc import Sequence

import polars as pl

from core.storage.tables import TableFormat


def metrics_table(columns: Sequence[str]) -> TableFormat:
    """A scalar may first be reported at any time, and is empty until then."""
    names = [name for name in columns if name != "decisions"]
    schema = pl.Schema({"decisions": pl.Int64} | dict.fromkeys(names, pl.Float64))
    return TableFormat(schema, ["decisions"], names, dict.fromkeys(names, pl.lit(None)))


def metrics_frame(form: TableFormat, rows: list[dict[str, float]]) -> pl.DataFrame:
    """With the columns of `form`, and after them any that are new."""
    names = list(dict.fromkeys([*form.columns, *(name for row in rows for name in row)]))
    # Six digits survive a spreadsheet, which may keep no more than it shows.
    rounded = [
        {name: float(f"{value:.6g}") for name, value in row.items()}
        | {"decisions": row["decisions"]}
        for row in rows
    ]
    return pl.DataFrame(rounded, schema=metrics_table(names).columns)
