"""The command that checks runs by training them again."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from app.cli import options, output
lazy from core import api
lazy from core.experiment.experiment import UserClass
lazy from core.runs.repeat import Repetition
lazy from core.storage.folder import RunFolder
lazy from core.storage.outcomes import Outcomes
lazy from core.user_code import blaming

_HEADERS = ("Run", "Decisions", "Same policy", "Saved policy", "Repeated policy")
_RESULT = "{0:.1%} wins, {1:,} deaths, {2:,} time-outs"


def repeat(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Folders of runs.")],
    agents: options.TrustedAgents = None,
    tasks: options.TrustedTasks = None,
    json: options.Json = False,
) -> None:
    """Train runs again, and say whether they give their saved policies. Nothing is written."""
    trusted = options.trusted_code([*(agents or ()), *(tasks or ())])
    named = [(str(run), run) for run in runs]
    rows = output.try_each("run", named, lambda run: _repeat(run, trusted), json)
    if not json:
        _print(rows)
    if not all(row.get("same_policy") for row in rows):
        raise Exit(1)


def _repeat(run: Path, trusted: list[UserClass]) -> dict[str, Any]:

    repetition = Repetition(RunFolder(run), trusted)
    with output.progress_bar() as bar, blaming(*trusted):
        row = bar.add_task(str(run), total=1)
        again = repetition.train(lambda share: bar.update(row, completed=share))
    # Both play the code that was given. Where that is not the run's own, `same_code` says so.
    policies = (api.Policy(again.about, repetition.saved.arrays), again)
    saved, repeated = (Outcomes.of(api.evaluate(repetition.experiment, each)) for each in policies)
    return {
        "from_policy": repetition.start is not None,
        "decisions": again.about.decisions,
        "same_code": repetition.same_code,
        "same_rules": repetition.same_rules,
        "same_policy": again.has_arrays_of(repetition.saved),
        "win_rate": saved.win_rate,
        **saved.model_dump(),
        "repeated_win_rate": repeated.win_rate,
        **{f"repeated_{name}": count for name, count in repeated},
    }


def _print(rows: list[dict[str, Any]]) -> None:
    def cells(row: dict[str, Any]) -> list[str]:
        if "error" in row:
            return [row["run"], "", "failed"]
        same = "yes, from a given start" if row["from_policy"] else "yes"
        verdict = same if row["same_policy"] else "no"
        wins = (
            _RESULT.format(*(row[policy + key] for key in ("win_rate", "deaths", "timeouts")))
            for policy in ("", "repeated_")
        )
        return [row["run"], f"{row['decisions']:,}", verdict, *wins]

    output.print_table(map(cells, rows), _HEADERS)
    for row in rows:
        for remark in _remarks(row):
            output.say(f"{row['run']}: {remark}")


def _remarks(row: dict[str, Any]) -> Iterator[str]:
    if "error" in row:
        yield row["error"]
        return
    if row["from_policy"]:
        yield "It began from the policy in start.npz, whose own training has not been checked."
    if not row["same_rules"]:
        yield "It began under earlier rules of the simulator, so its episodes cannot be repeated."
    if not row["same_code"]:
        yield "The code given is not the code that it ran with, of which it holds a copy."
    elif row["same_rules"] and not row["same_policy"]:
        yield "From another processor or version, expect the wins to differ as two seeds' do."
