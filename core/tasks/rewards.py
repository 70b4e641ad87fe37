"""A step's reward, term by term."""

from core.compiled import kernel
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Indices
from core.tasks.scene import NO_ACTION, Scene
from core.worlds.contract import Status

TICK, IDLE, DEALT, TAKEN, KILL, WIN, DEATH, CUSTOM = range(len(REWARD_TERMS))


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
        for term in range(len(weights)):
            terms[row, term] *= weights[term]
