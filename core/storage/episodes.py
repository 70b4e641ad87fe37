"""Episodes as rows: in the rollout's records, in data frames and in CSV files."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from core.experiment.settings import REWARD_TERMS
from core.records import Array, Struct, Table, table
from core.saving import COUNTS, SavedState, StateDict, named_columns
from core.storage.tables import TableFormat
from core.worlds.contract import Status

DECIMALS = 4
IN_MINECRAFT = "in Minecraft"  # the agent, among the baselines, for a run's policy in the game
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
        "end_decisions": pl.Int64,
    }
)
# Format 1 did not keep where an episode ended, so its episodes are placed where they began.
_ADDED_LATER = {"end_decisions": pl.col("decisions")}
_LATER_TERMS = ("other_damage", "knock_back", "progress", "mission")
_ADDED_LATER |= {f"reward_{term}": pl.lit(0.0) for term in _LATER_TERMS}
BASELINE_TABLE = TableFormat(COLUMNS, added_later=_ADDED_LATER)
EPISODE_TABLE = BASELINE_TABLE._replace(order=["end_decisions", "episode"])
HELD_OUT_TABLE = BASELINE_TABLE._replace(order=["episode"])
_OUTCOME_NAMES = pl.Series([OUTCOMES.get(status) for status in Status])


class Episode(Struct):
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
    end_decisions: int  # made in the whole run when the episode ended


class Episodes(NamedTuple):
    rows: Table[Episode]
    terms: Array  # each row's return, by reward term

    @classmethod
    def blank(cls, rows: int) -> Episodes:
        return cls(table(Episode, rows), np.zeros((rows, len(REWARD_TERMS))))

    @classmethod
    def join(cls, blocks: list[Episodes]) -> Episodes:
        """In order of starting."""
        blocks = blocks or [cls.blank(0)]
        rows = table(Episode, sum(len(block.rows) for block in blocks))
        # As bytes, since numpy would compare the fields of every block first.
        np.concatenate(
            [np.asarray(block.rows).view(np.uint8) for block in blocks],
            out=np.asarray(rows).view(np.uint8),
        )
        order = np.argsort(rows["episode"], kind="stable")
        return cls(rows.take(order), np.concatenate([block.terms for block in blocks])[order])

    def in_order_of_ending(self) -> Episodes:
        order = np.lexsort((self.rows["episode"], self.rows["end_decisions"]))
        return Episodes(self.rows.take(order), self.terms[order])

    def where(self, chosen: Array) -> Episodes:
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

    def state_dict(self, rows_key: str, terms_key: str) -> StateDict:
        return {rows_key: self.rows, terms_key: named_columns(self.terms, REWARD_TERMS)}

    def load_state_dict(self, saved: SavedState, rows_key: str, terms_key: str) -> None:
        counts = dict.fromkeys(("episode", "ticks", "steps", "decisions", "end_decisions"), COUNTS)
        saved.fill_records(rows_key, self.rows, outcome=(min(Status), max(Status)), **counts)
        saved.fill_records(terms_key, named_columns(self.terms, REWARD_TERMS))
