"""Episodes as rows: in the loop's records, in data frames and in CSV files."""

import io
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from core.errors import InputError
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Record, Table, table
from core.worlds.contract import Status

DECIMALS = 4
OUTCOMES = {Status.WIN: "win", Status.DEATH: "death", Status.TIMEOUT: "timeout"}
TERM_COLUMNS = tuple(f"reward_{term}" for term in REWARD_TERMS)
COLUMNS = pl.Schema(
    {
        "episode": pl.Int64,
        "agent": pl.String,
        "outcome": pl.String,
        "return": pl.Float64,
        "ticks": pl.Int64,
        "kills": pl.Int64,
        **dict.fromkeys(("damage_dealt", "damage_taken", "epsilon", "seconds"), pl.Float64),
        "decisions": pl.Int64,
        **dict.fromkeys(TERM_COLUMNS, pl.Float64),
    }
)
_OUTCOME_NAMES = pl.Series([OUTCOMES.get(status) for status in Status])
_FORMULA_START = r"^([=+\-@\t\r])"


class Episode(Record):
    episode: int  # from 1, in the order of starting
    outcome: int  # a Status
    score: float  # the return
    ticks: int
    steps: int
    kills: int
    damage_dealt: float
    damage_taken: float
    # At the episode's start:
    epsilon: float
    decisions: int  # made in the whole run
    seconds: float  # on the run's clock


class Episodes(NamedTuple):
    rows: Table[Episode]
    terms: Array  # each row's return, by reward term

    @classmethod
    def join(cls, blocks: "list[Episodes]") -> "Episodes":
        """In order of starting."""
        blocks = blocks or [cls(table(Episode, 0), np.zeros((0, len(REWARD_TERMS))))]
        rows = table(Episode, sum(len(block.rows) for block in blocks))
        # As bytes, since numpy would compare the fields of every block first.
        np.concatenate(
            [np.asarray(block.rows).view(np.uint8) for block in blocks],
            out=np.asarray(rows).view(np.uint8),
        )
        order = np.argsort(rows["episode"], kind="stable")
        return cls(rows.take(order), np.concatenate([block.terms for block in blocks])[order])

    def where(self, chosen: Array) -> "Episodes":
        return Episodes(self.rows.take(np.flatnonzero(chosen)), self.terms[chosen])

    def frame(self, agent: str) -> pl.DataFrame:
        """The results among them, with the columns of `episodes.csv`."""
        rows, terms = self.where(self.rows["outcome"] != Status.FAULT)
        shared = [name for name in COLUMNS if name in Episode.__annotations__ and name != "outcome"]
        numbers = {"return": rows["score"]} | {name: rows[name] for name in shared}
        numbers |= dict(zip(TERM_COLUMNS, terms.T, strict=True))
        columns: dict[str, Any] = {
            "agent": pl.repeat(agent, len(rows), dtype=pl.String, eager=True),
            "outcome": _OUTCOME_NAMES.gather(rows["outcome"].copy()),
            **{name: column.round(DECIMALS) + 0 for name, column in numbers.items()},  # no -0.0
        }
        return pl.DataFrame({name: columns[name] for name in COLUMNS})


def csv_bytes(frame: pl.DataFrame, header: bool = True) -> bytes:
    """Text that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    buffer = io.BytesIO()
    frame.with_columns(pl.col(pl.String).str.replace(_FORMULA_START, "'$1")).write_csv(
        buffer, include_header=header
    )
    return buffer.getvalue()


def read_csv(path: Path, columns: pl.Schema = COLUMNS) -> pl.DataFrame:
    """No rows if the file is absent. A last line that is still being written is left out."""
    data = path.read_bytes() if path.exists() else b""
    whole = data[: data.rfind(b"\n") + 1]
    if not whole:
        return pl.DataFrame(schema=columns)
    try:
        frame = pl.read_csv(whole, columns=list(columns), schema_overrides=columns)
    except pl.exceptions.PolarsError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path} has been changed, and cannot be read: {cause:.200}") from None
    return frame.drop_nulls(next(iter(columns)))
