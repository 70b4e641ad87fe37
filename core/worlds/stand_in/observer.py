"""What the mod reports of a tick. The server's statistics come a tick after the client's view."""

from typing import Any

from core.experiment.places import Pose
from core.worlds.contract import View
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.level import Level

PLAYER_ID = "00000000-0000-3000-8000-000000000001"


class Observer:
    def __init__(self, level: Level, handlers: MissionHandlers) -> None:
        self._level, self._handlers = level, handlers
        self._last_stats: dict[str, Any] = {}

    def observe(self) -> dict[str, Any]:
        player, entities = self._level.player, self._entities()
        observation = self._last_stats | {
            reach.name: [
                entity
                for entity in entities
                if abs(entity["x"] - player.x) < reach.x and abs(entity["z"] - player.z) < reach.z
            ]
            for reach in self._handlers.ranges
        }
        if self._handlers.reports_stats:
            self._last_stats = self._stats()
        return observation

    def _stats(self) -> dict[str, Any]:
        player, totals = self._level.player, self._level.statistics()
        return {
            "MobsKilled": totals.kills,
            "DamageTaken": round(10 * totals.damage_taken),
            "DamageDealt": round(10 * totals.damage_dealt),
            "Life": player.health,
            "Food": int(player.food),
            "IsAlive": True,  # in the game too, until the mission ends
            "Name": self._handlers.player_name,
            "XPos": player.x,
            "YPos": player.y + self._level.floor_y,
            "ZPos": player.z,
            "Pitch": self._level.pitch,
            "Yaw": player.yaw % 360,
            "TotalTime": totals.ticks,
        }

    def _entities(self) -> list[dict[str, Any]]:
        level, player = self._level, self._level.player
        name = self._handlers.player_name
        entities = [self._entity(PLAYER_ID, name, _pose_of(player), player.y, player.health)]
        for key, thing in level.things.items():
            if (mob := level.view_of(thing)) is None:
                entities.append(self._entity(key, thing.name, thing.pose, 0, thing.life))
            else:
                entities.append(self._entity(key, thing.name, _pose_of(mob), mob.y, mob.health))
        return entities

    def _entity(
        self, key: str, name: str, pose: Pose, height: float, life: float | None
    ) -> dict[str, Any]:
        place = {**pose._asdict(), "y": height + self._level.floor_y, "pitch": 0.0}
        state = {"quantity": 1} if life is None else {"life": life}
        return {"id": key, "name": name, **place, **state}


def _pose_of(view: View) -> Pose:
    return Pose(view.x, view.z, view.yaw)
