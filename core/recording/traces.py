"""Notes every decision of every arena, which is all that a simulated episode's replay needs."""

from typing import NamedTuple

import numpy as np

from core.compiled import brief_kernel, inner_kernel
from core.records import Array, Floats, Indices, Table
from core.storage.trajectory import ACTION, EXPLORED, REWARDS, STATE_VALUE, TICK, VALUES
from core.worlds.contract import PlayerView


class Traces(NamedTuple):
    """Each arena's latest decisions, in a ring.

    The simulator's arenas decide together, so their decisions lie side by side. That is far
    quicker to write than a block for each episode would be.
    """

    rows: Floats  # by place in the ring, arena and column of a trace
    written: Indices  # by arena

    @classmethod
    def blank(cls, length: int, arenas: int, actions: int) -> Traces:
        rows = np.zeros((length, arenas, VALUES + actions), np.float32)
        return cls(rows, np.zeros(arenas, np.int64))

    def last(self, arena: int, count: int) -> Floats:
        trace = np.empty((min(count, len(self.rows)), self.rows.shape[2]), np.float32)
        _unroll(self.rows, arena, self.written[arena] - len(trace), trace)
        return trace


@inner_kernel
def _copy(source: Array, target: Floats, first: int) -> None:
    for column in range(len(source)):
        target[first + column] = source[column]


@brief_kernel
def _unroll(ring: Floats, arena: int, first: int, trace: Floats) -> None:
    for row in range(len(trace)):
        _copy(ring[(first + row) % len(ring), arena], trace[row], 0)


@inner_kernel
def note_decision(
    traces: Traces,
    players: Table[PlayerView],
    arena: int,
    choice: tuple[int, bool, float],
    reward_terms: Array,
    values: Floats,
) -> None:
    """`choice` is the action, whether it was exploration, and the state's value or NaN."""
    row = traces.rows[traces.written[arena] % len(traces.rows), arena]
    traces.written[arena] += 1
    row[TICK] = players[arena].tick
    row[ACTION], row[EXPLORED], row[STATE_VALUE] = choice
    _copy(reward_terms, row, REWARDS)
    _copy(values, row, VALUES)


@brief_kernel
def amend_actions(traces: Traces, arenas: Indices, actions: Indices) -> None:
    """Put them into these arenas' last decisions, where they are worth 1 and the others 0."""
    for row in range(len(arenas) if len(traces.rows) else 0):
        arena = arenas[row]
        decision = traces.rows[(traces.written[arena] - 1) % len(traces.rows), arena]
        decision[ACTION], decision[VALUES + actions[row]] = actions[row], 1
