"""What happens every tick without the agent: holding its action, aiming and swinging."""

from typing import NamedTuple

from core.compiled import inner_kernel
from core.records import Array, Table
from core.tasks.scene import Scene
from core.worlds.contract import Controls
from core.worlds.geometry import NO_MOB, bearing, in_crosshair, nearest_living


class Reflex(NamedTuple):
    actions: Array  # (move, strafe, turn) of each action
    faces_mob: bool
    charge_ticks: int  # between fully charged swings
    decision_ticks: int


@inner_kernel
def react(reflex: Reflex, scene: Scene, answers: Table[Controls], arena: int) -> None:
    """Answer the arena's newest Snapshot."""
    player, mobs = scene.now.players[arena], scene.now.mobs[arena]
    stance, controls = scene.stances[arena], answers[arena]
    controls.move = reflex.actions[stance.action, 0]
    controls.strafe = reflex.actions[stance.action, 1]
    controls.turn = reflex.actions[stance.action, 2]

    controls.set_yaw = reflex.faces_mob
    if reflex.faces_mob:
        controls.yaw = player.yaw + bearing(player, mobs[nearest_living(player, mobs)])

    controls.attack = False
    if player.tick - stance.swung_at >= reflex.charge_ticks:
        target = in_crosshair(player, mobs)
        if target != NO_MOB and mobs[target].health > 0:
            controls.attack = True
            stance.swung_at = player.tick
