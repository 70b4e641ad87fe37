"""Evaluates the policy now and then as it trains, and keeps the best.

Between the full evaluations, among which the best is chosen, there are short ones wherever the
policy is changing, so that the greedy curve is measured where it bends.

A helper thread plays them one after another while training goes on. No result of theirs decides
which policy is kept next, so they are the same however far they fall behind.
"""

import math
from collections import deque
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from core.experiment.experiment import Experiment
from core.records import Array
from core.rng import Stream
from core.saving import COUNTS, LARGEST_COUNT, Limits, SavedState, StateDict
from core.storage.curves import OUTCOME_METRICS, metric_means
from core.storage.evaluations import EVALUATION_COLUMNS, EVALUATION_TABLE
from core.storage.manifest import Totals
from core.storage.outcomes import Outcomes
from core.storage.policy import Policy
from core.threads import ONE_THREAD, Job, Threads, Work
from core.training.evaluation import Evaluation

GROWTH = 0.1  # the gap between evaluations is at least this share of the training so far
UNEVALUATED_GAP = 500  # decisions an arena between the policies kept where none is evaluated
SHORT_EPISODES = 40
CHANGE = 0.06  # in the share of training wins, that calls for a short evaluation
GREEDY_CHANGE, SHORT_GROWTH = 15, 0.25  # points of greedy wins; and the gap after such a jump
RECHECK_LEAD = 10  # points of greedy wins
FIRST_GAP = 1 / 32  # of the usual gap, from which it doubles
MOST_WAITING = 16  # evaluations, beyond which training waits for them
_RESULT = np.dtype([(name, np.float64) for name in (*EVALUATION_COLUMNS, "is_short")])
_WAITING = np.dtype([("episode", int), ("decisions", int), ("seconds", float), ("kind", int)])


class Kind(IntEnum):
    FULL = 0
    SHORT = 1
    AFTER_JUMP = 2  # short, and played only if the last two results are far apart
    LAST = 3  # full
    RECHECK = 4  # full, of a policy whose short evaluation was far better than the best full one


_SHORT_KINDS = (Kind.SHORT, Kind.AFTER_JUMP)


class Waiting(NamedTuple):
    episode: int
    decisions: int
    seconds: float
    kind: int


class Best(NamedTuple):
    decisions: int
    win_rate: float
    outcomes: Outcomes | None  # format 1 kept only the wins


def _best_of(results: Array) -> Any:
    """By wins, then return; the last of equals."""
    return results[np.lexsort((results["return"], results["wins"]))[-1]]


