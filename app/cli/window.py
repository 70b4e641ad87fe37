"""The command that opens the window."""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated

from typer import Option

from app.cli import options
from core.errors import InputError
lazy from core.experiment.unused import Use, unused_settings
lazy from core.storage.policy import Policy
lazy from core.worlds.minecraft.address import Address


def window(
    source: options.Source = "boss-duel",
    simulator: options.UseSimulator = False,
    games: options.Games = None,
    agent: options.AgentName = None,
    task: options.TaskName = None,
    policy: Annotated[Path | None, Option(metavar="FILE", help="Open with this policy.")] = None,
    seed: options.Seed = None,
    assignments: options.Assignments = None,
) -> None:
    """Open the window. It trains in Minecraft if Malmo answers, and else in the simulator."""
    experiment = options.load(source, options.overrides_from(assignments, seed=seed), agent, task)
    addresses = [Address.parse(game) for game in options.one_world(simulator, games)]
    played = experiment
    if policy:
        played = Policy.load(policy).fitted_to(experiment)
    # The window can change worlds, so only Minecraft, where it is named, rules a setting out.
    use = Use(in_minecraft=True if addresses else None, from_policy=policy is not None)
    for unused in unused_settings(played, use):
        options.refusing_unused(experiment)(unused)
    launcher().open_window(experiment, addresses if simulator or addresses else None, policy)


def launcher() -> ModuleType:
    """`app.launch`, which imports Qt."""
    try:
        return import_module("app.launch")
    except ImportError as error:
        raise InputError(
            f"Qt does not load: {error}. On Debian or Ubuntu, install libegl1, libgl1, "
            "libxkbcommon0, libfontconfig1 and libdbus-1-3. `train` needs none of them."
        ) from error
