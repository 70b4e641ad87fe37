"""How often training has won lately, and how much of the way to always winning that is."""

import numpy as np

from core.saving import COUNTS, SavedState, StateDict
from core.storage.episodes import Episodes
from core.worlds.contract import Status

SMALLEST_WINDOW = 30  # episodes
SMALLEST_RISE = 0.3  # where nearly all is won from the start, a few more wins are no learning
_WIN, _FAULT = int(Status.WIN), int(Status.FAULT)


class RecentWins:
    """An exponential moving mean, over about one episode an arena."""

    def __init__(self, arenas: int) -> None:
        self._window = max(SMALLEST_WINDOW, arenas)
        self.share, self._episodes = 0.0, 0
        self._lowest, self.risen = 1.0, 0.0  # the latter from 0 to 1, and it never falls

    def note(self, finished: Episodes) -> None:
        outcomes = finished.rows["outcome"].tolist()
        if outcomes[0] == _FAULT:
            return
        self._episodes += len(outcomes)
        weight = min(1.0, len(outcomes) / min(self._episodes, self._window))
        self.share += weight * (outcomes.count(_WIN) / len(outcomes) - self.share)
        if self._episodes >= self._window:
            self._lowest = min(self._lowest, self.share)
            gained = (self.share - self._lowest) / max(SMALLEST_RISE, 1 - self._lowest)
            self.risen = max(self.risen, gained)

    def state_dict(self) -> StateDict:
        shares = np.array([self.share, self._lowest, self.risen]).clip(0, 1)
        return {"shares": shares, "episodes": self._episodes}

    def load_state_dict(self, saved: SavedState) -> None:
        if saved.names():  # format 1 did not keep it
            saved.fill("shares", shares := np.zeros(3), (0, 1))
            self.share, self._lowest, self.risen = shares.tolist()
            self._episodes = saved.integer("episodes", COUNTS)
