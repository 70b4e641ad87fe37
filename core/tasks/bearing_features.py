"""Where the nearest opponents and the arena's middle lie, in blocks and degrees."""

import math

from core import rules
from core.compiled import kernel
from core.records import Array, Floats, Indices
from core.tasks.horde_features import NEAREST, insert_by_distance
from core.tasks.scene import Scene
from core.worlds.geometry import bearing, is_opponent, squared_distance, wrap, yaw_of

ABSENT_DISTANCE = 32.0  # blocks, for a rank that no living opponent fills
NEAR = 4.0  # blocks

_EACH_MOB = ("distance", "bearing", "facing", "speed")
NAMES = (
    *("x", "z", "yaw", "centre_distance", "centre_bearing", "mobs_left", "mobs_near"),
    *(f"mob{rank + 1}_{name}" for rank in range(NEAREST) for name in _EACH_MOB),
)
_LEFT, _NEAR, _MOBS = map(NAMES.index, ("mobs_left", "mobs_near", "mob1_distance"))
_PER_MOB = len(_EACH_MOB)


@kernel
def measure(
    scene: Scene, arenas: Indices, centre: tuple[float, float], ranking: Array, features: Floats
) -> None:
    """Fill the zeroed `features`. `ranking` is scratch space, as for the horde."""
    for row, arena in enumerate(arenas):
        out, player, mobs = features[row], scene.now.players[arena], scene.now.mobs[arena]
        x, z = player.x - centre[0], player.z - centre[1]
        out[0], out[1], out[2] = x, z, wrap(player.yaw)
        out[3], out[4] = math.sqrt(x**2 + z**2), wrap(yaw_of(-x, -z) - player.yaw)

        for rank in range(NEAREST):
            ranking[rank, 0], out[_MOBS + rank * _PER_MOB] = math.inf, ABSENT_DISTANCE
        for index in range(len(mobs)):
            if is_opponent(mobs[index]):
                distance = math.sqrt(squared_distance(player, mobs[index]))
                out[_LEFT] += 1
                out[_NEAR] += distance < NEAR
                insert_by_distance(distance, index, ranking)

        ticks = max(1, player.tick - scene.before.players[arena].tick)
        for rank in range(min(int(out[_LEFT]), NEAREST)):
            index, slot = int(ranking[rank, 1]), _MOBS + rank * _PER_MOB
            moved = math.sqrt(squared_distance(mobs[index], scene.before.mobs[arena][index]))
            out[slot], out[slot + 1] = ranking[rank, 0], bearing(player, mobs[index])
            out[slot + 2] = abs(bearing(mobs[index], player))
            out[slot + 3] = moved / ticks * rules.TICKS_PER_SECOND
