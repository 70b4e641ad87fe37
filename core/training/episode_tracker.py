"""Numbers, adds up and traces the episodes of a vector environment, whoever chooses the actions."""

from collections.abc import Callable

from core.agents.agent import Choices, Steps
from core.envs.vector import TimeStep, VectorEnv
from core.pretyped import pretyped
from core.recording.traces import Traces
from core.records import Array, Floats, Indices
from core.storage.episodes import Episodes
from core.storage.trajectory import Trajectory
from core.training.episode_statistics import EpisodeStatistics, begin_episodes, record_decisions
from core.worlds.contract import Status

TRACE_BYTES = 256 * 2**20  # for all arenas; an episode that outgrows its share has no replay


class EpisodeTracker:
    """`on_finished` gets the arenas whose episodes have just ended, and those episodes.

    One that was given up has the outcome FAULT.
    """

    def __init__(
        self,
        env: VectorEnv,
        on_finished: Callable[[Indices, Episodes], None],
        clock: Callable[[], float] = lambda: 0.0,
    ) -> None:
        self.env, self.task = env, env.task
        self._on_finished, self._clock = on_finished, clock
        self.started = self.ended = self.lost = self.decisions = self.ticks = 0
        self.untraced = 0  # episodes up to this number began before a run was resumed

        arenas, features = len(env.active), len(self.task.feature_names)
        self._statistics = pretyped(EpisodeStatistics.blank(arenas, features))
        self._steps = pretyped(Steps.blank(arenas, features))
        self._traces = Traces.blank(0, arenas, len(self.task.actions))

    @property
    def in_progress(self) -> int:
        return self.started - self.ended - self.lost

    @property
    def longest_trace(self) -> int:
        """In decisions; 0 until `keep_traces`."""
        return len(self._traces.rows)

    @property
    def episodes_in_progress(self) -> Indices:
        return self._statistics.episodes["episode"][self._unfinished()]

    def keep_traces(self) -> None:
        """Note every decision from now on, and keep whatever else a replay needs."""
        experiment, (_, arenas, width) = self.task.experiment, self._traces.rows.shape
        most = experiment.fight.time_limit_ticks // experiment.settings.task.decision_ticks + 2
        rows = min(most, TRACE_BYTES // (4 * width * arenas))
        if rows > self.longest_trace:
            self._traces = Traces.blank(rows, arenas, len(self.task.actions))
        self.env.prepare_replays()

    def trajectory(self, arena: int) -> Trajectory | None:
        """A watched arena's episode so far."""
        recorder, episode = self.env.recorders[arena], self._statistics.episodes[arena].episode
        if not recorder.length:
            return None
        return recorder.trajectory(int(episode), self.task, self._trace(arena))

    def capture(self, arena: int) -> tuple[Callable[[], Trajectory], Floats]:
        """A function that gives the episode which has just ended there, and its trace."""
        episode, trace = int(self._statistics.episodes[arena].episode), self._trace(arena)
        return self.env.replay_of(arena, episode, self._seed_in(arena), trace), trace

    def _seed_in(self, arena: int) -> int:
        """Of the episode that was begun there last."""
        raise NotImplementedError

    def _note_starts(self, arenas: Indices, seeds: Indices, epsilon: float) -> None:
        start = (epsilon, self.decisions, self._clock())
        begin_episodes(self._statistics, arenas, seeds, self.started + 1, start)
        self.started += len(arenas)

    def _note_decisions(self, due: Indices, seen: TimeStep, chosen: Choices) -> tuple[int, int]:
        """Before they take effect. Returns how many steps they complete, and episodes they end."""
        completed, ticks, ended = record_decisions(
            self._statistics, self.env.scene, due, seen, chosen, self._steps, self._traces
        )
        self.decisions += completed
        self.ticks += ticks
        self.ended += ended
        return completed, ended

    def _lose(self, arenas: Indices) -> None:
        self._statistics.episodes["outcome"][arenas] = Status.FAULT
        self.lost += len(arenas)
        self._report(arenas)

    def _report(self, arenas: Indices) -> None:
        episodes = self._statistics.episodes.take(arenas)
        episodes["end_decisions"] = self.decisions
        self._on_finished(arenas, Episodes(episodes, self._statistics.terms.take(arenas, axis=0)))

    def _trace(self, arena: int) -> Floats:
        return self._traces.last(arena, self._statistics.episodes["steps"][arena] + 1)

    def _unfinished(self) -> Array:
        episodes = self._statistics.episodes
        unfinished: Array = (episodes["episode"] > 0) & (episodes["outcome"] == Status.FIGHTING)
        return unfinished
