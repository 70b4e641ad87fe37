"""One instant of a fight, as the arena draws it."""

import math
from itertools import compress
from typing import Any, Literal, NamedTuple

import numpy as np

from core import rules
from core.experiment.experiment import Experiment
from core.kinds.mobs import MOBS
from core.records import Array
from core.storage.trajectory import Trajectory
from core.tasks import Scene

TRAIL_FRAMES = 24
MOST_TRAILS = 12  # more would only be a tangle
FLASH_FRAMES, SWING_FRAMES, EVENT_FRAMES = 4, 4, 14
LIFT_FRAMES = 12  # as long as a jump
MOST_WOUNDS, SMALLEST_WOUND = 12, 0.05
PLAYER_KIND = -1


class Fighter(NamedTuple):
    """The player, a mob or an arrow."""

    x: float
    z: float
    yaw: float
    health: float  # as a share of full
    kind: int = PLAYER_KIND  # its row in MOBS
    bystander: bool = False
    flash: float = 0.0  # 1 just after a hit, fading to 0
    lift: float = 0.0  # blocks above where it last stood
    step: tuple[float, float, float] = (0, 0, 0)  # by which x, z and yaw differ in the next frame

    def after(self, share: float) -> Fighter:
        x, z, yaw, *rest, (dx, dz, turn) = self
        return Fighter(x + share * dx, z + share * dz, yaw + share * turn, *rest)  # type: ignore[arg-type]


class Event(NamedTuple):
    """A wound or a blast, which stays on show for a moment."""

    x: float
    z: float
    age: float  # from 0 to 1
    points: float = 0.0
    is_players: bool = False


class ArenaFrame(NamedTuple):
    player: Fighter
    mobs: list[Fighter]
    trails: tuple[Array, ...] = ()  # rows of (x, z); the player's first
    swing: float | None = None  # how far one has come, from 0 to 1
    using: Literal["", "bow", "shield"] = ""
    wounds: tuple[Event, ...] = ()
    blasts: tuple[Event, ...] = ()

    def after(self, share: float) -> ArenaFrame:
        """This share of the way to the next frame."""

        def older(events: tuple[Event, ...]) -> tuple[Event, ...]:
            return tuple(each._replace(age=each.age + share / EVENT_FRAMES) for each in events)

        return self._replace(
            player=self.player.after(share),
            mobs=[mob.after(share) for mob in self.mobs],
            swing=None if self.swing is None else self.swing + share / SWING_FRAMES,
            wounds=older(self.wounds),
            blasts=older(self.blasts),
        )


def frame_of(
    trajectory: Trajectory, frame: int, experiment: Experiment, is_plain: bool = False
) -> ArenaFrame:
    """A plain one has only the bodies."""
    players, mobs = np.asarray(trajectory.players)[:, None], np.asarray(trajectory.mobs)
    if is_plain:
        return ArenaFrame(_player(players, frame), _mobs(mobs, frame, experiment.full_health))
    trail = slice(max(0, frame - TRAIL_FRAMES), frame + 1, 3)
    # A mob from a spawner has no trail until it has been there long enough.
    has_trail = (mobs["health"][trail] > 0).all(axis=0) & (mobs["health"][frame] > 0)
    trailing = np.flatnonzero(has_trail & ~mobs["bystander"][frame])[:MOST_TRAILS]
    places = [np.hstack([players[axis][trail], mobs[axis][trail, trailing]]) for axis in "xz"]

    # Controls take effect two ticks after the frame that they answer.
    in_force = trajectory.controls[max(0, frame - 1 - SWING_FRAMES) : max(0, frame - 1)]
    swings, gear = np.flatnonzero(in_force["attack"][::-1]), experiment.fight.gear
    using: Literal["", "bow", "shield"] = ""
    if len(in_force) and in_force[-1].use:
        holds_bow = max(0, in_force[-1].hotbar - 1) == gear.bow_slot
        using = "bow" if holds_bow else "shield" if gear.shield else ""
    recent = slice(max(0, frame - EVENT_FRAMES), frame + 1)
    return ArenaFrame(
        _player(players, frame),
        _mobs(mobs, frame, experiment.full_health),
        tuple(np.transpose(places)),
        swings[0] / SWING_FRAMES if len(swings) else None,
        using,
        (*_wounds(mobs[recent], False), *_wounds(players[recent], True)),
        _blasts(mobs[recent]),
    )


