"""Which blocks the arena shows: all of a small one, and of a large one the fight."""

import numpy as np
from PySide6.QtCore import QRectF

from core.experiment.fight import Fight
from core.storage.trajectory import Trajectory

LARGEST_WHOLE = 32  # blocks across
NARROWEST, MARGIN = 16.0, 4.0  # blocks across the view, and around the fighters
FRAMED_RANGE = 24.0  # blocks; an opponent further from the player than this is left out
EASING_FRAMES = 30


def whole_arena(fight: Fight) -> QRectF:
    area = fight.start_area.grown(1)
    return QRectF(area.min_x, area.min_z, *area.size)


def is_moving(fight: Fight, zoom: float) -> bool:
    return zoom > 1 or fight.arena is None or max(fight.arena.size) > LARGEST_WHOLE


def view_at(fight: Fight, zoom: float, trajectory: Trajectory | None, position: float) -> QRectF:
    """It follows from the frames up to `position` alone, so a replay or a clip has the same."""
    whole = whole_arena(fight)
    if trajectory is None or not is_moving(fight, zoom):
        return whole
    frame = min(int(position) + 1, len(trajectory.players) - 1)
    frames = np.arange(frame - EASING_FRAMES, frame + 1).clip(0)
    player, mobs = np.asarray(trajectory.players)[frames], np.asarray(trajectory.mobs)[frames]
    own = np.column_stack([player["x"], player["z"]])[:, None]
    places = np.stack([mobs["x"], mobs["z"]], axis=-1)
    counts = (mobs["health"] > 0) & ~mobs["bystander"] & (zoom == 1)
    counts &= np.linalg.norm(places - own, axis=-1) < FRAMED_RANGE
    places = np.concatenate([own, np.where(counts[..., None], places, own)], axis=1)

    # A moving mean, whose two ends fade in and out between frames.
    weights = np.ones(len(frames))
    weights[-1] = min(1.0, position + 1 - frame)
    weights[0] = 1 - weights[-1]
    low, high = (weights @ ends / weights.sum() for ends in (places.min(1), places.max(1)))
    side = max(NARROWEST, float((high - low).max()) + 2 * MARGIN)
    if not is_moving(fight, 1):
        side = max(whole.width(), whole.height())
    corner = (low + high - (side := side / zoom)) / 2
    if fight.arena:
        first, size = np.array([whole.x(), whole.y()]), np.array([whole.width(), whole.height()])
        spare = size - side
        corner = first + np.where(spare > 0, (corner - first).clip(0, np.abs(spare)), spare / 2)
    return QRectF(float(corner[0]), float(corner[1]), side, side)
