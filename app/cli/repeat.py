"""The command that checks runs by training them again."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

from app.cli import options, output
from core.errors import ZombieArenaError

if TYPE_CHECKING:
    from core.experiment.experiment import UserClass

_HEADERS = ("Run", "Decisions", "Same policy", "Saved policy wins", "Repeated policy wins")


def repeat(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Folders of runs.")],
    agents: options.TrustedAgents = None,
    task: options.TaskName = None,
    json: options.Json = False,
) -> None:
    """Train runs again, and say whether they give their saved policies. Nothing is written."""
    trusted, rows = options.trusted_code([*(agents or ()), task]), []
    for run in runs:
        row: dict[str, Any] = {"run": str(run)}
        try:
            row |= _repeat(run, trusted)
        except ZombieArenaError as error:
            if len(runs) == 1:
                raise
            row["error"] = str(error)
        rows.append(row)
        if json:
            output.print_json(row)
    if not json:
        _print(rows)
    if not all(row.get("same_policy") for row in rows):
        raise Exit(1)


def _repeat(run: Path, trusted: "list[UserClass]") -> dict[str, Any]:
    from core import api
    from core.runs.folder import RunFolder
    from core.training.repeating import Repetition
    from core.user_code import blaming

    repetition = Repetition(RunFolder(run), trusted)
    with output.progress_bar() as bar, blaming(*trusted):
        row = bar.add_task(str(run), total=1)
        again = repetition.train(lambda share: bar.update(row, completed=share))
    saved, repeated = (
        api.summarise(api.evaluate(repetition.experiment, policy))["win_rate"]
        for policy in (repetition.saved, again)
    )
    return {
        "decisions": again.about.decisions,
        "same_policy": repetition.is_saved(again),
        "win_rate": saved,
        "repeated_win_rate": repeated,
    }


def _print(rows: list[dict[str, Any]]) -> None:
    def cells(row: dict[str, Any]) -> list[str]:
        if "error" in row:
            return [row["run"], "", "failed"]
        wins = (f"{row[key]:.1%}" for key in ("win_rate", "repeated_win_rate"))
        return [row["run"], f"{row['decisions']:,}", "yes" if row["same_policy"] else "no", *wins]

    output.print_table(map(cells, rows), _HEADERS)
    for row in rows:
        if "error" in row:
            output.say(row["error"])
    if any(row.get("same_policy") is False for row in rows):
        output.say(
            "Another processor or version may round differently, and so learn another policy. "
            "Then expect the wins to differ as those of two seeds do."
        )
