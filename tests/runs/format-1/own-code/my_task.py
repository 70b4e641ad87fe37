"""A feature and a reward of your own. Try: main.py boss-duel --task docs/examples/my_task.py:Central"""

import numpy as np

from core.tasks import BossDuel


class Central(BossDuel):
    """Sees how far it is from the middle of the arena, and is paid to stay near it."""

    feature_sizes = BossDuel.feature_sizes | {"off_centre": 10.0}  # with its usual size

    def off_centre(self, scene, arenas):
        players, centre = scene.now.players[arenas], self.experiment.fight.start_area.centre
        return np.hypot(players["x"] - centre.x, players["z"] - centre.z)

    def features(self, scene, arenas):
        return np.column_stack([super().features(scene, arenas), self.off_centre(scene, arenas)])

    def custom_reward(self, scene, arenas):
        return -0.001 * self.off_centre(scene, arenas)
