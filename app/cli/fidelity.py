"""The command that compares the simulator with a recording."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.cli import options, output
lazy from core.fidelity.comparison import HORIZON, compare, summary
lazy from core.fidelity.recordings import read_recordings
lazy from core.report.fidelity_figure import fidelity_figure
lazy from core.report.style import report_style, save_figure
lazy from core.storage.ownership import OutputFolder

_CELLS = ("{starts:,}", "{position_error:.3f}", "{yaw_error:.1f}")


def fidelity(
    record: Annotated[
        Path, Argument(metavar="RECORD", help="A Malmo record (folder or .tgz), or a run.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="Plot the error there.")] = None,
    delay: Annotated[int, Option(min=1, max=10, help="The delay.commands to simulate.")] = 2,
    json: options.Json = False,
) -> None:
    """Replay a recording's commands in the simulator, and report how far the player drifts."""
    recordings = read_recordings(record)
    drift = compare(recordings, delay)
    result = summary(recordings, drift)
    if json:
        output.print_json(result)
    else:
        output.say(
            f"{result['ticks']:,} ticks. Mean error after {HORIZON} ticks without correction:"
        )
        rows = [
            (motion, *(form.format_map(row) for form in _CELLS))
            for motion, row in {**result["by_motion"], "all": result}.items()
        ]
        output.print_table(rows, ("Motion", "Starts", "Position (blocks)", "Yaw (degrees)"))
    if out:
        with OutputFolder(out, "fidelity figure").replacing() as scratch, report_style():
            figure = fidelity_figure(record.absolute().name, drift)
            _, picture = save_figure(figure, scratch / "fidelity")
        output.remark(f"Plotted in {out / picture.name}.")
