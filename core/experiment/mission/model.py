"""What a Malmo mission says about a fight."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import canonicalize

from lxml import etree

from core import rules
from core.experiment.mission.objectives import Objectives
from core.experiment.places import Point, Pose, Spawn
from core.experiment.survey import Ground
from core.experiment.terrain import Terrain


class Stack(NamedTuple):
    slot: int
    item: str
    quantity: int


class Spawner(NamedTuple):
    kind: str
    block: Point


class Sky(NamedTuple):
    start_time: int  # ticks since dawn
    time_passes: bool
    weather: str

    @property
    def is_raining(self) -> bool:
        return self.weather in ("rain", "thunder")

    def darkness(self, tick: int) -> int:
        return rules.sky_darkness(self.start_time + tick * self.time_passes, self.weather)


class Landscape(NamedTuple):
    """The world and who stands in it. `arena.width` and `arena.depth` replace all of it."""

    terrain: Terrain  # a flat floor, where the generator makes one that we cannot know
    ground: Ground
    is_known: bool  # whether it is really that
    start: Pose | None
    start_y: float  # of the player's feet, once landed
    mobs: tuple[Spawn, ...]  # every drawn creature, hostile or not
    spawners: tuple[Spawner, ...]  # those that work
    erased: int  # creatures that a later shape removes
    notes: tuple[str, ...]
    reasons: tuple[str, ...]  # why the simulator cannot play there


@dataclass(frozen=True)
class Mission:
    xml: str  # the Mission element alone, with no declaration
    landscape: Landscape
    sky: Sky
    pitch: float  # at the start
    inventory: tuple[Stack, ...]
    mode: str
    turn_speed: float  # the degrees a second that `turn 1` means
    time_limit_ms: int | None
    ms_per_tick: int
    objectives: Objectives
    notes: tuple[str, ...]  # all that is changed or left out, in sentences
    unplayable: tuple[str, ...]  # why neither world can play it

    @property
    def indented_xml(self) -> str:
        """For a file that people will read."""
        root = etree.fromstring(self.xml)
        etree.indent(root)
        return etree.tostring(root, encoding="unicode") + "\n"

    @cached_property
    def digest(self) -> str:
        """The same for two missions that differ only in layout and comments."""
        return hashlib.sha256(canonicalize(self.xml, strip_text=True).encode()).hexdigest()
