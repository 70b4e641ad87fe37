"""The arguments that several commands share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from core.errors import InputError

if TYPE_CHECKING:
    from core.experiment.experiment import Experiment, UserClass

Source = Annotated[
    str,
    Argument(
        metavar="EXPERIMENT", help="boss-duel, one-zombie, horde, a .toml file or a Malmo .xml"
    ),
]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting; repeatable.")
]
Seed = Annotated[
    int | None, Option(metavar="K", help="One seed for world, learner and evaluation.")
]
AgentName = Annotated[
    str | None,
    Option(
        "--agent", metavar="NAME", help="q-learning, sarsa, dqn, random, scripted or FILE.py:Class."
    ),
]
TrustedAgents = Annotated[
    list[str] | None,
    Option("--agent", metavar="FILE.py:Class", help="Code that the runs need; repeatable."),
]
TaskName = Annotated[
    str | None, Option("--task", metavar="FILE.py:Class", help="Your own features and rewards.")
]
Games = Annotated[
    list[str] | None,
    Option(
        "--minecraft", metavar="HOST:PORT", help="Play in the game that listens there; repeatable."
    ),
]
UseSimulator = Annotated[bool, Option("--simulator", help="Play in the simulator.")]
EpisodeBudget = Annotated[int | None, Option(metavar="N", help="Train for this many episodes.")]
SecondBudget = Annotated[float | None, Option(metavar="S", help="Train for this many seconds.")]
Arenas = Annotated[int | None, Option(metavar="N", help="Fights to simulate side by side.")]
Json = Annotated[bool, Option("--json", help="Print only JSON, one object a line.")]


def overrides_from(assignments: list[str] | None, **training: float | None) -> dict[str, Any]:
    """--set, and the options that stand for `training.*` settings."""
    from core.experiment.overrides import parse_assignments

    given: dict[str, Any] = {name: value for name, value in training.items() if value is not None}
    if given.keys() & {"episodes", "seconds"}:  # one budget replaces the other
        given = {"episodes": None, "seconds": None, **given}
    return parse_assignments(assignments or ()) | {f"training.{k}": v for k, v in given.items()}


def load(
    source: str, overrides: dict[str, Any], agent: str | None = None, task: str | None = None
) -> "Experiment":
    from core.experiment.files import load_experiment

    experiment = load_experiment(source, overrides)
    experiment = experiment.with_agent(agent) if agent else experiment
    return experiment.with_task(task) if task else experiment


def trusted_code(references: Iterable[str | None]) -> "list[UserClass]":
    from core.experiment.experiment import UserClass

    return [UserClass.named(reference) for reference in references if reference]


def one_world(simulator: bool, games: list[str] | None) -> list[str]:
    if simulator and games:
        raise InputError("Give either --simulator or --minecraft, not both.")
    return games or []
