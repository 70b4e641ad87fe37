"""One Minecraft: plays a mission an episode, and finds its way back after any fault."""

import asyncio
import math
import statistics
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from core import rules
from core.errors import RunError
from core.experiment.experiment import Experiment
from core.experiment.places import Pose, Spawn
from core.kinds.mobs import MOB_NAMES
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.minecraft import protocol
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.command_encoder import CommandEncoder
from core.worlds.minecraft.episode_start import EpisodeStart
from core.worlds.minecraft.faults import Busy, Fault, WrongStart
from core.worlds.minecraft.fight_tracker import FightTracker
from core.worlds.minecraft.mission_xml import MissionXml, WorldState
from core.worlds.minecraft.native import NativeTransport
from core.worlds.minecraft.observation import Observation
from core.worlds.minecraft.protocol import Ended
from core.worlds.minecraft.setup_commands import SetupCommands
from core.worlds.minecraft.tcp import TcpTransport, probe
from core.worlds.minecraft.transport import Transport
from core.worlds.starts import ABSENT, StartPlan

RETRY_SECONDS = (0.01, 1.0)  # the first pause, which doubles up to the second
QUIT_SECONDS = 2.0
CLOSING_SECONDS = 0.3  # the same when we are closing, as after Ctrl-C
TICKS_TO_MEASURE = 20
DELAYS_KEPT = 51  # episodes, over which the median is taken
# After a longer break, the game may have been restarted or have played someone else's mission.
DRAWING_TRUSTED_SECONDS = 3.0
MOST_UNANSWERED = 60  # ticks; after more, the episode says nothing about the agent


@dataclass
class GameStatus:
    address: Address
    doing: str = "connecting"
    problem: str = ""  # the last fault, until a fight is under way again
    version: str = ""  # empty until the game has answered
    nominal_rate: float = rules.TICKS_PER_SECOND
    tick_rate: float | None = None  # achieved, a second
    delay: int | None = None  # in ticks; the median of those measured

    def __str__(self) -> str:
        if self.problem:
            return f"{self.address}: {self.problem}; trying again"
        text = f"{self.address}: {self.doing}"
        if self.tick_rate:
            text += f", {self.tick_rate:.0f} of {self.nominal_rate:.0f} ticks/s"
            text += f", delay {self.delay} ticks"
        return text


class Listener:
    """Is told all that passes between the link and a game. This one does nothing with it."""

    def heard(self, frame: bytes) -> None:
        """An observation, as it came."""

    def said(self, commands: list[str]) -> None: ...

    def saw(self, snapshot: Snapshots) -> None:
        """Every Snapshot of a fight, including those that come too late to be answered."""


class _MissionOver(Fault):
    def __init__(self, ended: Ended) -> None:
        super().__init__(f"the mission ended early ({ended.status} {ended.reason:.200})")
        self.ended = ended


