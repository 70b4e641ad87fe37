"""What every world offers: N arenas, seen as Malmo sees them and told what Malmo can be told.

Coordinates are Minecraft's, except that y is the height above the floor.
"""

from enum import IntEnum
from typing import NamedTuple, Protocol

from core.kinds.mobs import MOBS
from core.records import Float32, Indices, Int8, Int16, Struct, Table, grid, table
from core.saving import SavedState, StateDict

KINDS = (0, len(MOBS) - 1)


class Status(IntEnum):
    FIGHTING = 0
    WIN = 1
    DEATH = 2
    TIMEOUT = 3
    FAULT = 4  # the link lost the episode; nothing else in its last Snapshot can be trusted


class View(Struct):
    x: float
    y: float
    z: float
    yaw: float  # degrees, not kept within any range
    health: float


class PlayerView(View):
    tick: int  # game ticks since the episode began; in Minecraft it may skip
    status: int
    # Totals since the episode began, whatever has healed since.
    damage_taken: float
    damage_dealt: float
    kills: int
    mission_reward: float  # what the mission's own handlers have paid
    pitch: float  # degrees; positive is down


class MobView(View):
    """A mob, or an arrow in flight, which has no health, and the yaw and pitch of its course."""

    present: bool  # alive, or a corpse that still blocks the aim
    bystander: bool  # it need not die for a win
    kind: Int16  # its row in core.kinds.mobs.MOBS
    pitch: Float32


class Snapshots(NamedTuple):
    """The newest Snapshot of each arena.

    A mob keeps its column for as long as it is present. The last columns are for arrows.
    """

    players: Table[PlayerView]
    mobs: Table[Table[MobView]]

    @classmethod
    def blank(cls, arenas: int, mobs: int) -> Snapshots:
        return cls(table(PlayerView, arenas), grid(MobView, arenas, mobs))

    def state_dict(self) -> StateDict:
        return {"players": self.players, "mobs": self.mobs}

    def load_state_dict(self, saved: SavedState, last_tick: int) -> None:
        statuses = (Status.FIGHTING, Status.TIMEOUT)
        saved.fill_records("players", self.players, status=statuses, tick=(0, last_tick))
        saved.fill_records("mobs", self.mobs, kind=KINDS)


class Controls(Struct):
    move: float  # -1 to 1; positive is forward
    strafe: float  # -1 to 1; positive is right
    # In units of 180 degrees/s, up to the mission's turnSpeedDegs.
    turn: float  # positive is right
    yaw: float  # where to face, if `set_yaw`
    set_yaw: bool
    attack: bool  # one click
    jump: bool
    crouch: bool
    sprint: bool
    use: bool  # draws a bow, or else holds up a shield
    hotbar: Int8  # the slot to take in hand, from 1; 0 keeps the one that is
    pitch: float  # as `turn`; positive is down


# The controls that Malmo keeps until it is told another value.
HELD_CONTROLS = ("move", "strafe", "turn", "pitch", "jump", "crouch", "sprint", "use")


class World(Protocol):
    snapshots: Snapshots  # changes only inside `begin` and `step`
    controls: Table[Controls]

    def available(self, arenas: Indices) -> Indices:
        """Those of the idle `arenas` that could begin an episode now."""

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        """Start an episode in each idle arena. A later `step` brings its tick 0, or a fault."""

    def step(self) -> Indices:
        """Wait briefly for the next tick, and return the arenas that have a new Snapshot.

        An arena is idle again once it has been returned with a status other than FIGHTING.
        """

    def send(self, arenas: Indices) -> None:
        """Answer these arenas' newest Snapshots with their `controls`."""

    def close(self) -> None:
        """End every episode and release everything."""
