"""Evaluates the policy now and then as it trains, and keeps the best.

Between the full evaluations, among which the best is chosen, there are short ones wherever the
policy is changing, so that the greedy curve is measured where it bends.
"""

import math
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
SHORT_EPISODES = 40
CHANGE = 0.06  # in the share of training wins, that calls for a short evaluation
GREEDY_CHANGE, SHORT_GROWTH = 15, 0.25  # points of greedy wins; and the gap after such a jump
_RESULT = np.dtype([(name, np.float64) for name in (*EVALUATION_COLUMNS, "is_short")])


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
        self._short_due_at = math.inf
        self._wins_then = 0.0  # the share of training wins at the last evaluation
        self._is_short = False
        self.kept_until = -1  # the decisions behind the last policy kept
        self.results = np.zeros(0, _RESULT)
        self._outdated = 0  # the first results, which were won under earlier rules
        self.last_seconds = 0.0  # that the last evaluation took
        self.history: dict[int, Policy] = {}
        self.underway: tuple[Evaluation, Policy, Totals] | None = None

    def is_due(self, decisions: int, recent_wins: float) -> bool:
        if decisions >= min(self.due_at, self._short_due_at):
            return True
        has_changed = self._evaluates and abs(recent_wins - self._wins_then) > CHANGE
        return has_changed and decisions > (1 + GROWTH / 2) * self.kept_until

    def begin(self, policy: Policy, totals: Totals, is_last: bool, recent_wins: float) -> None:
        is_between = totals.decisions < self.due_at or 0 < totals.decisions < self._gap
        self._is_short, self._wins_then = is_between and not is_last, recent_wins
        if self._evaluates:
            episodes = min(self._episodes, SHORT_EPISODES) if self._is_short else self._episodes
            evaluation = Evaluation(self._experiment, policy, episodes, Stream.SELECTION)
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
                row = (totals.episodes, totals.decisions, totals.seconds, *means, self._is_short)
                self.results = np.append(self.results, np.array(row, _RESULT))
                self.underway = None
                if not self._is_short:
                    self.last_seconds = seconds - totals.seconds
                self._keep(policy, totals)

    def best(self) -> Best | None:
        """By wins, then return; the latest of equals."""
        full = np.flatnonzero(self.results["is_short"] != 1)
        results = self.results[
            full[full >= self._outdated] if (full >= self._outdated).any() else full
        ]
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
            "short_due_at": min(self._short_due_at, LARGEST_COUNT),
            "wins_then": self._wins_then,
            "kept_until": self.kept_until,
            "results": self.results,
            "outdated": self._outdated,
            "last_seconds": self.last_seconds,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        """The history is in files of its own."""
        self.due_at = saved.number("due_at")
        self._short_due_at = saved.optional_number("short_due_at") or math.inf
        self._wins_then = saved.optional_number("wins_then") or 0.0
        self.kept_until = saved.integer("kept_until", (-1, LARGEST_COUNT))
        self.last_seconds = saved.number("last_seconds", COUNTS)
        self.results = np.full(saved.rows("results"), np.nan, _RESULT)
        # Format 1 had other rules, and evaluated at one exact delay.
        has_count = "outdated" in saved.names()
        self._outdated = saved.integer("outdated") if has_count else len(self.results)
        may_be_nan = dict.fromkeys([*EVALUATION_TABLE.may_be_empty, "is_short"])
        saved.fill_records("results", self.results, episode=COUNTS, decisions=COUNTS, **may_be_nan)
        has_all = np.isfinite(self.results["decisions"] + self.results["episode"]).all()
        saved.require(has_all, "results", "lacks a column")

    def _keep(self, policy: Policy, totals: Totals) -> None:
        self.history = self.history | {totals.decisions: policy}
        self.kept_until = totals.decisions
        has_jumped = len(self.results) > 1 and np.ptp(self.results["wins"][-2:]) > GREEDY_CHANGE
        is_early = has_jumped and totals.decisions < self._gap / SHORT_GROWTH
        self._short_due_at = (1 + SHORT_GROWTH) * totals.decisions if is_early else math.inf
        if totals.decisions >= self.due_at or not self._is_short:
            gap = min(self._gap, max(self._gap / 32, totals.decisions))  # doubles at first
            self.due_at = totals.decisions + max(gap, GROWTH * totals.decisions)