class PeriodicEvaluator:
    """Without `evaluates`, it only keeps the policies, and the best is the latest."""

    def __init__(
        self, experiment: Experiment, evaluates: bool, threads: Threads = ONE_THREAD
    ) -> None:
        training = experiment.settings.training
        self._experiment, self._episodes = experiment, training.evaluation_episodes
        self._gap = (training.evaluate_every or UNEVALUATED_GAP) * training.arenas
        self._evaluates = evaluates and training.evaluate_every > 0
        self.due_at = 0.0  # decisions
        self._short_due_at = math.inf
        self._wins_then = 0.0  # the share of training wins at the last evaluation
        # Two objects of a user's class may share something, such as torch's random numbers.
        self._threads = ONE_THREAD if experiment.user_code else threads
        self.kept_until = -1  # the decisions behind the last policy kept
        self.may_end = True  # that policy has, or will get, the evaluation that ends a run
        self.results = np.zeros(0, _RESULT)
        self._rechecks = np.zeros(0, _RESULT)  # apart, as the curve has passed their places
        self._outdated = 0  # the first results, which were won under earlier rules
        self.last_seconds = 0.0  # that the last evaluation took
        self.history: dict[int, Policy] = {}
        self.waiting: deque[Waiting] = deque()  # the first may be under way
        self._job: Job[pl.DataFrame] | None = None
        self._job_began = 0.0  # on the run's clock

    @property
    def holds_up_training(self) -> bool:
        return len(self.waiting) > MOST_WAITING or bool(self._job and self._job.needs_caller)

    @property
    def seconds_to_end(self) -> float:
        """A guess, for the last evaluation and those that wait, most of which are short."""
        return self.last_seconds * (1 + len(self.waiting) / 2)

    def is_due(self, decisions: int, recent_wins: float) -> bool:
        is_time = decisions >= min(self.due_at, self._short_due_at)
        return is_time or self._has_changed(decisions, recent_wins)

    def keep(self, policy: Policy, totals: Totals, is_last: bool, recent_wins: float) -> None:
        """Add it to the history, and to the policies that wait for an evaluation."""
        decisions, is_scheduled = totals.decisions, totals.decisions >= self.due_at
        if is_last:
            kind = Kind.LAST
        elif is_scheduled and not 0 < decisions < self._gap:
            kind = Kind.FULL
        elif is_scheduled or self._has_changed(decisions, recent_wins):
            kind = Kind.SHORT
        else:
            kind = Kind.AFTER_JUMP
        if kind is not Kind.AFTER_JUMP:
            self._wins_then = recent_wins
        if is_scheduled or is_last:
            gap = min(self._gap, max(FIRST_GAP * self._gap, decisions))
            self.due_at = decisions + max(gap, GROWTH * decisions)
        self.history, self.kept_until = self.history | {decisions: policy}, decisions
        if self._evaluates:
            self.may_end = is_last
            is_early = 0 < decisions < self._gap / SHORT_GROWTH
            self._short_due_at = (1 + SHORT_GROWTH) * decisions if is_early else math.inf
            self.waiting.append(Waiting(totals.episodes, decisions, totals.seconds, kind))

    def collect(self, seconds: float) -> None:
        """Take the result of an evaluation that has ended, and begin the next.

        `seconds` is the run's clock.
        """
        if self._job and self._job.done:
            episode, decisions, kept_at, kind = self.waiting.popleft()
            means, self._job = metric_means(self._job.result()).values(), None
            row = np.array((episode, decisions, kept_at, *means, kind in _SHORT_KINDS), _RESULT)
            if kind == Kind.RECHECK:
                self._rechecks = np.append(self._rechecks, row)
            else:
                self.results = np.append(self.results, row)
            if kind not in _SHORT_KINDS:
                self.last_seconds = seconds - self._job_began
            if kind == Kind.LAST:
                self._recheck_a_better_policy()
        while self.waiting and not self._job:
            _, decisions, _, kind = self.waiting[0]
            policy = self.history.get(decisions)  # a resumed run may have lost its file
            if policy and (kind != Kind.AFTER_JUMP or self._has_jumped()):
                most = SHORT_EPISODES if kind in _SHORT_KINDS else self._episodes
                self._job = Job(
                    partial(self._play, policy, min(most, self._episodes)), self._threads
                )
                self._job_began = seconds
            else:
                self.waiting.popleft()

    def advance(self) -> None:
        """Play a step of the evaluation under way, or wait a moment for it."""
        if self._job:
            self._job.advance()

    def best(self) -> Best | None:
        """Among the full evaluations."""
        full = np.flatnonzero(self.results["is_short"] != 1)
        results = self.results[
            full[full >= self._outdated] if (full >= self._outdated).any() else full
        ]
        results = np.append(self._rechecks, results)
        if not len(results):
            return None
        best = _best_of(results)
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
            "rechecks": self._rechecks,
            "may_end": self.may_end,
            "outdated": self._outdated,
            "last_seconds": self.last_seconds,
            "waiting": np.array(list(self.waiting), _WAITING),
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
        if "waiting" in saved.names():  # format 1 had none
            waiting = np.zeros(saved.rows("waiting"), _WAITING)
            limits: dict[str, Limits] = dict.fromkeys(Waiting._fields, COUNTS) | {
                "kind": (0, max(Kind))
            }
            saved.fill_records("waiting", waiting, **limits)
            self.waiting = deque(map(Waiting._make, waiting.tolist()))
            self.may_end = bool(saved.integer("may_end", (0, 1)))
            self._rechecks = np.zeros(saved.rows("rechecks"), _RESULT)
            limits = {"decisions": COUNTS, **dict.fromkeys(OUTCOME_METRICS, (0, 100))}
            saved.fill_records("rechecks", self._rechecks, **may_be_nan | limits)

    def _has_changed(self, decisions: int, recent_wins: float) -> bool:
        has_changed = self._evaluates and abs(recent_wins - self._wins_then) > CHANGE
        return has_changed and decisions > (1 + GROWTH / 2) * self.kept_until

    def _recheck_a_better_policy(self) -> None:
        """A policy may collapse late in a run that is too short for many full evaluations."""
        is_unchecked = ~np.isin(self.results["decisions"], self._rechecks["decisions"])
        short, best = self.results[(self.results["is_short"] == 1) & is_unchecked], self.best()
        if (
            best
            and len(short)
            and (top := _best_of(short))["wins"] > 100 * best.win_rate + RECHECK_LEAD
        ):
            place = int(top["episode"]), int(top["decisions"]), float(top["seconds"])
            self.waiting.appendleft(Waiting(*place, Kind.RECHECK))

    def _has_jumped(self) -> bool:
        return len(self.results) > 1 and bool(np.ptp(self.results["wins"][-2:]) > GREEDY_CHANGE)

    def _play(self, policy: Policy, episodes: int) -> Work[pl.DataFrame]:
        evaluation = Evaluation(self._experiment, policy, episodes, Stream.SELECTION)
        while not evaluation.done:
            evaluation.rollout.step()
            yield
        return evaluation.results()
