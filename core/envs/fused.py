"""The simulator as a vector environment: one kernel plays every tick up to the next decisions."""

from collections.abc import Callable
from functools import partial

import numpy as np

from core import rules
from core.compiled import kernel
from core.envs.decisions import is_due, keep_snapshot, receive
from core.envs.vector import NO_ARENAS, VectorEnv
from core.kinds.items import HOTBAR_SLOTS
from core.recording.replaying import play_again
from core.records import Floats, Indices, Table
from core.saving import SavedState, StateDict
from core.storage.trajectory import Trajectory
from core.tasks import Task
from core.tasks.reflex import Reflex
from core.tasks.scene import LONG_AGO, NO_ACTION, Scene
from core.worlds.contract import Controls
from core.worlds.simulator.state import SimulatorState
from core.worlds.simulator.tick import tick
from core.worlds.simulator.world import Simulator

MOB_TICKS_A_CALL = 250_000  # about 50 ms, as Ctrl-C cannot interrupt a kernel


@kernel
def _simulate(
    reflex: Reflex,
    scene: Scene,
    controls: Table[Controls],
    state: SimulatorState,
    ticks: int,
    due: Indices,
) -> int:
    """Play up to `ticks` ticks, fill `due`, and return its length.

    No arena is due until all are, so that watching a tick at a time gives the learner the same
    batches as running at full speed.
    """
    count, all_due = 0, True
    for arena in range(len(scene.action_states)):
        if not scene.action_states[arena].active:
            continue
        if scene.action_states[arena].action == NO_ACTION:
            keep_snapshot(scene, arena)
        needs_decision, played = is_due(reflex, scene, arena), 0
        while not needs_decision and played < ticks:
            tick(state, scene.now, controls, arena)
            needs_decision = receive(reflex, scene, controls, arena)
            played += 1
        all_due &= needs_decision
        due[count] = arena
        count += 1
    return count if all_due else 0


class FusedEnv(VectorEnv):
    can_pause = can_repeat = has_spare_arenas = True

    def __init__(self, task: Task, varied: bool = False) -> None:
        fight = task.experiment.fight
        simulator = Simulator(fight, task.experiment.settings, task.arenas, varied)
        super().__init__(task, simulator)
        self._state, self._varied = simulator.state, varied
        most_ticks = max(1, MOB_TICKS_A_CALL // (task.arenas * fight.columns))
        self._ticks_a_call = min(task.reflex.decision_ticks, most_ticks)

    def for_another(self, task: Task) -> VectorEnv:
        return FusedEnv(task)

    def keep_trying(self) -> None:
        """The simulator never goes away."""

    def prepare_replays(self) -> None:
        """An episode follows from its seed and its actions, so no frame need be kept."""

    def replay_of(
        self, arena: int, episode: int, seed: int, trace: Floats
    ) -> Callable[[], Trajectory]:
        return partial(play_again, self.task, self._varied, episode, seed, trace)

    def state_dict(self) -> StateDict:
        return {
            "rules": rules.VERSION,
            "snapshot": self.scene.now.state_dict(),
            "previous_snapshot": self.scene.before.state_dict(),
            "action_states": self.scene.action_states,
            "sightings": self.scene.sightings,
            "controls": self.controls,
            "simulator": self._state.state_dict(),
        }

    def load_state_dict(self, saved: SavedState) -> None:
        """Fights that began under other rules cannot go on, so their arenas stay idle."""
        if saved.optional_number("rules") != rules.VERSION:
            return
        last_tick = self.task.experiment.fight.time_limit_ticks
        self.scene.now.load_state_dict(saved.part("snapshot"), last_tick)
        self.scene.before.load_state_dict(saved.part("previous_snapshot"), last_tick)
        actions = (NO_ACTION, len(self.task.actions) - 1)
        saved.fill_records(
            "action_states",
            self.scene.action_states,
            action=actions,
            previous_action=actions,
            swung_at=(LONG_AGO, last_tick),
            used_at=(LONG_AGO, last_tick),
        )
        saved.fill_records("sightings", self.scene.sightings)
        saved.fill_records("controls", self.controls, hotbar=(0, HOTBAR_SLOTS))
        self._state.load_state_dict(saved.part("simulator"), last_tick)

    def _advance(self, one_tick: bool) -> tuple[Indices, Indices]:
        ticks, due = 1 if one_tick else self._ticks_a_call, np.empty(len(self.active), np.int64)
        count = _simulate(self.task.reflex, self.scene, self.controls, self._state, ticks, due)
        return due[:count], NO_ARENAS
