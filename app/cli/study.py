"""The command that runs many runs."""

import itertools
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import options, output
from app.cli.export import write_report
from core.errors import RunError
lazy from core.experiment.experiment import is_user_code
lazy from core.report.export import RunsLeftOut, report_folder
lazy from core.studies.plan import parse_sweeps, split_list
lazy from core.studies.runner import Study
lazy from core.studies.workers import local_workers


def study(
    source: options.Source,
    out: Annotated[Path, Option(metavar="DIR", help="The study's folder.")],
    agents: Annotated[
        str | None, Option(metavar="A,B", help="By default, the experiment's own.")
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Runs of each agent and value.")] = 5,
    sweeps: Annotated[
        list[str] | None, Option("--sweep", metavar="KEY=V1,V2", help="Try each value; repeatable.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, metavar="N", help="By default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    task: options.TaskName = None,
    episodes: options.EpisodeBudget = None,
    seconds: options.SecondBudget = None,
    arenas: options.Arenas = None,
    seed: options.Seed = None,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Train agents x seeds x swept settings in parallel, and write a report in DIR/report.

    Repeating the command finishes whatever is missing.
    """
    overrides = options.overrides_from(
        assignments, seed=seed, episodes=episodes, seconds=seconds, arenas=arenas
    )
    experiment = options.load(source, overrides, task=task)

    names = split_list(experiment.agent_name if agents is None else agents)
    on_unused = options.refusing_unused(experiment)
    planned = Study(experiment, out, names, seeds, parse_sweeps(sweeps or ()), on_unused)
    total, failures = len(planned.jobs), []
    done = total - len(planned.missing)
    with output.progress_bar() as bar:
        row = bar.add_task(f"{len(planned.missing)} runs to do", total=total, completed=done)
        for job, error, held_out, _ in planned.run(workers or -1, scheduler):
            done += 1
            bar.update(row, completed=done, description=job.label)
            if done == total - 1:  # a core is now idle, and the report is slow to import
                import_module("core.report.export")
            if error:
                failures.append(f"{job.label}: {error}")
            if json:
                facts: dict[str, object] = {
                    "run": job.label,
                    "win_rate": held_out and held_out.win_rate,
                }
                facts |= held_out.model_dump() if held_out else {}
                output.print_json(facts | {"error": error or None, "done": done, "total": total})
    if len(failures) < total:
        code = [name for name in [*names, task or ""] if is_user_code(name)]
        processes = 1 if scheduler or not planned.missing else workers or -1
        with local_workers(processes), suppress(RunsLeftOut):  # those are the failures below
            write_report([out], _report_path(out), "decisions", code, json)
    if failures:
        raise RunError(
            "\n".join([f"{len(failures)} of {total} runs failed. The rest are saved.", *failures])
        )


def _report_path(study: Path) -> Path:
    """`report`, unless that holds files which we cannot tell are ours as we wrote them."""
    names = itertools.chain(["report"], (f"report-{count}" for count in itertools.count(2)))
    return next(study / name for name in names if report_folder(study / name).is_ours())
