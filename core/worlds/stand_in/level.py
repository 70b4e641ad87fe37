"""The stand-in's world. As in the game, mobs, rules and statistics outlive a mission."""

import math
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from core import rules
from core.experiment.fight import Fight, resolve_fight
from core.experiment.gear import Gear
from core.experiment.mission import Mission
from core.experiment.places import Pose, Spawn
from core.experiment.roster import MobPlan
from core.experiment.settings import MOST_MOBS, ArenaSettings, DelaySettings, Settings
from core.kinds.items import HOTBAR_SLOTS
from core.kinds.mobs import HOSTILE, MOB_KINDS, MOB_NAMES
from core.worlds.geometry import Vector
from core.worlds.simulator.state import NOBODY, PLAYER, Cause
from core.worlds.simulator.tick import summon, tick_each
from core.worlds.simulator.world import Simulator
from core.worlds.stand_in.inventory import Inventory, Item

ARCHERS = 40  # for whose arrows there are columns
STUCK_TICKS = 1200  # for which an arrow stays
_GAME_RULES = dict.fromkeys(
    [
        "doFireTick",
        "doMobLoot",
        "doMobSpawning",
        "keepInventory",
        "mobGriefing",
        "naturalRegeneration",
        "sendCommandFeedback",
    ],
    "true",
)
_ARENA = np.zeros(1, np.int64)
# The sockets supply the delay, and the mission's own handlers end it.
_SETTINGS = Settings(delay=DelaySettings(commands=1), arena=ArenaSettings(start_distance=0))


@dataclass
class LevelEntity:
    """A creature, an arrow or a drop. One that has no column in the simulator stands still."""

    name: str
    place: Vector  # as the game counts it
    yaw: float = 0.0
    life: float | None = None
    motion: Vector = (0.0, 0.0, 0.0)
    column: int | None = None
    expires: float = np.inf  # the tick


@dataclass
class Statistics:
    """Over the world's whole life, as the game keeps them."""

    ticks: int = 0
    kills: int = 0
    damage_dealt: float = 0.0  # to the targets of blows; not by sweeps or arrows
    damage_taken: float = 0.0


