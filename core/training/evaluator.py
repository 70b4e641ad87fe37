"""Evaluates the policy now and then as it trains, and keeps the best."""

from typing import NamedTuple

import numpy as np
import polars as pl

from core.experiment.experiment import Experiment
from core.rng import Stream
from core.saving import COUNTS, LARGEST_COUNT, SavedState, StateDict
from core.storage.curves import OUTCOME_METRICS, metric_means
from core.storage.evaluations import EVALUATION_COLUMNS, EVALUATION_TABLE
from core.storage.manifest import Totals
from core.storage.outcomes import Outcomes
from core.storage.policy import Policy
from core.training.evaluation import Evaluation

GROWTH = 0.1  # the gap between evaluations is at least this share of the training so far
UNEVALUATED_GAP = 500  # decisions an arena between the policies kept where none is evaluated
_RESULT = np.dtype([(name, np.float64) for name in EVALUATION_COLUMNS])


class Best(NamedTuple):
    decisions: int
    win_rate: float
    outcomes: Outcomes | None  # format 1 kept only the wins


class PeriodicEvaluator:
    """Without `evaluates`, it only keeps the policies, and the best is the latest."""

    def __init__(self, experiment: Experiment, evaluates: bool) -> None:
        training = experiment.settings.training
        self._experiment, self._episodes = experiment, training.evaluation_episodes
        self._gap = (training.evaluate_every or UNEVALUATED_GAP) * training.arenas
        self._evaluates = evaluates and training.evaluate_every > 0
        self.due_at = 0.0  # decisions
        self.kept_until = -1  # the decisions behind the last policy kept
        self.results = np.zeros(0, _RESULT)
        self._outdated = 0  # the first results, which were won under earlier rules
        self.last_seconds = 0.0  # that the last evaluation took
        self.history: dict[int, Policy] = {}
        self.underway: tuple[Evaluation, Policy, Totals] | None = None

    def begin(self, policy: Policy, totals: Totals, is_last: bool) -> None:
        # The policies before the first gap are kept to be looked at, but seldom worth the time.
        if self._evaluates and (is_last or not 0 < totals.decisions < self._gap):
            evaluation = Evaluation(self._experiment, policy, self._episodes, Stream.SELECTION)
            self.underway = evaluation, policy, totals
        else:
            self._keep(policy, totals)

    def step(self, seconds: float) -> None:
        """Go on with the evaluation under way. `seconds` is the run's clock."""
        if self.underway:
            evaluation, policy, totals = self.underway
            evaluation.rollout.step()
            if evaluation.done:
                means = metric_means(evaluation.results()).values()
                row = (totals.episodes, totals.decisions, totals.seconds, *means)
                self.results = np.append(self.results, np.array(row, _RESULT))
                self.last_seconds, self.underway = seconds - totals.seconds, None
                self._keep(policy, totals)

    def best(self) -> Best | None:
        """By wins, then return; the latest of equals."""
        results = self.results[self._outdated * (len(self.results) > self._outdated) :]
        if not len(results):
            return None
        best = results[np.lexsort((results["return"], results["wins"]))[-1]]
        counts = {name: best[name] / 100 * self._episodes for name in OUTCOME_METRICS}
        is_counted = np.isfinite(list(counts.values())).all()
        outcomes = (
            Outcomes(**{name: round(n) for name, n in counts.items()}) if is_counted else None
        )
        return Best(int(best["decisions"]), float(best["wins"] / 100), outcomes)

    def table(self) -> pl.DataFrame:
        frame = pl.DataFrame({name: self.results[name].round(4) for name in EVALUATION_COLUMNS})
        return frame.cast(EVALUATION_COLUMNS).fill_nan(None)

    def state_dict(self) -> StateDict:
        return {
            "due_at": self.due_at,
            "kept_until": self.kept_until,
            "results": self.results,
            "outdated": self._outdated,
            "last_seconds": self.last_seconds,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        """The history is in files of its own."""
        self.due_at = saved.number("due_at")
        self.kept_until = saved.integer("kept_until", (-1, LARGEST_COUNT))
        self.last_seconds = saved.number("last_seconds", COUNTS)
        self.results = np.full(saved.rows("results"), np.nan, _RESULT)
        # Format 1 had other rules, and evaluated at one exact delay.
        has_count = "outdated" in saved.names()
        self._outdated = saved.integer("outdated") if has_count else len(self.results)
        may_be_nan = dict.fromkeys(EVALUATION_TABLE.may_be_empty)
        saved.fill_records("results", self.results, episode=COUNTS, decisions=COUNTS, **may_be_nan)
        has_all = np.isfinite(self.results["decisions"] + self.results["episode"]).all()
        saved.require(has_all, "results", "lacks a column")

    def _keep(self, policy: Policy, totals: Totals) -> None:
        self.history = self.history | {totals.decisions: policy}
        self.kept_until = totals.decisions
        gap = min(self._gap, max(self._gap / 32, totals.decisions))  # doubles at first
        self.due_at = totals.decisions + max(gap, GROWTH * totals.decisions)
