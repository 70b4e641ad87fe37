"""The fights of the wall, and those of an early and a late policy from one start."""

import asyncio
import itertools
from collections.abc import Callable

from app.models.playback import Playback
from app.models.viewer import Mode, Viewer
from core import rules
from core.inspection.fights import early_policy, play_fights
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.trajectory import Trajectory

WALL_TILES = 16
END_TICKS = 24  # for which a fight's end stays on show
LONGEST_TICKS = 600  # after which a newer fight may take its place


def early_and_late(record: RunRecord, late: Policy, start: int) -> list[Playback]:
    policies = {"Early": early_policy(record, late), "Late": late}
    return [
        Playback(record.experiment, fight.load(), f"{name}: {policy.about.decisions:,} decisions")
        for name, policy in policies.items()
        for fight in play_fights(record.experiment, policy, 1, start)
    ]


class Gallery:
    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self._monitor = viewer, viewer.monitor
        self.playbacks: list[Playback] = []
        self._starts, self._kept = itertools.count(), itertools.count()
        self._token, self._is_loading = object(), False
        viewer.changed.connect(self._clear)

    @property
    def waiting_for(self) -> str:
        record = self._monitor.record
        if self.viewer.mode is Mode.WALL:
            return "Waiting for training episodes to end…"
        if record and (
            self._monitor.progress.latest is None or record.experiment.fight.unsimulated
        ):
            return "This run has no policy that can be played here."
        return "Playing both policies…"

    def advance(self, seconds: float) -> None:
        monitor = self._monitor
        ticks = seconds * rules.TICKS_PER_SECOND * (monitor.pace.times_real or 1)
        for playback in self.playbacks:
            playback.ticks += ticks * (not monitor.paused)
        if self.playbacks:  # the other panels follow the wall's first fight, or the late policy's
            followed = self.playbacks[0 if self.viewer.mode is Mode.WALL else -1]
            self.viewer.trajectory, self.viewer.position = followed.trajectory, followed.position
        if self._is_loading or monitor.record is None:
            return
        is_over = [
            each.ticks > min(each.last + END_TICKS, LONGEST_TICKS) for each in self.playbacks
        ]
        if self.viewer.mode is Mode.WALL:
            is_over += [True] * (len(is_over) < WALL_TILES)
            if any(is_over) and (load := self._next_training_fight(monitor.record)):
                place = (
                    len(is_over) - 1 if len(self.playbacks) < WALL_TILES else is_over.index(True)
                )
                self._load(slice(place, place + 1), lambda: [self._on_wall(load())])
        elif all(is_over) and (latest := monitor.progress.latest):
            record, start = monitor.record, next(self._starts)
            late = (monitor.best_policy if monitor.is_finished else None) or latest
            if not record.experiment.fight.unsimulated:
                self._load(slice(None), lambda: early_and_late(record, late, start))

    def _next_training_fight(self, record: RunRecord) -> Callable[[], Trajectory] | None:
        """One that has just ended, or where nothing is training here, each replay in turn."""
        session = self._monitor.session
        if session and (recent := session.take_recent_fight()):
            return recent
        shown = {playback.trajectory.episode for playback in self.playbacks}
        kept = sorted(record.replays.keys() - shown, reverse=True)
        if not kept or (session and not self._monitor.is_finished):
            return None
        return record.replays[kept[next(self._kept) % len(kept)]].load

    def _on_wall(self, trajectory: Trajectory) -> Playback:
        experiment = self.viewer.experiment_of(trajectory.episode)
        return Playback(experiment, trajectory, f"No. {trajectory.episode:,}")

    def _load(self, places: slice, load: Callable[[], list[Playback]]) -> None:
        async def put_on_show() -> None:
            # After an error it stays `_is_loading`, or the message would never end.
            playbacks = await asyncio.to_thread(load)
            if token is self._token:
                self.playbacks[places], self._is_loading = playbacks, False

        token, self._is_loading = self._token, True
        self._monitor.notices.run(put_on_show())

    def _clear(self) -> None:
        self.playbacks, self._token, self._is_loading = [], object(), False
