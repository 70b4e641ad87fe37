"""A fight tick by tick, with each decision in it. The window shows live and stored ones alike."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Table, as_table, table
from core.runs.storage import read_arrays, write_arrays
from core.worlds.contract import Controls, MobView, PlayerView, Snapshots

LARGEST_REPLAY = 2**30  # bytes

# The columns of a trace, which has a row for each decision and one for the episode's end.
# REWARDS starts the terms earned since the row before, and VALUES the value of each action.
TICK, ACTION, EXPLORED, REWARDS = range(4)
VALUES = REWARDS + len(REWARD_TERMS)


class Film(NamedTuple):
    """`players`, `mobs` and `controls` have a row for each frame."""

    episode: int
    agent: str
    players: Table[PlayerView]
    mobs: Table[Table[MobView]]
    controls: Table[Controls]
    trace: Floats

    def decision_at(self, frame: int) -> int:
        """The row of the trace that is in force at a frame."""
        later = np.searchsorted(self.trace[:, TICK], self.players[frame].tick, "right")
        return max(0, int(later) - 1)

    def decision_frames(self) -> Array:
        return np.searchsorted(self.players["tick"], self.trace[:, TICK])

    def rewards(self) -> Floats:
        return self.trace[:, REWARDS:VALUES]

    def hits(self) -> Array:
        """The frames in which someone lost health."""
        lost = self.players["damage_dealt"] + self.players["damage_taken"]
        return np.flatnonzero(np.diff(lost) > 0) + 1

    def save(self, path: Path) -> None:
        arrays = {name: np.asarray(getattr(self, name)) for name in self._fields[2:]}
        write_arrays(path, "replay", {"episode": self.episode, "agent": self.agent}, arrays)

    @classmethod
    def load(cls, path: Path) -> "Film":
        about, arrays = read_arrays(path, "replay", LARGEST_REPLAY)
        try:
            records = (("players", PlayerView), ("mobs", MobView), ("controls", Controls))
            players, mobs, controls = (as_table(record, arrays[name]) for name, record in records)
            return cls(about["episode"], about["agent"], players, mobs, controls, arrays["trace"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} is not a whole replay.") from None


class Reel:
    """Collects one arena's frames. Earlier frames never change, so films may share them."""

    def __init__(self, mobs: int) -> None:
        self._frames = Snapshots.blank(0, mobs)
        self._controls = table(Controls, 0)
        self.length = 0

    def record(self, snapshots: Snapshots, controls: Table[Controls], arena: int) -> None:
        """Add the arena's newest tick, or bring its frame up to date."""
        frame = self.length
        if frame and self._frames.players[frame - 1].tick == snapshots.players[arena].tick:
            frame -= 1
        elif frame == len(self._controls):
            self._grow(2 * frame + 256)
        self._frames.players[frame] = snapshots.players[arena]
        self._frames.mobs[frame] = snapshots.mobs[arena]
        self._controls[frame] = controls[arena]
        self.length = frame + 1

    def film(self, episode: int, agent: str, trace: Floats) -> Film:
        players, mobs, frames = *self._frames, slice(self.length)
        return Film(episode, agent, players[frames], mobs[frames], self._controls[frames], trace)

    def _grow(self, frames: int) -> None:
        longer = Snapshots.blank(frames, np.asarray(self._frames.mobs).shape[1])
        controls = table(Controls, frames)
        longer.players[: self.length], longer.mobs[: self.length] = self._frames
        controls[: self.length] = self._controls
        self._frames, self._controls = longer, controls
