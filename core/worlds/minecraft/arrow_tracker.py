"""Follows arrows through the observations. A stuck one keeps its motion, so its place must tell."""

import math
from dataclasses import dataclass

from core.kinds.mobs import ARROW, MOBS
from core.records import Table
from core.worlds.contract import MobView, PlayerView
from core.worlds.geometry import MISS, Vector, body_hit, yaw_of
from core.worlds.minecraft.observation import Entity

OWN_ARROW_DISTANCE = 7.0  # blocks: two ticks of flight
HIT_TICKS = 2  # of flight, within which an arrow that is gone may have hit
HIT_MARGIN = 1.2  # blocks: an arrow's own, and the client's lag behind the mob
LINGERING = 2  # observations for which an arrow that is gone can explain a wound


@dataclass
class Flight:
    place: Vector  # as in a Snapshot
    motion: Vector
    is_players: bool
    is_moving: bool = True
    gone_for: int = 0  # observations

    def may_have_hit(self, mob: MobView) -> bool:
        kind, (x, y, z) = MOBS[mob.kind], self.motion
        step, feet = (
            (HIT_TICKS * x, HIT_TICKS * y, HIT_TICKS * z),
            (mob.x, mob.y - HIT_MARGIN, mob.z),
        )
        size = (kind.width / 2 + HIT_MARGIN, kind.height + 2 * HIT_MARGIN)
        return (
            self.gone_for > 0 and self.is_moving and body_hit(self.place, step, feet, *size) != MISS
        )


class ArrowTracker:
    def __init__(self, views: Table[MobView], floor_y: float) -> None:
        """`views` are a Snapshot's columns for arrows."""
        self._views, self._floor_y = views, floor_y
        views["kind"], views["bystander"] = ARROW, True
        self._flights: dict[str, Flight] = {}

    @property
    def flights(self) -> list[Flight]:
        return list(self._flights.values())

    def follow(self, arrows: list[Entity], player: PlayerView, has_just_shot: bool) -> None:
        for key, flight in list(self._flights.items()):
            flight.gone_for += 1
            if flight.gone_for > LINGERING:
                del self._flights[key]
        for arrow in arrows:
            place = (arrow.x, arrow.y - self._floor_y, arrow.z)
            motion = (arrow.motion_x, arrow.motion_y, arrow.motion_z)
            if known := self._flights.get(arrow.id):
                self._flights[arrow.id] = Flight(
                    place, motion, known.is_players, place != known.place
                )
                continue
            dx, dz = arrow.x - player.x, arrow.z - player.z
            is_leaving = dx * motion[0] + dz * motion[2] >= 0
            is_players = has_just_shot and is_leaving and math.hypot(dx, dz) < OWN_ARROW_DISTANCE
            self._flights[arrow.id] = Flight(place, motion, is_players)

        self._views["present"] = False
        flying = (each for each in self._flights.values() if each.is_moving and not each.gone_for)
        for view, flight in zip(self._views, flying, strict=False):
            (view.x, view.y, view.z), (x, y, z) = flight.place, flight.motion
            view.yaw, view.pitch = yaw_of(x, z), math.degrees(math.atan2(-y, math.hypot(x, z)))
            view.present = True
