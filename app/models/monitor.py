"""The run that the window shows: starting, steering, switching and closing it."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.models.notices import Notices, Offer
from core.errors import InputError, ZombieArenaError
from core.experiment.defaults import schedule_keys
from core.experiment.experiment import Experiment
from core.live.following import at_rest
from core.live.game_player import GamePlayer
from core.live.messages import Progress, SessionState
from core.live.pacing import FASTEST, PACED, Pace
from core.live.session import Session
from core.runs.active_run import ActiveRun
from core.runs.create import open_run
from core.storage.folder import RunFolder
from core.storage.library import data_folder, unused_path
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.training.evaluation import playing_agent
from core.worlds.minecraft.address import Address
from core.worlds.minecraft.faults import Fault
from core.worlds.minecraft.tcp import probe


class Monitor(QObject):
    """Without a session it shows a stored run or a loaded policy, which `carry_on` trains."""

    replaced = Signal()  # another run, or the same fight in another world
    moved_on = Signal()  # the session is in another state, and not through a failure
    changed = Signal()

    def __init__(self, experiment: Experiment, notices: Notices) -> None:
        super().__init__()
        self.experiment, self.notices = experiment, notices
        self.runs_folder = data_folder() / "runs"
        self.games: list[Address] = []  # in use; none in the simulator
        self.known_games: list[Address] = []
        self.session: Session | None = None
        self.game_player: GamePlayer | None = None
        self.progress = Progress()
        self.pace = PACED
        self.paused, self.baseline = False, ""  # the agent that plays in the learner's place
        self.earlier_policy: Policy | None = None  # that the user has gone back to
        self.trusted = experiment.user_code  # the code that the user has named
        # Stands for the run on show. Other threads read it before anything else here, and their
        # results are dropped if it has been replaced by the time they arrive.
        self.run_token = object()
        self._leaving_game: Future[None] | None = None
        self._switching = asyncio.Lock()

    @property
    def record(self) -> RunRecord | None:
        return self.progress.record

    @property
    def agent_name(self) -> str:
        return self.record.manifest.agent if self.record else self.experiment.agent_name

    @property
    def best_policy(self) -> Policy | None:
        return self.record.policy if self.record else self.progress.latest

    @property
    def current_policy(self) -> Policy | None:
        """The one that plays the demos: the latest, and in the end the best."""
        latest = self.progress.latest
        return latest and (
            self.earlier_policy or (self.best_policy if self.is_finished else latest)
        )

    @property
    def is_finished(self) -> bool:
        """Training is over, or has not been asked for."""
        state = self.progress.state
        is_spent = state is SessionState.PAUSED and self.record and self.record.manifest.finished
        return state is SessionState.FINISHED or bool(is_spent)

    @property
    def redraw_seconds(self) -> float:
        """Between two drawings of a plot. At maximum speed, training gets the time instead."""
        flat_out = (
            self.pace is FASTEST and self.progress.state is SessionState.TRAINING and not self.games
        )
        return 1.0 if flat_out else 0.15

    def is_showing(self, folder: RunFolder) -> bool:
        return self.record is not None and self.record.folder == folder

    def poll(self) -> None:
        """Fetch the session's newest state."""
        if self.game_player and (error := self.game_player.error):
            self.toggle_game()
            self.notices.warn(error)
        newest = self.session.progress if self.session else self.progress
        if newest is not self.progress and newest.state is not SessionState.PREPARING:
            before, self.progress = self.progress, newest
            if newest.failures > before.failures:
                self.paused = newest.state is not SessionState.FAILED
                offers = [Offer("Resume", self.continue_training)] if self.paused else []
                if self.experiment.user_code:
                    offers.append(Offer("Reload my code and start again", self.start_again))
                self.notices.warn(newest.error, *offers)
            elif self.progress.state is not before.state:
                self.moved_on.emit()
            self.changed.emit()

    async def begin(self, games: list[Address] | None, policy_file: Path | None = None) -> None:
        """With `games` None, in Minecraft if it answers at the usual address."""
        if games is None:
            games = []
            with suppress(Fault, ZombieArenaError):
                await probe(Address.usual())
                games = [Address.usual()]
        self.games = self.known_games = games
        await (self.load_policy(policy_file) if policy_file else self.start(self.experiment, games))

    async def start(
        self, experiment: Experiment, games: list[Address], policy: Policy | None = None
    ) -> None:
        def open_new() -> ActiveRun:
            # Named only now, when the run before it has taken its own folder.
            folder = RunFolder(unused_path(self.runs_folder, experiment.name))
            return open_run(experiment, folder, games, policy)

        await self._replace(experiment, games, Progress(), open_new)

    def switch_experiment(self, experiment: Experiment) -> None:
        self.notices.run(self.start(experiment, self.games))

    def start_again(self) -> None:
        """With the user's code as it is now."""

        async def start() -> None:
            experiment = self.experiment.with_code_read_again()
            self.trusted = list(dict.fromkeys([*experiment.user_code, *self.trusted]))
            await self.start(experiment, self.games)

        self.notices.run(start())

    def switch_world(self, minecraft: bool) -> None:
        """Begin a run in the other world, from the best policy so far."""
        policy = self.best_policy
        trained = (
            policy if policy and (policy.about.decisions_per_arena or not self.record) else None
        )
        # The schedules have had their start, and go on from where the policy left them.
        experiment = self.experiment.without_choices(
            schedule_keys(self.experiment) if trained else ()
        )
        self.notices.run(self.start(experiment, self._games_for(minecraft), trained))

    def toggle_game(self) -> None:
        """Have the policy play in Minecraft beside this run, or stop that."""
        if player := self.game_player:
            self.game_player, self._leaving_game = None, player.stop()
            self.notices.tell(f"In Minecraft it had {player.outcomes}.")
        elif self.games:
            self.notices.warn("This run is training in Minecraft, which has room for one agent.")
        elif (policy := self.current_policy) is None:
            self.notices.warn("There is no policy to play yet.")
        else:
            log = self.session.add_baseline if self.session else lambda results: None
            self.game_player = GamePlayer(self.experiment, policy, self._games_for(True), log)
            self.notices.tell("Playing in Minecraft.", Offer("Stop", self.toggle_game))

    async def load_policy(self, path: Path) -> None:
        policy = await asyncio.to_thread(Policy.load, path)
        experiment = policy.fitted_to(self.experiment.without_choices(policy.fixed_settings()))
        await asyncio.to_thread(policy.agent_for, experiment)
        text = " ".join(
            [f"Loaded {path.name}.", *(f"{note}." for note in policy.differences(experiment)[:3])]
        )
        if self.games:
            await self.start(experiment, self.games, policy)
            self.notices.tell(text)
        else:
            await self.show(experiment, Progress(SessionState.FINISHED, latest=policy))
            self.notices.tell(text, Offer("Train from here", self.continue_training))

    async def save_policy(self, path: Path) -> None:
        if self.best_policy is None:
            raise InputError("There is no policy yet.")
        await asyncio.to_thread(self.best_policy.save, path)
        which = (
            "best policy so far" if self.record and self.record.manifest.best_result else "policy"
        )
        self.notices.tell(f"Saved the {which} as {path}.")

    async def open_run(self, folder: RunFolder) -> None:
        if self.is_showing(folder):
            return
        record = await asyncio.to_thread(RunRecord.read, folder, self.trusted)
        await self.show(record.experiment, await asyncio.to_thread(at_rest, record))
        if record.manifest.is_outside:
            self.notices.tell(f"Opened {record.manifest.name}, which another program trained.")
        elif missing := record.missing_code():
            self.notices.tell(f"To play or continue this run, open the window with {missing}.")
        else:
            self.notices.tell(
                f"Opened {record.manifest.name}.", Offer("Continue", self.continue_training)
            )

    async def show(self, experiment: Experiment, progress: Progress) -> None:
        """Something that this window does not train."""
        await self._replace(experiment, [], progress)

    def follow(self, progress: Progress) -> None:
        """The run on show, as another process has since brought it on."""
        self.progress = progress
        self.changed.emit()

    def continue_training(self) -> None:
        """Train on from whatever is shown."""
        if self.progress.state is SessionState.WATCHING:
            self.notices.warn("Another process trains this run.")
            return
        if self.progress.state is SessionState.FAILED:
            self.notices.warn(self.progress.error)
            return
        self.notices.clear()
        if self.session:
            if self.is_finished:
                self.session.extend()
            self.pause(False)
        elif self.record:
            self.notices.run(self._resume(self.record))
        else:
            self.notices.run(self.start(self.experiment, [], self.progress.latest))

    def pause(self, paused: bool) -> None:
        self.paused = paused
        if self.progress.state is SessionState.PAUSED and not paused:
            self.notices.clear()
        self._tell_session(lambda session: session.pause(paused))

    def step(self) -> None:
        self.paused = True
        self._tell_session(Session.step)

    def set_pace(self, pace: Pace) -> None:
        self.pace = pace
        self._tell_session(lambda session: session.set_pace(pace))

    def play_baseline(self, agent: str) -> None:
        """With no agent, the learner goes on."""
        try:
            if agent == "scripted":
                playing_agent(self.experiment.with_agent(agent), None, 1)
        except InputError as error:
            self.notices.warn(str(error))
            agent = self.baseline
        self.baseline = agent
        self._tell_session(lambda session: session.play_baseline(agent))

    async def close(self) -> None:
        """End the mission and save the run. If that fails, the session stays, paused."""
        async with self._switching:
            await self._stop_session()

    def _games_for(self, minecraft: bool) -> list[Address]:
        return (self.known_games or [Address.usual()]) if minecraft else []

    async def _resume(self, record: RunRecord) -> None:
        record.folder.require_own_learner()
        if missing := record.missing_code():
            raise InputError(f"This run needs its own code. If you trust it, start with {missing}.")
        # A run's folder may come from anyone, so the addresses in it are not called.
        games = self._games_for(bool(record.manifest.minecraft))
        opener = partial(open_run, record.experiment, record.folder, games, resume=True)
        await self._replace(record.experiment, games, Progress(record=record), opener)
        if self.session and record.manifest.finished:
            self.session.extend()

    async def _replace(
        self,
        experiment: Experiment,
        games: list[Address],
        shown: Progress,
        opener: Callable[[], ActiveRun] | None = None,
    ) -> None:
        async with self._switching:
            await self._stop_session()
            self.experiment, self.games, self.progress = experiment, games, shown
            self.paused, self.baseline, self.earlier_policy = False, "", None
            self.run_token = object()
            self.session = Session(opener, self.pace) if opener else None
            self.notices.clear()
            self.replaced.emit()
            self.changed.emit()
        gc.collect()  # a trainer refers to itself, and the window has automatic collection off

    async def _stop_session(self) -> None:
        if self.game_player:
            self.toggle_game()
        if leaving := self._leaving_game:
            self._leaving_game = None
            await asyncio.wrap_future(leaving)
        if self.session:
            self.session.pause(True)
            try:
                await asyncio.wrap_future(self.session.save())
            except Exception:
                self.pause(True)
                raise
            await self.abandon()

    async def abandon(self) -> None:
        """Stop the session, whether or not it can be saved."""
        session, self.session = self.session, None
        if session:
            await asyncio.wrap_future(session.stop())

    def _tell_session(self, command: Callable[[Session], None]) -> None:
        if self.session:
            command(self.session)
        self.changed.emit()
