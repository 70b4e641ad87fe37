"""One instant of a fight, as the arena draws it."""

import math
from itertools import compress
from typing import NamedTuple

import numpy as np

from core import rules
from core.records import Array
from core.storage.trajectory import Trajectory
from core.tasks import Scene

TRAIL_FRAMES = 24
MOST_TRAILS = 12  # more would only be a tangle
FLASH_FRAMES = 4


class Fighter(NamedTuple):
    x: float
    z: float
    yaw: float
    health: float  # as a share of full
    flash: float = 0.0  # 1 just after a hit, fading to 0
    step: tuple[float, float, float] = (0, 0, 0)  # by which x, z and yaw differ in the next frame

    def after(self, share: float) -> "Fighter":
        x, z, yaw, health, flash, (dx, dz, turn) = self
        return Fighter(x + share * dx, z + share * dz, yaw + share * turn, health, flash)


class ArenaFrame(NamedTuple):
    player: Fighter
    mobs: list[Fighter]
    trails: tuple[Array, ...] = ()  # rows of (x, z); the player's first
    swinging: bool = False

    def after(self, share: float) -> "ArenaFrame":
        """This share of the way to the next frame."""
        mobs = [mob.after(share) for mob in self.mobs]
        return ArenaFrame(self.player.after(share), mobs, self.trails, self.swinging)


def frame_of(trajectory: Trajectory, frame: int, mob_health: float) -> ArenaFrame:
    players, mobs = np.asarray(trajectory.players)[:, None], np.asarray(trajectory.mobs)
    trail = slice(max(0, frame - TRAIL_FRAMES), frame + 1, 3)
    trailing = np.flatnonzero(mobs["health"][frame] > 0)[:MOST_TRAILS]
    places = [np.hstack([players[axis][trail], mobs[axis][trail, trailing]]) for axis in "xz"]
    return ArenaFrame(
        _fighters(players, frame, rules.PLAYER_HEALTH)[0],
        list(compress(_fighters(mobs, frame, mob_health), mobs["present"][frame])),
        tuple(np.transpose(places)),
        bool(trajectory.controls["attack"][max(0, frame - 3) : max(0, frame - 1)].any()),
    )


def _fighters(frames: Array, frame: int, full_health: float) -> list[Fighter]:
    healths = frames["health"][max(0, frame - FLASH_FRAMES) : frame + 1]
    flashes = (healths > healths[-1]).sum(axis=0) / FLASH_FRAMES
    now, then = frames[frame].tolist(), frames[min(frame + 1, len(frames) - 1)].tolist()
    fighters = []
    for seen, later, flash in zip(now, then, flashes.tolist(), strict=True):
        (x, _, z, yaw, health, *_), (next_x, _, next_z, next_yaw, *_) = seen, later
        step = (next_x - x, next_z - z, math.remainder(next_yaw - yaw, 360))
        fighters.append(Fighter(x, z, yaw, health / full_health, flash, step))
    return fighters


def probed_frame(scene: Scene, mob_health: float) -> ArenaFrame:
    mobs = np.asarray(scene.now.mobs)
    return ArenaFrame(
        _fighters(np.asarray(scene.now.players)[:, None], 0, rules.PLAYER_HEALTH)[0],
        list(compress(_fighters(mobs, 0, mob_health), mobs["present"][0])),
    )
