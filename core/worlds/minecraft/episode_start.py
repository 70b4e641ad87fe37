"""Brings a running mission to the start of a fight, checks it, and repairs what is wrong."""

import math
from collections import Counter
from collections.abc import Awaitable, Callable

from core import rules
from core.experiment.places import Pose, Spawn
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.observation import Entity, Observation
from core.worlds.minecraft.setup_commands import SetupCommands

ATTEMPTS = 3
PATIENCE = 60  # observations that one step of an attempt may take
CHARGE_TICKS = 13  # a new sword starts uncharged
PLAYER_TOLERANCE = 0.25  # blocks
MOB_TOLERANCE = 2.0  # they walk while we look
YAW_TOLERANCE = 1.0  # degrees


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
        self.delay: int | None = None  # ticks from an observation to its answer's effect

    async def prepare(self, start: Pose, mobs: list[Spawn]) -> tuple[Observation, list[str]]:
        """Returns the fight's first observation and its mobs' ids."""
        for _ in range(ATTEMPTS):
            try:
                return await self._attempt(start, mobs)
            except _NotReady as problem:
                cause = str(problem)
        raise Fault(f"the start was wrong {ATTEMPTS} times: {cause}")

    async def _attempt(self, start: Pose, mobs: list[Spawn]) -> tuple[Observation, list[str]]:
        first, own = await self._wait(lambda seen, own: "")
        leftovers = self._setup.kinds | {mob.name for mob in first.hostiles()}
        self._send([*self._setup.rules_and_gear, *self._setup.clear(leftovers), "turn 1"])
        sent_at = self._seen
        await self._wait(lambda _, now: "the player does not turn" if now.yaw == own.yaw else "")
        self.delay = self._seen - sent_at

        self._send(self._setup.place_player(start))
        charged_at = self._seen + CHARGE_TICKS
        await self._wait(
            lambda seen, own: (
                _player_problem(own, start, self._setup.floor_y)
                or ("a mob is left over" if seen.hostiles() else "")
                or ("the sword is not charged" if self._seen < charged_at else "")
            )
        )
        self._send(self._setup.summon(mobs))
        ready, own = await self._wait(lambda seen, own: self._mob_problem(seen.hostiles(), mobs))
        if not _is(own.life, rules.PLAYER_HEALTH):
            raise _NotReady("the player was hurt before the start")
        return ready, [mob.id for mob in ready.hostiles()]

    async def _wait(
        self, problem_in: Callable[[Observation, Entity], str]
    ) -> tuple[Observation, Entity]:
        """Until the newest observation shows no problem."""
        deadline, problem = self._seen + PATIENCE, "the player is missing from the observations"
        while self._seen < deadline:
            observations = await self._look()
            self._seen += len(observations)
            newest = observations[-1]
            if newest and (own := newest.player(self._name)):
                problem = problem_in(newest, own)
                if not problem:
                    return newest, own
        raise _NotReady(problem)

    def _mob_problem(self, seen: list[Entity], wanted: list[Spawn]) -> str:
        if len(seen) > len(wanted):  # waiting would only let them at the player
            raise _NotReady(f"there are {len(seen)} mobs, not {len(wanted)}")
        if Counter(mob.name for mob in seen) != Counter(mob.kind for mob in wanted):
            return (
                f"there are {len(seen)} mobs, not {len(wanted)} (a saved world must allow cheats)"
            )
        health = self._setup.mob_health
        for mob in seen:
            if (self._setup.sets_health or mob.name == "Zombie") and not _is(mob.life, health):
                return f"a mob has {mob.life:g} health, not {health:g}"
            if min(math.dist((mob.x, mob.z), spawn.pose[:2]) for spawn in wanted) > MOB_TOLERANCE:
                return "a mob is in the wrong place"
        return ""


def _is(life: float | None, health: float) -> bool:
    return math.isclose(life or 0.0, health, rel_tol=1e-4)


def _player_problem(own: Entity, start: Pose, floor_y: float | None) -> str:
    if not _is(own.life, rules.PLAYER_HEALTH):
        return f"the player has {own.life:g} health"
    if math.dist((own.x, own.z), start[:2]) > PLAYER_TOLERANCE:
        return "the player is in the wrong place"
    if floor_y is not None and abs(own.y - floor_y) > PLAYER_TOLERANCE:
        return "the player is not on the floor"
    if abs(math.remainder(own.yaw - start.yaw, 360)) > YAW_TOLERANCE:
        return "the player faces the wrong way"
    return ""
