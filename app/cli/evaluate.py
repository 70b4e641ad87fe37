"""The command that measures policies on unseen episodes."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option
lazy import polars as pl

from app.cli import options, output
from core.errors import InputError
lazy from core import api
lazy from core.experiment.experiment import Experiment
lazy from core.experiment.learners import BASELINES
lazy from core.experiment.unused import Use, unused_settings
lazy from core.storage.files import write_bytes
lazy from core.storage.ownership import OutputFolder
lazy from core.storage.policy import Policy
lazy from core.storage.tables import csv_bytes

_HEADERS = ("Policy", "Episodes", "Wins", "95% interval", "Deaths", "Time-outs")
_MEANS = {
    "mean_return": "Return",
    "mean_ticks": "Ticks",
    "mean_kills": "Kills",
    "mean_damage_dealt": "Dealt",
    "mean_damage_taken": "Taken",
}
_OUTCOMES = ("wins", "deaths", "timeouts")
_SIMULATED = ("win_rate", *_MEANS, *_OUTCOMES)


def evaluate(
    source: options.Source,
    more: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="More policies.")] = None,
    policies: Annotated[
        list[Path] | None,
        Option("--policy", metavar="FILE", help="A policy file or a run's folder."),
    ] = None,
    agent: options.AgentName = None,
    task: options.TaskName = None,
    episodes: Annotated[
        int, Option(min=1, max=10_000_000, metavar="N", help="For each policy.")
    ] = 1000,
    delays: Annotated[
        str, Option(metavar="1-4", help="Also the wins at each of these delays, in ticks.")
    ] = "",
    out: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the table there too.")
    ] = None,
    simulator: options.UseSimulator = False,
    games: options.Games = None,
    seed: options.Seed = None,
    assignments: options.Assignments = None,
    json: options.Json = False,
) -> None:
    """Play policies, or a baseline agent, greedily on unseen episodes."""
    experiment = options.load(source, options.overrides_from(assignments, seed=seed), agent, task)
    games = options.one_world(simulator, games)
    files = [*(policies or ()), *(more or ())]
    if not files and agent not in BASELINES and not experiment.user_agent:
        raise InputError(
            "Name what to evaluate: --policy FILE, --agent random or --agent scripted."
        )
    if delays and games:
        raise InputError("The game has its own delay. Use --delays in the simulator.")
    ticks = _delays_in(delays, experiment)
    if out:
        _output_of(out).require_ours([out.name])
    named = [(str(file or experiment.agent_name), file) for file in files or [None]]
    rows = output.try_each(
        "policy", named, lambda file: _play(experiment, file, episodes, games, ticks), json
    )
    if not json:
        _print(rows)
    if out:
        _write_csv(rows, out)
    if all("error" in row for row in rows):
        raise Exit(2)


def _delays_in(text: str, experiment: Experiment) -> list[int]:
    """`1-3,6` as 1, 2, 3 and 6."""
    delays = set[int]()
    for part in text.split(",") if text else ():
        found = re.fullmatch(r"\s*(\d\d?)\s*(?:[-–]\s*(\d\d?)\s*)?", part)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise InputError(f"--delays cannot be {text!r:.40}. Write 1-4, or 1,2,4.")
        delays |= {*span}
    for delay in delays:
        experiment.adapted({"delay.commands": delay})  # which refuses one that is out of range
    return sorted(delays)


def _play(
    experiment: Experiment, file: Path | None, episodes: int, games: list[str], delays: list[int]
) -> dict[str, Any]:

    policy = api.Policy.load(file) if file else None
    _refuse_unused(experiment, policy, in_minecraft=bool(games))
    with output.progress_bar() as bar:
        row = bar.add_task(str(file or experiment.agent_name), total=episodes)

        def play(delay: int | None) -> dict[str, Any]:
            def show(done: int) -> None:
                bar.update(row, completed=done)

            return api.summarise(api.evaluate(experiment, policy, episodes, games, show, delay))

        summary = play(None)
        if delays:
            summary["by_delay"] = [{"delay": delay} | play(delay) for delay in delays]
    summary["differences"] = policy.differences(experiment) if policy else []
    summary["training_decisions"] = policy.about.decisions if policy else None
    if (
        games and not experiment.fight.unsimulated
    ):  # the same starts, so that only the world differs
        summary["simulator"] = api.summarise(api.evaluate(experiment, policy, episodes))
    return summary


def _refuse_unused(experiment: Experiment, policy: Policy | None, in_minecraft: bool) -> None:
    """A training setting passes if it only says how the policy was trained, or is in a file."""
    played = policy.fitted_to(experiment) if policy else experiment
    trained_with, values = policy.about.training if policy else {}, experiment.values
    handle = options.refusing_unused(experiment)
    for unused in unused_settings(played, Use(training=False, in_minecraft=in_minecraft)):
        says_so = unused.key in trained_with and trained_with[unused.key] == values[unused.key]
        if unused.key in experiment.origins.overridden and not says_so:
            handle(unused)


def _output_of(table: Path) -> OutputFolder:

    return OutputFolder(table.parent, f"table {table.name}")


def _print(rows: list[dict[str, Any]]) -> None:
    def cells(name: str, row: dict[str, Any]) -> list[str]:
        if "error" in row:
            return [name, "failed"]
        low, high = row["win_rate_interval"]
        wins = [f"{row['win_rate']:.1%}", f"{low:.1%} to {high:.1%}"]
        losses = [f"{row[key]:,}" for key in ("deaths", "timeouts")]
        return [
            name,
            f"{row['episodes']:,}",
            *wins,
            *losses,
            *(f"{row[mean]:,.2f}" for mean in _MEANS),
        ]

    table = []
    for row in rows:
        table.append(cells(row["policy"], row))
        table += [cells(f"  delay {each['delay']}", each) for each in row.get("by_delay", ())]
        if "simulator" in row:
            table.append(cells("  in the simulator", row["simulator"]))
    output.print_table(table, (*_HEADERS, *_MEANS.values()))
    for row in rows:
        if note := row.get("error") or "; ".join(row["differences"]):
            output.say(f"{row['policy']}: {note}")


def _flat(row: dict[str, Any]) -> dict[str, Any]:
    low, high = row.get("win_rate_interval", (None, None))
    simulated = row.get("simulator", {})
    return {
        **{key: row.get(key) for key in ("policy", "episodes", "win_rate")},
        "win_rate_low": low,
        "win_rate_high": high,
        **{key: row.get(key) for key in (*_OUTCOMES, *_MEANS, "error")},
        "differences": "; ".join(row.get("differences", ())) or None,
        "training_decisions": row.get("training_decisions"),
        **{f"simulator_{key}": simulated[key] for key in _SIMULATED if simulated},
        **{f"win_rate_delay_{each['delay']}": each["win_rate"] for each in row.get("by_delay", ())},
    }


def _write_csv(rows: list[dict[str, Any]], path: Path) -> None:

    table = pl.DataFrame(map(_flat, rows), infer_schema_length=None)
    with _output_of(path).replacing() as scratch:
        write_bytes(scratch / path.name, csv_bytes(table))
