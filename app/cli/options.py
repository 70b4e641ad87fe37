"""The arguments that several commands share."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Argument, Option

from app.cli import output
from core.errors import InputError
lazy from core.experiment.experiment import Experiment, UserClass
lazy from core.experiment.files import load_experiment
lazy from core.experiment.learners import SECTION_OF
lazy from core.experiment.overrides import parse_assignments
lazy from core.experiment.unused import Unused

Source = Annotated[
    str,
    Argument(
        metavar="EXPERIMENT",
        help="A preset (boss-duel, one-zombie, horde, mixed-mobs, "
        "lava-pit or archery), a .toml file or a Malmo .xml.",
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
        "--agent",
        metavar="NAME",
        help="An agent that `settings` lists, such as dqn or random, or FILE.py:Class.",
    ),
]
TrustedAgents = Annotated[
    list[str] | None,
    Option("--agent", metavar="FILE.py:Class", help="Code that the runs need; repeatable."),
]
TrustedTasks = Annotated[
    list[str] | None,
    Option("--task", metavar="FILE.py:Class", help="Tasks that the runs need; repeatable."),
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
    given: dict[str, Any] = {name: value for name, value in training.items() if value is not None}
    assigned = parse_assignments(assignments or ())
    for name in given:
        if f"training.{name}" in assigned:
            raise InputError(f"Give either --{name} or --set training.{name}, not both.")
    replaced = ("episodes", "seconds") if given.keys() & {"episodes", "seconds"} else ()
    options = dict.fromkeys(replaced) | given  # a budget replaces the experiment's own
    return {f"training.{name}": value for name, value in options.items()} | assigned


def load(
    source: str, overrides: dict[str, Any], agent: str | None = None, task: str | None = None
) -> Experiment:

    if agent and overrides.get("agent", agent) != agent:
        raise InputError("Give either --agent or --set agent, not both.")
    experiment = load_experiment(source, overrides)
    experiment = experiment.with_agent(agent) if agent else experiment
    return experiment.with_task(task) if task else experiment


def refusing_unused(experiment: Experiment) -> Callable[[Unused], None]:
    """An option without effect is a mistake. A file may serve several agents, so it gets a note.

    So does a setting of the link, which can change no simulated result.
    """

    def handle(unused: Unused) -> None:
        if unused.key in experiment.origins.overridden and not unused.key.startswith("minecraft."):
            readers = [name for name, own in SECTION_OF.items() if unused.key.startswith(f"{own}.")]
            can_switch = readers and unused.reason.startswith("the agent is")
            other_cure = f", or add --agent {readers[0]}" if can_switch else ""
            raise InputError(f"{unused}. Leave that option out{other_cure}.")
        output.remark(f"Note: {unused}.")

    return handle


def trusted_code(references: Iterable[str | None]) -> list[UserClass]:

    return [UserClass.named(reference) for reference in references if reference]


def one_world(simulator: bool, games: list[str] | None) -> list[str]:
    if simulator and games:
        raise InputError("Give either --simulator or --minecraft, not both.")
    return games or []
