"""The command that compares the simulator with a recording, or with a running game."""

from pathlib import Path
from typing import Annotated, Any
lazy import json as json_module

from typer import Argument, Exit, Option

from app.cli import options, output
from core.errors import InputError
lazy from core.fidelity.comparison import HORIZON, compare, summary
lazy from core.fidelity.recordings import read_recordings
lazy from core.fidelity.scenes import SCENES
lazy from core.fidelity.trial import Trial
lazy from core.report.fidelity_figure import fidelity_figure
lazy from core.report.style import report_style, save_figure
lazy from core.storage.files import write_text
lazy from core.storage.folder import RunFolder
lazy from core.storage.ownership import OutputFolder
lazy from core.worlds.minecraft.address import Address

_CELLS = ("{starts:,}", "{position_error:.3f}", "{yaw_error:.1f}")
REPORT_NAME = "fidelity.json"


def fidelity(
    record: Annotated[
        Path | None, Argument(metavar="RECORD", help="A Malmo record (folder or .tgz), or a run.")
    ] = None,
    game: Annotated[
        str | None,
        Option("--minecraft", metavar="HOST:PORT", help="Measure the rules in this game instead."),
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="PATH", help=f"A folder for the plot; for a game, {REPORT_NAME} if unsaid."),
    ] = None,
    delay: Annotated[int, Option(min=1, max=10, help="The delay.commands to simulate.")] = 2,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Compare the simulator with a recording of the game, or with fixed scenes played in it."""
    settings = options.overrides_from(assignments)
    if idle := [key for key in settings if not (game and key.startswith("minecraft."))]:
        raise InputError(f"{idle[0]} has no effect here. Only --minecraft takes minecraft.* keys.")
    if game and not record:
        _try_game(Address.parse(game), settings, delay, out or Path(), json)
    elif record and not game:
        _replay(record, delay, out, json)
    else:
        raise InputError("Give either a RECORD or --minecraft HOST:PORT.")


def _try_game(game: Address, settings: dict[str, Any], delay: int, out: Path, json: bool) -> None:
    file = out if out.suffix and not out.is_dir() else out / REPORT_NAME
    folder, trial = OutputFolder(file.parent, f"report {file.name}"), Trial(game, settings, delay)
    folder.require_ours([file.name])
    try:
        with output.progress_bar() as progress:
            bar = progress.add_task("", total=len(SCENES))
            for scene in SCENES:
                progress.update(bar, description=f"Scene: {scene.name}")
                trial.run(scene)
                progress.advance(bar)
    finally:  # what was played before Ctrl-C or a crash is worth a bug report too
        if trial.measurements:
            with folder.replacing() as scratch:
                write_text(scratch / file.name, json_module.dumps(trial.report(), indent=1))
    if json:
        output.print_json(trial.summary() | {"file": str(file)})
    else:
        _print_results(trial, file)
    if trial.problems:
        raise Exit(1)


def _print_results(trial: Trial, file: Path) -> None:
    rows = [
        (rule, case, f"{simulated:.3g}", f"{measured:.3g}".replace("nan", "-"), unit, verdict)
        for rule, case, unit, simulated, measured, verdict in trial.measurements
    ]
    order = list(dict.fromkeys(row[0] for row in rows))
    rows.sort(key=lambda row: order.index(row[0]))
    output.print_table(rows, ("Rule", "Case", "Simulated", "Measured", "Unit", "Verdict"))
    for scene, problem in trial.problems.items():
        output.say(f"The scene '{scene}' could not be played: {problem}")
    differing = ", ".join(trial.differing)
    output.say(f"The game differs in: {differing}." if differing else "No measured rule differs.")
    flags = " ".join(f"--set {key}={value:g}" for key, value in trial.settings.items())
    output.say(f"To train for this game, add: {flags}")
    output.say(f"{file} has all of this, and the raw observations for a bug report.")


def _replay(record: Path, delay: int, out: Path | None, json: bool) -> None:
    recordings = read_recordings(record)
    if (run := RunFolder(record)).manifest_file.exists() and not run.manifest().minecraft:
        output.remark(
            f"Note: {record} was played in the simulator, so it tells nothing of the game."
        )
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
