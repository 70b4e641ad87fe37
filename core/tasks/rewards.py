"""A step's reward, term by term."""

import math

from core import rules
from core.compiled import brief_kernel
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Indices
from core.tasks.route import Route, way_from
from core.tasks.scene import NO_ACTION, Scene
from core.tasks.terrain_features import hazard_behind
from core.worlds.cells import CellGrid
from core.worlds.contract import Status
from core.worlds.geometry import is_opponent, nearest_living, squared_distance

TICK, IDLE, DEALT, TAKEN, OTHER, KNOCK_BACK, KILL, WIN, DEATH, PROGRESS, MISSION, CUSTOM = range(
    len(REWARD_TERMS)
)
ROUNDING = 1e-4  # health points
FARTHEST_BLOW = 4.5  # blocks; the reach, and what both may have moved since


@brief_kernel
def score(scene: Scene, arenas: Indices, weights: Array, terms: Array) -> None:
    """Fill a row of `terms` for what each arena went through since its last decision."""
    for row, arena in enumerate(arenas):
        now, before = scene.now.players[arena], scene.before.players[arena]
        dealt = now.damage_dealt - before.damage_dealt
        taken = now.damage_taken - before.damage_taken
        terms[row, TICK] = now.tick - before.tick
        terms[row, IDLE] = (
            dealt == 0 and taken == 0 and scene.action_states[arena].action != NO_ACTION
        )
        terms[row, DEALT] = dealt
        terms[row, TAKEN] = taken
        terms[row, KILL] = now.kills - before.kills
        terms[row, WIN] = now.status == Status.WIN
        terms[row, DEATH] = now.status == Status.DEATH
        terms[row, MISSION] = now.mission_reward - before.mission_reward
        for term in range(len(weights)):
            terms[row, term] *= weights[term]


@brief_kernel
def score_other_damage(scene: Scene, arenas: Indices, weights: Array, terms: Array) -> None:
    """What the opponents lost to anything but the player's own blows and arrows."""
    for row, arena in enumerate(arenas):
        now, before = scene.now.mobs[arena], scene.before.mobs[arena]
        lost = scene.before.players[arena].damage_dealt - scene.now.players[arena].damage_dealt
        for index in range(len(now)):
            if is_opponent(before[index]):
                lost += max(0.0, before[index].health - now[index].health)
        terms[row, OTHER] = lost * weights[OTHER] if abs(lost) > ROUNDING else 0.0


@brief_kernel
def score_knock_back(
    scene: Scene, arenas: Indices, grid: CellGrid, weights: Array, terms: Array
) -> None:
    """For the opponents that were hurt within the player's reach, when the player dealt damage."""
    for row, arena in enumerate(arenas):
        player, mobs = scene.now.players[arena], scene.before.mobs[arena]
        if player.damage_dealt == scene.before.players[arena].damage_dealt:
            continue
        for index, mob in enumerate(mobs):
            is_near = squared_distance(player, mob) < FARTHEST_BLOW**2
            is_near &= abs(mob.y - player.y) < rules.EYE_HEIGHT
            if is_near and is_opponent(mob) and scene.now.mobs[arena][index].health < mob.health:
                terms[row, KNOCK_BACK] += weights[KNOCK_BACK] * hazard_behind(grid, player, mob)


@brief_kernel
def score_progress(
    scene: Scene, arenas: Indices, route: Route, weights: Array, terms: Array
) -> None:
    """The blocks gained on the way to the goal, or where there is none, on the nearest opponent."""
    for row, arena in enumerate(arenas):
        now, before = scene.now.players[arena], scene.before.players[arena]
        if len(route.ways):
            gain = way_from(route, before)[0] - way_from(route, now)[0]
        else:
            # Only the player's own steps count, or knocking the prey back would cost reward.
            mobs = scene.before.mobs[arena]
            prey = mobs[nearest_living(before, mobs)]
            gain = math.sqrt(squared_distance(before, prey)) - math.sqrt(
                squared_distance(now, prey)
            )
            gain *= is_opponent(prey)
        terms[row, PROGRESS] = 0.0 if math.isnan(gain) else gain * weights[PROGRESS]
