"""Follows the episodes that a loop of someone else's plays through Gymnasium."""

from collections.abc import Callable

import numpy as np

from core.agents.agent import Choices
from core.envs.vector import TimeStep, VectorEnv
from core.recording.traces import amend_actions
from core.records import Indices
from core.storage.episodes import Episodes
from core.training.episode_tracker import EpisodeTracker
from core.worlds.contract import Status


class OutsideTracker(EpisodeTracker):
    """Such a loop answers an observation only in its next step, so actions are filled in late."""

    def __init__(
        self,
        env: VectorEnv,
        on_finished: Callable[[Indices, Episodes], None],
        clock: Callable[[], float],
    ) -> None:
        super().__init__(env, on_finished, clock)
        arenas = len(env.active)
        self._seeds = np.zeros(arenas, np.int64)
        values = np.zeros((arenas, len(self.task.actions)), np.float32)
        self._unknown = Choices(np.zeros(arenas, np.int64), values, np.zeros(arenas, np.bool_))

    def note_starts(self, arenas: Indices, seeds: Indices) -> None:
        self._seeds[arenas] = seeds
        self._note_starts(arenas, seeds, 0.0)

    def note_observations(self, arenas: Indices, seen: TimeStep) -> None:
        if self._note_decisions(arenas, seen, self._unknown)[1]:
            self._report(arenas[seen.ended])

    def note_actions(self, arenas: Indices, actions: Indices) -> None:
        amend_actions(self._traces, arenas, actions)

    def note_losses(self, arenas: Indices) -> None:
        self._lose(arenas)

    def move_to(self, env: VectorEnv) -> None:
        self.cut_short()
        env.take_over_from(self.env)
        self.env = env

    def cut_short(self) -> None:
        """The loop has left its fights unfinished.

        With one arena that is how a loop sets a time limit of its own, so it is a time-out.
        Leaving those out would keep only the quick wins and deaths.
        """
        episodes, cut_short = self._statistics.episodes, np.flatnonzero(self._unfinished())
        if len(episodes) == 1 and len(cut_short) and episodes["steps"][0]:
            episodes["outcome"] = Status.TIMEOUT
            self.ended += 1
            self._report(cut_short)
        elif len(cut_short):
            self._lose(cut_short)

    def _seed_in(self, arena: int) -> int:
        return int(self._seeds[arena])