class Level:
    def __init__(
        self, mission: Mission, seed: int, before: Level | None, is_redrawn: bool = True
    ) -> None:
        self.fight: Fight = before.fight if before and not is_redrawn else _open_fight(mission)
        self.simulator = _empty_simulator(self.fight, seed)
        state, snapshots = self.simulator.state, self.simulator.snapshots
        self.config, self.player, self.score = (
            state.config[0],
            state.players[0],
            snapshots.players[0],
        )
        self.bodies, self.mobs, self.body = state.bodies[0], state.mobs[0], state.bodies[0][PLAYER]
        self.controls, self.seen = self.simulator.controls[0], snapshots.mobs[0]
        self.floor_y = int(self.config.floor_y)

        self.inventory = Inventory(self.config, self.player, self.body)
        for stack in mission.inventory:
            self.inventory.put(stack.slot, Item(stack.item, stack.quantity))
        if before and before.body.health > 0:
            self.player.slot, self.body.poison_ticks = before.player.slot, before.body.poison_ticks
            self.body.is_afflicted = self.body.poison_ticks > 0
        self.game_rules: dict[str, str] = before.game_rules if before else dict(_GAME_RULES)
        self.is_spoilt: bool = bool(before and before.is_spoilt)  # no mob can be summoned
        self.chat: list[str] = []  # not yet observed
        self.things: dict[str, LevelEntity] = {}
        self.is_peaceful: bool = bool(before and before.is_peaceful)
        self.config.difficulty = before.config.difficulty if before else rules.NORMAL
        self._dealt_by_blows = 0.0
        self._earlier: Statistics = before.statistics() if before else Statistics()

    def statistics(self) -> Statistics:
        earlier, score = self._earlier, self.score
        return Statistics(
            earlier.ticks + int(score.tick),
            earlier.kills + int(score.kills),
            earlier.damage_dealt + self._dealt_by_blows,
            earlier.damage_taken + score.damage_taken,
        )

    def living(self) -> Iterator[Spawn]:
        for thing in self.things.values():
            if thing.life:
                x, y, z = thing.place
                yield Spawn(thing.name, Pose(x, z, thing.yaw), y)

    def move_player(self, x: float, y: float, z: float) -> None:
        body = self.body
        body.x, body.y, body.z, body.level = x, y - self.floor_y, z, math.floor(y - self.floor_y)
        body.vx = body.vz = body.fall_distance = 0.0

    def add(self, spawn: Spawn, has_bow: bool = False) -> None:
        name, (x, z, yaw), y = spawn
        kind = MOB_KINDS.get(name)
        thing = LevelEntity(name, (x, y, z), yaw, kind.health if kind else None)
        if name == "ArmorStand":  # which the game counts among the living
            thing.life = rules.PLAYER_HEALTH
        free = np.flatnonzero(~self.seen["present"][:MOST_MOBS])
        if (name in HOSTILE and self.is_peaceful) or not len(free):
            return
        if kind and kind.simulated:
            thing.column, place = int(free[0]), (float(x), float(y - self.floor_y), float(z))
            world, number = self.simulator, MOB_NAMES.index(name)
            summon(world.state, world.snapshots, thing.column, number, place, float(yaw))
            self.mobs[thing.column].has_bow = has_bow and kind.uses_bow
        self.put(thing)

    def put(self, thing: LevelEntity) -> None:
        self.things[str(uuid.uuid4())] = thing

    def kill(self, key: str, leave_corpse: bool = True) -> None:
        column = self.things[key].column
        if column is not None and column < len(self.mobs) and self.bodies[column].health > 0:
            self.bodies[column].health = 0.0
            self.mobs[column].corpse_ticks *= leave_corpse
        if column is None or not leave_corpse:
            del self.things[key]

    def tick(self) -> None:
        if self.body.health <= 0:
            self.simulator.controls[:] = 0
        self.config.regeneration = self.game_rules["naturalRegeneration"] == "true"
        target = self.bodies[self.player.clicked] if self.player.clicked != NOBODY else None
        if target is not None:
            self.inventory.wear_weapon()
            self._dealt_by_blows -= target.losses[Cause.BLOW]
        simulator, health = self.simulator, self.bodies["health"].sum()
        tick_each(simulator.state, simulator.snapshots, simulator.controls, _ARENA)
        if target is not None:
            self._dealt_by_blows += target.losses[Cause.BLOW]
        self.controls.attack = self.controls.set_yaw = False

        has_hit = self.bodies["health"].sum() < health
        for key, thing in list(self.things.items()):
            if thing.column is not None:
                self._follow(key, thing, thing.column, has_hit)
            elif thing.expires <= self.score.tick:
                del self.things[key]
        # Spawners and bows make things of their own.
        known = {thing.column for thing in self.things.values()}
        for column in np.flatnonzero(self.seen["present"]).tolist():
            if column not in known and (column >= len(self.mobs) or self.seen[column].health > 0):
                self.put(thing := LevelEntity(MOB_NAMES[self.seen[column].kind], (0, 0, 0)))
                thing.column = column
                self._follow("", thing, column, False)

    def _follow(self, key: str, thing: LevelEntity, column: int, has_hit: bool) -> None:
        view = self.seen[column]
        thing.place, thing.yaw = (view.x, view.y + self.floor_y, view.z), view.yaw
        if column < len(self.mobs):
            thing.life = view.health
            if not view.present:
                del self.things[key]
                if self.game_rules["doMobLoot"] == "true":
                    self.put(LevelEntity("rotten_flesh", thing.place))
            return
        arrow = self.simulator.state.arrows[0][column - len(self.mobs)]
        thing.place = (arrow.x, arrow.y + self.floor_y, arrow.z)
        if view.present:
            thing.motion = (arrow.vx, arrow.vy, arrow.vz)
        elif has_hit:
            del self.things[key]
        else:  # it is stuck, and as in the game still reports its motion
            thing.column, thing.expires = None, self.score.tick + STUCK_TICKS


def _open_fight(mission: Mission) -> Fight:
    """With the mission's terrain, room for every mob that may be summoned, and no end."""
    fight = resolve_fight(mission, _SETTINGS)
    plans = (MobPlan((kind,), fight.player_start) for kind in ("Skeleton", "Villager"))
    archer, villager = (plan._replace(has_bow=True) for plan in plans)
    return replace(
        fight,
        mobs=(archer,) * ARCHERS + (villager,) * (MOST_MOBS - ARCHERS),
        gear=Gear(("bow",) * HOTBAR_SLOTS, False, 1, fight.gear.armour),
        time_limit_ms=2**50,
        unsimulated=(),
    )


def _empty_simulator(fight: Fight, seed: int) -> Simulator:
    simulator = Simulator(fight, _SETTINGS, 1)
    simulator.begin(_ARENA, np.array([seed]))
    seen = simulator.snapshots.mobs
    simulator.state.bodies["health"][:, :PLAYER] = seen["health"] = seen["present"] = 0
    simulator.state.spawners["bystander"] = False
    return simulator
