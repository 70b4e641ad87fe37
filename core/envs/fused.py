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
from core.records import Floats, Indices, Table, table
from core.saving import SavedState, StateDict
from core.storage.trajectory import Trajectory
from core.tasks import Task
from core.tasks.reflex import Reflex
from core.tasks.scene import LONG_AGO, NO_ACTION, Scene
from core.threads import ONE_THREAD, Threads
from core.worlds.contract import Controls
from core.worlds.simulator.state import SimulatorState, Workspace
from core.worlds.simulator.tick import tick
from core.worlds.simulator.world import Simulator

MOB_TICKS_A_CALL = 250_000  # about 50 ms, as Ctrl-C cannot interrupt a kernel
MOB_TICKS_A_THREAD = 2000  # fewer take less time than it does to wake a thread


@kernel
def _simulate(
    reflex: Reflex,
    scene: Scene,
    controls: Table[Controls],
    state: SimulatorState,
    ticks: int,
    arenas: Indices,
) -> bool:
    """Play up to `ticks` ticks in each, and tell whether all of them then need a decision."""
    all_due = True
    for arena in arenas:
        if scene.action_states[arena].action == NO_ACTION:
            keep_snapshot(scene, arena)
        needs_decision, played = is_due(reflex, scene, arena), 0
        while not needs_decision and played < ticks:
            tick(state, scene.now, controls, arena)
            needs_decision = receive(reflex, scene, controls, arena)
            played += 1
        all_due &= needs_decision
    return all_due


class FusedEnv(VectorEnv):
    can_pause = can_repeat = has_spare_arenas = True

    def __init__(self, task: Task, varied: bool = False, threads: Threads = ONE_THREAD) -> None:
        fight = task.experiment.fight
        simulator = Simulator(fight, task.experiment.settings, task.arenas, varied)
        super().__init__(task, simulator)
        self._state, self._varied = simulator.state, varied
        most_ticks = max(1, MOB_TICKS_A_CALL // (task.arenas * fight.columns))
        self._ticks_a_call = min(task.reflex.decision_ticks, most_ticks)
        self._threads, self._mobs = threads, fight.mob_columns
        # All threads share the state but for its scratch space.
        parts = min(threads.count, self._parts(task.arenas, self._ticks_a_call))
        self._states = [self._state._replace(work=table(Workspace, 1)) for _ in range(parts)]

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
        """No arena is due until all are.

        So watching a tick at a time gives the learner the same batches as running at full speed.
        """
        ticks, arenas = 1 if one_tick else self._ticks_a_call, self.active.nonzero()[0]
        play = partial(_simulate, self.task.reflex, self.scene, self.controls)
        if (parts := min(len(self._states), self._parts(len(arenas), ticks))) > 1:
            shares = zip(self._states, np.array_split(arenas, parts), strict=False)
            calls = [partial(play, state, ticks, share) for state, share in shares]
            all_due = all(self._threads.run_all(calls))
        else:
            all_due = play(self._state, ticks, arenas)
        return arenas if all_due else NO_ARENAS, NO_ARENAS

    def _parts(self, arenas: int, ticks: int) -> int:
        """The most threads that so much work can keep busy."""
        return arenas * ticks * self._mobs // MOB_TICKS_A_THREAD
