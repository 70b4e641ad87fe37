"""Gymnasium environments, over the same World and Task as our own learners.

Observations are the task's features, each divided by its usual size.
"""

from typing import Any

import numpy as np
from gymnasium import Env, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.records import Array, Floats, Indices
from core.tasks import make_task
from core.training.fights import Fights
from core.worlds.contract import Status
from core.worlds.simulator.world import Simulator

LARGEST_FEATURE = 1e4  # in usual sizes; no arena comes near it

_RESET_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)

Info = dict[str, Any]


class VectorArena(VectorEnv[Floats, Array, Array]):
    """`num_envs` simulated fights. With `varied`, delay and noise vary as in our own training."""

    def __init__(
        self,
        experiment: Experiment | str = "horde",
        num_envs: int = 64,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        varied: bool = True,
        render_mode: None = None,
    ) -> None:
        if autoreset_mode not in (*_RESET_MODES, *(mode.value for mode in _RESET_MODES)):
            raise InputError("The vector environment resets by itself: use NextStep or SameStep.")
        if render_mode is not None:
            raise InputError("These environments do not draw. Leave render_mode out.")
        experiment = load_experiment(experiment) if isinstance(experiment, str) else experiment
        self._task = make_task(experiment.adapted({"training.arenas": num_envs}))
        self._world = Simulator(experiment.fight, experiment.settings, num_envs, varied)
        self._fights = Fights(self._world, self._task)
        self._all = np.arange(num_envs)
        self.num_envs = num_envs
        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.single_observation_space = spaces.Box(
            -LARGEST_FEATURE, LARGEST_FEATURE, self._task.scale.shape
        )
        self.single_action_space = spaces.Discrete(len(self._task.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        if options:
            raise InputError(f"reset() has no option {next(iter(options))!r}.")
        super().reset(seed=seed)
        self._fights = Fights(self._world, self._task)
        self._begin(self._all)
        self._fights.advance()
        return self._observe(self._all), {}

    def step(self, actions: Array) -> tuple[Floats, Array, Array, Array, Info]:
        fights, given, actions = self._fights, actions, np.ascontiguousarray(actions, np.int64)
        if not fights.active.all():
            raise InputError("Call reset() before step().")
        if (
            actions.shape != self._all.shape
            or (actions is not given and (actions != given).any())
            or actions.min() < 0
            or actions.max() >= len(self._task.actions)
        ):
            raise InputError(f"Actions must lie in {self.action_space}.")
        fights.command(self._all, actions)
        self._begin(np.flatnonzero(~fights.active))
        while not len(fights.advance()):
            pass

        observations = self._observe(self._all)
        rewards = fights.reward_terms(self._all).sum(axis=1)
        status = fights.scene.now.players["status"].copy()
        ended, truncated = status != Status.FIGHTING.value, status == Status.TIMEOUT.value
        info: Info = {"is_success": status == Status.WIN.value, "_is_success": ended}
        if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP and ended.any():
            info |= {"final_obs": observations.copy(), "_final_obs": ended}
            info |= {
                "final_info": {key: info[key] for key in ("is_success", "_is_success")},
                "_final_info": ended,
            }
            arenas = np.flatnonzero(ended)
            fights.command(arenas, arenas * 0)
            self._begin(arenas)
            fights.advance()  # the others still wait for their decisions, so they stand still
            observations[arenas] = self._observe(arenas)
        return observations, rewards, ended & ~truncated, truncated, info

    def _begin(self, arenas: Indices) -> None:
        if len(arenas):
            self._fights.begin(arenas, self.np_random.integers(2**62, size=len(arenas)))

    def _observe(self, arenas: Indices) -> Floats:
        return np.asarray(self._fights.features(arenas) * self._task.scale, np.float32)


class Arena(Env[Floats, np.int64]):
    """One simulated fight."""

    def __init__(
        self, experiment: Experiment | str = "horde", varied: bool = True, render_mode: None = None
    ) -> None:
        self._arenas = VectorArena(experiment, 1, varied=varied, render_mode=render_mode)
        self.observation_space = self._arenas.single_observation_space
        self.action_space = self._arenas.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        observations, _ = self._arenas.reset(
            seed=int(self.np_random.integers(2**62)), options=options
        )
        return observations[0], {}

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, Info]:
        observations, rewards, terminated, truncated, info = self._arenas.step(
            np.reshape(action, 1)
        )
        ending = {"is_success": bool(info["is_success"][0])} if info["_is_success"][0] else {}
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), ending
