"""The episode loop. It serves both worlds, every agent, training, evaluation and exhibitions."""

import math
from collections.abc import Callable

import numpy as np

from core import checks
from core.agents import Agent, Steps
from core.records import Array, Floats, Indices
from core.runs.episodes import Episodes
from core.runs.film import Film, Reel
from core.saving import SavedState, StateDict
from core.tasks.scene import NO_ACTION
from core.training import ledger
from core.training.fights import Fights
from core.training.schedule import Schedule
from core.worlds.contract import Status, World

TRACE_BYTES = 256 * 2**20  # for all arenas; an episode that outgrows its share has no replay


class Loop:
    """Episode k is played from `seed + k`. Without a `schedule` the agent is greedy and fixed.

    `on_finished` gets the arenas whose episodes have just ended, and those episodes. One that a
    fault cut short has the outcome FAULT.
    """

    def __init__(
        self,
        world: World,
        agent: Agent,
        seed: int,
        on_finished: Callable[[Indices, Episodes], None],
        schedule: Schedule | None = None,
        clock: Callable[[], float] = lambda: 0.0,
    ) -> None:
        self.agent, self.task = agent, agent.task
        self.fights = Fights(world, self.task)
        self.seed, self.schedule, self.clock = seed, schedule, clock
        self.on_finished = on_finished
        self.limit: float = math.inf  # begins no episode that would take the results past this
        self.started = self.ended = self.lost = self.decisions = self.ticks = 0

        arenas, features = len(world.controls), len(self.task.feature_names)
        self.ledger = ledger.Ledger.blank(arenas, features)
        self._due = np.empty(0, np.int64)
        self._steps = ledger.blank_steps(arenas, features)
        self.traces = ledger.Traces.blank(0, arenas, len(self.task.actions))
        self.reels: dict[int, Reel] = {}  # of the arenas that are being filmed

    @property
    def in_progress(self) -> int:
        return self.started - self.ended - self.lost

    @property
    def epsilon(self) -> float:
        return self.schedule.epsilon(self.decisions) if self.schedule else 0.0

    def keep_traces(self) -> None:
        """Note every decision from now on. In the game, which cannot repeat a fight, film too."""
        experiment, (_, arenas, width) = self.task.experiment, self.traces.rows.shape
        most = experiment.fight.time_limit_ticks // experiment.settings.task.decision_ticks + 2
        rows = min(most, TRACE_BYTES // (4 * width * arenas))
        if rows > len(self.traces.rows):
            self.traces = ledger.Traces.blank(rows, arenas, len(self.task.actions))
        if not self.fights.state:
            for arena in range(arenas):
                self.watch(arena)

    def watch(self, arena: int) -> None:
        """Film an arena. For every frame, the simulator must be stepped a tick at a time."""
        self.reels.setdefault(arena, Reel(len(self.task.experiment.fight.mobs)))

    def trace(self, arena: int) -> Floats:
        return self.traces.last(arena, self.ledger.episodes["steps"][arena] + 1)

    def film(self, arena: int) -> Film | None:
        """A watched arena's episode so far."""
        reel, episode = self.reels[arena], int(self.ledger.episodes[arena].episode)
        return reel.film(episode, self.task, self.trace(arena)) if reel.length else None

    def step(self, one_tick: bool = False) -> None:
        """Begin episodes in idle arenas, play on, and decide and learn where that is due.

        After an exception in a user's agent or task, the loop is whole and can step again.
        """
        if not len(self._due):
            self._begin_episodes()
            self._due = self.fights.advance(one_tick)
            if not self.fights.state:
                self._drop_faults()
            self._film(self._due)
        if len(self._due):
            self._decide(self._due)

    def abandon(self) -> None:
        """Give up the episodes in progress, as when the game that played them has gone."""
        self._lose(np.flatnonzero(self._unfinished()))

    def state_dict(self) -> StateDict:
        episodes = Episodes(self.ledger.episodes, self.ledger.terms)
        return {
            "env": self.fights.state_dict(),
            **episodes.state_dict("episodes", "reward_terms"),
            "features": self.ledger.features,
            "generators": self.ledger.dice,
            "started": self.started,
            "ended": self.ended,
            "lost": self.lost,
            "decisions": self.decisions,
            "ticks": self.ticks,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.fights.load_state_dict(saved.part("env"))
        episodes = Episodes(self.ledger.episodes, self.ledger.terms)
        episodes.load_state_dict(saved, "episodes", "reward_terms")
        saved.fill("features", self.ledger.features)
        saved.fill_records("generators", self.ledger.dice)
        self.started, self.ended, self.lost, self.decisions, self.ticks = (
            saved.integer(name, (0, 2**60))
            for name in ("started", "ended", "lost", "decisions", "ticks")
        )
        # The loop would wait for ever for an episode that no arena plays.
        unfinished = self._unfinished()
        is_played = not self.fights.state or (self.fights.active == unfinished).all()
        is_counted = self.in_progress == unfinished.sum()
        saved.require(is_played and is_counted, "episodes", "are not those in progress")

    def _unfinished(self) -> Array:
        episodes = self.ledger.episodes
        unfinished: Array = (episodes["episode"] > 0) & (episodes["outcome"] == Status.FIGHTING)
        return unfinished

    def _film(self, due: Indices) -> None:
        fights = self.fights
        for arena, reel in self.reels.items():
            # Until its first Snapshot has come, an arena still shows the last episode's end.
            playing = fights.active[arena] and fights.scene.stances[arena].action != NO_ACTION
            if playing or arena in due:
                reel.record(fights.scene.now, fights.controls, arena)

    def _decide(self, due: Indices) -> None:
        scene = self.fights.scene
        features, terms = self.fights.features(due), self.fights.reward_terms(due)
        shape, cure = (len(due), len(self.task.actions)), "Lower the agent's learning rate."
        values = checks.numbers("values", self.agent.values(features), shape, np.float32, cure)
        actions, seen = np.empty(len(due), np.int64), (features, terms, values)
        completed, ticks, ended = ledger.decide(
            self.ledger, scene, due, seen, self.epsilon, actions, self._steps, self.traces
        )
        self.fights.command(due, actions)
        self._due = due[:0]
        self._film(due)
        self.decisions += completed
        self.ticks += ticks
        if ended:
            self.ended += ended
            self._report(due[~self.fights.active[due]])

        if self.schedule and completed:
            steps = Steps._make([column[:completed] for column in self._steps])
            self.agent.learn(steps, self.schedule.learning_rate(self.decisions))

    def _drop_faults(self) -> None:
        faulty = self.fights.scene.now.players["status"][self._due] == Status.FAULT
        if faulty.any():
            arenas, self._due = self._due[faulty], self._due[~faulty]
            self.fights.command(arenas, np.zeros_like(arenas))
            self._lose(arenas)

    def _lose(self, arenas: Indices) -> None:
        self.ledger.episodes["outcome"][arenas] = Status.FAULT
        self.lost += len(arenas)
        self.agent.forget(arenas)
        self._report(arenas)

    def _begin_episodes(self) -> None:
        wanted = self.limit - (self.started - self.lost)
        if wanted <= 0 or self.in_progress == len(self.fights.active):
            return
        idle = self.fights.world.available(np.flatnonzero(~self.fights.active))
        arenas = idle[: int(min(wanted, len(idle)))]
        first = self.started + 1
        seeds = self.seed + first + np.arange(len(arenas))
        start = (self.epsilon, self.decisions, self.clock())
        ledger.open_episodes(self.ledger, arenas, seeds, first, start)
        self.fights.begin(arenas, seeds)
        self.started += len(arenas)
        for arena in self.reels:
            if arena in arenas:
                self.reels[arena] = Reel(len(self.task.experiment.fight.mobs))

    def _report(self, arenas: Indices) -> None:
        episodes, terms = self.ledger.episodes.take(arenas), self.ledger.terms.take(arenas, axis=0)
        episodes["end_decisions"] = self.decisions
        self.on_finished(arenas, Episodes(episodes, terms))
