"""Trains a stored run again, to see whether its settings and seed do give its policy."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.runs.folder import RunFolder
from core.runs.policy import Policy
from core.runs.record import require_code
from core.training.course import Course
from core.training.rehearsal import rehearse


class Repetition:
    """Evaluations, pauses and the clock never change a run's course, so they are left out."""

    def __init__(self, folder: RunFolder, trusted: Sequence[UserClass] = ()) -> None:
        self._folder, self._manifest = folder, folder.manifest()
        if self._manifest.minecraft:
            raise InputError(
                f"{folder.path} was trained in Minecraft, where no fight goes the same way twice. "
                "Use `evaluate` on its policy."
            )
        self.experiment: Experiment = folder.experiment(trusted)
        require_code(folder, self.experiment)
        self.saved = Policy.load(folder.policy)

    def train(self, on_progress: Callable[[float], None] = lambda share: None) -> Policy:
        """Up to the point at which the saved policy was taken."""
        manifest, goal = self._manifest, self.saved.about.decisions
        start = Policy.load(self._folder.start_policy) if manifest.from_policy else None
        course = Course(self.experiment, start_from=start)
        loop, changes = course.loop, list(manifest.changes)
        rehearse(course.experiment, learning=True, in_minecraft=False)
        with threadpool_limits(1, "blas"):
            while loop.decisions < goal:
                while changes and changes[0].decisions <= loop.decisions:
                    change = changes.pop(0)
                    course.schedule.fix(change.key, change.value)
                loop.limit = self._episode_limit(loop.decisions) or math.inf
                if loop.ended >= loop.limit:
                    break
                loop.step()
                on_progress(loop.decisions / goal)
        return course.latest_policy()

    def is_saved(self, policy: Policy) -> bool:
        ours, theirs = policy.arrays, self.saved.arrays
        return all(np.array_equal(array, theirs.get(name, ())) for name, array in ours.items())

    def _episode_limit(self, decisions: int) -> int | None:
        earlier = self._manifest.earlier_episode_limits.items()
        in_force = (limit for until, limit in earlier if decisions < until)
        return next(in_force, self.experiment.settings.training.episodes)
