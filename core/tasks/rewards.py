"""A step's reward, term by term."""

import math

from core.compiled import kernel
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Indices
from core.tasks.route import Route, way_from
from core.tasks.scene import NO_ACTION, Scene
from core.worlds.contract import Status
from core.worlds.geometry import is_opponent, nearest_living, squared_distance

TICK, IDLE, DEALT, TAKEN, KILL, WIN, DEATH, PROGRESS, MISSION, CUSTOM = range(len(REWARD_TERMS))


@kernel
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


@kernel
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
