"""Brings a running mission to the start of a fight, checks it, and repairs what is wrong."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable

from core import rules
from core.experiment.places import Spawn
from core.kinds.items import item_kind
from core.kinds.mobs import HOSTILE
from core.worlds.minecraft.faults import Paused, WrongStart
from core.worlds.minecraft.mission_xml import LEAST_Y_RANGE
from core.worlds.minecraft.observation import Entity, Observation
from core.worlds.minecraft.setup_commands import SetupCommands

ATTEMPTS = 3
PATIENCE = 60  # observations that one step of an attempt may take
PLAYER_TOLERANCE = 0.25  # blocks
MOB_TOLERANCE = 2.0  # they walk while we look
YAW_TOLERANCE = 1.0  # degrees
HEALTH_TOLERANCE = 2.0  # where the sun or a block may already have hurt a mob
# The other things that a mission can draw explode, land or drop off their wall at once.
LASTING_PROPS = ("Minecart", "Boat", "ArmorStand", "EnderCrystal")

Roster = dict[int, Spawn]  # the mobs of an episode, by column


class _NotReady(Exception):
    """Another attempt may repair it."""


class EpisodeStart:
    def __init__(
        self,
        setup: SetupCommands,
        name: str,
        send: Callable[[list[str]], None],
        look: Callable[[], Awaitable[list[Observation | None]]],
    ) -> None:
        self._setup, self._name, self._send, self._look = setup, name, send, look
        self._seen = 0
        self._batch: list[Observation | None] = []  # what the last look brought
        self._chat: set[str] = set()
        # Spawners go on while we look, so their kinds can be too many.
        self._kinds = HOSTILE | {kind.name for kind in setup.fight.kinds}
        self._counted_kinds = self._kinds - setup.spawned_kinds
        self.delay = 0  # ticks from an observation to its answer's effect

    async def prepare(self, start: Spawn, mobs: Roster) -> tuple[Observation, dict[str, int]]:
        """Returns the fight's first observation, and the column of each mob by its id."""
        for _ in range(ATTEMPTS):
            try:
                return await self._attempt(start, mobs)
            except _NotReady as problem:
                cause = str(problem)
        raise WrongStart(f"the start was wrong {ATTEMPTS} times: {cause}")

    async def _attempt(self, start: Spawn, mobs: Roster) -> tuple[Observation, dict[str, int]]:
        setup, fight = self._setup, self._setup.fight
        first, _ = await self._wait(lambda seen, own: "")
        self._chat.clear()
        self._send([*setup.rules_and_gear, *setup.clear(self._leftovers(first))])
        settled, own = await self._wait(
            lambda seen, own: self._rule_problem() or self._gear_problem(seen)
        )
        # A new weapon starts uncharged.
        charged_at = self._seen + math.ceil(item_kind(fight.gear.weapon).charge_ticks)
        await self._measure_delay(own.yaw)

        # Until the rules were in force, more mobs could spawn by themselves.
        late = {mob.name for mob in settled.living(HOSTILE)}
        self._send([*setup.clear(late), *setup.place_player(start)])
        await self._wait(
            lambda seen, own: (
                # The floor is known only where the terrain is understood.
                _player_problem(own, start, knows_floor=not fight.unsimulated)
                or ("a mob is left over" if seen.living(self._counted_kinds) else "")
                or ("the weapon is not charged" if self._seen < charged_at else "")
            )
        )
        self._send(self._setup.clear(self._setup.spawned_kinds) + self._setup.summon(mobs))
        ready, own = await self._wait(
            lambda seen, own: self._prop_problem(seen, own) or self._mob_problem(seen, mobs)
        )
        if not _is(own.life, rules.PLAYER_HEALTH):
            raise _NotReady("the player was hurt before the start")
        matched = _matched(ready.living(self._kinds), mobs)
        return ready, {mob.id: column for column, mob in matched.items()}

    def _leftovers(self, observation: Observation) -> set[str]:
        arrows = {"Arrow"} if self._setup.fight.arrow_columns else set()
        return self._setup.kinds | arrows | {mob.name for mob in observation.living(HOSTILE)}

    async def _measure_delay(self, yaw: float) -> None:
        """While the game has nothing else to do. Several observations may come at once."""

        def has_turned(observation: Observation | None) -> bool:
            own = observation and observation.player(self._name)
            return own is not None and own.yaw != yaw

        sent_at = self._seen
        self._send(["turn 1"])
        await self._wait(lambda seen, own: "" if has_turned(seen) else "the player does not turn")
        later = len(self._batch) - 1 - list(map(has_turned, self._batch)).index(True)
        self.delay = self._seen - later - sent_at

    async def _wait(
        self, problem_in: Callable[[Observation, Entity], str]
    ) -> tuple[Observation, Entity]:
        """Until the newest observation shows no problem."""
        deadline, problem = self._seen + PATIENCE, "the player is missing from the observations"
        times = set[int | None]()
        while self._seen < deadline:
            self._batch = await self._look()
            self._seen += len(self._batch)
            for each in filter(None, self._batch):
                self._chat.update(each.chat)
                times.add(each.total_time)
            newest = self._batch[-1]
            own = newest and newest.player(self._name)
            if newest and own and not (problem := problem_in(newest, own)):
                return newest, own
        if len(times - {None}) == 1:
            raise Paused
        raise _NotReady(problem)

    def _rule_problem(self) -> str:
        for name, value in self._setup.game_rules.items():
            if f"{name} = {value}" not in self._chat:
                return f"the rule {name} is not {value} (a saved world must allow cheats)"
        return ""

    def _gear_problem(self, observation: Observation) -> str:
        stacks = observation.inventory
        if stacks is None or observation.slot_in_hand != 0:
            return "the first slot is not in hand"
        own = {each.index: each for each in stacks if each.inventory.lower() == "inventory"}
        for slot, (item, count) in self._setup.items.items():
            held = (own[slot].type, own[slot].quantity) if slot in own else ("air", 1)
            if held != (item, count):
                return f"slot {slot} holds {held[1]} {held[0]}, not {count} {item}"
        return ""

    def _prop_problem(self, observation: Observation, own: Entity) -> str:
        fight, seen = self._setup.fight, {each.name for each in observation.entities or ()}
        for kind, pose, y in fight.props:
            is_in_view = fight.start_area.holds(pose) and abs(y - own.y) < LEAST_Y_RANGE
            if kind.startswith(LASTING_PROPS) and is_in_view and kind not in seen:
                return f"the {kind} is missing"
        return ""

    def _mob_problem(self, observation: Observation, wanted: Roster) -> str:
        seen = observation.living(self._kinds)
        found = Counter(mob.name for mob in seen)
        expected = Counter(mob.kind for mob in wanted.values())
        miscount = f"there are {len(seen)} mobs, not {len(wanted)}"
        if expected - found:
            return f"{miscount} (a saved world must allow cheats)"
        if (found - expected).keys() & self._counted_kinds:
            raise _NotReady(miscount)  # waiting would only let them at the player
        tolerance = 0.0 if self._setup.fight.is_closed else HEALTH_TOLERANCE
        for column, mob in _matched(seen, wanted).items():
            spawn = wanted[column]
            health = self._setup.health_of(column, spawn.kind)
            if (
                health
                and not _is(mob.life, health)
                and not 0 < health - (mob.life or 0) <= tolerance
            ):
                return f"a mob has {mob.life:g} health, not {health:g}"
            if math.dist((mob.x, mob.z), spawn.pose[:2]) > MOB_TOLERANCE:
                return "a mob is in the wrong place"
        return ""


def _matched(seen: list[Entity], wanted: Roster) -> dict[int, Entity]:
    """For each that is wanted, the nearest of its kind that no earlier one has taken."""
    free, matched = list(seen), {}
    for column, spawn in wanted.items():
        distances = [
            math.dist((mob.x, mob.z), spawn.pose[:2]) if mob.name == spawn.kind else math.inf
            for mob in free
        ]
        matched[column] = free.pop(distances.index(min(distances)))
    return matched


def _is(life: float | None, health: float) -> bool:
    return math.isclose(life or 0.0, health, rel_tol=1e-4)


def _player_problem(own: Entity, start: Spawn, knows_floor: bool) -> str:
    if not _is(own.life, rules.PLAYER_HEALTH):
        return f"the player has {own.life:g} health"
    if math.dist((own.x, own.z), start.pose[:2]) > PLAYER_TOLERANCE:
        return "the player is in the wrong place"
    if knows_floor and abs(own.y - start.y) > PLAYER_TOLERANCE:
        return "the player is not on the floor"
    if abs(math.remainder(own.yaw - start.pose.yaw, 360)) > YAW_TOLERANCE:
        return "the player faces the wrong way"
    return ""
