"""Follows one fight through its observations: its Snapshot, its score, its end, and any fault."""

import math

from core.experiment.experiment import Experiment
from core.records import Table
from core.worlds.contract import MobView, PlayerView, Snapshots, Status, View
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.observation import Entity, Observation

MOST_UNSEEN = 20  # observations in a row without the player or a living mob
SWING_CREDIT = 30  # observations after a swing within which a mob's wound is the player's doing
# Where sun or lava may hurt mobs too, the wound must follow sooner, and be within this many blocks.
CLOSE_SWING_CREDIT, CLOSE_DISTANCE = 6, 5.0
LONGEST_SKIP = 40  # ticks; in a longer gap a whole exchange of blows could hide


class FightTracker:
    """Its Snapshot is of one arena. `mob_ids` gives the mobs their columns."""

    def __init__(self, experiment: Experiment, name: str, mob_ids: list[str], scale: int) -> None:
        self._fight, self._name, self._scale = experiment.fight, name, scale
        self._heals = experiment.settings.player.regeneration
        self._strict = experiment.fight.is_closed
        self._columns = {mob_id: column for column, mob_id in enumerate(mob_ids)}
        self.snapshot = Snapshots.blank(1, len(mob_ids))
        self.player: PlayerView = self.snapshot.players[0]
        self._mobs: Table[MobView] = self.snapshot.mobs[0]
        self._seen = 0
        self._last_seen = dict.fromkeys([name, *mob_ids], 0)
        self._creepers: set[str] = set()
        self._swung_at = -SWING_CREDIT
        self._first_time: int | None = None
        self._first_damage: int | None = None

    def note_swing(self) -> None:
        self._swung_at = self._seen

    def observe(self, observation: Observation | None) -> bool:
        """Take in the next observation, if readable. Tells whether the Snapshot is now newer."""
        self._seen += 1
        own = observation and observation.player(self._name)
        if observation and own:
            self._keep_time(observation)
            self._follow_player(own, observation)
            self._follow_mobs(observation)
            self._judge()
        for who in [who for who, at in self._last_seen.items() if self._seen - at > MOST_UNSEEN]:
            if who not in self._creepers:
                what = "the player" if who == self._name else "a living mob"
                raise Fault(f"{what} is missing from the observations")
            self._mobs[self._columns[who]].health = 0.0  # it has blown up, and left no corpse
            del self._last_seen[who]
        return bool(own)

    def note_death(self) -> None:
        """The mission ended in the player's death before an observation showed it."""
        self.player.damage_taken += self.player.health
        self.player.health, self.player.status = 0.0, Status.DEATH

    def _keep_time(self, observation: Observation) -> None:
        """The server's clock may repeat or skip a tick. Without it, each observation is one."""
        counted = self.player.tick + (self._seen > 1)
        if observation.total_time is None:
            self.player.tick = counted
            return
        if self._first_time is None:
            self._first_time = observation.total_time - counted
        tick = observation.total_time - self._first_time
        if abs(tick - self.player.tick) > LONGEST_SKIP:
            raise Fault(f"the game's clock jumped by {tick - self.player.tick} ticks")
        self.player.tick = max(tick, self.player.tick)

    def _follow_player(self, own: Entity, observation: Observation) -> None:
        player, health = self.player, max(0.0, own.life or 0.0)
        self._last_seen[self._name] = self._seen
        self._place(player, own)
        player.damage_taken += max(0.0, player.health - health)
        player.health = health
        # Healing can hide part of a wound, which the server's rounded statistic still counts.
        if self._heals and health > 0 and observation.damage_taken is not None:
            if self._first_damage is None:
                self._first_damage = observation.damage_taken
            counted = (observation.damage_taken - self._first_damage) / 10
            player.damage_taken = max(player.damage_taken, counted)

    def _follow_mobs(self, observation: Observation) -> None:
        self._mobs["present"][self._mobs["health"] == 0] = False
        for entity in observation.entities or ():
            if entity.id in self._columns and entity.life is not None:
                self._follow_mob(entity, max(0.0, entity.life) * self._scale)
        if self._strict and any(mob.id not in self._columns for mob in observation.hostiles()):
            raise Fault("another mob joined the fight")

    def _follow_mob(self, entity: Entity, health: float) -> None:
        mob = self._mobs[self._columns[entity.id]]
        if health < mob.health:
            if self._may_have_hit(mob):
                self.player.damage_dealt += mob.health - health
                self.player.kills += health == 0
            elif self._strict:
                raise Fault("a mob was hurt, but not by the player")
        self._place(mob, entity)
        mob.health, mob.present = health, True
        if entity.name == "Creeper":
            self._creepers.add(entity.id)
        if health > 0:
            self._last_seen[entity.id] = self._seen
        else:
            self._last_seen.pop(entity.id, None)

    def _place(self, view: View, entity: Entity) -> None:
        view.x, view.z, view.yaw = entity.x, entity.z, entity.yaw
        view.y = entity.y - self._fight.floor_y

    def _may_have_hit(self, mob: MobView) -> bool:
        since_swing = self._seen - self._swung_at
        if self._strict:
            return since_swing <= SWING_CREDIT
        distance = math.hypot(mob.x - self.player.x, mob.z - self.player.z)
        return since_swing <= CLOSE_SWING_CREDIT and distance <= CLOSE_DISTANCE

    def _judge(self) -> None:
        if self.player.health == 0:
            self.player.status = Status.DEATH
        elif not self._mobs["health"].any():
            self.player.status = Status.WIN
        elif self.player.tick >= self._fight.time_limit_ticks:
            self.player.status = Status.TIMEOUT
