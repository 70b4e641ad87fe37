"""Zombie Arena for other people's learners. Importing this registers the presets with Gymnasium."""

import gymnasium

from core.experiment.files import PRESETS
from core.gym.arenas import Arena, VectorArena
from core.gym.recorder import Recorder

__all__ = ["Arena", "Recorder", "VectorArena"]

for _preset in PRESETS:
    gymnasium.register(
        f"ZombieArena/{_preset.title().replace('-', '')}-v0",
        entry_point="core.gym:Arena",
        vector_entry_point="core.gym:VectorArena",
        kwargs={"experiment": _preset},
    )
