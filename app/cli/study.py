"""The command that runs many runs."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

from typer import Option

from app.cli import options, output
from app.cli.export import write_report
from core.errors import RunError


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
    from core.experiment.experiment import is_user_code
    from core.studies.plan import parse_sweeps, split_list
    from core.studies.runner import Study
    from core.studies.workers import local_workers

    names = split_list(experiment.agent_name if agents is None else agents)
    planned = Study(experiment, out, names, seeds, parse_sweeps(sweeps or ()))
    total, failures = len(planned.jobs), []
    done = total - len(planned.missing)
    with output.progress_bar() as bar:
        row = bar.add_task(f"{len(planned.missing)} runs to do", total=total, completed=done)
        for outcome in planned.run(workers or -1, scheduler):
            done += 1
            bar.update(row, completed=done, description=outcome.job.label)
            if done == total - 1:  # a core is now idle, and the report is slow to import
                import_module("core.report.export")
            if outcome.error:
                failures.append(f"{outcome.job.label}: {outcome.error}")
            if json:
                facts = {
                    "run": outcome.job.label,
                    "win_rate": outcome.win_rate,
                    "error": outcome.error or None,
                }
                output.print_json(facts | {"done": done, "total": total})
    if len(failures) < total:
        code = [name for name in [*names, task or ""] if is_user_code(name)]
        with local_workers(1 if scheduler or not planned.missing else workers or -1):
            write_report([out], out / "report", "episodes", code, json)
    if failures:
        raise RunError(
            "\n".join([f"{len(failures)} of {total} runs failed. The rest are saved.", *failures])
        )
