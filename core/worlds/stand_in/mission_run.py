"""One mission on the stand-in, tick by tick in the mod's order: play, observe, then obey."""

import asyncio
import random
import time
from collections import deque
from typing import NamedTuple

from core import rules
from core.experiment.mission import Mission
from core.experiment.places import Pose, Spawn
from core.kinds.mobs import HOSTILE
from core.worlds.simulator.state import Cause
from core.worlds.stand_in.changes import Changes
from core.worlds.stand_in.client import Client
from core.worlds.stand_in.fault_injection import FrameCorrupter, InjectedFault, frame
from core.worlds.stand_in.handlers import MissionHandlers
from core.worlds.stand_in.interpreter import obey
from core.worlds.stand_in.level import Level, LevelEntity
from core.worlds.stand_in.observer import Observer

PING = '<?xml version="1.0" encoding="UTF-8"?><ping/>'
DEATH_TICKS = 20  # from the last heartbeat to PLAYER_DIED
FAULT_TICK = 5  # after the first /summon
PAUSE_TICKS = 40
SPAWNING = (3, 30.0)  # a monster every so many ticks, this far from the player


class Crash(Exception):
    """The stand-in goes away without a word, and comes back with a new world."""


class GroundTruth(NamedTuple):
    """What really happened in a mission, to hold against what a client made of it."""

    fault: str | None
    status: str
    died: bool
    blocks_drawn: int
    mobs_left: int  # the hostile ones, or where none was summoned, all
    hurt_by: tuple[str, ...]  # the causes of the health that the player lost
    kills: int
    damage_dealt: float
    damage_taken: float


