"""Asks the policy for heatmaps and probe readings, away from the window's thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from app.models.viewer import Mode, Viewer
from core.agents import Agent
from core.experiment.experiment import Experiment
from core.experiment.places import Pose
from core.inspection import probe
from core.inspection.heatmap import Cell, Heatmap, heatmap_of, locate
from core.inspection.inputs import Input, inputs_of
from core.inspection.scenes import MOST_SCENES, appraise, scene_at
from core.inspection.symbols import symbols_of
from core.inspection.table_view import TableView
from core.storage.policy import Policy
from core.storage.trajectory import Trajectory
from core.tasks import Scene
from core.training.evaluation import playing_agent
from core.user_code import blaming


class Answer(NamedTuple):
    heatmap: Heatmap | None = None
    cell: Cell | None = None
    reading: probe.Reading | None = None
    inputs: tuple[Input, ...] = ()
    choice: str = ""  # the symbol of the best action in the scene as it is
    policy: Policy | None = None


class _PolicyQueries:
    """An agent of its own, so that no question disturbs the run. Used by one thread."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self._agent: Agent | None = None
        self._drawn: tuple[Policy, TableView | None] | None = None
        self._heatmap: Heatmap | None = None
        self._symbols: list[str] = []

    def answer(
        self, policy: Policy, view: TableView | None, scene: Scene | None, probing: bool
    ) -> Answer:
        with blaming(*self.experiment.user_code):
            agent = self._agent = self._agent or playing_agent(self.experiment, policy, MOST_SCENES)
            if self._heatmap is None or (policy, view) != self._drawn:
                policy.load_into(agent)
                self._symbols = self._symbols or symbols_of(agent.task.actions)
                self._drawn, self._heatmap = (policy, view), heatmap_of(agent, view)
            if scene is None:
                return Answer(self._heatmap, policy=policy)
            cell = locate(agent, self._heatmap, scene)
            reading, values = (
                probe.read(agent, scene) if probing else None,
                appraise(agent, scene)[0],
            )
            choice = self._symbols[values.argmax()] if np.ptp(values) else ""
            return Answer(
                self._heatmap, cell, reading, inputs_of(agent.task, scene), choice, policy
            )


class Inspector(QObject):
    answered = Signal()
    probing_changed = Signal()

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self.monitor = viewer, viewer.monitor
        self.answer = Answer()
        self.probe: Scene | None = None  # the scene that the user is moving about
        self.view: TableView | None = None  # of a Q-table, as the user has picked it
        self._policy: Policy | None = None
        self._queries = _PolicyQueries(self.monitor.experiment)
        self._thread = ThreadPoolExecutor(1, "inspector")
        self._question: object = None
        self._moves = 0  # counts the changes to the probe
        self._asking = False
        self.monitor.replaced.connect(self._forget)
        self.monitor.changed.connect(self._end_probe_if_moving)
        viewer.changed.connect(lambda: self.set_probing(False))

    async def look_back(self, decisions: int | None) -> None:
        """Ask the policy that was kept after so many decisions; with None, the current one."""
        record = self.monitor.record
        earlier = record.history[decisions]() if record and decisions is not None else None
        self.monitor.earlier_policy = earlier
        self.poll()

    def pick_view(self, view: TableView) -> None:
        self.view = view
        self.poll()

    def set_probing(self, wanted: bool) -> None:
        viewer, scene = self._viewer, None
        if wanted and viewer.trajectory and viewer.mode in (Mode.LIVE, Mode.REPLAY):
            viewer.seek(viewer.frame)
            self.monitor.pause(True)
            scene = self._scene_finder(viewer.trajectory)()
        if wanted or self.probe:
            self.probe = scene
            # A probe of an earlier stage must have that stage's walls.
            experiment = viewer.experiment if scene else self.monitor.experiment
            if experiment is not self._queries.experiment:
                self._queries, self._asking = _PolicyQueries(experiment), False
            self.answer = self.answer._replace(reading=None)
            self._moves += 1
            self.probing_changed.emit()
            self.poll()

    def _scene_finder(self, trajectory: Trajectory) -> Callable[[], Scene]:
        bow_slot = self._viewer.experiment.fight.gear.bow_slot
        return partial(scene_at, trajectory, self._viewer.frame, bow_slot)

    def move(self, who: int, pose: Pose) -> None:
        if self.probe:
            self.probe = probe.moved(self.probe, who, pose, self._viewer.experiment.fight.walls)
            self._moves += 1
            self.poll()

    def poll(self) -> bool:
        """Ask again if the policy or the scene has changed. Tells whether it did."""
        monitor, viewer = self.monitor, self._viewer
        self._policy = monitor.earlier_policy or viewer.policy or monitor.current_policy
        question = (
            self._policy,
            self.view,
            self._moves,
            viewer.trajectory and (viewer.trajectory.episode, viewer.frame, viewer.caption),
        )
        if self._asking or self._policy is None or question == self._question:
            return False
        self._question, self._asking = question, True
        find = self._scene_finder(viewer.trajectory) if viewer.trajectory else lambda: None
        monitor.notices.run(self._ask(self._queries, self._policy, find))
        return True

    def close(self) -> None:
        self._thread.shutdown()

    async def _ask(
        self, queries: _PolicyQueries, policy: Policy, find: Callable[[], Scene | None]
    ) -> None:
        """`find` is called on our own thread, as its kernel may have to wait for the compiler."""
        placed, view = self.probe, self.view
        # After an error it stays `_asking` until the next run, or the message would never end.
        answer = await asyncio.wrap_future(
            self._thread.submit(
                lambda: queries.answer(policy, view, placed or find(), bool(placed))
            )
        )
        if queries is self._queries:
            self.answer, self._asking = answer, False
            self.answered.emit()
            if self.probe and self.probe is not placed:
                self.poll()

    def _end_probe_if_moving(self) -> None:
        if not self.monitor.paused:
            self.set_probing(False)

    def _forget(self) -> None:
        self.probe = None
        self._queries, self._asking = _PolicyQueries(self.monitor.experiment), False
        self._policy = self._question = None
        self.answer = Answer()
        self.answered.emit()
