"""Any fight as the player sees it. The features are the same, whatever the mobs and the terrain.

Directions are relative to the player's yaw, and every feature is about 1 in size.

    64   those of `horde_features.py`, for opponents of every kind, and walls of any shape
     7   the player: time left, rise, pitch, arrows, and the use of a bow or shield
     9   the nearness of lava, fire, cactus or a harmful drop in each direction, and of a step ahead
    27   the three nearest opponents: kind, distance, speed, and whether they are in sight
     1   the nearness of a hazard behind the nearest
     6   the opponent most in line: bearing, distance, drift, health, and the error in pitch
     4   the last two actions' turns and looks, in a unit that suits aiming
    20   arrows, archers and creepers, as `threat_features.py` lists them
     3   the way to the goal, and its length
     4   the nearest bystander, or else the nearest to be protected: nearness, direction and health
"""

import math
from typing import NamedTuple

import numpy as np

from core.compiled import inner_kernel, kernel
from core.experiment.experiment import Experiment
from core.kinds.mobs import FAMILIES, MOB_NAMES, MOBS, Family
from core.records import Array, Floats, Indices, Table
from core.tasks import horde_features, terrain_features, threat_features
from core.tasks.horde_features import FAR_RANGE, measure_fighters, speed_factor
from core.tasks.reflex import FULL_DRAW_TICKS, Reflex, most_in_line, pitch_to_hit
from core.tasks.route import Route, way_from
from core.tasks.scene import LONG_AGO, NO_ACTION, Scene
from core.tasks.terrain_features import hazard_behind, sense_terrain
from core.tasks.threat_features import point_at, sense_threats
from core.worlds.contract import MobView, PlayerView
from core.worlds.geometry import bearing, can_see, heading, relative, squared_distance

DESCRIBED = 3  # opponents
FINE_BEARING, FINE_PITCH = 8.0, 4.0  # degrees
FINE_TURN, FINE_LOOK = 0.2, 0.1  # shares of 180 degrees a second
USUAL_ARROWS = 16

_EACH_MOB = (*(f"is_{name}" for name in FAMILIES[: Family.OTHER]), "distance", "speed", "in_sight")
NAMES = (
    *horde_features.GENERAL_NAMES,
    *("time_left", "rise", "pitch", "arrows", "holds_bow", "using", "used_for"),
    *terrain_features.NAMES,
    *(f"mob{rank + 1}_{name}" for rank in range(DESCRIBED) for name in _EACH_MOB),
    "mob1_hazard",
    *("aim_fine", "aim_coarse", "aim_distance", "aim_drift", "aim_health", "aim_pitch"),
    *("turn_fine", "look", "previous_turn_fine", "previous_look"),
    *threat_features.NAMES,
    *("goal_ahead", "goal_right", "goal_distance"),
    *(f"bystander_{name}" for name in ("nearness", "ahead", "right", "health")),
)
_OWN, _TERRAIN, _MOBS, _AIM, _TURNS, _THREATS, _GOAL, _BYSTANDER, _MOB_HEIGHT = map(
    NAMES.index,
    (
        *("time_left", "hazard_ahead", "mob1_is_zombie", "aim_fine", "turn_fine"),
        *("arrow_nearness", "goal_ahead", "bystander_nearness", "mob1_height"),
    ),
)
_PER_MOB, _PER_NEAREST = len(_EACH_MOB), NAMES.index("mob2_height") - _MOB_HEIGHT


class Briefing(NamedTuple):
    """What the player knows from the mission."""

    route: Route
    full_health: Array  # by kind
    time_limit: int
    arrows: int
    protected: int  # a kind, or -1
    has_hazards: bool

    @classmethod
    def of(cls, experiment: Experiment, route: Route) -> Briefing:
        fight = experiment.fight
        return cls(
            route,
            experiment.full_health,
            fight.time_limit_ticks,
            0 if fight.gear.bow_slot is None else fight.gear.arrows,
            MOB_NAMES.index(fight.goal.protect) if fight.goal.protect else -1,
            fight.ground.has_hazards,
        )


def of(scene: Scene, arenas: Indices, reflex: Reflex, briefing: Briefing) -> Floats:
    features = np.zeros((len(arenas), len(NAMES)), np.float32)
    _measure(scene, arenas, reflex, briefing, horde_features.new_ranking(), features)
    return features


def blocks_of(far: Array) -> Array:
    """The distance that a feature such as `mob1_distance` stands for."""
    distance: Array = FAR_RANGE * far / np.maximum(2 - far, 1e-3)
    return distance


@inner_kernel
def _limited(value: float) -> float:
    return min(max(value, -2.0), 2.0)


@inner_kernel
def _far(distance: float) -> float:
    """From 0 to 2, and 1 at FAR_RANGE."""
    return 2 * distance / (distance + FAR_RANGE)