class MissionRun:
    def __init__(
        self,
        mission: Mission,
        handlers: MissionHandlers,
        level: Level,
        fault: InjectedFault | None,
        rng: random.Random,
        changes: Changes,
    ) -> None:
        self._mission, self._handlers, self._level, self._fault = mission, handlers, level, fault
        self._changes, self._corrupter = changes, FrameCorrupter(rng)
        self._client = Client(level, mission.ms_per_tick, handlers.waits_for_screen)
        self._observer = Observer(level, handlers, self._client)
        self._in_transit = deque[list[str]]([] for _ in range(changes.delay - 2))
        self._for_server: list[str] = []  # chat and teleports, which act a tick later
        self._paused_ticks = 0
        self._spoils_a_command = fault in (InjectedFault.LOST_GEAR, InjectedFault.WRONG_RULE)
        level.is_spoilt |= fault is InjectedFault.SPOILT_WORLD
        self._fight_ticks: int | None = None
        self._at_the_end: GroundTruth | None = None
        self._taken_before = 0.0  # damage before the last /summon, in starts that were given up
        self._has_hostile = self._has_had_mobs = False
        if fault is InjectedFault.WRONG_START:
            arena = mission.landscape.ground.arena
            level.body.health /= 2
            level.body.x = arena.min_x + rules.HALF_WIDTH if arena else level.body.x + 3

    def truth(self, status: str) -> GroundTruth:
        """As of the tick in which the fight was decided, if it was."""
        body, player = self._level.body, self._level.score
        causes = tuple(cause.name.lower() for cause in Cause if body.losses[cause])
        now = GroundTruth(
            fault=self._fault,
            status=status,
            died=bool(body.health <= 0),
            blocks_drawn=self._handlers.blocks_drawn,
            mobs_left=self._mobs_left(),
            hurt_by=causes,
            kills=int(player.kills),
            damage_dealt=float(player.damage_dealt),
            damage_taken=float(player.damage_taken - self._taken_before),
        )
        return (self._at_the_end or now)._replace(status=status)

    def _mobs_left(self) -> int:
        kinds = [mob.kind for mob in self._level.living()]
        hostile = sum(kind in HOSTILE for kind in kinds)
        self._has_hostile |= hostile > 0
        self._has_had_mobs |= bool(kinds)
        return hostile if self._has_hostile else len(kinds)

    async def play(
        self,
        commands: deque[str],
        control: asyncio.StreamWriter,
        observations: asyncio.StreamWriter,
    ) -> tuple[str, str]:
        """Returns the status and the reason of the mission's end."""
        tick_seconds = self._mission.ms_per_tick / 1000
        due = pinged = time.perf_counter()
        ticks = dead_ticks = 0
        while ticks * rules.MS_PER_TICK < (self._mission.time_limit_ms or 2**62):
            # A late tick is not made up for by a rush, which would starve the agent of time.
            due = max(due + tick_seconds, time.perf_counter() + tick_seconds / 2)
            await asyncio.sleep(due - time.perf_counter())
            if self._paused_ticks:
                self._paused_ticks -= 1
                self._client.turn_in_menu()
            else:
                ticks += 1
                self._tick()
            dead_ticks += self._level.body.health <= 0
            if dead_ticks > DEATH_TICKS:
                return "PLAYER_DIED", "MALMO_AGENT_DIED"
            if control.is_closing() or observations.is_closing():
                return "ENDED", "MALMO_AGENT_NOT_RESPONDING"
            if due - pinged > 1:
                pinged = due
                control.write(frame(PING))
            active = self._fault if (self._fight_ticks or 0) >= FAULT_TICK else None
            if observation := self._observer.observe():
                observations.write(self._corrupter.bytes_for(observation, active))
            self._in_transit.append([commands.popleft() for _ in range(len(commands))])
            if self._take(self._in_transit.popleft()):
                await asyncio.sleep(self._paused_ticks * tick_seconds)  # the server must agree
                return "ENDED", "agent_quit"
        return "ENDED", "time_up"

    def _take(self, lines: list[str]) -> bool:
        """Tells whether one of them ends the mission."""
        due, self._for_server = self._for_server, []
        for line in due:
            self._obey(line)
        for line in lines:
            verb = line.partition(" ")[0].lower()
            if verb == "quit" and verb in self._handlers.verbs:
                self._take([])
                return True
            if verb in ("chat", "tp"):
                self._for_server.append(line)
            else:
                self._obey(line)
        return False

    def _spoilt(self, line: str) -> str:
        words = line.split()
        match self._fault, words:
            case InjectedFault.LOST_GEAR, ["chat", "/replaceitem", *_]:
                self._spoils_a_command = False
                return " ".join([*words[:5], "air"])
            case InjectedFault.WRONG_RULE, ["chat", "/gamerule", "naturalRegeneration", value]:
                self._spoils_a_command = False
                return " ".join([*words[:3], "false" if value == "true" else "true"])
        return line

    def _obey(self, line: str) -> None:
        line = self._spoilt(line) if self._spoils_a_command else line
        if line.startswith("chat /kill") and self._fight_ticks is not None:
            self._at_the_end = self.truth("")
        if line.startswith("chat /summon"):
            self._taken_before = self._level.score.damage_taken
            self._at_the_end, self._has_had_mobs = None, False
        if line.startswith("chat /summon") and self._fight_ticks is None:
            self._fight_ticks = 0
            if self._fault is InjectedFault.MISSING_MOB:
                return
            if self._fault is InjectedFault.EXTRA_MOB:
                obey(self._level, self._handlers, line)
        obey(self._level, self._handlers, line)
        if (verb := line.partition(" ")[0].lower()) in ("tp", "setyaw", "setpitch"):
            self._client.note_teleport(moves=verb == "tp")

    def _play_tick(self) -> None:
        level, controls = self._level, self._level.controls
        rates, wall_ticks = (controls.turn, controls.pitch), self._client.begin_tick()
        fastest = level.config.fastest_turn
        controls.turn, controls.pitch = (rate * wall_ticks for rate in rates)
        level.config.fastest_turn = fastest * wall_ticks
        self._changes.play_tick(level)
        (controls.turn, controls.pitch), level.config.fastest_turn = rates, fastest
        self._client.end_tick()

        every, distance = SPAWNING
        may_spawn = self._handlers.allows_spawning and level.game_rules["doMobSpawning"] == "true"
        if may_spawn and not level.fight.arena and level.score.tick % every == 0:
            level.add(Spawn("Creeper", Pose(level.body.x + distance, level.body.z), level.floor_y))

    def _tick(self) -> None:
        level = self._level
        self._play_tick()
        if self._fight_ticks is None:
            return
        self._fight_ticks += 1
        won = not self._mobs_left() and self._has_had_mobs
        if self._at_the_end is None and (won or level.body.health <= 0):
            self._at_the_end = self.truth("")
        if self._fight_ticks != FAULT_TICK:
            return
        x, y, z = beside = (level.body.x + 0.1, level.body.y + level.floor_y, level.body.z + 0.1)
        match self._fault:
            case InjectedFault.CRASH:
                raise Crash
            case InjectedFault.PAUSE:
                self._paused_ticks = PAUSE_TICKS
            case InjectedFault.FROZEN_PLAYER:
                self._client.freeze()
            case InjectedFault.VANISHING_MOB:
                for key in list(level.things):
                    level.kill(key, leave_corpse=False)
            case InjectedFault.INTRUDER:
                level.add(Spawn("Zombie", Pose(x, z), y))
            case InjectedFault.LITTER:
                level.put(LevelEntity("Zombie", beside, life=0.0))
                level.put(LevelEntity("rotten_flesh", beside))
                level.put(LevelEntity("XPOrb", beside))
