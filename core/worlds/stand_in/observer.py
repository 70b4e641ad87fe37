"""What the mod reports of a tick. The server's statistics come a tick after the client's view."""

from typing import Any

from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.level import Level, LevelEntity

PLAYER_ID = "00000000-0000-3000-8000-000000000001"


class Observer:
    def __init__(self, level: Level, handlers: MissionHandlers) -> None:
        self._level, self._handlers = level, handlers
        self._last_stats: dict[str, Any] = {}

    def observe(self) -> dict[str, Any]:
        player, entities = self._level.body, self._entities()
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
        player, totals = self._level.body, self._level.statistics()
        return {
            "MobsKilled": totals.kills,
            "DamageTaken": round(10 * totals.damage_taken),
            "DamageDealt": round(10 * totals.damage_dealt),
            "Life": player.health,
            "Food": int(self._level.player.food),
            "IsAlive": True,  # in the game too, until the mission ends
            "Name": self._handlers.player_name,
            "XPos": player.x,
            "YPos": player.y + self._level.floor_y,
            "ZPos": player.z,
            "Pitch": self._level.player.pitch,
            "Yaw": player.yaw % 360,
            "TotalTime": totals.ticks,
        }

    def _entities(self) -> list[dict[str, Any]]:
        level, body = self._level, self._level.body
        place = (body.x, body.y + level.floor_y, body.z)
        own = LevelEntity(self._handlers.player_name, place, body.yaw, body.health)
        others = (_entity(key, thing) for key, thing in level.things.items())
        return [_entity(PLAYER_ID, own) | {"pitch": level.player.pitch}, *others]


def _entity(key: str, thing: LevelEntity) -> dict[str, Any]:
    (x, y, z), (motion_x, motion_y, motion_z) = thing.place, thing.motion
    pose = {"x": x, "y": y, "z": z, "yaw": thing.yaw, "pitch": 0.0}
    motion = {"motionX": motion_x, "motionY": motion_y, "motionZ": motion_z}
    state = {"quantity": 1} if thing.life is None else {"life": thing.life}
    return {"id": key, "name": thing.name, **pose, **motion, **state}