@inner_kernel
def _describe_player(
    scene: Scene, arena: int, reflex: Reflex, briefing: Briefing, out: Floats
) -> None:
    player, state = scene.now.players[arena], scene.action_states[arena]
    arrows, is_using = max(0, briefing.arrows - state.shots), state.used_at != LONG_AGO
    out[_OWN] = 1 - player.tick / briefing.time_limit
    out[_OWN + 1] = _limited(
        (player.y - scene.before.players[arena].y) * speed_factor(scene, arena)
    )
    out[_OWN + 2], out[_OWN + 3] = player.pitch / 45, min(1.0, arrows / USUAL_ARROWS)
    out[_OWN + 4], out[_OWN + 5] = state.slot == reflex.bow_slot, is_using
    out[_OWN + 6] = is_using * min(1.0, (player.tick - state.used_at) / FULL_DRAW_TICKS)
    _describe_turn(reflex, state.action, out, _TURNS)
    _describe_turn(reflex, state.previous_action, out, _TURNS + 2)


@inner_kernel
def _describe_turn(reflex: Reflex, action: int, out: Floats, slot: int) -> None:
    if action != NO_ACTION:
        out[slot] = _limited(reflex.actions[action].turn * reflex.turn_scale / FINE_TURN)
        out[slot + 1] = _limited(reflex.actions[action].pitch * reflex.turn_scale / FINE_LOOK)


@inner_kernel
def _describe_nearest(
    scene: Scene, arena: int, reflex: Reflex, ranking: Array, out: Floats
) -> None:
    player, per_step = scene.now.players[arena], speed_factor(scene, arena)
    for rank in range(len(ranking)):
        index, slot = int(ranking[rank, 1]), _MOBS + rank * _PER_MOB
        mob, earlier = scene.now.mobs[arena][index], scene.before.mobs[arena][index]
        out[_MOB_HEIGHT + rank * _PER_NEAREST] = _limited(mob.y - player.y)
        if rank < DESCRIBED:
            if MOBS[mob.kind].family != Family.OTHER:
                out[slot + MOBS[mob.kind].family] = 1
            out[slot + _PER_MOB - 3] = _far(ranking[rank, 0])
            out[slot + _PER_MOB - 2] = _limited(
                math.sqrt(squared_distance(mob, earlier)) * per_step
            )
            out[slot + _PER_MOB - 1] = can_see(reflex.grid, player, mob)


@inner_kernel
def _describe_aim(
    scene: Scene, arena: int, reflex: Reflex, briefing: Briefing, out: Floats
) -> None:
    player, mobs = scene.now.players[arena], scene.now.mobs[arena]
    index = most_in_line(player, mobs)
    mob, earlier = mobs[index], scene.before.mobs[arena][index]
    angle = bearing(player, mob)
    _, drift = relative(mob.x - earlier.x, mob.z - earlier.z, heading(player.yaw))
    out[_AIM], out[_AIM + 1] = _limited(angle / FINE_BEARING), angle / 90
    out[_AIM + 2] = _far(math.sqrt(squared_distance(player, mob)))
    out[_AIM + 3] = _limited(drift * speed_factor(scene, arena))
    out[_AIM + 4] = mob.health / briefing.full_health[mob.kind]
    if scene.action_states[arena].slot == reflex.bow_slot:
        out[_AIM + 5] = _limited((pitch_to_hit(player, mob) - player.pitch) / FINE_PITCH)


@inner_kernel
def _sense_bystanders(
    briefing: Briefing, player: PlayerView, mobs: Table[MobView], out: Floats
) -> None:
    nearest = math.inf
    for mob in mobs:
        matters = mob.bystander and (briefing.protected < 0 or mob.kind == briefing.protected)
        if matters and mob.health > 0 and squared_distance(player, mob) < nearest:
            nearest = squared_distance(player, mob)
            out[_BYSTANDER + 3] = mob.health / MOBS[mob.kind].health
            point_at(player, mob, out, _BYSTANDER)


@kernel
def _measure(
    scene: Scene,
    arenas: Indices,
    reflex: Reflex,
    briefing: Briefing,
    ranking: Array,
    features: Floats,
) -> None:
    """Fill the zeroed `features`. `ranking` is scratch space, as for the horde."""
    for row, arena in enumerate(arenas):
        out, player, mobs = features[row], scene.now.players[arena], scene.now.mobs[arena]
        living = measure_fighters(scene, arena, reflex, briefing.full_health, ranking, out)
        _describe_player(scene, arena, reflex, briefing, out)
        _describe_nearest(scene, arena, reflex, ranking[: min(living, horde_features.NEAREST)], out)
        sense_terrain(reflex.grid, player, out, out[_TERRAIN:])
        _sense_bystanders(briefing, player, mobs, out)
        if living:
            _describe_aim(scene, arena, reflex, briefing, out)
        if living and briefing.has_hazards:
            out[_AIM - 1] = 2 * hazard_behind(reflex.grid, player, mobs[int(ranking[0, 1])])
        if reflex.watches_mobs:
            sense_threats(reflex.grid, player, mobs, scene.sightings[arena], out[_THREATS:])

        left, way_x, way_z = way_from(briefing.route, player)
        if not math.isnan(left):
            out[_GOAL], out[_GOAL + 1] = relative(way_x, way_z, heading(player.yaw))
            out[_GOAL + 2] = _far(left)
