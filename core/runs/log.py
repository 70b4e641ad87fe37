"""`episodes.csv`: every finished episode, appended in blocks and in the order of ending."""

from pathlib import Path

import polars as pl

from core.runs.episodes import EPISODE_TABLE, Episodes
from core.runs.tables import TableWriter
from core.saving import SavedState, StateDict


class EpisodeLog:
    def __init__(self, path: Path, agent: str) -> None:
        self.table = TableWriter(path, EPISODE_TABLE)
        self._agent = agent
        self._new: list[Episodes] = []
        self._pending = Episodes.join([])  # flushed, but the file could not be written

    def add(self, episodes: Episodes) -> None:
        self._new.append(episodes)

    def take_new(self) -> pl.DataFrame:
        """The episodes added since the last call. They now wait for `write`."""
        new, self._new = Episodes.join(self._new).in_order_of_ending(), []
        self._pending = Episodes.join([self._pending, new]).in_order_of_ending()
        return new.frame(self._agent)

    def write(self) -> None:
        """If that fails, no episode is lost."""
        if self.table.append(self._pending.frame(self._agent)):
            self._pending = Episodes.join([])

    def state_dict(self) -> StateDict:
        return self._pending.state_dict("pending", "pending_reward_terms")

    def load_state_dict(self, saved: SavedState) -> None:
        pending = Episodes.blank(saved.rows("pending"))
        pending.load_state_dict(saved, "pending", "pending_reward_terms")
        self._new = [pending]
