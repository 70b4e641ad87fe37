"""The command that follows runs which another process writes."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from app.cli import options
from app.cli.window import launcher
lazy from core.live.watch import Watch


def watch(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Folders of runs or studies, which need not exist yet."),
    ],
    agents: options.TrustedAgents = None,
    tasks: options.TrustedTasks = None,
) -> None:
    """Open the window on runs or a study that another process is writing."""
    trusted = options.trusted_code([*(agents or ()), *(tasks or ())])
    followed = Watch(runs, trusted)
    launcher().open_to_watch(followed, trusted)
