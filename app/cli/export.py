"""The command that writes a report."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from app.cli import options, output


def export(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Folders of runs or studies.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the report goes.")],
    x_axis: Annotated[
        Literal["episodes", "decisions", "seconds"], Option(help="Of the curves.")
    ] = "episodes",
    agents: Annotated[
        list[str] | None,
        Option("--agent", metavar="FILE.py:Class", help="Code that the runs need."),
    ] = None,
    task: options.TaskName = None,
    json: options.Json = False,
) -> None:
    """Write figures (PNG, SVG, PDF), tables and episodes (CSV), and a report (HTML)."""
    write_report(runs, out, x_axis, [*(agents or ()), *filter(None, [task])], json)


def write_report(sources: list[Path], out: Path, x_axis: str, code: list[str], json: bool) -> None:
    from core.experiment.experiment import UserClass
    from core.report.export import export
    from core.runs.curves import XAxis

    trusted = [UserClass.named(reference) for reference in code]
    with output.progress_bar() as bar:
        row = bar.add_task("reading", total=None)
        report = export(
            sources,
            out,
            XAxis(x_axis),
            trusted,
            lambda path: bar.update(row, description=path.name),
        )
        bar.update(row, total=1, completed=1, description="exported")
    if json:
        output.print_json({"report": str(report)})
    else:
        output.say(f"Wrote {report}, with its figures and tables beside it.")
