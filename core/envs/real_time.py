"""A world that ticks by itself as a vector environment: each Snapshot is answered as it comes."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from core.compiled import kernel
from core.envs.decisions import receive, take_actions
from core.envs.vector import NO_ARENAS, VectorEnv
from core.records import Floats, Indices, Table
from core.saving import SavedState, StateDict
from core.storage.trajectory import Trajectory
from core.tasks import Task
from core.tasks.reflex import Reflex
from core.tasks.scene import Scene
from core.worlds.contract import Controls, Status, World
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.game import GameStatus
from core.worlds.minecraft.world import Minecraft


@kernel
def _receive_each(
    reflex: Reflex, scene: Scene, controls: Table[Controls], arenas: Indices, due: Indices
) -> int:
    count = 0
    for arena in arenas:
        if receive(reflex, scene, controls, arena):
            due[count] = arena
            count += 1
    return count


class RealTimeEnv(VectorEnv):
    can_pause = can_repeat = has_spare_arenas = False

    def __init__(self, task: Task, world: World) -> None:
        super().__init__(task, world)
        self._receive(NO_ARENAS)  # compiles now, and not while a game waits

    def close(self) -> None:
        super().close()
        self.active[:] = False

    def for_another(self, task: Task) -> VectorEnv:
        return RealTimeEnv(task, self._world)

    def keep_trying(self) -> None:
        """Only a game can go away."""

    def prepare_replays(self) -> None:
        for arena in range(len(self.active)):
            self.watch(arena)

    def replay_of(
        self, arena: int, episode: int, seed: int, trace: Floats
    ) -> Callable[[], Trajectory]:
        return partial(self.recorders[arena].trajectory, episode, self.task, trace)

    def state_dict(self) -> StateDict:
        """A fight in progress cannot be put back."""
        return {}

    def load_state_dict(self, saved: SavedState) -> None:
        """Every arena stays idle."""

    def _advance(self, one_tick: bool) -> tuple[Indices, Indices]:
        due = self._receive(self._world.step())
        is_lost = self.scene.now.players["status"][due] == Status.FAULT
        if not is_lost.any():
            return due, NO_ARENAS
        lost = due[is_lost]
        take_actions(self.task.reflex, self.scene, self.controls, lost, np.zeros_like(lost))
        return due[~is_lost], lost

    def _receive(self, fresh: Indices) -> Indices:
        """Answer new Snapshots by reflex, and return the arenas that need more than that."""
        due = np.empty_like(fresh)
        due = due[: _receive_each(self.task.reflex, self.scene, self.controls, fresh, due)]
        self._world.send(np.array([arena for arena in fresh if arena not in due], np.int64))
        return due


class MinecraftEnv(RealTimeEnv):
    def __init__(self, task: Task, games: Sequence[Address]) -> None:
        verbs = {verb for action in task.actions for verb in action.controls or ()}
        self._minecraft = Minecraft(task.experiment, games, verbs)
        self._minecraft.on_fault = lambda game, cause: self.on_fault(str(game), cause)
        super().__init__(task, self._minecraft)

    @property
    def statuses(self) -> list[GameStatus]:
        return self._minecraft.statuses

    def keep_trying(self) -> None:
        self._minecraft.gives_up = False

    def take_over_from(self, earlier: VectorEnv) -> None:
        super().take_over_from(earlier)
        if isinstance(earlier, MinecraftEnv):
            self._minecraft.gives_up = earlier._minecraft.gives_up
