"""Always facing the boss, choose where to step.

Actions    forward, back, left, right
Reflex     face the nearest mob, and swing when the weapon is charged
Features   distance     blocks to the boss                        6 bins
           boss_angle   degrees by which it looks past the player 2 bins
           boss_speed   blocks a tick                             2 bins
Rewards    in the preset: +2 a point dealt, −10 a point lost, +1,500 for the kill, −1,000 for
           dying, and −3 for a step in which nobody is hurt
"""

import math
from typing import ClassVar

import numpy as np

from core.compiled import brief_kernel
from core.records import Floats, Indices
from core.tasks.scene import Scene
from core.tasks.spec import Action, Axis
from core.tasks.task import Task, one_hot
from core.worlds.geometry import bearing, nearest_living, squared_distance

FORWARD, BACK, LEFT, RIGHT = range(4)
RETREAT_WITHIN, ADVANCE_BEYOND = 2.6, 4.0  # blocks


@brief_kernel
def _measure(scene: Scene, arenas: Indices, features: Floats) -> None:
    for row, arena in enumerate(arenas):
        player, mobs = scene.now.players[arena], scene.now.mobs[arena]
        nearest = nearest_living(player, mobs)
        ticks = max(1, player.tick - scene.before.players[arena].tick)
        moved = math.sqrt(squared_distance(mobs[nearest], scene.before.mobs[arena][nearest]))
        features[row, 0] = math.sqrt(squared_distance(player, mobs[nearest]))
        features[row, 1] = abs(bearing(mobs[nearest], player))
        features[row, 2] = moved / ticks


class BossDuel(Task):
    actions = (
        Action("forward", move=1),
        Action("back", move=-1),
        Action("left", strafe=-1),
        Action("right", strafe=1),
    )
    feature_sizes: ClassVar = {"distance": 5.0, "boss_angle": 90.0, "boss_speed": 0.1}
    axes = (
        Axis(
            "distance",
            "Distance (blocks)",
            (3, 6, 9, 12, 15),
            ("< 3", "3–6", "6–9", "9–12", "12–15", "> 15"),
        ),
        Axis("boss_angle", "Facing", (30,), ("facing", "turned away")),
        Axis("boss_speed", "Speed", (0.03,), ("still", "moving")),
    )
    faces_mob = True

    def features(self, scene: Scene, arenas: Indices) -> Floats:
        features = np.empty((len(arenas), 3), np.float32)
        _measure(scene, arenas, features)
        return features

    def linear_features(self, features: Floats) -> Floats:
        """One slot a state: no straight line through distance says "close, but not too close"."""
        return one_hot(self.states(features), self.table_size())

    def unweighed_features(self) -> list[str]:
        is_by_state = type(self).linear_features is BossDuel.linear_features
        return self.unbinned_features() if is_by_state else []

    def script(self, features: Floats) -> Indices:
        """Circle the boss between its reach and ours."""
        distance = self.column(features, "distance")
        return np.select(
            [distance < RETREAT_WITHIN, distance > ADVANCE_BEYOND], [BACK, FORWARD], LEFT
        )