def _wounds(frames: Array, is_players: bool) -> tuple[Event, ...]:
    lost = -np.diff(frames["health"], axis=0)
    if not is_players:  # a creeper that explodes loses nothing
        lost *= frames["present"][1:]
    return tuple(
        _event(frames, -1, column)._replace(
            age=(len(lost) - 1 - frame) / EVENT_FRAMES,
            points=float(lost[frame, column]),
            is_players=is_players,
        )
        for frame, column in np.argwhere(lost > SMALLEST_WOUND)[-MOST_WOUNDS:].tolist()
    )


def _blasts(frames: Array) -> tuple[Event, ...]:
    """A creeper that is killed leaves a corpse, and one that explodes does not."""
    was_live = MOBS["explodes"][frames["kind"][:-1]] & (frames["health"][:-1] > 0)
    return tuple(
        _event(frames[:-1], frame, column)
        for frame, column in np.argwhere(was_live & ~frames["present"][1:]).tolist()
    )


def _event(frames: Array, frame: int, column: int) -> Event:
    place = frames[frame, column]
    return Event(float(place["x"]), float(place["z"]), (len(frames) - 1 - frame) / EVENT_FRAMES)


def probed_frame(scene: Scene, full_health: Array) -> ArenaFrame:
    player = _player(np.asarray(scene.now.players)[:, None], 0)
    return ArenaFrame(player, _mobs(np.asarray(scene.now.mobs), 0, full_health))


def _player(frames: Array, frame: int) -> Fighter:
    ((x, z, yaw, health, flash, lift, step),) = _motions(frames, frame)
    return Fighter(x, z, yaw, health / rules.PLAYER_HEALTH, flash=flash, lift=lift, step=step)


def _mobs(frames: Array, frame: int, full_health: Array) -> list[Fighter]:
    now, then = frames[frame], frames[min(frame + 1, len(frames) - 1)]
    healths = np.where(now["bystander"], MOBS["health"][now["kind"]], full_health[now["kind"]])
    details = (now["kind"], now["bystander"], np.maximum(healths, 1), then["present"])
    columns = zip(_motions(frames, frame), *(each.tolist() for each in details), strict=True)
    return [
        Fighter(
            x, z, yaw, health / full, kind, bystander, flash, lift, step if stays else (0, 0, 0)
        )
        for (x, z, yaw, health, flash, lift, step), kind, bystander, full, stays in compress(
            columns, now["present"]
        )
    ]


def _motions(frames: Array, frame: int) -> list[tuple[Any, ...]]:
    """For each column: x, z, yaw, health, flash, lift and step."""
    healths = frames["health"][max(0, frame - FLASH_FRAMES) : frame + 1]
    flashes = (healths > healths[-1]).sum(axis=0) / FLASH_FRAMES
    now, then = frames[frame].tolist(), frames[min(frame + 1, len(frames) - 1)].tolist()
    heights = frames["y"][max(0, frame - LIFT_FRAMES) : frame + 1]
    is_flying = heights[-1] != heights[max(-2, -len(heights))]
    lifts, motions = (heights[-1] - heights.min(axis=0)) * is_flying, []
    for seen, later, flash, lift in zip(now, then, flashes.tolist(), lifts.tolist(), strict=True):
        (x, _, z, yaw, health, *_), (next_x, _, next_z, next_yaw, *_) = seen, later
        step = (next_x - x, next_z - z, math.remainder(next_yaw - yaw, 360))
        motions.append((x, z, yaw, health, flash, lift, step))
    return motions
