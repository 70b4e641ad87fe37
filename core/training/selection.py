"""Evaluates the policy now and then as it trains, and keeps the best."""

import numpy as np
import polars as pl

from core.agents import Agent, make_agent
from core.chance import Stream
from core.runs.curves import metric_means
from core.runs.manifest import Totals
from core.runs.policy import Policy
from core.runs.record import EVALUATION_COLUMNS
from core.saving import Stateful
from core.training.evaluation import Evaluation

GROWTH = 0.1  # the gap between evaluations is at least this share of the training so far
UNEVALUATED_GAP = 500  # decisions an arena between the policies kept where none is evaluated
_WINS, _TIME_TO_KILL, _RETURN, _DECISIONS = (
    list(EVALUATION_COLUMNS).index(name) for name in ("wins", "time_to_kill", "return", "decisions")
)


class Selection(Stateful):
    """Without `evaluates`, it only keeps the policies, and the best is the latest."""

    saved = ("due_at", "kept_until", "rows", "last_seconds")

    def __init__(self, agent: Agent, arenas: int, evaluates: bool) -> None:
        training = agent.task.experiment.settings.training
        self._episodes = training.evaluation_episodes
        self._gap = (training.evaluate_every or UNEVALUATED_GAP) * arenas
        self._twin = make_agent(agent.task) if evaluates and training.evaluate_every else None
        self.due_at = 0.0  # decisions
        self.kept_until = -1  # the decisions behind the last policy kept
        self.rows = np.zeros((0, len(EVALUATION_COLUMNS)))
        self.last_seconds = 0.0  # that the last evaluation took
        self.history: dict[int, Policy] = {}
        self.underway: tuple[Evaluation, Policy, Totals] | None = None

    def begin(self, policy: Policy, totals: Totals, is_last: bool) -> None:
        # The policies before the first gap are kept to be looked at, but seldom worth the time.
        if self._twin and (is_last or not 0 < totals.decisions < self._gap):
            self._twin.adopt(policy.arrays)
            self.underway = Evaluation(self._twin, self._episodes, Stream.SELECTION), policy, totals
        else:
            self._keep(policy, totals)

    def step(self, seconds: float) -> None:
        """Go on with the evaluation under way. `seconds` is the run's clock."""
        if self.underway:
            evaluation, policy, totals = self.underway
            evaluation.loop.step()
            if evaluation.done:
                means = metric_means(evaluation.results()).values()
                self.rows = np.vstack(
                    [self.rows, [totals.episodes, totals.decisions, totals.seconds, *means]]
                )
                self.last_seconds, self.underway = seconds - totals.seconds, None
                self._keep(policy, totals)

    def best(self) -> tuple[Policy, float] | None:
        """With its win rate. By wins, then time to win, then return; the latest of equals."""
        if not len(self.rows):
            return None
        rows = self.rows
        speed = -np.nan_to_num(rows[:, _TIME_TO_KILL])
        best = rows[np.lexsort((rows[:, _RETURN], speed, rows[:, _WINS]))[-1]]
        return self.history[int(best[_DECISIONS])], best[_WINS] / 100

    def table(self) -> pl.DataFrame:
        frame = pl.DataFrame(self.rows.round(4), schema=list(EVALUATION_COLUMNS), orient="row")
        return frame.cast(EVALUATION_COLUMNS).fill_nan(None)

    def _keep(self, policy: Policy, totals: Totals) -> None:
        self.history = self.history | {totals.decisions: policy}
        self.kept_until = totals.decisions
        gap = min(self._gap, max(self._gap / 32, totals.decisions))  # doubles at first
        self.due_at = totals.decisions + max(gap, GROWTH * totals.decisions)
