"""What the mod reports of a tick. The server's statistics come a tick after the client's view."""

import math
from typing import Any

from core.worlds.stand_in.client import Client
from core.worlds.stand_in.handlers import MissionHandlers, Range
from core.worlds.stand_in.level import Level, LevelEntity

PLAYER_ID = "00000000-0000-3000-8000-000000000001"
TRACKED_BLOCKS = 80  # the server tells a client of nothing farther away


class Observer:
    def __init__(self, level: Level, handlers: MissionHandlers, client: Client) -> None:
        self._level, self._handlers, self._client = level, handlers, client
        self._from_server: dict[str, Any] = {}

    def observe(self) -> dict[str, Any]:
        handlers, level, entities = self._handlers, self._level, self._entities()
        observation = self._from_server | {
            reach.name: [entity for entity in entities if _is_seen(entity, entities[0], reach)]
            for reach in handlers.ranges
        }
        if handlers.reports_chat and level.chat:
            observation["Chat"], level.chat = level.chat, []
        self._from_server = self._stats() if handlers.reports_stats else {}
        self._from_server |= self._inventory() if handlers.lists_inventory else {}
        return observation

    def _inventory(self) -> dict[str, Any]:
        stacks = [
            {"type": item.name, "index": slot, "quantity": item.count, "inventory": "inventory"}
            for slot, item in self._level.inventory.items.items()
        ]
        return {"inventory": stacks, "currentItemIndex": int(self._level.player.slot)}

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
            **dict(zip(("XPos", "YPos", "ZPos"), self._client.server_place, strict=True)),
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


def _is_seen(entity: dict[str, Any], player: dict[str, Any], reach: Range) -> bool:
    dx, dy, dz = (math.fabs(entity[axis] - player[axis]) for axis in "xyz")
    return dx < reach.x and dy < reach.y and dz < reach.z and max(dx, dz) <= TRACKED_BLOCKS


def _entity(key: str, thing: LevelEntity) -> dict[str, Any]:
    (x, y, z), (motion_x, motion_y, motion_z) = thing.place, thing.motion
    pose = {"x": x, "y": y, "z": z, "yaw": thing.yaw, "pitch": 0.0}
    motion = {"motionX": motion_x, "motionY": motion_y, "motionZ": motion_z}
    state = {"quantity": 1} if thing.life is None else {"life": thing.life}
    return {"id": key, "name": thing.name, **pose, **motion, **state}
