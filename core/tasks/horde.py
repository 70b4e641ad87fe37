"""Walk and aim against any number of zombies."""

import numpy as np

from core.experiment.experiment import Experiment
from core.records import Floats, Indices
from core.tasks import horde_features
from core.tasks.horde_script import retreat_and_strike
from core.tasks.scene import Scene
from core.tasks.task import Action, Task

_STEPS = {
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
    Action(step + turning, move, strafe, turn)
    for turning, turn in _TURNS.items()
    for step, (move, strafe) in _STEPS.items()
)
_CONTROLS = np.array([action[1:] for action in _ACTIONS], np.float64)


class Horde(Task):
    actions = _ACTIONS
    feature_sizes = dict.fromkeys(horde_features.NAMES, 1.0)

    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self._walls = np.array(experiment.fight.walls, np.float64)

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        features = np.zeros((len(arenas), len(horde_features.NAMES)), np.float32)
        ranking = np.zeros((horde_features.NEAREST + 1, 2))
        full_health = self.experiment.settings.mobs.health
        horde_features.measure(
            scene, arenas, self.reflex, self._walls, full_health, ranking, features
        )
        return features

    def script(self, features: Floats) -> Indices:
        return retreat_and_strike(features, _CONTROLS)
