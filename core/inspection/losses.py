"""Why fights were lost: what dealt the damage, and where the player died.

Malmo does not say what hurt the player. So the cause is judged from what was seen, in either world.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from core import rules
from core.experiment.fight import Fight
from core.experiment.synopsis import in_words
from core.kinds.blocks import BLOCK_KINDS
from core.kinds.mobs import ARROW, MOB_NAMES, MOBS
from core.storage.trajectory import Trajectory
from core.worlds.contract import Status

FRAMES_BEFORE = 3  # in which a cause may have been seen, as mobs are reported late
BLOW_RANGE, ARROW_RANGE = 2.6, 4.5  # blocks
LANDING_FRAMES = 24
MOST_LINGERING = 1.0  # health points that fire or poison take at a time


class Losses(NamedTuple):
    episodes: int  # among which they are
    fights: tuple[Trajectory, ...]
    damage: dict[str, float]  # that the player took in them, by cause, and most first

    @classmethod
    def of(cls, fight: Fight, lost: Iterable[Trajectory], episodes: int) -> Losses:
        fights, damage = tuple(lost), Counter[str]()
        for each in fights:
            damage.update(damage_by_cause(fight, each))
        return cls(episodes, fights, dict(damage.most_common()))

    def endings(self, outcome: Status) -> list[tuple[float, float]]:
        """Where the player was at the end of those with an outcome."""
        ends = (each.players[-1] for each in self.fights)
        return [(end.x, end.z) for end in ends if end.status == outcome]


def damage_by_cause(fight: Fight, trajectory: Trajectory) -> dict[str, float]:
    lost, damage = np.diff(trajectory.players["damage_taken"], prepend=0), dict[str, float]()
    lingering = "other"
    for frame in np.flatnonzero(lost > 1e-4).tolist():
        cause = _cause(fight, trajectory, frame, lost[frame], lingering)
        lingering = {"lava": "burning", "fire": "burning", "cave spider": "poison"}.get(
            cause, lingering
        )
        damage[cause] = damage.get(cause, 0.0) + float(lost[frame])
    return damage


def _cause(fight: Fight, trajectory: Trajectory, frame: int, points: float, lingering: str) -> str:
    player = trajectory.players[frame]
    mobs = np.asarray(trajectory.mobs)[max(0, frame - FRAMES_BEFORE) : frame + 2]
    distances = np.hypot(mobs["x"] - player.x, mobs["z"] - player.z)
    is_gone = mobs["present"][:-1] & ~mobs["present"][1:]
    if (is_gone & MOBS["explodes"][mobs["kind"][:-1]] & (mobs["health"][:-1] > 0)).any():
        return "creeper"
    if block := _harmful_block(fight, player.x, player.y + fight.floor_y, player.z):
        return block
    if points <= MOST_LINGERING and lingering != "other":
        return lingering
    if (is_gone & (mobs["kind"][:-1] == ARROW) & (distances[:-1] < ARROW_RANGE)).any():
        return "arrow"

    can_strike = (mobs["health"] > 0) & (MOBS["damage"][mobs["kind"]] > 0)
    can_strike &= ~MOBS["explodes"][mobs["kind"]]
    if any(mob.has_bow for mob in fight.mobs):
        can_strike &= ~MOBS["uses_bow"][mobs["kind"]]
    gaps = np.where(can_strike, distances - MOBS["width"][mobs["kind"]] / 2, np.inf)
    if gaps.min() < BLOW_RANGE:
        return in_words(MOB_NAMES[mobs["kind"].flat[gaps.argmin()]])
    heights = trajectory.players["y"][max(0, frame - LANDING_FRAMES) : frame + 1]
    if heights.max() - player.y > rules.SAFE_FALL:
        return "fall"
    return "arrow" if fight.arrow_columns else "other"  # from so near that it was never seen


def _harmful_block(fight: Fight, x: float, y: float, z: float) -> str:
    """That the body touches or stands on."""
    terrain, reach = fight.terrain, rules.HALF_WIDTH + 0.1
    low, high = (
        terrain.index(x - reach, y - 0.05, z - reach),
        terrain.index(x + reach, y + 1, z + reach),
    )
    around = terrain.kinds[*(slice(first, last + 1) for first, last in zip(low, high, strict=True))]
    _, feet, _ = terrain.index(x, y + 0.01, z)
    for level, kinds in enumerate(around.swapaxes(0, 1), low[1]):
        for kind in map(BLOCK_KINDS.__getitem__, np.unique(kinds).tolist()):
            if kind.standing_damage or (kind.contact_damage and level >= feet):
                return kind.name
    return ""
