"""A World and a Task joined: plays each arena from one decision to the next."""

import numpy as np

from core import checks
from core.compiled import inner_kernel, kernel
from core.experiment.settings import REWARD_TERMS
from core.records import Array, Floats, Indices, Table
from core.saving import SavedState, StateDict
from core.tasks import Scene, Task
from core.tasks.reflex import Reflex, react
from core.tasks.scene import LONG_AGO, NO_ACTION
from core.tasks.task import checked_features
from core.worlds.contract import Controls, Status, World
from core.worlds.simulator.state import State
from core.worlds.simulator.tick import tick
from core.worlds.simulator.world import Simulator

MOB_TICKS_A_CALL = 500_000  # about 50 ms, as Ctrl-C cannot interrupt a kernel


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


class Fights:
    def __init__(self, world: World, task: Task) -> None:
        self.world = world
        self.task = task
        self.scene = Scene.around(world.snapshots)
        self.controls = world.controls
        self.active = self.scene.stances["active"]
        self.state = world.state if isinstance(world, Simulator) else None
        arenas, mobs = np.asarray(world.snapshots.mobs).shape
        self._ticks_a_call = min(
            task.reflex.decision_ticks, max(1, MOB_TICKS_A_CALL // (arenas * mobs))
        )

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        self.world.begin(arenas, seeds)
        self.active[arenas] = True

    def advance(self, one_tick: bool = False) -> Indices:
        """Play on, and return the arenas whose episode has begun, ended or needs a decision.

        The simulator goes on to the next decisions, unless that is far or it is to play `one_tick`.
        Each arena returned must be given to `command` before the next call.
        """
        if self.state:
            reflex, due = self.task.reflex, np.empty(len(self.active), np.int64)
            ticks = 1 if one_tick else self._ticks_a_call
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

    def features(self, arenas: Indices) -> Floats:
        return checked_features(self.task, self.scene, arenas)

    def reward_terms(self, arenas: Indices) -> Array:
        terms = self.task.reward_terms(self.scene, arenas)
        return checks.numbers("reward_terms", terms, (len(arenas), len(REWARD_TERMS)), np.float64)

    def state_dict(self) -> StateDict:
        if not self.state:  # a fight in the real game cannot be put back
            return {}
        return {
            "snapshot": self.scene.now.state_dict(),
            "previous_snapshot": self.scene.before.state_dict(),
            "agents": self.scene.stances,
            "controls": self.controls,
            "simulator": self.state.state_dict(),
        }

    def load_state_dict(self, saved: SavedState) -> None:
        if not self.state:
            return
        last_tick = self.task.experiment.fight.time_limit_ticks
        self.scene.now.load_state_dict(saved.part("snapshot"), last_tick)
        self.scene.before.load_state_dict(saved.part("previous_snapshot"), last_tick)
        actions = (NO_ACTION, len(self.task.actions) - 1)
        saved.fill_records(
            "agents",
            self.scene.stances,
            action=actions,
            previous_action=actions,
            swung_at=(LONG_AGO, last_tick),
        )
        saved.fill_records("controls", self.controls)
        self.state.load_state_dict(saved.part("simulator"), last_tick)
