"""What both implementations of the vector environment offer, and all that they share.

Arenas do not step in lockstep, as real games never do. A caller repeats: `reset` arenas that are
ready, `advance` until some are due, `observe` those, and `act` in them.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from core import checks
from core.envs.decisions import read_endings, take_actions
from core.experiment.settings import REWARD_TERMS
from core.pretyped import pretyped
from core.recording.frames import FrameRecorder
from core.records import Array, Floats, Indices
from core.saving import SavedState, StateDict
from core.storage.trajectory import Trajectory
from core.tasks import Scene, Task
from core.tasks.scene import NO_ACTION
from core.worlds.contract import World
lazy from core.worlds.minecraft.game import GameStatus

NO_ARENAS: Indices = np.empty(0, np.int64)


class TimeStep(NamedTuple):
    """A row for each arena that is due."""

    features: Floats  # at a time-out, the true last observation
    reward_terms: Array  # earned since the last decision
    terminated: Array  # a win or a death
    ended: Array  # that, or a time-out


class VectorEnv(ABC):
    can_pause: ClassVar[bool]  # nothing moves between two calls
    can_repeat: ClassVar[bool]  # an episode that was not saved can be played again
    has_spare_arenas: ClassVar[bool]  # evaluations can be played beside training

    def __init__(self, task: Task, world: World) -> None:
        self.task, self._world = task, world
        self.scene = pretyped(Scene.around(world.snapshots))
        self.controls = world.controls
        self.active = self.scene.action_states["active"]  # by arena: an episode is under way
        self.recorders: dict[int, FrameRecorder] = {}  # of the arenas that are being watched
        self.on_fault: Callable[[str, str], None] = lambda game, cause: None

    @property
    def statuses(self) -> list[GameStatus]:
        """Of each game behind this environment."""
        return []

    def ready_arenas(self) -> Indices:
        """Those that could begin an episode now."""
        return self._world.available((~self.active).nonzero()[0])

    def reset(self, arenas: Indices, seeds: Indices) -> None:
        """Begin an episode in each. A later `advance` returns it as due, or as lost."""
        self._world.begin(arenas, seeds)
        self.active[arenas] = True
        for arena in self.recorders:
            if arena in arenas:
                self.recorders[arena] = self._new_recorder()

    def advance(self, one_tick: bool = False) -> tuple[Indices, Indices]:
        """Play on briefly. Returns the arenas that are due, and those whose episode a fault ended.

        Either may be empty. With `one_tick`, no tick is passed over, so that all can be watched.
        """
        due, lost = self._advance(one_tick)
        self._record_frames(due)
        return due, lost

    def observe(self, arenas: Indices) -> TimeStep:
        count = len(arenas)
        features = self.task.observe(self.scene, arenas)
        terms = self.task.reward_terms(self.scene, arenas)
        terms = checks.numbers("reward_terms", terms, (count, len(REWARD_TERMS)), np.float64)
        terminated, ended = np.empty(count, np.bool_), np.empty(count, np.bool_)
        read_endings(self.scene.now.players, arenas, terminated, ended)
        return TimeStep(features, terms, terminated, ended)

    def act(self, arenas: Indices, actions: Indices) -> None:
        """Take these actions. Where the episode has ended, the arena becomes idle instead."""
        take_actions(self.task.reflex, self.scene, self.controls, arenas, actions)
        self._world.send(arenas)
        self._record_frames(arenas)

    def close(self) -> None:
        """Release the world. An arena stays `active` only if a checkpoint can hold its episode."""
        self._world.close()

    def take_over_from(self, earlier: VectorEnv) -> None:
        """Close that one, and be watched and report faults as it was and did."""
        earlier.close()
        self.on_fault = earlier.on_fault
        for arena in earlier.recorders:
            self.watch(arena)

    def watch(self, arena: int) -> None:
        """Record the arena's frames from now on."""
        if arena not in self.recorders:
            self.recorders[arena] = self._new_recorder()

    @abstractmethod
    def for_another(self, task: Task) -> VectorEnv:
        """For a second agent: in spare arenas, or else in these, where the two must take turns."""

    @abstractmethod
    def keep_trying(self) -> None:
        """Wait for a game that has gone for as long as it takes, and raise no error."""

    @abstractmethod
    def prepare_replays(self) -> None:
        """Keep from now on whatever `replay_of` needs."""

    @abstractmethod
    def replay_of(
        self, arena: int, episode: int, seed: int, trace: Floats
    ) -> Callable[[], Trajectory]:
        """A function that gives the episode which has just ended in that arena."""

    @abstractmethod
    def state_dict(self) -> StateDict: ...

    @abstractmethod
    def load_state_dict(self, saved: SavedState) -> None:
        """Afterwards the arenas whose episodes could be put back are `active`."""

    @abstractmethod
    def _advance(self, one_tick: bool) -> tuple[Indices, Indices]: ...

    def _new_recorder(self) -> FrameRecorder:
        return FrameRecorder(self.task.experiment.fight.columns)

    def _record_frames(self, due: Indices) -> None:
        for arena, recorder in self.recorders.items():
            # Until its first Snapshot has come, an arena still shows the last episode's end.
            has_acted = self.active[arena] and self.scene.action_states[arena].action != NO_ACTION
            if has_acted or arena in due:
                recorder.record(self.scene.now, self.controls, arena)
