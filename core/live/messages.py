"""What passes between a session and its window: requests one way, and progress the other."""

from dataclasses import dataclass
from enum import StrEnum

from core.live.pacing import Pace
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.trajectory import Trajectory
from core.worlds.minecraft.game import GameStatus


@dataclass(frozen=True)
class Requests:
    """What a session has been told to do, or has had to do after an error."""

    pace: Pace
    paused: bool = False
    baseline: str = ""  # the agent that plays in the learner's place
    step: bool = False  # once, although paused
    error: str = ""


class SessionState(StrEnum):
    PREPARING = "preparing"
    TRAINING = "training"
    BASELINE = "baseline"
    PAUSING = "pausing"  # Minecraft cannot be paused, so its episodes are being finished
    PAUSED = "paused"
    WATCHING = "watching"  # another process trains
    FINISHED = "finished"
    FAILED = "failed"  # before there was a run


@dataclass(frozen=True, eq=False)
class Progress:
    state: SessionState = SessionState.PREPARING
    record: RunRecord | None = None
    latest: Policy | None = None
    epsilon: float = 0.0
    learning_rate: float = 0.0
    share_spent: float = 0.0
    warm_up_left: int = 0  # decisions until the learner's first update
    shortfall: str = ""  # why the budget so far was too small, if it was
    last_update: str = ""
    games: tuple[GameStatus, ...] = ()
    error: str = ""
    failures: int = 0  # tells a new error from the same one still standing
    fight: Trajectory | None = None  # a recent one, of a run that this process does not train
    risen: float = 0.0  # how much of the rise from losing to winning is behind it
