"""One instant of a fight, as the arena draws it."""

import math
from typing import NamedTuple

import numpy as np

from core import rules
from core.records import Array
from core.runs.film import Film

TRAIL_FRAMES = 24
MOST_TRAILS = 12  # more would only be a tangle
FLASH_FRAMES = 4


class Fighter(NamedTuple):
    x: float
    z: float
    yaw: float
    health: float  # as a share of full
    flash: float = 0.0  # 1 just after a hit, fading to 0


class Moment(NamedTuple):
    player: Fighter
    mobs: list[Fighter]
    trails: tuple[Array, ...] = ()  # rows of (x, z); the player's first
    swinging: bool = False


def moment_of(film: Film, position: float, mob_health: float) -> Moment:
    """The fight at a frame, or between two."""
    frame, share = int(position), position % 1
    later, earlier = min(frame + 1, len(film.players) - 1), max(0, frame - FLASH_FRAMES)

    def fighters(frames: Array, full: float) -> list[Fighter]:
        now, then = frames[frame].tolist(), frames[later].tolist()
        healths = frames["health"][earlier : frame + 1]
        flashes = (healths > healths[-1]).sum(axis=0) / FLASH_FRAMES
        return [
            Fighter(
                x + share * (next_x - x),
                z + share * (next_z - z),
                yaw + share * math.remainder(next_yaw - yaw, 360),
                health / full,
                flash,
            )
            for (x, _, z, yaw, health, *_), (next_x, _, next_z, next_yaw, *_), flash in zip(
                now, then, flashes.tolist(), strict=True
            )
        ]

    players, mobs = np.asarray(film.players)[:, None], np.asarray(film.mobs)
    present, trail = mobs["present"][frame], slice(max(0, frame - TRAIL_FRAMES), frame + 1, 3)
    (player,) = fighters(players, rules.PLAYER_HEALTH)
    trailing = np.flatnonzero(mobs["health"][frame] > 0)[:MOST_TRAILS]
    paths = [players[trail, 0], *(mobs[trail, index] for index in trailing)]
    return Moment(
        player,
        [
            mob
            for mob, is_present in zip(fighters(mobs, mob_health), present, strict=True)
            if is_present
        ],
        tuple(np.column_stack([path["x"], path["z"]]) for path in paths),
        bool(film.controls["attack"][max(0, frame - 3) : max(0, frame - 1)].any()),
    )
