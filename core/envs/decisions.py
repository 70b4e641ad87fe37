"""When an arena needs a decision, and what happens on the ticks in between, in either world."""

from core.compiled import brief_kernel, inner_kernel
from core.records import Array, Indices, Table
from core.tasks.reflex import Reflex, react
from core.tasks.scene import LONG_AGO, NO_ACTION, Scene
from core.worlds.contract import Controls, PlayerView, Status


@inner_kernel
def is_due(reflex: Reflex, scene: Scene, arena: int) -> bool:
    """Its episode has just begun or ended, or its action has been held long enough."""
    player = scene.now.players[arena]
    return (
        scene.action_states[arena].action == NO_ACTION
        or player.status != Status.FIGHTING
        or player.tick - scene.before.players[arena].tick >= reflex.decision_ticks
    )


@inner_kernel
def keep_snapshot(scene: Scene, arena: int) -> None:
    """Copy `now` to `before`."""
    scene.before.players[arena] = scene.now.players[arena]
    now, before = scene.now.mobs[arena], scene.before.mobs[arena]
    for index in range(len(now)):
        before[index] = now[index]


@inner_kernel
def receive(reflex: Reflex, scene: Scene, controls: Table[Controls], arena: int) -> bool:
    """Take a new Snapshot, and answer it unless it needs a decision. Tells whether it does."""
    if scene.action_states[arena].action == NO_ACTION:
        keep_snapshot(scene, arena)
    if is_due(reflex, scene, arena):
        return True
    react(reflex, scene, controls, arena)
    return False


@brief_kernel
def take_actions(
    reflex: Reflex, scene: Scene, controls: Table[Controls], arenas: Indices, actions: Indices
) -> None:
    """An arena whose episode has ended becomes idle instead."""
    for row, arena in enumerate(arenas):
        state = scene.action_states[arena]
        if scene.now.players[arena].status == Status.FIGHTING:
            state.previous_action, state.action = state.action, actions[row]
            keep_snapshot(scene, arena)
            react(reflex, scene, controls, arena)
        else:
            state.active, state.slot, state.shots = False, 0, 0
            state.swung_at = state.used_at = LONG_AGO
            state.previous_action = state.action = NO_ACTION
            for sighting in scene.sightings[arena]:
                sighting.shot_at, sighting.fuse = LONG_AGO, 0


@brief_kernel
def read_endings(
    players: Table[PlayerView], arenas: Indices, terminated: Array, ended: Array
) -> None:
    """A time-out ends an episode, but is not a terminal state."""
    for row, arena in enumerate(arenas):
        status = players[arena].status
        terminated[row] = status in (Status.WIN, Status.DEATH)
        ended[row] = status != Status.FIGHTING
