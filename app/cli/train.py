"""The command that trains into a run's folder."""

import signal
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from app.cli import options, output
from core.errors import InputError

if TYPE_CHECKING:
    from core.training.trainer import Trainer

INTERRUPTED = 130
REFRESH_SECONDS = 0.25


def train(
    source: options.Source,
    out: Annotated[Path, Option(metavar="RUN", help="The run's folder.")],
    agent: options.AgentName = None,
    task: options.TaskName = None,
    episodes: options.EpisodeBudget = None,
    seconds: options.SecondBudget = None,
    arenas: options.Arenas = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in RUN.")] = False,
    policy: Annotated[Path | None, Option(metavar="FILE", help="Begin from this policy.")] = None,
    simulator: options.UseSimulator = False,
    games: options.Games = None,
    seed: options.Seed = None,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Train an agent, without a display. Ctrl-C saves the run and stops."""
    overrides = options.overrides_from(
        assignments, seed=seed, episodes=episodes, seconds=seconds, arenas=arenas
    )
    experiment = options.load(source, overrides, agent, task)
    games = options.one_world(simulator, games)
    from core import api
    from core.runs.folder import RunFolder
    from core.training.resuming import experiment_to_resume

    folder = RunFolder(out)
    if resume and folder.checkpoint.exists():
        built_in = {"agent": agent} if agent and not experiment.user_agent else {}
        experiment, policy = experiment_to_resume(folder, experiment, overrides | built_in), None
    start_from = api.Policy.load(policy) if policy else None
    if (
        start_from
        and agent
        and start_from.fitted_to(experiment).agent_name != experiment.agent_name
    ):
        raise InputError(f"{policy} is a policy of {start_from.about.agent}, not of {agent}.")
    for difference in start_from.differences(experiment) if start_from else ():
        output.remark(f"Note: {difference}.")

    interrupted = threading.Event()
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, lambda *_: interrupted.set())
    with output.progress_bar() as bar:
        row, shown_at = bar.add_task("getting ready", total=1), 0.0

        def should_stop(trainer: "Trainer") -> bool:
            nonlocal shown_at
            if time.perf_counter() > shown_at + REFRESH_SECONDS:
                shown_at = time.perf_counter()
                bar.update(row, completed=trainer.share_spent, description=_status(trainer))
            return interrupted.is_set()

        manifest = api.train(experiment, out, games, start_from, resume, should_stop).manifest
        totals = manifest.totals
        bar.update(
            row,
            completed=1 if manifest.finished else None,
            description=f"{totals.episodes:,} episodes",
        )

    if json:
        result = {
            "run": str(out),
            "best_win_rate": manifest.best_win_rate,
            "finished": manifest.finished,
        }
        output.print_json(totals.model_dump() | result)
    else:
        output.say(
            f"Trained {manifest.agent}: {totals.decisions:,} decisions in {totals.seconds:.1f} s."
        )
        if manifest.best_win_rate is not None:
            output.say(
                f"The best policy won {manifest.best_win_rate:.0%} of its greedy evaluation."
            )
        output.say(f"Saved in {out}." + ("" if manifest.finished else " Add --resume to go on."))
    if not manifest.finished:
        raise Exit(INTERRUPTED)


def _status(trainer: "Trainer") -> str:
    loop = trainer.loop
    status = (
        f"{loop.ended:,} episodes, {loop.decisions / max(trainer.seconds, 1e-3):,.0f} decisions/s"
    )
    if best := trainer.selection.best():
        status += f", best wins {best[1]:.0%}"
    return "; ".join([status, *map(str, trainer.minecraft.statuses if trainer.minecraft else ())])
