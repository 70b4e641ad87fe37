"""One instant of a fight, as the arena draws it."""

import math
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from core import rules
from core.kinds.mobs import MOBS
from core.records import Array
from core.storage.trajectory import Trajectory
from core.tasks import Scene

TRAIL_FRAMES = 24
MOST_TRAILS = 12  # more would only be a tangle
FLASH_FRAMES = 4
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
    step: tuple[float, float, float] = (0, 0, 0)  # by which x, z and yaw differ in the next frame

    def after(self, share: float) -> Fighter:
        x, z, yaw, health, kind, bystander, flash, (dx, dz, turn) = self
        moved = (x + share * dx, z + share * dz, yaw + share * turn)
        return Fighter(*moved, health, kind, bystander, flash)


class ArenaFrame(NamedTuple):
    player: Fighter
    mobs: list[Fighter]
    trails: tuple[Array, ...] = ()  # rows of (x, z); the player's first
    swinging: bool = False
    using: bool = False  # a bow or a shield

    def after(self, share: float) -> ArenaFrame:
        """This share of the way to the next frame."""
        mobs = [mob.after(share) for mob in self.mobs]
        return self._replace(player=self.player.after(share), mobs=mobs)


def frame_of(trajectory: Trajectory, frame: int, full_health: Array) -> ArenaFrame:
    """`full_health` is an opponent's, by kind."""
    players, mobs = np.asarray(trajectory.players)[:, None], np.asarray(trajectory.mobs)
    trail = slice(max(0, frame - TRAIL_FRAMES), frame + 1, 3)
    # A mob from a spawner has no trail until it has been there long enough.
    has_trail = (mobs["health"][trail] > 0).all(axis=0) & (mobs["health"][frame] > 0)
    trailing = np.flatnonzero(has_trail & ~mobs["bystander"][frame])[:MOST_TRAILS]
    places = [np.hstack([players[axis][trail], mobs[axis][trail, trailing]]) for axis in "xz"]
    in_force = trajectory.controls[max(0, frame - 3) : max(0, frame - 1)]
    return ArenaFrame(
        _player(players, frame),
        _mobs(mobs, frame, full_health),
        tuple(np.transpose(places)),
        bool(in_force["attack"].any()),
        bool(in_force["use"][-1:].any()),
    )


def probed_frame(scene: Scene, full_health: Array) -> ArenaFrame:
    player = _player(np.asarray(scene.now.players)[:, None], 0)
    return ArenaFrame(player, _mobs(np.asarray(scene.now.mobs), 0, full_health))


def _player(frames: Array, frame: int) -> Fighter:
    ((x, z, yaw, health, flash, step),) = _motions(frames, frame)
    return Fighter(x, z, yaw, health / rules.PLAYER_HEALTH, flash=flash, step=step)


def _mobs(frames: Array, frame: int, full_health: Array) -> list[Fighter]:
    now, then = frames[frame], frames[min(frame + 1, len(frames) - 1)]
    healths = np.where(now["bystander"], MOBS["health"][now["kind"]], full_health[now["kind"]])
    details = (now["kind"], now["bystander"], np.maximum(healths, 1), then["present"])
    columns = zip(_motions(frames, frame), *(each.tolist() for each in details), strict=True)
    return [
        Fighter(x, z, yaw, health / full, kind, bystander, flash, step if stays else (0, 0, 0))
        for (x, z, yaw, health, flash, step), kind, bystander, full, stays in compress(
            columns, now["present"]
        )
    ]


def _motions(frames: Array, frame: int) -> list[tuple[Any, ...]]:
    """For each column: x, z, yaw, health, flash and step."""
    healths = frames["health"][max(0, frame - FLASH_FRAMES) : frame + 1]
    flashes = (healths > healths[-1]).sum(axis=0) / FLASH_FRAMES
    now, then = frames[frame].tolist(), frames[min(frame + 1, len(frames) - 1)].tolist()
    motions = []
    for seen, later, flash in zip(now, then, flashes.tolist(), strict=True):
        (x, _, z, yaw, health, *_), (next_x, _, next_z, next_yaw, *_) = seen, later
        step = (next_x - x, next_z - z, math.remainder(next_yaw - yaw, 360))
        motions.append((x, z, yaw, health, flash, step))
    return motions
