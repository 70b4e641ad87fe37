"""Running games as a World, an arena each. Their sockets are served while `step` waits."""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from core.errors import InputError, RunError
from core.experiment.controls import ACTION_CONTROLS
from core.experiment.experiment import Experiment
from core.records import Indices, table
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.fight_tracker import FightTracker
from core.worlds.minecraft.game import Game, GameStatus
from core.worlds.minecraft.limits import reasons_against

STEP_SECONDS = 0.02  # the longest that `step` waits
FIRST_CONTACT_SECONDS = 4.0  # the patience for games that have never answered
MOST_FAULTS_IN_A_ROW = 30  # for each game


class Minecraft:
    """While `gives_up`, `step` raises once the games stay away or no episode can be finished."""

    def __init__(
        self,
        experiment: Experiment,
        addresses: Sequence[Address],
        verbs: Collection[str] = ACTION_CONTROLS,
    ) -> None:
        """`verbs` are the controls that may be used."""
        _require_playable(experiment, addresses)
        self.snapshots = Snapshots.blank(len(addresses), experiment.fight.columns)
        self.controls = table(Controls, len(addresses))
        self.on_fault: Callable[[Address, str], None] = lambda address, cause: None
        self._patience = experiment.settings.minecraft.patience
        self.gives_up = True
        self._faults_in_a_row = 0
        self.games = [
            Game(address, experiment, verbs, partial(self._take, arena))
            for arena, address in enumerate(addresses)
        ]
        # The kernels that judge a fight compile now, and not while a game waits.
        FightTracker(experiment, "", {}, 1).note_death()
        self._fresh: dict[int, Snapshots | None] = {}
        self._waited = 0.0  # seconds in `step` since a game last played
        # Not new_event_loop(), which under qasync would give a loop of the window's.
        self._loop = asyncio.SelectorEventLoop()
        self._helper = ThreadPoolExecutor(1, "link")  # it has no thread until it is used
        self._tasks = [self._loop.create_task(game.run()) for game in self.games]

    @property
    def statuses(self) -> list[GameStatus]:
        return [game.status for game in self.games]

    def available(self, arenas: Indices) -> Indices:
        return np.array([arena for arena in arenas if self.games[arena].available], np.int64)

    def begin(self, arenas: Indices, seeds: Indices) -> None:
        for arena, seed in zip(arenas, seeds, strict=True):
            self.games[arena].begin(int(seed))

    def step(self) -> Indices:
        began = time.perf_counter()
        timer = self._loop.call_later(STEP_SECONDS, self._loop.stop)
        try:
            self._run(self._loop.run_forever)
        finally:
            timer.cancel()
        # A game that is making a world has a deadline of its own.
        if not any(status.doing == "loading" for status in self.statuses):
            self._waited += time.perf_counter() - began
        for task in self._tasks:
            if task.done():
                task.result()
        fresh, self._fresh = self._fresh, {}
        for arena, snapshot in fresh.items():
            if snapshot:
                self.snapshots.players[arena] = snapshot.players[0]
                self.snapshots.mobs[arena] = snapshot.mobs[0]
                if snapshot.players[0].status != Status.FIGHTING:  # an episode was finished
                    self._faults_in_a_row = 0
            else:
                self._faults_in_a_row += 1
                status = self.games[arena].status
                self.snapshots.players[arena].status = Status.FAULT
                self.on_fault(status.address, status.problem)
        self._check_patience(any(fresh.values()))
        return np.array(sorted(fresh), np.int64)

    def send(self, arenas: Indices) -> None:
        for arena in arenas:
            self.games[arena].answer(self.controls[arena])

    def close(self) -> None:
        if not self._loop.is_closed():
            for task in self._tasks:
                task.cancel()
            for work in (self._wait_for_tasks(), asyncio.sleep(0)):  # which lets the sockets close
                self._run(partial(self._loop.run_until_complete, work))
            self._loop.close()
            self._helper.shutdown()

    async def _wait_for_tasks(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _run(self, run_loop: Callable[[], object]) -> None:
        """A thread can run only one event loop, and a notebook's already does."""
        if asyncio.events._get_running_loop():
            self._helper.submit(run_loop).result()
        else:
            run_loop()

    def _take(self, arena: int, snapshot: Snapshots | None) -> None:
        self._fresh[arena] = snapshot
        self._loop.stop()  # at once, as an answer may be due

    def _check_patience(self, played: bool) -> None:
        statuses = self.statuses
        if played or any(s.doing == "ready" and not s.problem for s in statuses):
            self._waited = 0.0
        if not self.gives_up:
            return
        known = any(status.version for status in statuses)
        is_absent = not known and all(status.problem for status in statuses)
        patience = min(self._patience, FIRST_CONTACT_SECONDS) if is_absent else self._patience
        hopeless = self._faults_in_a_row > MOST_FAULTS_IN_A_ROW * len(statuses)
        if (hopeless and any(s.problem for s in statuses)) or self._waited > patience:
            causes = "; ".join(f"{s.address}: {s.problem or s.doing}" for s in statuses)
            raise RunError(
                f"Minecraft {'stopped playing' if known else 'does not answer'} at {causes}. "
                "Start Malmo there (launchClient -port N), or find out more with `doctor`."
            )


def _require_playable(experiment: Experiment, addresses: Sequence[Address]) -> None:
    if experiment.fight.unplayable:
        raise InputError(f"The mission cannot be played. {' '.join(experiment.fight.unplayable)}")
    if reasons := " ".join(reasons_against(experiment)):
        raise InputError(f"Minecraft cannot play this fight. {reasons}")
    if len(set(addresses)) < len(addresses):
        raise InputError("A game can play only one arena. Give each address once.")
