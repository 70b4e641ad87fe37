"""Trains an agent: a rollout with its schedule, budget, curriculum and periodic evaluation."""

import math
import time
from collections.abc import Callable, Sequence

from core.agents import make_agent
from core.agents.agent import checked_scalars
from core.envs import VectorEnv, make_env
from core.experiment.experiment import Experiment
from core.records import Indices
from core.rng import Stream, stream_seed
from core.saving import COUNTS, SavedState, StateDict
from core.storage.episodes import Episodes
from core.storage.manifest import StageEnd, Totals
from core.storage.policy import Policy
from core.tasks import make_task
from core.threads import Threads
from core.training.budget import Budget
from core.training.curriculum import Curriculum
from core.training.evaluator import PeriodicEvaluator
from core.training.recent_wins import RecentWins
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
    """Call `step` until `finished`, and then close its `threads`."""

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
        self.recent_wins = RecentWins(training.arenas)
        self.schedule = Schedule(self.agent.settings, training.arenas)
        self._games, self.curriculum = games, Curriculum(self.agent.task, bool(games))
        self.agent.task = self.curriculum.task
        self.threads = Threads(training.threads)
        if not experiment.user_agent:
            self.agent.threads = self.threads
        env = make_env(self.agent.task, games, varied=True, threads=self.threads)
        self.evaluator = PeriodicEvaluator(experiment, env.has_spare_arenas, self.threads)
        self.rollout = Rollout(
            env,
            self.agent,
            stream_seed(training.seed, Stream.TRAINING),
            self._on_episodes,
            self.schedule if self.agent.learns else None,
            lambda: self.seconds,
        )

    @property
    def env(self) -> VectorEnv:
        """Of the stage that is on."""
        return self.rollout.env

    @property
    def totals(self) -> Totals:
        rollout = self.rollout
        counts = {"episodes": rollout.ended, "decisions": rollout.decisions, "ticks": rollout.ticks}
        return Totals(**counts, seconds=self.seconds)

    @property
    def share_spent(self) -> float:
        # The last evaluation belongs to the run, so time is left for it.
        seconds = self.seconds + self.evaluator.seconds_to_end
        return self.budget.share_spent(self.rollout.ended, self.rollout.decisions, seconds)

    @property
    def finished(self) -> bool:
        return self._has_played_all() and not self.evaluator.waiting

    @property
    def waits_for_evaluation(self) -> bool:
        evaluator = self.evaluator
        return bool(evaluator.waiting) and (evaluator.holds_up_training or self._has_played_all())

    def step(self, one_tick: bool = False, draining: bool = False) -> None:
        """While `draining`, episodes are finished but none is begun."""
        began, rollout = self._clock(), self.rollout
        try:
            if self.waits_for_evaluation:
                self.evaluator.advance()
            elif self._needs_evaluation() and not (draining and rollout.in_progress):
                is_last, wins = self.share_spent >= 1, self.recent_wins.share
                self.evaluator.keep(self.latest_policy(), self.totals, is_last, wins)
            else:
                self.play(0 if draining else self.budget.episodes, one_tick)
                if rollout.decisions >= self._metrics_due_at and self.agent.learns:
                    self._take_metrics()
            self.evaluator.collect(self.seconds)
            self.callback.on_step()
        finally:
            if rollout.in_progress or not draining:  # holding between episodes is no training
                self.seconds += self._clock() - began

    def play(self, episode_limit: float, one_tick: bool = False) -> None:
        """One step of the rollout. A stage that is passed plays its episodes to their end."""
        rollout, curriculum = self.rollout, self.curriculum
        if curriculum.is_passed and not rollout.in_progress and rollout.ended < episode_limit:
            curriculum.advance(StageEnd(**self.totals.model_dump(), last_episode=rollout.started))
            self._enter_stage()
        rollout.limit = 0 if curriculum.is_passed else episode_limit
        rollout.step(one_tick)

    def latest_policy(self) -> Policy:
        decisions = self.rollout.decisions
        per_arena = self._earlier_per_arena + decisions / self.agent.task.arenas
        return Policy.of(self.agent, decisions, per_arena, self.experiment)

    def shortfall(self) -> str:
        """Why the budget spent so far was too small for its settings; empty if it was not."""
        arenas = self.agent.task.arenas
        if self.curriculum.stages_left:
            return (
                f"The budget ended in stage {len(self.curriculum.ends) + 1} of the curriculum, so "
                "the full fight was never trained. Raise the budget, or lower until_wins."
            )
        if self.agent.warm_up_left():
            return "The budget ended within the learner's warm-up, so nothing was learned."
        epsilon = self.agent.settings.epsilon_after(self.rollout.decisions / arenas)
        is_exploring = epsilon > self.agent.settings.epsilon_end
        if self.agent.learns and is_exploring and arenas > 1:
            return (
                f"The budget ended while its {arenas:,} arenas were still exploring. "
                "Fewer would learn more from it."
            )
        return ""

    def state_dict(self) -> StateDict:
        return {
            "curriculum": self.curriculum.state_dict(),
            "agent": self.agent.state_dict(),
            "task": self.agent.task.state_dict(),
            "rollout": self.rollout.state_dict(),
            "schedule": self.schedule.state_dict(),
            "evaluator": self.evaluator.state_dict(),
            "recent_wins": self.recent_wins.state_dict(),
            "seconds": self.seconds,
            "earlier_decisions_per_arena": self._earlier_per_arena,
            "metrics_due_at": self._metrics_due_at,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        self.curriculum.load_state_dict(saved.part("curriculum"))
        if self.curriculum.ends:
            self._enter_stage()
        self.agent.load_state_dict(saved.part("agent"))
        self.agent.task.load_state_dict(saved.part("task"))
        self.rollout.load_state_dict(saved.part("rollout"))
        is_in_step = self.curriculum.awaits(self.rollout.episodes_in_progress, self.rollout.started)
        saved.require(is_in_step, "curriculum", "does not fit the episodes in progress")
        self.schedule.load_state_dict(saved.part("schedule"))
        self.evaluator.load_state_dict(saved.part("evaluator"))
        self.recent_wins.load_state_dict(saved.part("recent_wins"))
        is_behind = self.evaluator.kept_until <= self.rollout.decisions
        saved.require(is_behind, "evaluator.kept_until", "is ahead of the run")
        self.seconds = saved.number("seconds", COUNTS)
        self._earlier_per_arena = saved.number("earlier_decisions_per_arena", COUNTS)
        self._metrics_due_at = saved.optional_number("metrics_due_at") or 1.0

    def _enter_stage(self) -> None:
        self.rollout.move_to(make_env(self.curriculum.task, self._games, True, self.threads))

    def _on_episodes(self, arenas: Indices, finished: Episodes) -> None:
        self.curriculum.note(finished)
        self.recent_wins.note(finished)
        self.callback.on_episodes(arenas, finished)

    def _has_spent_budget(self) -> bool:
        """Even the smallest budget in seconds gets one decision."""
        return self.rollout.decisions > 0 and self.share_spent >= 1

    def _has_played_all(self) -> bool:
        """If the time ran out during an evaluation, one more step leads to the last."""
        may_end = self.evaluator.may_end or self.budget.seconds == math.inf
        return self._has_kept_latest_policy() and may_end and self._has_spent_budget()

    def _has_kept_latest_policy(self) -> bool:
        return self.evaluator.kept_until == self.rollout.decisions

    def _needs_evaluation(self) -> bool:
        if self._has_kept_latest_policy():
            return False
        is_due = self.evaluator.is_due(self.rollout.decisions, self.recent_wins.share)
        return is_due or self._has_spent_budget()

    def _take_metrics(self) -> None:
        decisions = self.rollout.decisions
        gap = max(METRICS_GAP * self.agent.task.arenas, METRICS_GROWTH * decisions)
        self._metrics_due_at = decisions + gap
        scheduled = {
            "epsilon": self.schedule.epsilon(decisions),
            "learning_rate": self.schedule.learning_rate(decisions),
        }
        own = checked_scalars(self.agent.metrics())
        self.callback.on_metrics({"decisions": decisions} | scheduled | own)
