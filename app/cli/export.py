"""The command that writes a report."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from app.cli import options, output
lazy from core.inspection.table_view import TableView
lazy from core.report.export import export as export_report
lazy from core.storage.curves import XAxis
lazy from core.studies.workers import local_workers
lazy from core.threads import free_cores

MOST_WORKERS = 4  # that save figures; each takes as long to start as to save two


def export(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Folders of runs or studies.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the report goes.")],
    x_axis: Annotated[
        Literal["decisions", "episodes", "seconds"], Option(help="Of the curves.")
    ] = "decisions",
    heatmap: Annotated[
        str,
        Option(
            metavar="ROWS,COLUMNS",
            help="A Q-table's axes. Add ,FEATURE for its bins side by side, or ,FEATURE=N for one.",
        ),
    ] = "",
    agents: options.TrustedAgents = None,
    tasks: options.TrustedTasks = None,
    json: options.Json = False,
) -> None:
    """Write figures (PNG, SVG, PDF), tables (CSV), the policies, and a report (HTML)."""
    with local_workers(min(free_cores(), MOST_WORKERS)):
        write_report(runs, out, x_axis, [*(agents or ()), *(tasks or ())], json, heatmap)


def write_report(
    sources: list[Path],
    out: Path,
    x_axis: str,
    code: Iterable[str | None],
    json: bool,
    heatmap: str = "",
) -> None:
    view = TableView.parse(heatmap) if heatmap else None
    trusted = options.trusted_code(code)
    with output.progress_bar() as bar:
        row = bar.add_task("reading", total=None)

        def show(written: str) -> None:
            bar.update(row, description=written)

        report = export_report(sources, out, XAxis(x_axis), trusted, show, view)
        bar.update(row, total=1, completed=1, description="exported")
    if json:
        output.print_json({"report": str(report)})
    else:
        output.say(f"Wrote {report}, with its figures and tables beside it.")
