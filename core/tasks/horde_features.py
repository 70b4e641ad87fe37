"""The horde as the player sees it, in features whose number does not depend on the mobs'.

Directions are relative to the player's yaw, and every feature is about 1 in size.

    12   the player: health, height, charge, zombies left, velocity, and its last two actions
     8   the nearness of the wall in each direction
    16   the crowd in each direction, near and far; every zombie counts
    28   the four nearest zombies: nearness, direction, distance off the aim, health, height and
         speed of approach
"""

import math

import numpy as np

from core import rules
from core.compiled import inner_kernel, kernel, subroutine
from core.records import Array, Floats, Indices
from core.tasks.reflex import Reflex
from core.tasks.scene import NO_ACTION, Scene
from core.worlds.contract import PlayerView
from core.worlds.geometry import heading, is_opponent, relative

NEAREST = 4  # zombies described one by one; all of them count in the crowds
NEAR_RANGE = 6.0  # blocks at which nearness falls to 0
FAR_RANGE = 16.0
WALL_RANGE = 10.0
WALKING_STEP = 0.216  # blocks a tick

DIRECTIONS = (
    *("ahead", "ahead_right", "right", "behind_right"),
    *("behind", "behind_left", "left", "ahead_left"),
)
AHEAD = np.cos(np.arange(len(DIRECTIONS)) * math.tau / len(DIRECTIONS))
RIGHT = np.sin(np.arange(len(DIRECTIONS)) * math.tau / len(DIRECTIONS))

_OWN = (
    *("health", "height", "charge", "zombies_left", "speed_ahead", "speed_right"),
    *("move", "strafe", "turn", "previous_move", "previous_strafe", "previous_turn"),
)
_EACH_ZOMBIE = ("nearness", "ahead", "right", "off_aim", "health", "height", "approach")
NAMES = (
    *_OWN,
    *(f"{kind}_{way}" for kind in ("wall", "near_crowd", "far_crowd") for way in DIRECTIONS),
    *(f"zombie{rank + 1}_{name}" for rank in range(NEAREST) for name in _EACH_ZOMBIE),
)
GENERAL_NAMES = tuple(name.replace("zombie", "mob") for name in NAMES)
_WALLS, _NEAR_CROWDS, _FAR_CROWDS, _ZOMBIES = (
    NAMES.index(name)
    for name in ("wall_ahead", "near_crowd_ahead", "far_crowd_ahead", "zombie1_nearness")
)
_HEALTH, _HEIGHT, _CHARGE, _ZOMBIES_LEFT, _SPEED, _ACTION, _PREVIOUS_ACTION = map(
    NAMES.index,
    ("health", "height", "charge", "zombies_left", "speed_ahead", "move", "previous_move"),
)
_WAYS, _PER_ZOMBIE = len(DIRECTIONS), len(_EACH_ZOMBIE)


@inner_kernel
def _sense_walls(
    player: PlayerView, facing: tuple[float, float], walls: Array, out: Floats
) -> None:
    for way in range(_WAYS):
        x = AHEAD[way] * facing[0] - RIGHT[way] * facing[1]
        z = AHEAD[way] * facing[1] + RIGHT[way] * facing[0]
        along_x = abs((walls[2] if x > 0 else walls[0]) - player.x) / (abs(x) + 1e-9)
        along_z = abs((walls[3] if z > 0 else walls[1]) - player.z) / (abs(z) + 1e-9)
        out[_WALLS + way] = max(0.0, 1 - min(along_x, along_z) / WALL_RANGE)


@inner_kernel
def _join_crowds(ahead: float, right: float, distance: float, out: Floats) -> None:
    """Add a zombie in the unit direction (ahead, right) to the crowds on that side."""
    near = max(0.0, 1 - distance / NEAR_RANGE)
    far = max(0.05, 1 - distance / FAR_RANGE) / 3
    for way in range(_WAYS):
        share = max(0.0, 2 * (ahead * AHEAD[way] + right * RIGHT[way]) - 1)
        out[_NEAR_CROWDS + way] += share * near
        out[_FAR_CROWDS + way] += share * far


