"""A learner whose updates a helper thread can make while play goes on."""

from abc import abstractmethod
from functools import partial

from core.agents.agent import Agent
from core.experiment.learners import DqnSettings, PpoSettings
from core.threads import ONE_THREAD, Job, Work


class OverlappingAgent[Plan, Result](Agent):
    """With `overlap`, an update takes effect when the next begins; without it, at once.

    So the moment follows from the decisions alone, however fast the helper is.
    """

    settings: DqnSettings | PpoSettings
    _under_way: tuple[Plan, Job[Result]] | None = None

    @abstractmethod
    def _compute(self, plan: Plan) -> Work[Result]:
        """Changes nothing in the agent, as it may run on another thread."""

    @abstractmethod
    def _apply(self, plan: Plan, result: Result) -> None: ...

    @property
    def pending(self) -> Plan | None:
        """The update that has begun and not taken effect. A checkpoint holds only its plan."""
        return self._under_way[0] if self._under_way else None

    def wait_for_update(self) -> None:
        """Until the pending one is computed. It does not take effect yet."""
        if self._under_way:
            self._under_way[1].result()

    def _updates_to_begin(self) -> int:
        """Before one takes effect."""
        return 2 if self.settings.overlap and not self._under_way else 1

    def _begin_update(self, plan: Plan) -> None:
        self._finish_update()
        threads = self.threads if self.settings.overlap else ONE_THREAD
        self._under_way = plan, Job(partial(self._compute, plan), threads)
        if not self.settings.overlap:
            self._finish_update()

    def _finish_update(self) -> None:
        if self._under_way:
            plan, job = self._under_way
            self._apply(plan, job.result())
            self._under_way = None
