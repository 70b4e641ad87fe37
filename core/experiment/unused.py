"""Finds the settings that a user has chosen and that would have no effect."""

import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from core.experiment.experiment import Experiment
from core.experiment.files import base_settings
from core.experiment.learners import INITIAL_VALUE_KEYS, LEARNER_SECTIONS
from core.experiment.overrides import setting_of
from core.experiment.section import flatten
from core.experiment.settings import BUDGET_KEYS, VARIATION_KEYS
from core.experiment.task_settings import CHOICE_KEYS, is_in_group
from core.kinds.items import item_kind

_READS_ALL_KEYS = re.compile(r"""\.(own|model_extra|model_dump)\b(?!(\.get\(|\[)\s*["'])""")
_EVALUATION_KEYS = ("training.evaluate_every", "training.evaluation_episodes")


class Unused(NamedTuple):
    key: str
    reason: str  # follows "has no effect, as"

    def __str__(self) -> str:
        return f"{self.key} has no effect, as {self.reason}"


class Use(NamedTuple):
    """What is about to be done with an experiment."""

    training: bool = True
    in_minecraft: bool | None = False  # None: in either world, as in the window
    from_policy: bool = False


def warn(unused: Unused) -> None:
    """What Python callers get. One experiment may serve them for several agents and worlds."""
    warnings.warn(f"{unused}.", stacklevel=3)


def unused_settings(experiment: Experiment, use: Use) -> list[Unused]:
    """Among the overrides, and what the user's file changes."""
    origins, reasons = experiment.origins, reasons_for_no_effect(experiment, use)
    # A run's own file has every setting, and those as its task's preset has them are no choice.
    usual = [
        flatten(base_settings(name).model_dump()) for name in (None, experiment.settings.task.name)
    ]
    changed_in_file = {
        key for key, value in origins.file.items() if all(value != each.get(key) for each in usual)
    }
    if not set(BUDGET_KEYS).isdisjoint(origins.overridden):  # which is meant to replace the file's
        changed_in_file -= set(BUDGET_KEYS)
    chosen = changed_in_file | set(origins.overridden)
    return [
        Unused(key, reason)
        for key, reason in reasons.items()
        if key in chosen or (setting_of(key) in chosen and setting_of(key) not in reasons)
    ]


def reasons_for_no_effect(experiment: Experiment, use: Use) -> dict[str, str]:
    """Every key that would have no effect, with the reason."""
    reasons: dict[str, str] = {}
    keys = [*experiment.values, *experiment.origins.overridden]
    for prefixes, reason in (*_by_fight(experiment), *_by_agent(experiment, use), *_by_world(use)):
        for key in keys:
            if key.startswith(prefixes):
                reasons.setdefault(key, reason)
    reasons = dict(_entries_without_effect(experiment)) | reasons
    if not use.training:
        del reasons["training.seed"], reasons["training.threads"]  # an evaluation has both too
    return reasons


_Rule = tuple[tuple[str, ...], str]  # the beginnings of keys, and why they have no effect


def _by_fight(experiment: Experiment) -> Iterator[_Rule]:
    fight = experiment.fight
    if fight.gear.weapon is None:
        yield ("player.sharpness",), "the player holds no weapon"
    if not any(item_kind(item).shoots for item in fight.gear.hotbar):
        yield ("player.arrows",), "the player has no bow"
    if not any(kind.uses_bow for kind in fight.kinds) or not fight.opponents:
        yield ("mobs.bows",), "the fight begins with no skeleton"
    task = experiment.settings.task.name
    if task != "combat" and not (experiment.user_task or experiment.task_settings.chooses_actions):
        with_bow = ("player.weapon",) * item_kind(fight.gear.weapon).shoots
        yield (
            ("player.shield", "player.arrows", *with_bow),
            f"the {task} task uses no bow or shield",
        )
    have_bows = any(mob.has_bow for mob in fight.opponents)
    if not any(kind.damage and not (kind.uses_bow and have_bows) for kind in fight.opposing_kinds):
        yield ("mobs.damage",), "no opponent fights hand to hand"
    if not fight.opponents:
        yield ("mobs.",), "the fight begins with no opponent"
    if all(mob.start for mob in fight.mobs):
        yield ("arena.start_distance",), "the mobs start where the mission puts them"
    if fight.room_block and not experiment.settings.arena.random_start:
        yield ("arena.random_start",), "everyone starts at random in a plain room"
    if not fight.objectives.pays:
        yield ("rewards.mission",), "the mission has no rewards of its own"
    if fight.is_closed:
        yield ("rewards.other_damage",), "only the player can hurt a mob here"
    if not fight.ground.has_hazards:
        yield ("rewards.knock_back",), "the arena has no hazard"
    if not fight.pays_progress:
        yield ("rewards.progress",), "there is neither a goal to reach nor harmless prey to chase"
    if experiment.user_task:
        yield ("task.name",), f"the task is {experiment.user_task}"


def _by_agent(experiment: Experiment, use: Use) -> Iterator[_Rule]:
    training, own = experiment.settings.training, experiment.learner_section
    others = tuple(f"{section}." for section in LEARNER_SECTIONS if section != own)
    yield others, f"the agent is {experiment.agent_name}"
    if experiment.user_agent:
        yield ("agent",), f"the agent is {experiment.agent_name}"
    if experiment.agent_name == "scripted":
        yield CHOICE_KEYS, "the scripted fighter has its own actions and features"
    elif experiment.agent_name == "random":
        yield ("task.features", "task.bins"), "the random agent looks at nothing"
    elif experiment.settings.task.features and not experiment.learner_settings.reads_bins:
        yield ("task.bins",), f"{experiment.agent_name} takes the features uncut"
    if not use.training:
        only_in_training = ("training.", "curriculum", *VARIATION_KEYS)
        learning = () if experiment.user_agent else (f"{own}.",)  # a user's may read any setting
        yield (*only_in_training, *learning), "nothing is trained"
    if use.from_policy:
        yield INITIAL_VALUE_KEYS, "the table comes from the policy"
    if training.has_other_budget:
        yield ("training.decisions",), "the budget is in episodes or seconds"
    if not training.evaluate_every:
        yield ("training.evaluation_episodes",), "training.evaluate_every is 0"


def _entries_without_effect(experiment: Experiment) -> Iterator[Unused]:
    task, agent = experiment.settings.task, experiment.user_agent
    for name in task.bins or ():
        if task.features and not any(name == f or is_in_group(name, f) for f in task.features):
            yield Unused(f"task.bins.{name}", "task.features leaves that feature out")
    source = agent.source.decode(errors="replace") if agent else ""
    if agent and not _READS_ALL_KEYS.search(source):
        for name in experiment.settings.custom.own:
            if name not in re.findall(r"\w+", source):
                yield Unused(f"custom.{name}", f"{agent.path.name} never names it")


def _by_world(use: Use) -> Iterator[_Rule]:
    if use.in_minecraft is False:
        yield ("minecraft.",), "the fight is simulated"
    elif use.in_minecraft and use.training:
        yield ("training.arenas",), "each game is one arena"
        yield ("delay.",), "the game has its own delay and noise"
        yield _EVALUATION_KEYS, "no policy is evaluated in the game"