@inner_kernel
def insert_by_distance(distance: float, index: int, ranking: Array) -> None:
    """Insert a zombie among the (distance, index) rows of the nearest so far."""
    place = NEAREST
    while place > 0 and distance < ranking[place - 1, 0]:
        ranking[place, 0], ranking[place, 1] = ranking[place - 1, 0], ranking[place - 1, 1]
        place -= 1
    ranking[place, 0], ranking[place, 1] = distance, index


@inner_kernel
def _describe_action(reflex: Reflex, action: int, out: Floats, slot: int) -> None:
    if action != NO_ACTION:
        held = reflex.actions[action]
        out[slot], out[slot + 1], out[slot + 2] = held.move, held.strafe, held.turn


@inner_kernel
def speed_factor(scene: Scene, arena: int) -> float:
    """From a move since the last decision to a speed, in which a player's walk is 1."""
    ticks = scene.now.players[arena].tick - scene.before.players[arena].tick
    return 1 / (WALKING_STEP * max(1, ticks))


def new_ranking() -> Array:
    """Scratch space for `measure`."""
    return np.zeros((NEAREST + 1, 2))


@subroutine
def measure_fighters(
    scene: Scene, arena: int, reflex: Reflex, full_health: Array, ranking: Array, out: Floats
) -> int:
    """All but the walls. Returns how many opponents live, and leaves the nearest in `ranking`."""
    action_state = scene.action_states[arena]
    player, mobs = scene.now.players[arena], scene.now.mobs[arena]
    before = scene.before.players[arena]
    facing = heading(player.yaw)
    per_step = speed_factor(scene, arena)

    for rank in range(NEAREST):
        ranking[rank, 0] = math.inf
    living = 0
    for index in range(len(mobs)):
        if is_opponent(mobs[index]):
            living += 1
            ahead, right = relative(mobs[index].x - player.x, mobs[index].z - player.z, facing)
            distance = math.sqrt(ahead**2 + right**2) + 1e-6
            _join_crowds(ahead / distance, right / distance, distance, out)
            insert_by_distance(distance, index, ranking)
    for slot in range(_NEAR_CROWDS, _ZOMBIES):
        out[slot] = 2 * out[slot] / (1 + out[slot])  # a crowd of 200 stays under 2

    for rank in range(min(living, NEAREST)):
        distance, index = ranking[rank, 0], int(ranking[rank, 1])
        mob, earlier = mobs[index], scene.before.mobs[arena][index]
        dx, dz = mob.x - player.x, mob.z - player.z
        ahead, right = relative(dx, dz, facing)
        slot = _ZOMBIES + rank * _PER_ZOMBIE
        out[slot] = 2 * max(0.0, 1 - distance / NEAR_RANGE)
        out[slot + 1] = ahead / distance
        out[slot + 2] = right / distance
        out[slot + 3] = min(max(right, -1.0), 1.0) if ahead > 0 else math.copysign(1.0, right)
        out[slot + 4] = mob.health / full_health[mob.kind]
        out[slot + 5] = mob.y
        out[slot + 6] = ((earlier.x - mob.x) * dx + (earlier.z - mob.z) * dz) / distance * per_step

    out[_HEALTH] = player.health / rules.PLAYER_HEALTH
    out[_HEIGHT] = player.y
    out[_CHARGE] = min(1.0, (player.tick - action_state.swung_at) / reflex.charge_ticks)
    out[_ZOMBIES_LEFT] = 2 * living / (living + 10)
    ahead, right = relative(player.x - before.x, player.z - before.z, facing)
    out[_SPEED], out[_SPEED + 1] = ahead * per_step, right * per_step
    _describe_action(reflex, action_state.action, out, _ACTION)
    _describe_action(reflex, action_state.previous_action, out, _PREVIOUS_ACTION)
    return living


@kernel
def measure(
    scene: Scene,
    arenas: Indices,
    reflex: Reflex,
    walls: Array,
    full_health: Array,
    ranking: Array,
    features: Floats,
) -> None:
    """Fill the zeroed `features`. `full_health` is by kind."""
    for row, arena in enumerate(arenas):
        player = scene.now.players[arena]
        measure_fighters(scene, arena, reflex, full_health, ranking, features[row])
        _sense_walls(player, heading(player.yaw), walls, features[row])
