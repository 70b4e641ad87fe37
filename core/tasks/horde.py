"""Walk and aim against any number of zombies.

Actions    27: one of 9 steps (stand, or 8 directions) with one of 3 turns (none, left, right)
Reflex     swing at a living mob in the crosshair when the weapon is charged
Features   64, relative to the player's yaw; `horde_features.py` lists them
Rewards    in the preset: +0.05 a point dealt, −0.2 a point lost, +0.3 a kill, −2 for dying
"""

from typing import ClassVar

import numpy as np

from core.experiment.experiment import Experiment
from core.records import Floats, Indices
from core.tasks import horde_features
from core.tasks.horde_script import Reader, Tactics, nearest_actions, retreat_and_strike
from core.tasks.reflex import controls_of
from core.tasks.scene import Scene
from core.tasks.spec import Action
from core.tasks.task import Task

STEPS = {
    "stand": (0, 0),
    "forward": (1, 0),
    "forward right": (1, 1),
    "right": (0, 1),
    "back right": (-1, 1),
    "back": (-1, 0),
    "back left": (-1, -1),
    "left": (0, -1),
    "forward left": (1, -1),
}
_TURNS = {"": 0.0, ", turn left": -1.0, ", turn right": 1.0}
_ACTIONS = tuple(
    Action(step + turning, move=move, strafe=strafe, turn=turn)
    for turning, turn in _TURNS.items()
    for step, (move, strafe) in STEPS.items()
)
_CONTROLS = controls_of(_ACTIONS)


class Horde(Task):
    actions = _ACTIONS
    feature_sizes = dict.fromkeys(horde_features.NAMES, 1.0)
    rescaled_features = horde_features.NAMES
    tactics: ClassVar = Tactics()  # of its script

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._walls = np.array(experiment.fight.walls, np.float64)

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        features = np.zeros((len(arenas), len(horde_features.NAMES)), np.float32)
        ranking, full_health = horde_features.new_ranking(), self.experiment.full_health
        horde_features.measure(
            scene, arenas, self.reflex, self._walls, full_health, ranking, features
        )
        return features

    def script(self, features: Floats) -> Indices:
        wanted = retreat_and_strike(Reader(features, horde_features.GENERAL_NAMES), self.tactics)
        return nearest_actions(wanted, _CONTROLS)
