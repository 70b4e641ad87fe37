"""A fight tick by tick, with each decision in it. The window shows live and stored ones alike."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from core.errors import InputError
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Table, grid, table
from core.saving import BadState, SavedState, to_arrays
from core.storage.files import read_arrays, write_arrays
from core.worlds.contract import KINDS, Controls, MobView, PlayerView, Status

LARGEST_REPLAY = 2**30  # bytes
LAST_TICK = 10**7
MOST_COLUMNS = 1000

# The columns of a trace, which has a row for each decision and one for the episode's end.
# REWARDS starts the terms earned since the row before, and VALUES the Q-value of each action.
# Where STATE_VALUE is not NaN, those are the actions' probabilities instead.
TICK, ACTION, EXPLORED, STATE_VALUE, REWARDS = range(5)
VALUES = REWARDS + len(REWARD_TERMS)


class Trajectory(NamedTuple):
    """`players`, `mobs` and `controls` have a row for each frame."""

    episode: int
    agent: str
    actions: tuple[str, ...]  # their names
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
        about = {
            "episode": self.episode,
            "agent": self.agent,
            "actions": self.actions,
            "reward_terms": REWARD_TERMS,
        }
        arrays = {"players": self.players, "mobs": self.mobs, "controls": self.controls}
        traces = {"trace": np.delete(self.trace, STATE_VALUE, axis=1)}
        if not np.isnan(self.trace[:, STATE_VALUE]).any():
            traces["state_values"] = self.trace[:, STATE_VALUE]
        write_arrays(path, "replay", about, to_arrays(arrays | traces))

    @classmethod
    def load(cls, path: Path, actions: tuple[str, ...] | None = None) -> Trajectory:
        """`actions` are those of the replay's run. A replay of format 1 does not name its own."""
        about, arrays = read_arrays(path, "replay", LARGEST_REPLAY)
        try:
            return _read(about, SavedState(arrays), actions)
        except BadState, LookupError, TypeError, ValueError:
            raise InputError(f"{path} is not a whole replay of this run.") from None


def _read(
    about: dict[str, Any], saved: SavedState, run_actions: tuple[str, ...] | None
) -> Trajectory:
    """The probe hands a replay's numbers to kernels, so they are checked like a checkpoint's."""
    frames, mob_count = saved.array("mobs").shape
    saved.require(frames > 0 and 0 < mob_count <= MOST_COLUMNS, "mobs", "is empty")
    players, controls = table(PlayerView, frames), table(Controls, frames)
    mobs = grid(MobView, frames, mob_count)
    saved.fill_records("players", players, status=(min(Status), max(Status)), tick=(0, LAST_TICK))
    saved.fill_records("mobs", mobs, kind=KINDS)
    saved.fill_records("controls", controls)

    stored = np.zeros(saved.array("trace").shape, np.float32)
    saved.fill("trace", stored)
    stored = np.insert(stored, STATE_VALUE, np.nan, axis=1)
    if "state_values" in saved.names():
        saved.fill("state_values", stored[:, STATE_VALUE])
    trace = _with_todays_terms(stored, list(about["reward_terms"]))
    count = trace.shape[1] - VALUES
    numbered = [f"action {action + 1}" for action in range(count)]
    actions = tuple(map(str, about.get("actions") or run_actions or numbered))
    saved.require(len(actions) == count and run_actions in (None, actions), "trace", "is foreign")
    saved.require(np.isin(trace[:, ACTION], range(count)).all(), "trace", "has no such action")
    return Trajectory(
        int(about["episode"]), str(about["agent"]), actions, players, mobs, controls, trace
    )


def _with_todays_terms(stored: Floats, names: list[str]) -> Floats:
    """The trace with its reward terms, which are stored under `names`, in today's columns."""
    terms = np.zeros((len(stored), len(REWARD_TERMS)), np.float32)
    for column, name in enumerate(names):
        terms[:, REWARD_TERMS.index(name)] = stored[:, REWARDS + column]
    return np.hstack([stored[:, :REWARDS], terms, stored[:, REWARDS + len(names) :]])
