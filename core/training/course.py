"""The course of a run: the learning loop with its schedule, budget and evaluations."""

import time
from collections.abc import Callable, Sequence

from core.agents import make_agent
from core.chance import Stream, stream_seed
from core.experiment.experiment import Experiment
from core.records import Indices
from core.runs.episodes import Episodes
from core.runs.manifest import Totals
from core.runs.policy import Policy
from core.saving import COUNTS, SavedState, StateDict
from core.tasks import make_task
from core.training.budget import Budget
from core.training.loop import Loop
from core.training.schedule import Schedule
from core.training.selection import Selection
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.world import Minecraft
from core.worlds.simulator.world import Simulator


class Course:
    """Call `step` until `finished`. It writes nothing; a Trainer is one that does."""

    def __init__(
        self,
        experiment: Experiment,
        games: Sequence[Address] = (),
        start_from: Policy | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self.agent = (
            start_from.agent_for(experiment) if start_from else make_agent(make_task(experiment))
        )
        self.experiment = experiment = self.agent.task.experiment
        self.seconds, self._clock = 0.0, clock

        training = experiment.settings.training
        self.budget = Budget.of(training)
        self.schedule = Schedule(self.agent.settings, training.arenas)
        # The training behind the policy that the run began from.
        self._earlier_per_arena = start_from.about.decisions_per_arena if start_from else 0.0
        self.selection = Selection(experiment, evaluates=not games)
        self.minecraft = Minecraft(experiment, games) if games else None
        world = self.minecraft or Simulator(
            experiment.fight, experiment.settings, training.arenas, varied=True
        )
        seed = stream_seed(training.seed, Stream.TRAINING)
        schedule = self.schedule if self.agent.learns else None
        self.loop = Loop(world, self.agent, seed, self._on_finished, schedule, lambda: self.seconds)

    @property
    def totals(self) -> Totals:
        loop = self.loop
        return Totals(
            episodes=loop.ended, decisions=loop.decisions, ticks=loop.ticks, seconds=self.seconds
        )

    @property
    def share_spent(self) -> float:
        # The last evaluation belongs to the run, so time is left for it.
        seconds = self.seconds + self.selection.last_seconds
        return self.budget.share_spent(self.loop.ended, self.loop.decisions, seconds)

    @property
    def finished(self) -> bool:
        return self.selection.kept_until == self.loop.decisions > 0 and self.share_spent >= 1

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        """While `draining`, episodes are finished but none is begun."""
        began, loop = self._clock(), self.loop
        try:
            if self.selection.underway:
                self.selection.step(self.seconds)
            elif self._needs_evaluation() and not (draining and loop.in_progress):
                is_last = self.share_spent >= 1
                self.selection.begin(self.latest_policy(), self.totals, is_last)
            else:
                loop.limit = 0 if draining else self.budget.episodes
                loop.step(one_tick)
            self._after_step()
        finally:
            if loop.in_progress or not draining:  # holding between episodes is no training
                self.seconds += self._clock() - began

    def shortfall(self) -> str:
        """Why the budget spent so far was too small for its settings; empty if it was not."""
        arenas = self.experiment.settings.training.arenas
        if self.agent.warm_up_left():
            return "The budget ended within the learner's warm-up, so nothing was learned."
        is_exploring = self.loop.decisions < arenas * self.agent.settings.epsilon_decisions
        if self.agent.learns and is_exploring and arenas > 1 and not self.minecraft:
            return (
                f"The budget ended while its {arenas:,} arenas were still exploring. "
                "Fewer training.arenas would learn more from it."
            )
        return ""

    def latest_policy(self) -> Policy:
        per_arena = self.loop.decisions / self.experiment.settings.training.arenas
        return Policy.of(self.agent, self.loop.decisions, self._earlier_per_arena + per_arena)

    def state_dict(self) -> StateDict:
        return {
            "agent": self.agent.state_dict(),
            "task": self.agent.task.state_dict(),
            "rollout": self.loop.state_dict(),
            "schedule": self.schedule.state_dict(),
            "evaluator": self.selection.state_dict(),
            "seconds": self.seconds,
            "earlier_decisions_per_arena": self._earlier_per_arena,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.agent.load_state_dict(saved.part("agent"))
        self.agent.task.load_state_dict(saved.part("task"))
        self.loop.load_state_dict(saved.part("rollout"))
        self.schedule.load_state_dict(saved.part("schedule"))
        self.selection.load_state_dict(saved.part("evaluator"))
        is_behind = self.selection.kept_until <= self.loop.decisions
        saved.require(is_behind, "evaluator.kept_until", "is ahead of the run")
        self.seconds = saved.number("seconds", COUNTS)
        self._earlier_per_arena = saved.number("earlier_decisions_per_arena", COUNTS)

    def _needs_evaluation(self) -> bool:
        decisions = self.loop.decisions
        return self.selection.kept_until < decisions and (
            decisions >= self.selection.due_at or (decisions > 0 and self.share_spent >= 1)
        )

    def _on_finished(self, arenas: Indices, finished: Episodes) -> None:
        """These arenas' episodes have just ended."""

    def _after_step(self) -> None:
        """What is done here is on the run's clock."""
