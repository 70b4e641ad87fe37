"""The command line. Its imports are lazy where they are slow, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import typer

from app import PARENT_VARIABLE
from app.cli import (
    check,
    clip,
    doctor,
    evaluate,
    export,
    features,
    fidelity,
    repeat,
    settings,
    stand_in,
    study,
    train,
    watch,
    window,
)
from core.errors import InputError, describe
lazy from core.processes import end_with

COMMANDS: dict[str, Callable[..., None]] = {
    "window": window.window,
    "train": train.train,
    "watch": watch.watch,
    "evaluate": evaluate.evaluate,
    "check": check.check,
    "settings": settings.settings,
    "features": features.features,
    "export": export.export,
    "clip": clip.clip,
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
    if "torch" not in sys.modules:  # whose libraries would print pages about what was not freed
        gc.freeze()


def _refuse_repeated_options(command: str, words: list[str]) -> None:
    """Typer would keep the last of them, and ignore the rest."""
    commands: Any = getattr(typer.main.get_command(cli), "commands", {})
    given = [word.partition("=")[0] for word in words]
    for option in commands[command].params if command in commands else ():
        is_single = option.param_type_name == "option" and not (option.multiple or option.is_flag)
        if is_single and given.count(option.opts[0]) > 1:
            raise InputError(f"{command} takes {option.opts[0]} only once.")


def main() -> None:
    atexit.register(_leave_quickly)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe may lack a name's characters
    if len(sys.argv) == 1 or sys.argv[1] not in (*COMMANDS, "-h", "--help"):
        sys.argv.insert(1, "window")
    if parent := os.environ.pop(PARENT_VARIABLE, None):
        end_with(int(parent))
    try:
        _refuse_repeated_options(sys.argv[1], sys.argv[2:])
        cli()  # from sys.argv, or Typer would not expand runs/*/policy.npz on Windows
    except Exception as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback from Ctrl-C while Python exits
