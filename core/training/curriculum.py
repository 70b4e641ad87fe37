"""Follows a run through its stages: which is on, when it is passed, and where each one ended."""

import numpy as np

from core.errors import InputError
from core.experiment.curriculum import stages_of
from core.records import Indices
from core.saving import COUNTS, SavedState, StateDict, to_arrays
from core.storage.episodes import Episodes
from core.storage.manifest import StageEnd
from core.tasks import Task, make_task
from core.worlds.contract import Status

_END_TYPES = {name: field.annotation for name, field in StageEnd.model_fields.items()}
_END = np.dtype(list(_END_TYPES.items()))


def tasks_of_stages(own_task: Task) -> list[Task]:
    """In order, and last `own_task`. Refuses a stage that one policy could not also play."""
    tasks = list(map(make_task, stages_of(own_task.experiment)[:-1]))
    for number, task in enumerate(tasks, 1):
        if different := own_task.spec.conflicts(task.spec):
            raise InputError(
                f"Stage {number} of the curriculum calls for other {' and '.join(different)} "
                "than the experiment's own fight. Give it the same gear, ground and goal."
            )
    return [*tasks, own_task]


def _begun_alike(tasks: list[Task]) -> set[str]:
    """The attributes of a user's task that do not follow from the fight."""
    first, *others = (to_arrays(task.state_dict()) for task in tasks)
    return {
        name
        for name, value in first.items()
        if all(name in other and np.array_equal(value, other[name]) for other in others)
    }


class Curriculum:
    """Training episodes are judged in batches, in the order of their starts.

    By the order of their ends, quick wins would pass a stage while its losses were still under way.
    """

    def __init__(self, own_task: Task, in_minecraft: bool = False) -> None:
        self.own_task, self._tasks = own_task, tasks_of_stages(own_task)
        self._stages = own_task.experiment.settings.curriculum or []
        keys = (key for stage in self._stages for key in stage.set if key.startswith("delay."))
        if in_minecraft and (key := next(keys, None)):
            raise InputError(f"A stage sets {key}, but the game has its own delay. Leave it out.")
        self._lasting = _begun_alike(self._tasks) | {*own_task.policy_arrays}
        self.ends: list[StageEnd] = []
        self._hand_over(own_task)
        self.is_passed = False  # the stage only waits for its last episodes to end
        self._first_unjudged = 1
        self._outcomes = np.zeros(0, np.int64)  # of that episode and those after it

    @property
    def task(self) -> Task:
        return self._tasks[len(self.ends)]

    @property
    def stages_left(self) -> int:
        """Before the experiment's own fight, with the one that is on."""
        return len(self._stages) - len(self.ends)

    def note(self, finished: Episodes) -> None:
        if self.is_passed or not self.stages_left:
            return
        stage = self._stages[len(self.ends)]
        places = finished.rows["episode"] - self._first_unjudged
        self._outcomes = np.pad(self._outcomes, (0, max(0, places.max() + 1 - len(self._outcomes))))
        self._outcomes[places] = finished.rows["outcome"]
        size = stage.over_episodes
        while np.count_nonzero(batch := self._outcomes[:size]) == size:  # FIGHTING is 0
            played = max(1, int((batch != Status.FAULT).sum()))
            self.is_passed |= int((batch == Status.WIN).sum()) / played >= stage.until_wins
            self._outcomes = self._outcomes[size:]
            self._first_unjudged += size

    def advance(self, end: StageEnd) -> None:
        before = self.task
        self.ends = [*self.ends, end]
        self._hand_over(before)
        self.is_passed, self._outcomes = False, self._outcomes[:0]
        self._first_unjudged = end.last_episode + 1

    def _hand_over(self, before: Task) -> None:
        """What a task has learned, such as a normaliser's means and its count."""
        if before is not self.task:
            state = to_arrays(before.state_dict())
            lasting = {k: state[k] for k in state if {k, k.partition(".")[0]} & self._lasting}
            self.task.load_state_dict(SavedState(lasting))

    def state_dict(self) -> StateDict:
        return {
            "ends": np.array([tuple(end.model_dump().values()) for end in self.ends], _END),
            "is_passed": self.is_passed,
            "first_unjudged": self._first_unjudged,
            "outcomes": self._outcomes,
        }

    def load_state_dict(self, saved: SavedState) -> None:
        if not self._stages:
            return
        saved.require(saved.rows("ends") <= len(self._stages), "ends", "are too many")
        ends = np.zeros(saved.rows("ends"), _END)
        saved.fill_records("ends", ends, **dict.fromkeys(_END_TYPES, COUNTS))
        self.ends = [StageEnd(**dict(zip(_END_TYPES, end.item(), strict=True))) for end in ends]
        self.is_passed = bool(saved.integer("is_passed", (0, min(1, self.stages_left))))
        self._first_unjudged = saved.integer("first_unjudged")
        self._outcomes = np.zeros(saved.rows("outcomes"), np.int64)
        saved.fill("outcomes", self._outcomes, (min(Status), max(Status)))

    def awaits(self, episodes: Indices, started: int) -> bool:
        """Whether these are the episodes that it has yet to hear of, among the first `started`."""
        unheard = started + 1 - self._first_unjudged - np.count_nonzero(self._outcomes)
        are_its_own = unheard == len(episodes) and (episodes >= self._first_unjudged).all()
        return self.is_passed or not self.stages_left or bool(are_its_own)
