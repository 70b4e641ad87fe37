"""How episodes ended. A result always gives all three, as a time-out is neither of the others."""

import polars as pl
from pydantic import BaseModel


class Outcomes(BaseModel, frozen=True):
    wins: int = 0
    deaths: int = 0
    timeouts: int = 0

    @classmethod
    def of(cls, episodes: pl.DataFrame) -> Outcomes:
        endings = episodes["outcome"]
        wins, deaths, timeouts = (
            int((endings == end).sum()) for end in ("win", "death", "timeout")
        )
        return cls(wins=wins, deaths=deaths, timeouts=timeouts)

    @property
    def episodes(self) -> int:
        return self.wins + self.deaths + self.timeouts

    @property
    def win_rate(self) -> float:
        return self.wins / self.episodes

    def __add__(self, other: Outcomes) -> Outcomes:
        return Outcomes(
            wins=self.wins + other.wins,
            deaths=self.deaths + other.deaths,
            timeouts=self.timeouts + other.timeouts,
        )

    def __str__(self) -> str:
        counts = {"win": self.wins, "death": self.deaths, "time-out": self.timeouts}
        wins, deaths, timeouts = (f"{n:,} {name}{'s' * (n != 1)}" for name, n in counts.items())
        return f"{wins}, {deaths} and {timeouts}"
