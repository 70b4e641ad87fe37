"""A Gymnasium wrapper that turns anyone's training loop into a run."""

import atexit
from pathlib import Path
from typing import Any, Self

import gymnasium
from gymnasium.vector import VectorEnv, VectorWrapper

from core.errors import InputError
from core.experiment.experiment import is_user_code
from core.experiment.learners import BASELINES
from core.gym.arenas import Arena, VectorArena
from core.storage.folder import RunFolder


class Recorder:
    """Writes every episode of an `Arena` or a `VectorArena` to a new run in `folder`.

    The run holds the fight's own rewards, whatever other wrappers make of them. `agent` is the
    learner's name in tables.
    """

    _is_truncated = False  # the last step, by a wrapper such as TimeLimit

    def __new__(
        cls, env: gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any], *_: Any, **__: Any
    ) -> Self:
        """Gymnasium has one kind of wrapper for single environments, and one for vectors."""
        kind: Any = _VectorRecorder if isinstance(env, VectorEnv) else _SingleRecorder
        recorder: Self = object.__new__(kind if cls is Recorder else cls)
        return recorder

    def __init__(
        self,
        env: gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any],
        folder: Path | str,
        agent: str = "outside learner",
    ) -> None:
        inner = getattr(env, "unwrapped", None)
        arenas = inner.arenas if isinstance(inner, Arena) else inner
        if not isinstance(arenas, VectorArena):
            raise InputError(
                f"A Recorder wraps an Arena or a VectorArena, not a {type(inner or env).__name__}. "
                "To record many fights at once, use one VectorArena."
            )
        if not agent.strip() or is_user_code(agent) or agent in (*BASELINES, "human"):
            raise InputError(f"The learner cannot be named {agent!r:.60}. Choose another name.")
        wrapper: Any = super()
        wrapper.__init__(env)
        self._run = arenas.record(RunFolder(Path(folder).expanduser().absolute()), agent)
        atexit.register(self._finish)  # few scripts close their environments

    def log(self, name: str, value: float) -> None:
        """Put a scalar of your own into `metrics.csv`, at the decisions made so far."""
        if self._run.is_closed:
            raise InputError("This Recorder has been closed, so its run takes nothing more.")
        self._run.log(name, value)

    def close(self, **options: Any) -> None:
        atexit.unregister(self._finish)
        wrapper: Any = super()
        try:
            wrapper.close(**options)
        finally:
            self._finish()

    def _finish(self) -> None:
        if self._is_truncated and not self._run.is_closed:
            with self._run.lock:
                self._run.tracker.cut_short()
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> Any:
        self.close()
        return False


class _SingleRecorder(Recorder, gymnasium.Wrapper[Any, Any, Any, Any]):
    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._is_truncated = result[3]
        return result


class _VectorRecorder(Recorder, VectorWrapper):
    pass
