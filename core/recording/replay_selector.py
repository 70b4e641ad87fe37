"""Chooses the episodes to keep as replays: first, recent, best, worst, losses, and a spread."""

import math
import sys
from collections.abc import Callable
from typing import Protocol

import numpy as np

from core.compiled import brief_kernel
from core.experiment.experiment import Experiment
from core.records import Floats, Indices, Table, dtype_of
from core.saving import COUNTS, UNLIMITED, SavedState, StateDict
from core.storage.episodes import Episode, Episodes
from core.storage.record import Replay
from core.storage.trajectory import TICK, Trajectory
from core.worlds.contract import Controls, MobView, PlayerView, Status

MOST_IN_SPREAD, MOST_LOSSES = 40, 12
FILE_OVERHEAD = 8192  # bytes
# Copying a trace whenever an episode ends would slow training, so the latest replay is replaced
# each time the run has grown by this factor.
LATEST_GROWTH, LOSS_GROWTH = 1.02, 1.05


@brief_kernel
def _any_stands_out(
    rows: Table[Episode], stride: int, first: int, worst: float, best: float, losses: bool
) -> bool:
    """Most steps end an episode, and hardly any of those is worth a look from Python."""
    found = False
    for row in rows:
        found |= row.episode % stride == 0 or row.episode < first
        found |= not worst <= row.score <= best or (losses and row.outcome != Status.WIN)
    return found


class EpisodeSource(Protocol):
    """What the selector needs of a rollout."""

    untraced: int
    decisions: int

    @property
    def in_progress(self) -> int: ...
    @property
    def longest_trace(self) -> int: ...
    def capture(self, arena: int) -> tuple[Callable[[], Trajectory], Floats]: ...


class ReplaySelector:
    def __init__(self, experiment: Experiment, rollout: EpisodeSource) -> None:
        self._rollout = rollout
        self._budget = experiment.settings.training.replay_megabytes * 1e6
        mob_bytes = experiment.fight.columns * dtype_of(MobView).itemsize
        self._frame_bytes = dtype_of(PlayerView).itemsize + dtype_of(Controls).itemsize + mob_bytes
        self._special: dict[int, Replay] = {}
        self._spread: dict[int, Replay] = {}  # every `stride`-th episode
        self._losses: dict[
            int, Replay
        ] = {}  # the latest, which a spread would miss if they are rare
        self._stored_losses: list[int] = []
        self._latest_due = self._loss_due = 0.0  # decisions
        self.stride = 1
        self.first, self.latest, self.best, self.worst = sys.maxsize, 0, 0, 0
        self.best_score, self.worst_score = -math.inf, math.inf

    @property
    def kept(self) -> dict[int, Replay]:
        """As many as fit the budget, the special ones first."""
        kept, room = {}, self._budget
        for episode, replay in (self._special | self._losses | self._spread).items():
            if replay.size <= room:
                kept[episode] = replay
                room -= replay.size
        return kept

    def resume(self, stored: dict[int, Replay]) -> None:
        """Take over the replays of a run that is being resumed."""
        self._spread = stored
        special = (self.latest, self.best, self.worst, self.first)
        self._special = {n: stored[n] for n in special if n in stored}
        self._losses = {n: stored[n] for n in self._stored_losses if n in stored}
        self._thin_out()

    def offer(self, arenas: Indices, finished: Episodes) -> None:
        rollout, rows = self._rollout, finished.rows
        longest, new = rollout.longest_trace, {}
        wants_latest = rollout.decisions >= self._latest_due or not rollout.in_progress
        wants_loss = rollout.decisions >= self._loss_due
        marks = (self.stride, self.first, self.worst_score, self.best_score, wants_loss)
        if not longest or not (_any_stands_out(rows, *marks) or wants_latest):
            return
        columns = (rows[name].tolist() for name in ("episode", "score", "steps", "outcome"))
        for arena, episode, score, steps, outcome in zip(arenas.tolist(), *columns, strict=True):
            if episode <= rollout.untraced or steps >= longest:
                continue
            new[episode] = arena
            if outcome != Status.WIN and rollout.decisions >= self._loss_due:
                latest = list(self._losses.items())[1 - MOST_LOSSES :]
                self._losses = dict(latest) | {episode: self._replay(arena)}
                self._loss_due = rollout.decisions * LOSS_GROWTH
            if episode < self.first:
                self.first = episode
            if score > self.best_score:
                self.best, self.best_score = episode, score
            if score < self.worst_score:
                self.worst, self.worst_score = episode, score
        if new and wants_latest:
            self.latest, self._latest_due = max(new), rollout.decisions * LATEST_GROWTH
        special = (self.latest, self.best, self.worst, self.first)
        for episode, arena in new.items():
            if episode % self.stride == 0:
                self._spread[episode] = self._replay(arena)
                self._thin_out()
            if episode in special:
                self._special[episode] = self._replay(arena)
        self._special = {n: self._special[n] for n in special if n in self._special}

    def state_dict(self) -> StateDict:
        return {
            "stride": self.stride,
            "losses": np.array(list(self._losses), np.int64),
            "first": self.first,
            "latest": self.latest,
            "best": self.best,
            "worst": self.worst,
            "best_score": self.best_score,
            "worst_score": self.worst_score,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.stride = saved.integer("stride", (1, 2**60))
        self.first, self.latest, self.best, self.worst = (
            saved.integer(name, (0, sys.maxsize)) for name in ("first", "latest", "best", "worst")
        )
        if "losses" in saved.names():  # format 1 kept none
            saved.fill("losses", losses := np.zeros(saved.rows("losses"), np.int64), COUNTS)
            self._stored_losses = losses.tolist()
        self.best_score = saved.number("best_score", UNLIMITED)
        self.worst_score = saved.number("worst_score", UNLIMITED)

    def _replay(self, arena: int) -> Replay:
        load, trace = self._rollout.capture(arena)
        size = FILE_OVERHEAD + trace.nbytes + (int(trace[-1, TICK]) + 1) * self._frame_bytes
        return Replay(load, size, self._rollout.decisions)

    def _thin_out(self) -> None:
        while True:
            self._spread = {n: replay for n, replay in self._spread.items() if n % self.stride == 0}
            if len(self._spread) <= MOST_IN_SPREAD and _size(self._spread) <= self._budget:
                return
            self.stride *= 2


def _size(replays: dict[int, Replay]) -> int:
    return sum(replay.size for replay in replays.values())
