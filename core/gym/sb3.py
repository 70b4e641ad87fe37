"""For Stable-Baselines3, which has an interface of its own for vector environments."""

from collections.abc import Iterable
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from core.agents.agent import is_metric_name
from core.errors import InputError
from core.gym.arenas import ExperimentSource, Info, VectorArena
from core.gym.recorder import Recorder
from core.records import Array

Chosen = int | Iterable[int] | None


def make_vec_arena(
    experiment: ExperimentSource = "horde",
    n_envs: int | None = None,
    seed: int | None = None,
    record: Path | str | None = None,
    **options: Any,
) -> VecEnv:
    """In place of `make_vec_env`: all fights step in one call. `record` is a new run's folder.

    `options` go to `VectorArena`.
    """
    env: Any = VectorArena(experiment, n_envs, AutoresetMode.SAME_STEP, **options)
    if record is not None:
        env = Recorder(env, record)
    arenas = VecArena(env)
    if seed is not None:
        arenas.seed(seed)
    return VecMonitor(arenas)


class VecArena(VecEnv):
    """Adapts a `VectorArena`, or wrappers around one."""

    def __init__(self, env: VectorEnv[Array, Array, Array]) -> None:
        if env.metadata.get("autoreset_mode") is not AutoresetMode.SAME_STEP:
            raise InputError(
                'Stable-Baselines3 needs a VectorArena with autoreset_mode="SameStep".'
            )
        self.env = env
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Array:
        observations, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        observations, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended = terminated | truncated
        infos: list[Info] = [{} for _ in range(self.num_envs)]
        for arena in np.flatnonzero(ended).tolist():
            infos[arena] = {
                "terminal_observation": info["final_obs"][arena],
                "TimeLimit.truncated": bool(truncated[arena]),
                "is_success": bool(info["is_success"][arena]),
            }
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_attr(self, attr_name: str, indices: Chosen = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Chosen = None) -> None:
        self._require_all(indices)
        setattr(self.env, attr_name, value)

    def env_method(
        self, method_name: str, *arguments: Any, indices: Chosen = None, **options: Any
    ) -> list[Any]:
        self._require_all(indices)
        return [getattr(self.env, method_name)(*arguments, **options)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Chosen = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: Chosen) -> None:
        if len({*self._get_indices(indices)}) < self.num_envs:
            raise InputError("The arenas are one environment, so leave indices out.")


class LogScalars(BaseCallback):
    """Hands all that the model logs, such as `train/loss`, to the Recorder that it trains in."""

    def _on_training_start(self) -> None:
        try:
            (log,) = self.training_env.get_attr("log", 0)
        except AttributeError:
            raise InputError("LogScalars needs an environment that is being recorded.") from None
        self._writer = _ScalarWriter(log)
        self.logger.output_formats.append(self._writer)

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        self._writer.write(self.logger.name_to_value, {})  # those of the last update
        self.logger.output_formats.remove(self._writer)


class _ScalarWriter(KVWriter):
    def __init__(self, log: Any) -> None:
        self._log = log

    def write(self, key_values: Info, key_excluded: Info, step: int = 0) -> None:
        for name, value in key_values.items():
            # The run has a clock and counts of its own.
            if isinstance(value, Real) and is_metric_name(name) and not name.startswith("time/"):
                self._log(name, value)

    def close(self) -> None:
        """The Recorder belongs to the environment."""
