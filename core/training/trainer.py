"""Trains an agent: a rollout with its schedule, its budget and periodic evaluation."""

import time
from collections.abc import Callable, Sequence

from core.agents import make_agent
from core.agents.agent import checked_metrics
from core.envs import make_env
from core.experiment.experiment import Experiment
from core.records import Indices
from core.rng import Stream, stream_seed
from core.saving import COUNTS, SavedState, StateDict
from core.storage.episodes import Episodes
from core.storage.manifest import Totals
from core.storage.policy import Policy
from core.tasks import make_task
from core.training.budget import Budget
from core.training.evaluator import PeriodicEvaluator
from core.training.rollout import Rollout
from core.training.schedule import Schedule
from core.worlds.minecraft.address import Address

# Metrics are taken every so many decisions an arena, or this share of the run if that is more.
METRICS_GAP, METRICS_GROWTH = 10, 0.02


class TrainerCallback:
    """Is told what happens in training. The time that it takes is on the run's clock."""

    def on_episodes(self, arenas: Indices, finished: Episodes) -> None:
        """These arenas' episodes have just ended."""

    def on_metrics(self, metrics: dict[str, float]) -> None:
        """The learner's diagnostics, with the `decisions` after which they were taken."""

    def on_step(self) -> None:
        """A step is complete, so the trainer's state can be saved."""


class Trainer:
    """Call `step` until `finished`."""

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
        self.callback = TrainerCallback()
        self.seconds, self._clock = 0.0, clock
        # The training behind the policy that the run began from.
        self._earlier_per_arena = start_from.about.decisions_per_arena if start_from else 0.0
        self._metrics_due_at = 1.0  # decisions

        training = experiment.settings.training
        self.budget = Budget.of(training)
        self.schedule = Schedule(self.agent.settings, training.arenas)
        self.env = make_env(self.agent.task, games, varied=True)
        self.evaluator = PeriodicEvaluator(experiment, evaluates=self.env.has_spare_arenas)
        self.rollout = Rollout(
            self.env,
            self.agent,
            stream_seed(training.seed, Stream.TRAINING),
            lambda arenas, finished: self.callback.on_episodes(arenas, finished),
            self.schedule if self.agent.learns else None,
            lambda: self.seconds,
        )

    @property
    def totals(self) -> Totals:
        rollout = self.rollout
        counts = {"episodes": rollout.ended, "decisions": rollout.decisions, "ticks": rollout.ticks}
        return Totals(**counts, seconds=self.seconds)

    @property
    def share_spent(self) -> float:
        # The last evaluation belongs to the run, so time is left for it.
        seconds = self.seconds + self.evaluator.last_seconds
        return self.budget.share_spent(self.rollout.ended, self.rollout.decisions, seconds)

    @property
    def finished(self) -> bool:
        return self._has_kept_latest_policy() and self._has_spent_budget()

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        """While `draining`, episodes are finished but none is begun."""
        began, rollout = self._clock(), self.rollout
        try:
            if self.evaluator.underway:
                self.evaluator.step(self.seconds)
            elif self._needs_evaluation() and not (draining and rollout.in_progress):
                self.evaluator.begin(self.latest_policy(), self.totals, self.share_spent >= 1)
            else:
                rollout.limit = 0 if draining else self.budget.episodes
                rollout.step(one_tick)
                if rollout.decisions >= self._metrics_due_at and self.agent.learns:
                    self._take_metrics()
            self.callback.on_step()
        finally:
            if rollout.in_progress or not draining:  # holding between episodes is no training
                self.seconds += self._clock() - began

    def latest_policy(self) -> Policy:
        per_arena = self.rollout.decisions / self.agent.task.arenas
        return Policy.of(self.agent, self.rollout.decisions, self._earlier_per_arena + per_arena)

    def shortfall(self) -> str:
        """Why the budget spent so far was too small for its settings; empty if it was not."""
        arenas = self.agent.task.arenas
        if self.agent.warm_up_left():
            return "The budget ended within the learner's warm-up, so nothing was learned."
        is_exploring = self.rollout.decisions < arenas * self.agent.settings.epsilon_decisions
        if self.agent.learns and is_exploring and arenas > 1:
            return (
                f"The budget ended while its {arenas:,} arenas were still exploring. "
                "Fewer would learn more from it."
            )
        return ""

    def state_dict(self) -> StateDict:
        return {
            "agent": self.agent.state_dict(),
            "task": self.agent.task.state_dict(),
            "rollout": self.rollout.state_dict(),
            "schedule": self.schedule.state_dict(),
            "evaluator": self.evaluator.state_dict(),
            "seconds": self.seconds,
            "earlier_decisions_per_arena": self._earlier_per_arena,
            "metrics_due_at": self._metrics_due_at,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.agent.load_state_dict(saved.part("agent"))
        self.agent.task.load_state_dict(saved.part("task"))
        self.rollout.load_state_dict(saved.part("rollout"))
        self.schedule.load_state_dict(saved.part("schedule"))
        self.evaluator.load_state_dict(saved.part("evaluator"))
        is_behind = self.evaluator.kept_until <= self.rollout.decisions
        saved.require(is_behind, "evaluator.kept_until", "is ahead of the run")
        self.seconds = saved.number("seconds", COUNTS)
        self._earlier_per_arena = saved.number("earlier_decisions_per_arena", COUNTS)
        self._metrics_due_at = saved.optional_number("metrics_due_at") or 1.0

    def _has_spent_budget(self) -> bool:
        """Even the smallest budget in seconds gets one decision."""
        return self.rollout.decisions > 0 and self.share_spent >= 1

    def _has_kept_latest_policy(self) -> bool:
        return self.evaluator.kept_until == self.rollout.decisions

    def _needs_evaluation(self) -> bool:
        if self._has_kept_latest_policy():
            return False
        return self.rollout.decisions >= self.evaluator.due_at or self._has_spent_budget()

    def _take_metrics(self) -> None:
        decisions = self.rollout.decisions
        gap = max(METRICS_GAP * self.agent.task.arenas, METRICS_GROWTH * decisions)
        self._metrics_due_at = decisions + gap
        scheduled = {
            "epsilon": self.schedule.epsilon(decisions),
            "learning_rate": self.schedule.learning_rate(decisions),
        }
        self.callback.on_metrics({"decisions": decisions} | scheduled | checked_metrics(self.agent))
