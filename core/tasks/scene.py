"""All that a task may know: the newest Snapshots, those of the last decision, and its own acts."""

from typing import NamedTuple

import numpy as np

from core.records import Int32, Struct, Table, grid, table
from core.worlds.contract import Snapshots

NO_ACTION = -1
LONG_AGO = -1000  # ticks


class ActionState(Struct):
    """What the agent of one arena has been doing."""

    active: bool  # an episode is under way
    action: int  # NO_ACTION until the first decision
    previous_action: int
    swung_at: int  # the tick of the Snapshot that the last swing answered
    used_at: int  # the same for the start of using a bow or shield; LONG_AGO while none is used
    slot: int  # of the hotbar
    shots: int


class Sighting(Struct):
    """What the agent has worked out about one mob from watching it."""

    shot_at: Int32  # the tick in which an arrow was last seen to leave it, or LONG_AGO
    fuse: Int32  # ticks for which it would have swelled, if it is a creeper


class Scene(NamedTuple):
    now: Snapshots
    before: Snapshots  # at the last decision; the same as `now` at the first
    action_states: Table[ActionState]
    sightings: Table[Table[Sighting]]  # by arena and column

    @classmethod
    def around(cls, now: Snapshots) -> Scene:
        """A scene in which nothing has happened yet."""
        action_states = table(ActionState, len(now.players))
        action_states["action"] = action_states["previous_action"] = NO_ACTION
        action_states["swung_at"] = action_states["used_at"] = LONG_AGO
        sightings = grid(Sighting, *np.shape(now.mobs))
        sightings["shot_at"] = LONG_AGO
        return cls(now, Snapshots(now.players.copy(), now.mobs.copy()), action_states, sightings)
