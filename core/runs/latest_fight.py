"""`latest.npz`: a fight that has just ended, for whoever watches the run while it is written."""

import time
from collections.abc import Callable
from contextlib import suppress

from core.errors import InputError
from core.recording.replay_selector import EpisodeSource
from core.records import Indices
from core.storage.episodes import Episodes
from core.storage.folder import RunFolder
from core.storage.trajectory import Trajectory

GAP_SECONDS = 2.0


def capture_first(
    source: EpisodeSource, arenas: Indices, finished: Episodes
) -> Callable[[], Trajectory] | None:
    """The first of some episodes that have just ended, if all of it was traced."""
    episode = finished.rows[0]
    is_whole = episode.episode > source.untraced and episode.steps < source.longest_trace
    return source.capture(int(arenas[0]))[0] if is_whole else None


class LatestFight:
    def __init__(self, folder: RunFolder) -> None:
        self._file = folder.latest_fight
        self._waiting: Callable[[], Trajectory] | None = None
        self._due = 0.0
        self._is_ours = not self._file.exists()

    @property
    def is_waiting(self) -> bool:
        return self._waiting is not None

    def offer(self, source: EpisodeSource, arenas: Indices, finished: Episodes) -> None:
        if (now := time.perf_counter()) > self._due and self._is_ours:
            self._waiting = capture_first(source, arenas, finished)
            self._due = now + GAP_SECONDS * self.is_waiting

    def take(self) -> Callable[[], None]:
        """The writing of the fight that waits, which any thread may do."""
        load, self._waiting = self._waiting, None

        def write() -> None:
            with suppress(PermissionError):  # on Windows, while it is being read
                if load:
                    load().save(self._file)

        return write

    def take_over(self) -> None:
        """The file that a killed run has left."""
        with suppress(InputError):
            Trajectory.load(self._file)
            self._is_ours = True

    def remove(self) -> None:
        if self._is_ours:
            with suppress(PermissionError):
                self._file.unlink(missing_ok=True)
