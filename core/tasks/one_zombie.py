"""Stand still and turn toward the nearest zombie.

Actions    turn right, turn left, stop turning
Reflex     swing at a living mob in the crosshair when the weapon is charged
Features   distance   blocks to the zombie                      4 bins
           angle      its bearing in degrees; right is positive 7 bins
Rewards    in the preset: −0.001 a tick, +1,000 for the kill, −10 a hit taken
"""

import math
from typing import ClassVar

import numpy as np

from core.compiled import brief_kernel
from core.records import Floats, Indices
from core.tasks.scene import Scene
from core.tasks.spec import Action, Axis
from core.tasks.task import Task
from core.worlds.geometry import bearing, nearest_living, squared_distance

RIGHT, LEFT, STOP = range(3)
AIM_TOLERANCE = 9.0  # degrees: half of what one decision turns


@brief_kernel
def _measure(scene: Scene, arenas: Indices, features: Floats) -> None:
    for row, arena in enumerate(arenas):
        player, mobs = scene.now.players[arena], scene.now.mobs[arena]
        zombie = mobs[nearest_living(player, mobs)]
        features[row, 0] = math.sqrt(squared_distance(player, zombie))
        features[row, 1] = bearing(player, zombie)


class OneZombie(Task):
    actions = (Action("turn right", turn=1), Action("turn left", turn=-1), Action("stop turning"))
    feature_sizes: ClassVar = {"distance": 20.0, "angle": 180.0}
    axes = (
        Axis("distance", "Distance (blocks)", (2, 3.5, 6), ("< 2", "2–3.5", "3.5–6", "> 6")),
        Axis(
            "angle",
            "Angle",
            (-60, -20, -7, 7, 20, 60),
            ("< −60°", "−60…−20°", "−20…−7°", "±7°", "7…20°", "20…60°", "> 60°"),
        ),
    )

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        features = np.empty((len(arenas), 2), np.float32)
        _measure(scene, arenas, features)
        return features

    def script(self, features: Floats) -> Indices:
        angle = self.column(features, "angle")
        return np.select([angle > AIM_TOLERANCE, angle < -AIM_TOLERANCE], [RIGHT, LEFT], STOP)
