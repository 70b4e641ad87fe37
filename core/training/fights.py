"""A World and a Task joined: plays each arena from one decision to the next."""

import numpy as np

from core.compiled import inner_kernel, kernel
from core.records import Indices, Table
from core.saving import Stateful
from core.tasks import Scene, Task
from core.tasks.reflex import Reflex, react
from core.tasks.scene import LONG_AGO, NO_ACTION
from core.worlds.contract import Controls, Status, World
from core.worlds.simulator.state import State
from core.worlds.simulator.tick import tick
from core.worlds.simulator.world import Simulator


@inner_kernel
def _is_due(reflex: Reflex, scene: Scene, arena: int) -> bool:
    player = scene.now.players[arena]
    return (
        scene.stances[arena].action == NO_ACTION
        or player.status != Status.FIGHTING
        or player.tick - scene.before.players[arena].tick >= reflex.decision_ticks
    )


@inner_kernel
def _remember(scene: Scene, arena: int) -> None:
    scene.before.players[arena] = scene.now.players[arena]
    now, before = scene.now.mobs[arena], scene.before.mobs[arena]
    for index in range(len(now)):
        before[index] = now[index]


@inner_kernel
def _receive(reflex: Reflex, scene: Scene, controls: Table[Controls], arena: int) -> bool:
    """Take a new Snapshot, and answer it unless it needs a decision. Tells whether it does."""
    if scene.stances[arena].action == NO_ACTION:
        _remember(scene, arena)
    if _is_due(reflex, scene, arena):
        return True
    react(reflex, scene, controls, arena)
    return False


@kernel
def _receive_each(
    reflex: Reflex, scene: Scene, controls: Table[Controls], arenas: Indices, due: Indices
) -> int:
    count = 0
    for arena in arenas:
        if _receive(reflex, scene, controls, arena):
            due[count] = arena
            count += 1
    return count


@kernel
def _simulate(
    reflex: Reflex, scene: Scene, controls: Table[Controls], state: State, ticks: int, due: Indices
) -> int:
    """Play up to `ticks` ticks in one call. No arena is due until all are, so that watching a
    tick at a time gives the learner the same batches as running flat out."""
    count, all_due = 0, True
    for arena in range(len(scene.stances)):
        if not scene.stances[arena].active:
            continue
        if scene.stances[arena].action == NO_ACTION:
            _remember(scene, arena)
        is_due, played = _is_due(reflex, scene, arena), 0
        while not is_due and played < ticks:
            tick(state, scene.now, controls, arena)
            is_due, played = _receive(reflex, scene, controls, arena), played + 1
        all_due &= is_due
        due[count] = arena
        count += 1
    return count if all_due else 0


@kernel
def _command(
    reflex: Reflex, scene: Scene, controls: Table[Controls], arenas: Indices, actions: Indices
) -> None:
    for row, arena in enumerate(arenas):
        stance = scene.stances[arena]
        if scene.now.players[arena].status == Status.FIGHTING:
            stance.previous_action, stance.action = stance.action, actions[row]
            _remember(scene, arena)
            react(reflex, scene, controls, arena)
        else:
            stance.active, stance.swung_at = False, LONG_AGO
            stance.previous_action = stance.action = NO_ACTION


class Fights(Stateful):
    def __init__(self, world: World, task: Task) -> None:
        self.world = world
        self.task = task
        self.scene = Scene.around(world.snapshots)
        self.controls = world.controls
        self.active = self.scene.stances["active"]
        self.state = world.state if isinstance(world, Simulator) else None
        # A fight in the real game cannot be put back.
        self.saved = ("scene", "controls", "state") if self.state else ()

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        self.world.begin(arenas, seeds)
        self.active[arenas] = True

    def advance(self, one_tick: bool = False) -> Indices:
        """Play on, and return the arenas whose episode has begun, ended or needs a decision.

        The simulator goes all the way to the next decisions, unless told to play `one_tick`.
        Each arena returned must be given to `command` before the next call.
        """
        if self.state:
            reflex, due = self.task.reflex, np.empty(len(self.active), np.int64)
            ticks = 1 if one_tick else reflex.decision_ticks
            return due[: _simulate(reflex, self.scene, self.controls, self.state, ticks, due)]
        return self.receive(self.world.step())

    def receive(self, fresh: Indices) -> Indices:
        """Answer new Snapshots by reflex, and return the arenas that need more than that."""
        due = np.empty_like(fresh)
        due = due[: _receive_each(self.task.reflex, self.scene, self.controls, fresh, due)]
        self.world.send(np.array([arena for arena in fresh if arena not in due], np.int64))
        return due

    def command(self, arenas: Indices, actions: Indices) -> None:
        """Take these actions. Where the episode has ended, the arena becomes idle instead."""
        _command(self.task.reflex, self.scene, self.controls, arenas, actions)
        self.world.send(arenas)
