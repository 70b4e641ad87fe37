"""Plays a fixed scene in either world, and keeps every Snapshot of it."""

from collections.abc import Callable, Mapping
from contextlib import closing
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from core.errors import RunError
from core.experiment.experiment import Experiment
from core.experiment.mission import read_mission
from core.experiment.overrides import apply_overrides
from core.experiment.settings import Settings
from core.records import Array
from core.worlds.contract import Snapshots, Status
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.game import Listener
from core.worlds.minecraft.mission_xml import WorldState
from core.worlds.minecraft.world import Minecraft
from core.worlds.simulator.world import Simulator

Held = Mapping[str, float]  # controls by name; the others are 0
SIMULATED_TAKES = 24


class Take:
    """One playing of a scene. It has a frame for each of the client's ticks."""

    def __init__(self) -> None:
        self._players: list[Array] = []
        self._mobs: list[Array] = []
        self.answers: dict[int, Held] = {}  # by the frame that each answers
        self.clicked_at = -1000

    def add(self, snapshots: Snapshots, arena: int) -> None:
        self._players.append(np.asarray(snapshots.players)[arena : arena + 1].copy())
        self._mobs.append(np.asarray(snapshots.mobs)[arena].copy())

    @property
    def frame(self) -> int:
        """The newest."""
        return len(self._players) - 1

    @property
    def is_player_hurt(self) -> bool:
        return bool(self._players[-1]["damage_taken"][0] > 0)

    @property
    def is_mob_hurt(self) -> bool:
        return bool(self._mobs[-1]["health"][0] < self._mobs[0]["health"][0])

    @property
    def player(self) -> Array:
        return np.concatenate(self._players)

    @property
    def columns(self) -> Array:
        """By frame: the mob, and then the arrows."""
        return np.stack(self._mobs)

    @property
    def mob(self) -> Array:
        return self.columns[:, 0]


class Rule(NamedTuple):
    name: str
    case: str  # of a rule that is measured more than once
    unit: str
    measure: Callable[[Take], float]  # NaN if the take does not show it
    tolerance: float  # in its unit, beyond what chance does in the simulator


class FixedScene(NamedTuple):
    """The player stands in a plain room, and faces one mob."""

    name: str
    script: Callable[[Take], Held | None]  # answers the newest frame; None ends the scene
    rules: tuple[Rule, ...]
    settings: Mapping[str, Any]
    kind: str = "Zombie"
    ahead: float = 2.5  # blocks from the player to the mob
    aside: float = 0.0
    pitch: float = 0.0

    def experiment(self, settings: Mapping[str, Any]) -> Experiment:
        room = resources.files("resources").joinpath("fidelity.xml").read_text("utf-8")
        text = room.format(x=0.5 + self.aside, z=0.5 + self.ahead, kind=self.kind, pitch=self.pitch)
        chosen = {"player.regeneration": False, **self.settings, **settings}
        mission = read_mission(text.encode(), self.name)
        return Experiment(self.name, apply_overrides(Settings(), chosen), mission)


class Transcript(Listener):
    """All that passed between the link and the game, in order, and the take that it makes."""

    def __init__(self) -> None:
        self.lines: list[str] = []  # observations begin with "{", and commands do not
        self.take = Take()

    def heard(self, frame: bytes) -> None:
        self.lines.append(frame.decode("latin-1"))

    def said(self, commands: list[str]) -> None:
        self.lines += commands

    def saw(self, snapshot: Snapshots) -> None:
        self.take.add(snapshot, 0)


def simulate(scene: FixedScene, settings: Mapping[str, Any]) -> list[Take]:
    experiment, arenas = scene.experiment(settings), np.arange(SIMULATED_TAKES)
    world = Simulator(experiment.fight, experiment.settings, SIMULATED_TAKES)
    world.begin(arenas, arenas)
    takes, playing = [Take() for _ in arenas], set(arenas.tolist())
    while playing:
        for arena in playing.intersection(world.step().tolist()):
            takes[arena].add(world.snapshots, arena)
            if not _answer(scene, takes[arena], world, arena):
                playing.remove(arena)
    return takes


def play_in_game(
    scene: FixedScene,
    settings: Mapping[str, Any],
    address: Address,
    state: WorldState,
    transcript: Transcript,
) -> tuple[str, WorldState]:
    """Returns what went wrong, if anything did, and the state in which it left the world."""
    arena = np.zeros(1, np.int64)
    with closing(Minecraft(scene.experiment(settings), [address])) as world:
        (game,) = world.games
        game.world, game.listener = state, transcript
        while not len(world.available(arena)):
            world.step()
        world.begin(arena, arena)
        try:
            while True:
                if len(world.step()):
                    if not _answer(scene, transcript.take, world, 0):
                        return game.status.problem, game.world
                    world.send(arena)
        except RunError as error:
            return str(error), game.world


def _answer(scene: FixedScene, take: Take, world: Simulator | Minecraft, arena: int) -> bool:
    """Sets the controls, and tells whether the scene goes on."""
    if world.snapshots.players[arena].status != Status.FIGHTING:
        return False
    if (held := scene.script(take)) is None:
        return False
    world.controls[arena] = 0
    for name, value in held.items():
        world.controls[name][arena] = value
    take.answers[take.frame] = held
    take.clicked_at = take.frame if held.get("attack") else take.clicked_at
    return True
