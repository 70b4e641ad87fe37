"""Trains a stored run again, to see whether its settings and seed do give its policy."""

import math
from collections.abc import Callable, Sequence
from contextlib import closing

from core import rules
from core.errors import InputError
from core.experiment.experiment import Experiment, UserClass
from core.storage.folder import RunFolder
from core.storage.manifest import Change
from core.storage.policy import Policy
from core.training.precompile import precompiled
from core.training.rollout import Rollout
from core.training.trainer import Trainer


class Repetition:
    """Evaluations, pauses and the clock never change a run's episodes, so they are left out."""

    def __init__(self, folder: RunFolder, trusted: Sequence[UserClass] = ()) -> None:
        folder.require_own_learner()
        self._manifest = folder.manifest()
        if self._manifest.minecraft:
            raise InputError(
                f"{folder.path} was trained in Minecraft, where no fight goes the same way twice. "
                "Use `evaluate` on its policy."
            )
        self.experiment: Experiment = folder.experiment(trusted)
        folder.require_code(self.experiment, exact=False)
        self.saved = Policy.load(folder.policy)
        self.start = Policy.load(folder.start_policy) if self._manifest.from_policy else None
        self.same_rules = self._manifest.rules_version == rules.VERSION
        self.same_code = not folder.missing_code(self._manifest, self.experiment)

    def train(self, on_progress: Callable[[float], None] = lambda share: None) -> Policy:
        """Up to the point at which the saved policy was taken."""
        trainer, goal = Trainer(self.experiment, start_from=self.start), self.saved.about.decisions
        rollout, changes = trainer.rollout, list(self._manifest.changes)
        if self.start and self._manifest.schedule_has_head_start:
            trainer.schedule.head_start = self.start.about.decisions_per_arena
        with precompiled(trainer.experiment, learning=True), closing(trainer.threads):
            while rollout.decisions < goal:
                while changes and _is_due(changes[0], rollout):
                    change = changes.pop(0)
                    trainer.schedule.fix(change.key, change.value)
                limit = self._episode_limit(rollout.decisions) or math.inf
                if rollout.ended >= limit:
                    break
                trainer.play(limit)
                on_progress(rollout.decisions / goal)
        return trainer.latest_policy()

    def _episode_limit(self, decisions: int) -> int | None:
        earlier = self._manifest.earlier_episode_limits.items()
        in_force = (limit for until, limit in earlier if decisions < until)
        return next(in_force, self.experiment.settings.training.episodes)


def _is_due(change: Change, rollout: Rollout) -> bool:
    return (rollout.decisions, rollout.in_progress > 0) >= (change.decisions, change.mid_episode)
