"""Follows one fight through its observations: its Snapshot, its score, its end, and any fault."""

import math
from collections import deque

import numpy as np

from core.experiment.experiment import Experiment
from core.kinds.mobs import HOSTILE, MOB_NAMES, MOBS
from core.records import Table, dtype_of
from core.worlds.cells import cell_grid
from core.worlds.contract import Controls, MobView, PlayerView, Snapshots
from core.worlds.minecraft.arrow_tracker import ArrowTracker
from core.worlds.minecraft.faults import Fault, Paused
from core.worlds.minecraft.observation import Entity, Observation
from core.worlds.minecraft.wounds import Wound, WoundJudge
from core.worlds.referee import Referee, begin_judging, credit, judge_snapshot

MOST_UNSEEN = 20  # observations in a row without the player or a living mob
LONGEST_SKIP = 40  # ticks; in a longer gap a whole exchange of blows could hide
LONGEST_STANDSTILL = 20  # observations with one time; the client sends them even while paused
SERVER_LAG = 15  # observations by which the server's place of the player may be behind
SERVER_TOLERANCE = 1.0  # blocks
_KIND_NUMBERS = {name: number for number, name in enumerate(MOB_NAMES)}
_HEALTH = list(dtype_of(MobView).names or ()).index("health")


class FightTracker:
    """Its Snapshot is of one arena. `columns` are those of the start's mobs, by their ids."""

    def __init__(
        self, experiment: Experiment, name: str, columns: dict[str, int], scale: int
    ) -> None:
        self._fight = fight = experiment.fight
        self._name, self._scale = name, scale
        self._heals = experiment.settings.player.regeneration
        self._columns = dict(columns)
        self._spawned_kinds = {spawner.kind for spawner in fight.spawners}
        self.snapshot = Snapshots.blank(1, fight.columns)
        self.player: PlayerView = self.snapshot.players[0]
        self._mobs: Table[MobView] = self.snapshot.mobs[0][: fight.mob_columns]
        self._mobs["bystander"][len(fight.opponents) :] = True
        self._arrows = ArrowTracker(self.snapshot.mobs[0][fight.mob_columns :], fight.floor_y)
        self._wounds = WoundJudge(experiment, scale)
        self._referee, self._grid = Referee.of(fight, 1), cell_grid(fight.terrain, fight.floor_y)
        begin_judging(self._referee, self.player, 0)
        self._seen = self._judged_at = 0
        self._last_seen = dict.fromkeys([name, *columns], 0)
        self._first_time: int | None = None
        self._first_damage: int | None = None
        self._is_decided = False
        self._last_time, self._standstill = -1, 0
        self._path: deque[tuple[float, float]] = deque(maxlen=SERVER_LAG)

    def note(self, controls: Controls) -> None:
        """What has been sent in answer to the newest observation."""
        self._wounds.note(controls, self._seen)

    def observe(self, observation: Observation | None) -> bool:
        """Take in the next observation, if readable. Tells whether the Snapshot is now newer."""
        self._seen += 1
        own = observation and observation.player(self._name)
        if observation and own:
            if not self._is_decided:
                self._keep_time(observation)
                self._follow_player(own, observation)
                self._check_server_place(own, observation)
                self._follow_mobs(observation.entities or [])
            for wound in self._wounds.confirmed(self._seen, observation.damage_dealt):
                credit(self._referee.terms[0], self.player, *wound)
            # The end waits until it is known who dealt the last blows. Nothing later counts.
            self._is_decided = self._wounds.is_in_doubt and self._is_over()
            if self._seen > 1 and not self._is_decided:
                self._judge()
        for who, at in self._last_seen.items():
            if self._seen - at > MOST_UNSEEN:
                what = "the player" if who == self._name else "a living mob"
                raise Fault(f"{what} is missing from the observations")
        return bool(own)

    def _is_over(self) -> bool:
        is_anyone_left = (self._mobs["health"] * ~self._mobs["bystander"]).any()
        is_won = self._referee.terms[0].wins_by_kills and not is_anyone_left
        return bool(is_won or self.player.health <= 0)

    def note_death(self) -> None:
        """The mission ended in the player's death before an observation showed it."""
        self.player.damage_taken += self.player.health
        self.player.health = 0.0
        self._judge()

    def _judge(self) -> None:
        ticks, self._judged_at = self.player.tick - self._judged_at, self.player.tick
        judge_snapshot(self._referee, self._grid, self.snapshot, ticks)

    def _keep_time(self, observation: Observation) -> None:
        """The server's clock may repeat or skip a tick. Without it, each observation is one."""
        counted = self.player.tick + (self._seen > 1)
        if observation.total_time is None:
            self.player.tick = counted
            return
        self._standstill = self._standstill + 1 if observation.total_time == self._last_time else 0
        self._last_time = observation.total_time
        if self._standstill >= LONGEST_STANDSTILL:
            raise Paused
        if self._first_time is None:
            self._first_time = observation.total_time - counted
        tick = observation.total_time - self._first_time
        if abs(tick - self.player.tick) > LONGEST_SKIP:
            raise Fault(f"the game's clock jumped by {tick - self.player.tick} ticks")
        self.player.tick = max(tick, self.player.tick)

    def _follow_player(self, own: Entity, observation: Observation) -> None:
        player, health = self.player, max(0.0, own.life or 0.0)
        self._last_seen[self._name] = self._seen
        player.x, player.y, player.z, player.yaw = self._pose(own)
        player.damage_taken += max(0.0, player.health - health)
        player.health, player.pitch = health, own.pitch
        # Healing can hide part of a wound, which the server's rounded statistic still counts.
        if self._heals and health > 0 and observation.damage_taken is not None:
            if self._first_damage is None:
                self._first_damage = observation.damage_taken
            counted = (observation.damage_taken - self._first_damage) / 10
            player.damage_taken = max(player.damage_taken, counted)

    def _check_server_place(self, own: Entity, observation: Observation) -> None:
        """Mobs strike where the server has the player, which a teleport can hold fast."""
        self._path.append((own.x, own.z))
        if observation.x is None or observation.z is None or self._standstill:
            return
        server = (observation.x, observation.z)
        if not any(math.dist(server, each) <= SERVER_TOLERANCE for each in reversed(self._path)):
            raise Fault("the server has the player in another place than the client has")

    def _follow_mobs(self, entities: list[Entity]) -> None:
        living = {entity.id: entity for entity in entities if entity.life is not None}
        blasts = self._drop_the_departed(living)
        for entity in living.values():
            if entity.id not in self._columns and entity.life:
                self._admit(entity)
        if self._fight.arrow_columns:
            arrows = [entity for entity in entities if entity.name == "Arrow"]
            self._arrows.follow(arrows, self.player, self._wounds.has_just_shot(self._seen))

        followed = [
            (self._columns[key], each) for key, each in living.items() if key in self._columns
        ]
        # Whole rows are read and written, as each field of a record takes microseconds.
        rows = np.asarray(self._mobs).tolist()
        healths = [self._health_of(*each) for each in followed]
        wounds = [
            Wound(self._mobs[column], rows[column][_HEALTH] - health, health == 0)
            for (column, _), health in zip(followed, healths, strict=True)
            if health < rows[column][_HEALTH]
        ]
        if wounds:
            self._credit(wounds, blasts)
        for (column, entity), health in zip(followed, healths, strict=True):
            *_, is_bystander, kind, pitch = rows[column]
            kind = _KIND_NUMBERS.get(entity.name, kind)
            self._mobs[column] = (*self._pose(entity), health, True, is_bystander, kind, pitch)
            if health > 0:
                self._last_seen[entity.id] = self._seen
            else:
                self._last_seen.pop(entity.id, None)

    def _health_of(self, column: int, entity: Entity) -> float:
        scale = self._scale if column < len(self._fight.opponents) else 1
        return max(0.0, entity.life or 0.0) * scale

    def _drop_the_departed(self, living: dict[str, Entity]) -> list[MobView]:
        """Corpses, spawners' mobs and creepers may go. Returns those that have blown up."""
        blasts = []
        for key in self._columns.keys() - living.keys():
            column = self._columns[key]
            mob = self._mobs[column]
            explodes = mob.health > 0 and MOBS[mob.kind].explodes
            if explodes:
                blasts.append(mob)
            if explodes or column >= len(self._fight.mobs) or (mob.present and mob.health == 0):
                mob.health, mob.present = 0.0, False
                del self._columns[key]
                self._last_seen.pop(key, None)
        return blasts

    def _admit(self, entity: Entity) -> None:
        """A mob that was not there at the start."""
        if entity.name in self._spawned_kinds:
            spawned = range(len(self._fight.mobs), self._fight.mob_columns)
            if free := sorted({*spawned} - {*self._columns.values()}):
                self._columns[entity.id] = free[0]
                self._mobs[free[0]].bystander = self._fight.spares(entity.name)
        elif entity.name in HOSTILE and not self._fight.unsimulated:
            raise Fault("another mob joined the fight")

    def _credit(self, wounds: list[Wound], blasts: list[MobView]) -> None:
        own = self._wounds.by_player(self._seen, self.player, wounds, self._arrows.flights, blasts)
        if self._fight.is_closed and not own:
            raise Fault("a mob was hurt, but not by the player")
        for wound in own:
            credit(self._referee.terms[0], self.player, *wound)

    def _pose(self, entity: Entity) -> tuple[float, float, float, float]:
        return entity.x, entity.y - self._fight.floor_y, entity.z, entity.yaw
