"""The command line. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable

import typer

from app.cli import (
    check,
    doctor,
    evaluate,
    export,
    fidelity,
    repeat,
    settings,
    stand_in,
    study,
    train,
    window,
)
from core.errors import InputError, describe

COMMANDS: dict[str, Callable[..., None]] = {
    "window": window.window,
    "train": train.train,
    "evaluate": evaluate.evaluate,
    "check": check.check,
    "settings": settings.settings,
    "export": export.export,
    "study": study.study,
    "repeat": repeat.repeat,
    "stand-in": stand_in.stand_in,
    "fidelity": fidelity.fidelity,
    "doctor": doctor.doctor,
}

cli = typer.Typer(
    help="Train agents to fight in Minecraft, and watch them learn. "
    "With no command, it opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _name, _command in COMMANDS.items():
    cli.command(_name)(_command)


def _leave_quickly() -> None:
    """Python would otherwise search all that numba and scipy hold for garbage, several times."""
    gc.collect()  # closes any file that a user's agent has left open
    gc.freeze()


def main() -> None:
    atexit.register(_leave_quickly)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe may lack a name's characters
    if len(sys.argv) == 1 or sys.argv[1] not in (*COMMANDS, "-h", "--help"):
        sys.argv.insert(1, "window")
    try:
        cli()  # from sys.argv, or Typer would not expand runs/*/policy.npz on Windows
    except Exception as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
