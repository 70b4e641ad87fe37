"""The command that trains into a run's folder."""

import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from app.cli import options, output
from core.errors import INTERRUPTED, InputError
lazy from core import api
lazy from core.storage.folder import RunFolder
lazy from core.storage.manifest import Manifest
lazy from core.training.trainer import Trainer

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

    for note in () if resume else experiment.notes:
        output.remark(f"Note: {note}")
    start_from = api.Policy.load(policy) if policy else None
    if start_from:
        if experiment.user_agent and not start_from.fitted_to(experiment).user_agent:
            raise InputError(f"{policy} is a policy of {start_from.about.agent}, not of {agent}.")
        for difference in start_from.differences(experiment):
            output.remark(f"Note: {difference}.")

    folder, progress = RunFolder(out), _Progress()
    before = folder.manifest() if resume and folder.manifest_file.exists() else None
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with progress.bar:
            on_unused = options.refusing_unused(experiment)
            record = api.train(experiment, out, games, start_from, resume, progress.show, on_unused)
            progress.finish(record.manifest)
    except KeyboardInterrupt:
        if not (before or progress.trainer):
            raise
    manifest = folder.manifest()

    if json:
        best, outcomes = manifest.best_outcomes, manifest.outcomes
        result = {
            "run": str(out),
            **(outcomes.model_dump() if outcomes else {}),
            "best_win_rate": manifest.best_win_rate,
            "best": best and best.model_dump(),
            "finished": manifest.finished,
        }
        output.print_json(manifest.totals.model_dump() | result)
    else:
        output.say("\n".join(_summary(manifest, before, out)))
    if not manifest.finished:
        raise Exit(INTERRUPTED)
    if progress.trainer and (shortfall := progress.trainer.shortfall()):
        output.remark(f"Note: {shortfall}")


class _Progress:
    def __init__(self) -> None:
        self.bar = output.progress_bar()
        self._row = self.bar.add_task("getting ready", total=1)
        self._shown_at = 0.0
        self.trainer: Trainer | None = None

    def show(self, trainer: Trainer) -> bool:
        """Never asks to stop."""
        self.trainer = trainer
        if time.perf_counter() > self._shown_at + REFRESH_SECONDS:
            self._shown_at = time.perf_counter()
            self.bar.update(self._row, completed=trainer.share_spent, description=_status(trainer))
        return False

    def finish(self, manifest: Manifest) -> None:
        self.bar.update(
            self._row, completed=1, description=f"{manifest.totals.episodes:,} episodes"
        )


def _status(trainer: Trainer) -> str:
    rollout = trainer.rollout
    rate = rollout.decisions / max(trainer.seconds, 1e-3)
    status = f"{rollout.ended:,} episodes, {rate:,.0f} decisions/s"
    if trainer.curriculum.stages_left:
        status += f", stage {len(trainer.curriculum.ends) + 1}"
    if left := trainer.agent.warm_up_left():
        status += f", warming up for {left:,} more decisions"
    elif best := trainer.evaluator.best():
        status += f", best wins {best.win_rate:.0%}"
    return "; ".join([status, *map(str, trainer.env.statuses)])


def _summary(manifest: Manifest, before: Manifest | None, out: Path) -> Iterator[str]:
    totals, arenas = manifest.totals, manifest.settings["training"]["arenas"]
    if before and before.finished and before.totals.decisions == totals.decisions:
        yield f"Nothing was trained: {out} has spent its budget. To go on, give a larger one."
        return
    where = f"{arenas:,} {'game' if manifest.minecraft else 'arena'}{'s' * (arenas > 1)}"
    yield (
        f"Trained {manifest.agent} in {where}: {totals.decisions:,} decisions in "
        f"{totals.seconds:.1f} s, with {manifest.outcomes}."
    )
    if manifest.best_result:
        yield f"The best policy had {manifest.best_result}."
    yield f"Saved in {out}." + ("" if manifest.finished else " Add --resume to go on.")
