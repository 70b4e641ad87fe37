"""`evaluations.csv`: the means of each greedy evaluation, and how far training had come."""

import polars as pl

from core.storage.curves import METRICS
from core.storage.tables import TableFormat

EVALUATION_COLUMNS = pl.Schema(
    {"episode": pl.Int64, "decisions": pl.Int64, "seconds": pl.Float64}
    | dict.fromkeys(METRICS, pl.Float64)
)
EVALUATION_TABLE = TableFormat(
    EVALUATION_COLUMNS,
    order=["decisions"],
    may_be_empty=("time_to_kill", "time_survived", "deaths", "timeouts"),
    added_later=dict.fromkeys(("deaths", "timeouts"), pl.lit(None)),
)
