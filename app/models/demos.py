"""Decides who fights in the demos: the policy, the random agent or the user."""

import asyncio
from functools import partial

import polars as pl

from app import widgets
from app.models.monitor import Monitor
from core.live.demos import Demo, DemoFailure, DemoPlayer, HumanAgent
from core.live.messages import SessionState
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.trajectory import Trajectory
from core.training.evaluation import playing_agent

# While the budget is paced, demos are quick and short so that several fit in.
PACED_TIMES_REAL, PACED_FIGHT_SECONDS = 3, 9
LONGEST_DEMO = 45  # seconds, while there may be a newer policy to show


class Demos:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self.human: HumanAgent | None = None
        self._player = DemoPlayer(self._next_demo, self._log_human)
        self._occasion = ("", False)  # a change in this ends the fight on show
        self._failure: DemoFailure | None = None  # the last one told of
        self._unannounced: pl.DataFrame | None = None

    @property
    def showing(self) -> tuple[Trajectory, Demo] | None:
        showing = self._player.showing
        return showing if showing and showing[1].run is self._monitor.run_token else None

    def restart(self, human: bool) -> None:
        self.human = HumanAgent(self._monitor.experiment) if human else None
        self._player.skip()

    def direct(self, is_watched: bool) -> None:
        """Called every frame. The demo waits while the arena shows something else."""
        monitor, player = self._monitor, self._player
        is_paused = monitor.paused and player.showing is not None and not self.human
        player.frozen = is_paused or not is_watched
        occasion = (monitor.baseline, monitor.is_finished)
        if occasion != self._occasion and not self.human and not monitor.paused:
            self._occasion = occasion
            player.skip()
        if (failure := player.failure) and failure is not self._failure:
            self._failure = failure
            if failure.run is monitor.run_token:
                monitor.notices.warn(failure.message)
        if (result := self._unannounced) is not None:
            self._unannounced = None
            monitor.notices.tell(_verdict(result, monitor.record))

    async def close(self) -> None:
        await asyncio.wrap_future(self._player.stop())

    def _next_demo(self) -> Demo | None:
        """Called on the demo player's thread, so it only reads."""
        monitor, run, human = self._monitor, self._monitor.run_token, self.human
        experiment, progress = monitor.experiment, monitor.progress
        if experiment.fight.unsimulated or progress.state is SessionState.PREPARING:
            return None
        if human:
            return Demo(run, lambda: human, f"Your fight. {human.instructions}")
        if monitor.baseline and not monitor.games:
            title = f"{monitor.baseline.capitalize()} baseline"
            title += "; learning stands still" * bool(monitor.session)
            return Demo(
                run, partial(playing_agent, experiment.with_agent(monitor.baseline), None, 1), title
            )
        if monitor.games or (policy := monitor.current_policy) is None or progress.fight:
            return None

        is_finished = monitor.is_finished

        def newest_policy() -> Policy | None:
            newest = monitor.current_policy
            return (
                newest if (run, is_finished) == (monitor.run_token, monitor.is_finished) else None
            )

        demo = Demo(run, partial(playing_agent, experiment, policy, 1), "")
        demo = demo._replace(newest_policy=newest_policy, policy=policy)
        if is_finished:
            return demo
        if monitor.pace.spreads_budget:
            return demo._replace(times_real=PACED_TIMES_REAL, seconds=PACED_FIGHT_SECONDS)
        return demo._replace(seconds=LONGEST_DEMO)

    def _log_human(self, demo: Demo, results: pl.DataFrame) -> None:
        """Called on the demo player's thread."""
        session = self._monitor.session
        if demo.run is self._monitor.run_token:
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
