"""The stand-in's world. As in the game, mobs, rules and statistics outlive a mission."""

import uuid
from dataclasses import dataclass, replace

import numpy as np

from core import rules
from core.experiment.creatures import HOSTILE
from core.experiment.fight import resolve_fight
from core.experiment.mission import Mission
from core.experiment.places import Pose
from core.experiment.settings import ArenaSettings, DelaySettings, Settings
from core.worlds.contract import MobView
from core.worlds.simulator import tick
from core.worlds.simulator.world import Simulator

CAPACITY = 250  # mobs, corpses included
_ARENA = np.zeros(1, np.int64)
# The sockets supply the delay, and the mission's own handlers end it.
_SETTINGS = Settings(delay=DelaySettings(commands=1), arena=ArenaSettings(start_distance=0))


@dataclass
class LevelEntity:
    """A creature or a drop. Hostile mobs have a column in the simulator, and act as zombies."""

    name: str
    pose: Pose
    life: float | None = None
    column: int | None = None


@dataclass
class Statistics:
    """Over the world's whole life, as the game keeps them."""

    ticks: int = 0
    kills: int = 0
    damage_dealt: float = 0.0
    damage_taken: float = 0.0


class Level:
    def __init__(self, mission: Mission, seed: int, before: "Level | None") -> None:
        fight = resolve_fight(mission, _SETTINGS)
        start = fight.player_start or Pose(0.5, 0.5)
        fight = replace(fight, mobs=("Zombie",) * CAPACITY, mob_starts=(start,) * CAPACITY)
        fight = replace(fight, unsimulated=(), time_limit_ms=2**50)
        self.simulator = Simulator(fight, _SETTINGS, 1)
        self.simulator.begin(_ARENA, np.array([seed]))
        state = self.simulator.state
        self.setup, self.player, self.zombies = state.setup[0], state.players[0], state.zombies[0]
        self.controls, self.seen = self.simulator.controls[0], self.simulator.snapshots.mobs[0]
        self.zombies["health"] = self.seen["health"] = self.seen["present"] = 0

        self.floor_y = mission.floor_y
        self.pitch = 0.0
        self.armour = {item.partition("_")[2]: item for item in mission.armour}
        self.things: dict[str, LevelEntity] = {}
        self.difficulty: str = before.difficulty if before else "normal"
        self.drops_loot: bool = before.drops_loot if before else True
        self.setup.regeneration = before.setup.regeneration if before else True
        self._earlier: Statistics = before.statistics() if before else Statistics()
        self.mob_damage, self.most_mob_health = rules.ZOMBIE_DAMAGE, rules.ZOMBIE_HEALTH

    def statistics(self) -> Statistics:
        earlier, player = self._earlier, self.player
        return Statistics(
            earlier.ticks + int(self.simulator.state.arenas[0].tick),
            earlier.kills + int(player.kills),
            earlier.damage_dealt + player.damage_dealt,
            earlier.damage_taken + player.damage_taken,
        )

    def view_of(self, thing: LevelEntity) -> MobView | None:
        return None if thing.column is None else self.seen[thing.column]

    def living(self) -> list[tuple[str, Pose]]:
        views = [(thing, self.view_of(thing)) for thing in self.things.values()]
        return [
            (thing.name, thing.pose if view is None else Pose(view.x, view.z, view.yaw))
            for thing, view in views
            if (thing.life if view is None else view.health)
        ]

    def add(self, name: str, pose: Pose, life: float | None = rules.ZOMBIE_HEALTH) -> None:
        thing = LevelEntity(name, pose, life)
        if name in HOSTILE and life:
            free = np.flatnonzero(~self.seen["present"])
            if self.difficulty == "peaceful" or not len(free):
                return
            thing.column = int(free[0])
            state, snapshots = self.simulator.state, self.simulator.snapshots
            tick.spawn(state, snapshots, 0, thing.column, np.array(pose, np.float64))
        self.things[str(uuid.uuid4())] = thing

    def kill(self, key: str, leave_corpse: bool = True) -> None:
        column = self.things[key].column
        if column is not None and self.zombies[column].health > 0:
            self.zombies[column].health = 0.0
            self.zombies[column].corpse_ticks = rules.CORPSE_TICKS * leave_corpse
        if column is None or not leave_corpse:
            del self.things[key]

    def tick(self) -> None:
        if self.difficulty != "peaceful":
            self.setup.mob_damage = rules.damage_at_difficulty(self.mob_damage, self.difficulty)
        if self.player.health <= 0:
            self.controls.move = self.controls.strafe = self.controls.turn = 0.0
            self.controls.attack = False
        simulator = self.simulator
        tick.tick_each(simulator.state, simulator.snapshots, simulator.controls, _ARENA)
        self.controls.attack = self.controls.set_yaw = False

        for key, thing in list(self.things.items()):
            view = self.view_of(thing)
            if view is not None and not view.present:
                del self.things[key]
                if self.drops_loot:
                    self.add("rotten_flesh", Pose(view.x, view.z), life=None)
