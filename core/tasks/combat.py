"""Any fight: every kind of mob, terrain, weapon and goal. A bare mission gets this task.

Actions    one of 9 steps with one of 3 or more turns, and with whichever of these the fight calls
           for: a jump, a sprint, the shield, the choice between a bow and another weapon, and
           whatever no reflex does: an attack, a look up or down, or drawing the bow
Reflexes   attack, pitch and release, or those that `task.reflexes` names; see `reflex.py`
Features   145, relative to the player's yaw; `combat_features.py` lists them
Rewards    by default: +0.05 a point dealt, −0.3 a point lost, +0.3 a kill, −1 for dying, and +0.05
           for each block nearer to a goal or to harmless prey
"""

import itertools
from collections.abc import Collection
from typing import ClassVar

from core import rules
from core.experiment.experiment import Experiment
from core.experiment.fight import Fight
from core.records import Floats, Indices
from core.tasks import combat_features
from core.tasks.combat_features import Briefing
from core.tasks.combat_script import CombatTactics, wanted_controls
from core.tasks.horde import STEPS
from core.tasks.horde_script import nearest_actions
from core.tasks.scene import Scene
from core.tasks.spec import Action, TaskSpec
from core.tasks.task import Task

FINE_TURN = 20.0  # degrees a second, for aiming a bow
COARSE_PITCH = 90.0  # for looking down at a low mob

Options = dict[str, dict[str, float]]  # the controls that each holds, by its part of the name


def _turns(fight: Fight) -> Options:
    """In Malmo's units, in which 1 is the mission's turnSpeedDegs."""
    speeds = {"": min(fight.turn_speed, rules.TURN_DEGREES_PER_SECOND)}
    if fight.turn_speed > rules.TURN_DEGREES_PER_SECOND:
        speeds[" fast"] = fight.turn_speed
    if fight.gear.bow_slot is not None and fight.turn_speed > FINE_TURN:
        speeds[" slowly"] = FINE_TURN
    return {"": {}} | {
        f"turn {side}{pace}": {"turn": sign * speed / fight.turn_speed}
        for pace, speed in speeds.items()
        for side, sign in (("left", -1), ("right", 1))
    }


def _hands(fight: Fight, reflexes: Collection[str]) -> Options:
    gear, hands = fight.gear, Options()
    if gear.has_melee_weapon or gear.bow_slot is None:
        is_first = gear.melee_slot == 0 and gear.bow_slot is None
        hands[""] = {} if is_first else {"hotbar": gear.melee_slot + 1}
        if "attack" not in reflexes:
            hands["attack"] = hands[""] | {"attack": 1}
    if gear.bow_slot is not None:
        hands["bow" if hands else ""] = {"hotbar": gear.bow_slot + 1}
        if "release" not in reflexes:
            hands["draw"] = {"hotbar": gear.bow_slot + 1, "use": 1}
    if gear.shield:  # with a bow in hand, `use` would draw that
        has_only_bow = gear.bow_slot is not None and not gear.has_melee_weapon
        hand = {"hotbar": 2 if gear.bow_slot == 0 else 1} if has_only_bow else hands[""]
        hands["shield"] = hand | {"use": 1}
    return hands


def _pitches(fight: Fight) -> Options:
    speed = COARSE_PITCH if fight.gear.bow_slot is None else FINE_TURN
    rate = min(1.0, speed / fight.turn_speed)
    return {"": {}, "look up": {"pitch": -rate}, "look down": {"pitch": rate}}


def actions_for(fight: Fight, reflexes: Collection[str]) -> tuple[Action, ...]:
    steps: Options = {
        name: {"move": ahead, "strafe": right} for name, (ahead, right) in STEPS.items()
    }
    if fight.goal.name != "kill" or fight.pays_progress:
        steps["sprint"] = {"move": 1, "sprint": 1}
    may_jump = fight.ground.has_steps or fight.goal.name == "reach"
    jumps: Options = {"": {}, "jump": {"jump": 1}} if may_jump else {"": {}}
    turns: Options = {"": {}} if "face" in reflexes else _turns(fight)
    choices = [_hands(fight, reflexes), jumps, turns, steps]
    if "pitch" not in reflexes:
        choices.insert(2, _pitches(fight))
    actions = []
    for parts in itertools.product(*(options.items() for options in choices)):
        names, controls = zip(*reversed(parts), strict=True)
        held = {verb: value for each in controls for verb, value in each.items()}
        actions.append(Action(", ".join(filter(None, names)), **held))
    return tuple(actions)


class Combat(Task):
    feature_sizes = dict.fromkeys(combat_features.NAMES, 1.0)
    rescaled_features = combat_features.NAMES
    reflexes = ("attack", "pitch", "release")
    turn_speed = None
    tactics: ClassVar = CombatTactics()  # of its script

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._briefing = Briefing.of(experiment, self._route)

    def describe(self) -> TaskSpec:
        if not hasattr(self, "actions"):  # a subclass may have its own
            chosen = self.experiment.task_settings.reflexes
            reflexes = self.reflexes if chosen is None else chosen
            self.actions = actions_for(self.experiment.fight, reflexes)
        return super().describe()

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        return combat_features.of(scene, arenas, self.reflex, self._briefing)

    def script(self, features: Floats) -> Indices:
        wanted = wanted_controls(features, self.experiment.fight, self.tactics)
        return nearest_actions(wanted, self.reflex.actions)
