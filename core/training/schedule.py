"""Exploration and step size, as functions of the decisions made so far."""

from core.experiment.learners import LearnerSettings
from core.saving import SavedState, StateDict


class Schedule:
    """It goes by decisions per arena, so that one schedule suits a single game and 256 arenas."""

    def __init__(self, settings: LearnerSettings, arenas: int) -> None:
        self.settings, self._arenas = settings, arenas
        self.head_start = 0.0  # decisions per arena; see Manifest.schedule_has_head_start
        self._fixed: dict[str, float] = {}

    def fix(self, key: str, value: float | None) -> None:
        """Hold `epsilon` or `learning_rate` at a value. None hands it back to the schedule."""
        if value is None:
            self._fixed.pop(key, None)
        else:
            self._fixed[key] = value

    def epsilon(self, decisions: int) -> float:
        return self._fixed.get("epsilon", self.settings.epsilon_after(self._elapsed(decisions)))

    def learning_rate(self, decisions: int) -> float:
        scheduled = self.settings.learning_rate_after(self._elapsed(decisions))
        return self._fixed.get("learning_rate", scheduled)

    def state_dict(self) -> StateDict:
        fixed = {f"fixed_{key}": value for key, value in self._fixed.items()}
        return {"head_start": self.head_start, **fixed}

    def load_state_dict(self, saved: SavedState) -> None:
        self.head_start = saved.number("head_start", (0, 2**62))
        for key in ("epsilon", "learning_rate"):
            self.fix(key, saved.optional_number(f"fixed_{key}", (0, 1)))

    def _elapsed(self, decisions: int) -> float:
        return self.head_start + decisions / self._arenas
