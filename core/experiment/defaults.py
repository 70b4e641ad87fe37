"""Fits the settings that a user has not chosen to a run's budget, world and starting policy.

A preset suits its own budget in the simulator. With a far smaller one, its arenas would all end
while they still explore, and a network would hardly be updated.
"""

from core import rules
from core.experiment.experiment import Experiment
from core.experiment.files import base_settings

DECISIONS_PER_EPISODE = 80  # the presets' episodes average 65 to 280 while they learn
MOST_EXPLORATION = 0.5  # the share of the budget within which epsilon must reach its end
MINECRAFT_BUDGET_SECONDS = 3600  # of game time, for each game

EPSILON_KEYS = ("epsilon_start", "epsilon_decisions")
LEARNING_RATE_KEYS = ("learning_rate", "learning_rate_halving")


def fitted_to_budget(
    experiment: Experiment, games: int = 0, from_policy: bool = False
) -> Experiment:
    """`games` is the number of Minecraft games to train in; 0 means the simulator."""
    if games:
        hour = round(MINECRAFT_BUDGET_SECONDS * games * _decisions_per_game_second(experiment))
        budget = min(hour, experiment.settings.training.decisions)
        experiment = experiment.adapted({"training.arenas": games})
        if not experiment.settings.training.has_other_budget:
            experiment = experiment.with_defaults({"training.decisions": budget})

    decisions, learner = _expected_decisions(experiment, games), experiment.learner_settings
    if decisions is None:
        return experiment
    suited = {
        f"{experiment.learner_section}.{name}": value
        for name, value in learner.suited_to(decisions, games > 0, from_policy).items()
    }
    if not games:
        # By the usual schedule, or the arenas would undo a change to it.
        usual = base_settings(experiment.origins.preset)
        exploring = getattr(usual, experiment.learner_section or "custom").epsilon_decisions
        most_arenas = max(1, int(decisions * MOST_EXPLORATION / exploring))
        suited["training.arenas"] = min(experiment.settings.training.arenas, most_arenas)
    return experiment.with_defaults(suited)


def keys_fitted_to_budget(experiment: Experiment) -> list[str]:
    """Those that `fitted_to_budget` may change in the simulator."""
    own = experiment.learner_settings.suited_to(1, in_minecraft=False, from_policy=False)
    return ["training.arenas", *(f"{experiment.learner_section}.{name}" for name in own)]


def schedule_keys(experiment: Experiment) -> list[str]:
    return [f"{experiment.learner_section}.{name}" for name in EPSILON_KEYS + LEARNING_RATE_KEYS]


def continuing_schedules(experiment: Experiment, decisions_per_arena: float) -> Experiment:
    """Begin epsilon and the step size where a policy with so much training left them.

    A schedule of which the user has chosen a part runs from its own start instead.
    """
    section, learner = experiment.learner_section, experiment.learner_settings
    if section is None or not decisions_per_arena:
        return experiment
    elapsed = round(decisions_per_arena)
    halving = learner.learning_rate_halving
    schedules = {
        EPSILON_KEYS: (learner.epsilon_after(elapsed), max(1, learner.epsilon_decisions - elapsed)),
        LEARNING_RATE_KEYS: (learner.learning_rate_after(elapsed), halving and halving + elapsed),
    }
    for names, values in schedules.items():
        keys = [f"{section}.{name}" for name in names]
        if experiment.origins.chosen.isdisjoint(keys):
            experiment = experiment.adapted(dict(zip(keys, values, strict=True)))
    return experiment


def _decisions_per_game_second(experiment: Experiment) -> float:
    return rules.TICKS_PER_SECOND / experiment.settings.task.decision_ticks


def _expected_decisions(experiment: Experiment, games: int) -> int | None:
    """None for seconds in the simulator, whose speed is not known, and must change no setting."""
    training = experiment.settings.training
    if not training.has_other_budget:
        return training.decisions
    estimates = []
    if training.episodes:
        estimates.append(training.episodes * DECISIONS_PER_EPISODE)
    if training.seconds and games:
        game_seconds = training.seconds * rules.MS_PER_TICK / experiment.ms_per_tick
        estimates.append(round(game_seconds * games * _decisions_per_game_second(experiment)))
    return min(estimates, default=None)