class Game:
    """`run` is its whole life. It calls `publish` with each new Snapshot, or None at a fault."""

    def __init__(
        self,
        address: Address,
        experiment: Experiment,
        verbs: Collection[str],
        publish: Callable[[Snapshots | None], None],
    ) -> None:
        self._experiment, self._publish = experiment, publish
        self._limits = experiment.settings.minecraft
        self._mission, self._setup = MissionXml(experiment, verbs), SetupCommands(experiment)
        self._plan = StartPlan.of(experiment.fight, experiment.settings.arena.start_distance)
        native = self._limits.transport == "malmo"
        self._transport: Transport = NativeTransport(address) if native else TcpTransport(address)
        self._seeds: asyncio.Queue[int] = asyncio.Queue()
        self._tracker: FightTracker | None = None
        self._encoder = CommandEncoder(self._experiment.fight.turn_speed)
        self.world, self.listener = WorldState.UNKNOWN, Listener()
        self._left_at = -math.inf  # when the last mission ended
        self._world_time = 0  # the game's clock at that fight's start
        self._delays: deque[int] = deque(maxlen=DELAYS_KEPT)
        self._running = False  # a mission has begun and is not known to have ended
        self.status = GameStatus(address, nominal_rate=1000 / experiment.ms_per_tick)
        self.available = False

    def begin(self, seed: int) -> None:
        self.available = False
        self._seeds.put_nowait(seed)

    def answer(self, controls: Controls) -> None:
        if self._tracker and self._tracker.player.status == Status.FIGHTING:
            self._send(self._encoder.commands(controls))
            self._tracker.note(controls)

    async def run(self) -> None:
        await self._find_game()
        while True:
            self.available, self.status.doing = True, "ready"
            seed = await self._seeds.get()
            try:
                await self._play(seed)
            except Fault as fault:
                self.status.problem = str(fault)
                self._distrust_world(fault)
                self._publish(None)
            finally:
                self._tracker = None
                await self._leave()
            if self.status.problem:
                await self._find_game()

    def _send(self, commands: list[str]) -> None:
        self._transport.send(commands)
        self.listener.said(commands)

    def _distrust_world(self, fault: Fault | None = None) -> None:
        if isinstance(fault, WrongStart):
            self.world = WorldState.UNKNOWN
        elif self.world is WorldState.DRAWN:
            self.world = WorldState.OURS

    async def _find_game(self) -> None:
        pause, longest = RETRY_SECONDS
        while True:
            await asyncio.sleep(pause)
            try:
                self.status.version = await probe(self.status.address)
                return
            except Fault as fault:
                self.status.doing, self.status.problem = "away", str(fault)
            pause = min(2 * pause, longest)

    async def _play(self, seed: int) -> None:
        floor_y = self._experiment.fight.floor_y
        mobs = {
            column: Spawn(MOB_NAMES[each.kind], Pose(each.x, each.z, each.yaw), each.y + floor_y)
            for column, each in enumerate(self._plan.draw(seed), start=-1)
            if each.kind != ABSENT
        }
        start = mobs.pop(-1)
        if time.monotonic() - self._left_at > DRAWING_TRUSTED_SECONDS:
            self._distrust_world()
        await self._start(self._mission.starting_at(start, self.world))
        was_drawn, self.world = self.world is WorldState.DRAWN, WorldState.DRAWN

        self.status.doing, name = "setting up", self._mission.player_name
        episode_start = EpisodeStart(self._setup, name, self._send, self._look)
        first, columns = await episode_start.prepare(start, mobs)
        if first.total_time is not None:
            if was_drawn and first.total_time < self._world_time:
                raise Fault("the game has opened another world, without the arena")
            self._world_time = first.total_time
        self._delays.append(episode_start.delay)
        self.status.delay = statistics.median_low(self._delays)
        self.status.doing, self.status.problem = "fighting", ""
        self._encoder = CommandEncoder(self._experiment.fight.turn_speed)
        self._tracker = FightTracker(self._experiment, name, columns, self._setup.scale)
        await self._fight(self._tracker, first)

    async def _start(self, mission: str) -> None:
        self.status.doing = "starting"
        pause, longest = RETRY_SECONDS
        async with _within(self._limits.start_timeout, "the mission did not start"):
            while True:
                try:
                    await self._transport.start(mission)
                    break
                except Busy:
                    self.status.doing = "busy"
                    await self._transport.release()
                    await asyncio.sleep(pause)
                    pause = min(2 * pause, longest)
            # Never offered again once accepted: the game would queue it twice.
            self.status.doing = "loading"
            ended = await self._began()
        if ended and ended.status == protocol.BAD_MISSION:
            raise RunError(f"Minecraft cannot run this mission: {ended.reason:.400}")
        if ended:
            raise _MissionOver(ended)
        self._running = True

    async def _began(self) -> Ended | None:
        """The game is silent while it makes a world, so only its port shows that it is alive."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._limits.silence_timeout):
                    return await self._transport.began()
            await probe(self.status.address)

    async def _fight(self, tracker: FightTracker, first: Observation) -> None:
        began = time.perf_counter()
        observations: list[Observation | None] = [first]
        while True:
            if len(observations) > MOST_UNANSWERED:
                raise Fault(f"the game played {len(observations)} ticks without the agent")
            # Every observation counts toward the score, but only the newest is answered.
            newer = False
            for observation in observations:
                if tracker.player.status == Status.FIGHTING and tracker.observe(observation):
                    newer = True
                    self.listener.saw(tracker.snapshot)
            if newer:
                self._publish(tracker.snapshot)
            if tracker.player.tick >= TICKS_TO_MEASURE:
                self.status.tick_rate = tracker.player.tick / (time.perf_counter() - began)
            if tracker.player.status != Status.FIGHTING:
                return
            try:
                observations = await self._look()
            except _MissionOver as over:
                if over.ended.status != protocol.PLAYER_DIED:
                    raise
                tracker.note_death()
                self._publish(tracker.snapshot)
                return

    async def _look(self) -> list[Observation | None]:
        async with _within(self._limits.silence_timeout, "the game fell silent"):
            frames = await self._transport.receive()
        if isinstance(frames, Ended):
            self._running = False
            raise _MissionOver(frames)
        for frame in frames:
            self.listener.heard(frame)
        return [Observation.read(frame) for frame in frames]

    async def _leave(self) -> None:
        """Ask the game to end the mission. If it does not, hanging up ends it."""
        self.status.doing = "ending"
        try:
            if self._running:
                # The mobs would go on fighting until the next mission has been set up.
                self._send([*self._setup.clear(self._setup.kinds), "quit"])
                task = asyncio.current_task()
                patience = CLOSING_SECONDS if task and task.cancelling() else QUIT_SECONDS
                with suppress(Fault):
                    async with _within(min(patience, self._limits.silence_timeout), "no end"):
                        while not isinstance(await self._transport.receive(), Ended):
                            pass
        finally:
            self._running, self._left_at = False, time.monotonic()
            await self._transport.release()


@asynccontextmanager
async def _within(seconds: float, otherwise: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise Fault(f"{otherwise} ({seconds:g} s)") from None
