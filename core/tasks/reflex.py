"""What happens every tick without the agent: holding its action, aiming and swinging."""

from collections.abc import Sequence
from typing import NamedTuple

from core.compiled import inner_kernel
from core.records import Table, table
from core.tasks.scene import Scene
from core.tasks.spec import Action
from core.worlds.contract import HELD_CONTROLS, Controls
from core.worlds.geometry import NO_MOB, bearing, in_crosshair, nearest_living


def controls_of(actions: Sequence[Action]) -> Table[Controls]:
    controls = table(Controls, len(actions))
    for name in HELD_CONTROLS:
        controls[name] = [action[name] for action in actions]
    return controls


class Reflex(NamedTuple):
    actions: Table[Controls]  # what each action holds
    faces_mob: bool
    charge_ticks: int  # between fully charged swings
    decision_ticks: int


@inner_kernel
def react(reflex: Reflex, scene: Scene, answers: Table[Controls], arena: int) -> None:
    """Answer the arena's newest Snapshot."""
    player, mobs = scene.now.players[arena], scene.now.mobs[arena]
    action_state = scene.action_states[arena]
    answers[arena] = reflex.actions[action_state.action]
    controls = answers[arena]

    controls.set_yaw = reflex.faces_mob
    if reflex.faces_mob:
        controls.yaw = player.yaw + bearing(player, mobs[nearest_living(player, mobs)])

    if player.tick - action_state.swung_at >= reflex.charge_ticks:
        target = in_crosshair(player, mobs)
        if target != NO_MOB and mobs[target].health > 0:
            controls.attack = True
            action_state.swung_at = player.tick
