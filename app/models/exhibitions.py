"""Decides who fights on the stage: the policy, the random agent or the user."""

import asyncio
from functools import partial

import polars as pl

from app import widgets
from app.models.monitor import Monitor
from core.runs.film import Film
from core.runs.record import RunRecord
from core.training.evaluation import playing_agent, random_agent
from core.training.progress import State
from core.training.stage import Act, Failure, HumanAgent, Stage

# While the budget is paced, exhibitions are quick and short so that several fit in.
TOUR_TIMES_REAL, TOUR_FIGHT_SECONDS = 3, 9
LONGEST_EXHIBITION = 45  # seconds, while there may be a newer policy to show


class Exhibitions:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.human: HumanAgent | None = None
        self._stage = Stage(self._next_act, self._log_human)
        self._occasion = (False, False)  # a change in this ends the fight on show
        self._failure: Failure | None = None  # the last one told of
        self._unannounced: pl.DataFrame | None = None

    @property
    def showing(self) -> tuple[Film, Act] | None:
        showing = self._stage.showing
        return showing if showing and showing[1].run is self._monitor.run_token else None

    def restart(self, human: bool) -> None:
        self.human = HumanAgent(self._monitor.experiment) if human else None
        self._stage.cut()

    def direct(self, is_watched: bool) -> None:
        """Called every frame. The stage rests while the arena shows something else."""
        monitor, stage = self._monitor, self._stage
        is_paused = monitor.paused and stage.showing is not None and not self.human
        stage.frozen = is_paused or not is_watched
        occasion = (monitor.baseline, monitor.is_resting)
        if occasion != self._occasion and not self.human and not monitor.paused:
            self._occasion = occasion
            stage.cut()
        if (failure := stage.failure) and failure is not self._failure:
            self._failure = failure
            if failure.run is monitor.run_token:
                monitor.notices.warn(failure.message)
        if (result := self._unannounced) is not None:
            self._unannounced = None
            monitor.notices.tell(_verdict(result, monitor.record))

    async def close(self) -> None:
        await asyncio.wrap_future(self._stage.stop())

    def _next_act(self) -> Act | None:
        """Called on the stage's thread, so it only reads."""
        monitor, run, human = self._monitor, self._monitor.run_token, self.human
        experiment, progress = monitor.experiment, monitor.progress
        if experiment.fight.reasons or progress.state is State.PREPARING:
            return None
        if human:
            return Act(run, lambda: human, f"Your fight. {human.instructions}")
        if monitor.games or progress.latest is None:
            return None
        if monitor.baseline:
            return Act(
                run, partial(random_agent, experiment), "Random baseline; learning stands still"
            )

        policy = (monitor.best_policy if monitor.is_resting else None) or progress.latest
        make_agent = partial(playing_agent, experiment, policy, 1)
        after = f"after {policy.about.decisions:,} decisions"
        if monitor.is_resting:
            return Act(run, make_agent, f"The best policy, {after}")
        title = (
            f"The policy {after}"
            if policy.about.decisions_per_arena > 1
            else "The untrained policy"
        )
        if monitor.pace.tour:
            title += f", at {TOUR_TIMES_REAL}× speed"
            return Act(run, make_agent, title, TOUR_TIMES_REAL, TOUR_FIGHT_SECONDS)
        return Act(run, make_agent, title, seconds=LONGEST_EXHIBITION)

    def _log_human(self, act: Act, results: pl.DataFrame) -> None:
        """Called on the stage's thread."""
        session = self._monitor.session
        if act.run is self._monitor.run_token:
            self._unannounced = results
            if session:
                session.add_baseline(results)


def _verdict(result: pl.DataFrame, record: RunRecord | None) -> str:
    """A person's fight, beside the mean scores of the agents."""
    own = result.row(0, named=True)
    ending = {"win": "won", "death": "died", "timeout": "ran out of time"}[own["outcome"]]
    text = f"You {ending}, with a score of {widgets.compact(own['return'])}."
    if record is None:
        return text
    others = {
        "Random": record.baselines.filter(agent="random")["return"].to_numpy(),
        "The latest evaluated policy": record.evaluations["return"].to_numpy()[-1:],
    }
    means = (
        f"{who}: {widgets.compact(scores.mean())}." for who, scores in others.items() if len(scores)
    )
    return " ".join([text, *means])
