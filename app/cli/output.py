"""Results go to standard output; progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
lazy from rich.table import Column, Table

from core.errors import ZombieArenaError


def print_json(result: dict[str, Any]) -> None:
    print(json.dumps(result), flush=True)


def try_each[Item](
    key: str, items: Sequence[tuple[str, Item]], work: Callable[[Item], dict[str, Any]], json: bool
) -> list[dict[str, Any]]:
    """A row for each item, with its name under `key`. Among several, a failure is only a row."""
    rows = []
    for name, item in items:
        try:
            rows.append({key: name, **work(item)})
        except ZombieArenaError as error:
            if len(items) == 1:
                raise
            rows.append({key: name, "error": str(error)})
        if json:
            print_json(rows[-1])
    return rows


def say(text: str) -> None:
    print(text, flush=True)


def remark(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(rows: Iterable[Sequence[str]], headers: Sequence[str] = ()) -> None:

    columns = (Column(header, overflow="fold") for header in headers)
    table = Table(*columns, box=None, show_header=bool(headers), pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200
    )
    with console.capture() as captured:
        console.print(table)
    say("\n".join(line.rstrip() for line in captured.get().splitlines()))


def progress_bar() -> Progress:

    return Progress(
        BarColumn(bar_width=24),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),
    )
