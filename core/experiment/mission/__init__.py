"""Reads a Malmo mission, and works out the fight that it describes."""

from core.experiment.mission.model import Mission
from core.experiment.mission.reader import read_mission

__all__ = ["Mission", "read_mission"]
