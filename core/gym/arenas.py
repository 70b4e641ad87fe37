"""Gymnasium environments, over the same vector environment as our own learners.

Observations are the task's features, each divided by its usual size.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from core import checks
from core.envs import TimeStep, make_env
from core.errors import InputError
from core.experiment.experiment import Experiment
from core.experiment.files import load_experiment
from core.experiment.unused import Unused, warn
from core.records import Array, Floats, Indices
from core.runs.outside_run import OutsideRun
from core.storage.folder import RunFolder
from core.tasks import make_task
from core.training.outside_tracker import OutsideTracker
from core.worlds.contract import Status
from core.worlds.minecraft.address import Address

LARGEST_FEATURE = 1e4  # in usual sizes; no arena comes near it
_RESET_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)

Info = dict[str, Any]
ExperimentSource = Experiment | Path | str


class _NoRenderMode(InputError, TypeError):
    """Stable-Baselines3 asks for a render mode, and after a TypeError asks again without."""


class VectorArena(gymnasium.vector.VectorEnv[Floats, Array, Array]):
    """`num_envs` simulated fights, or one in each game of `minecraft`.

    With `varied`, the simulator's delay and noise vary as in our own training. An episode that a
    game loses to a fault is truncated, with its last good observation and no reward.
    """

    def __init__(
        self,
        experiment: ExperimentSource = "horde",
        num_envs: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        varied: bool = True,
        render_mode: None = None,
        minecraft: Sequence[str] | str = (),
    ) -> None:
        if autoreset_mode not in (*_RESET_MODES, *(mode.value for mode in _RESET_MODES)):
            raise InputError("The vector environment resets by itself: use NextStep or SameStep.")
        if render_mode is not None:
            raise _NoRenderMode("These environments do not draw. Leave render_mode out.")
        self._games = [
            Address.parse(game)
            for game in ([minecraft] if isinstance(minecraft, str) else minecraft)
        ]
        self.num_envs = count = (len(self._games) or 64) if num_envs is None else num_envs
        if self._games and count != len(self._games):
            raise InputError("Each game is one arena. Leave num_envs out.")
        if not isinstance(experiment, Experiment):
            experiment = load_experiment(experiment)
        if experiment.settings.curriculum:
            warn(Unused("curriculum", "Gymnasium plays only the experiment's own fight"))
        self._task = make_task(experiment.adapted({"training.arenas": count}))
        self._varied, self._env = varied, make_env(self._task, self._games, varied)
        self._run: OutsideRun | None = None
        self._all, self._is_reset = np.arange(count), False
        self._features = np.zeros((count, len(self._task.scale)), np.float32)  # the last seen

        self.metadata = {"autoreset_mode": AutoresetMode(autoreset_mode), "render_modes": []}
        self.single_observation_space = spaces.Box(
            -LARGEST_FEATURE, LARGEST_FEATURE, self._task.scale.shape
        )
        self.single_action_space = spaces.Discrete(len(self._task.actions))
        self.observation_space = batch_space(self.single_observation_space, count)
        self.action_space = batch_space(self.single_action_space, count)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        if options:
            raise InputError(f"reset() has no option {next(iter(options))!r}.")
        super().reset(seed=seed)
        with self._tracking():
            if self._env.active.any():  # a world can leave an episode only by closing
                self._env.close()
                self._env = make_env(self._task, self._games, self._varied)
                if tracker := self._tracker:
                    tracker.move_to(self._env)
            self._is_reset = True
            self._play_until_due(self._all)
        return self._features * self._task.scale, {}

    def step(self, actions: Array) -> tuple[Floats, Array, Array, Array, Info]:
        if not self._is_reset:
            raise InputError("Call reset() before step().")
        with self._tracking():
            return self._step(self._checked(actions))

    def record(self, folder: RunFolder, agent: str) -> OutsideRun:
        """For `Recorder`. It takes effect from the next reset."""
        if self._tracker:
            raise InputError("This environment is being recorded already.")
        if self._env.active.any():
            self._env.close()
            self._env = make_env(self._task, self._games, self._varied)
        self._run, self._is_reset = OutsideRun(self._env, self._games, folder, agent), False
        return self._run

    @property
    def _tracker(self) -> OutsideTracker | None:
        return self._run.tracker if self._run and not self._run.is_closed else None

    def _tracking(self) -> AbstractContextManager[object]:
        if self._run is None or self._run.is_closed:
            return nullcontext()
        self._run.note_step()
        return self._run.lock

    def _step(self, actions: Indices) -> tuple[Floats, Array, Array, Array, Info]:
        (playing,) = self._env.active.nonzero()
        self._env.act(playing, chosen := actions[playing])
        if tracker := self._tracker:
            tracker.note_actions(playing, chosen)
        seen = self._play_until_due(self._all)
        observations = self._features * self._task.scale
        won = self._env.scene.now.players["status"] == Status.WIN.value
        info: Info = {"is_success": won, "_is_success": seen.ended}

        if len(ended := seen.ended.nonzero()[0]):
            self._env.act(ended, np.zeros_like(ended))  # which leaves them idle
            if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
                final = {"final_obs": observations, "final_info": dict(info)}
                info |= final | {f"_{key}": seen.ended for key in final}
                self._play_until_due(ended)
                observations = self._features * self._task.scale
        rewards = seen.reward_terms.sum(axis=1)
        return observations, rewards, seen.terminated, seen.ended & ~seen.terminated, info

    def close_extras(self, **options: Any) -> None:
        self._env.close()

    def _checked(self, actions: Array) -> Indices:
        whole = np.ascontiguousarray(actions, np.int64)
        is_whole = whole is actions or bool((whole == actions).all())
        is_shaped = whole.shape == self._all.shape
        if not (is_whole and is_shaped and checks.all_below(whole, len(self._task.actions))):
            raise InputError(f"Actions must lie in {self.action_space}.")
        return whole

    def _play_until_due(self, arenas: Indices) -> TimeStep:
        """Begin an episode in the idle ones of `arenas`, and observe all once they are due."""
        env, tracker = self._env, self._tracker
        is_waiting, is_lost = np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs, np.bool_)
        is_waiting[arenas] = True
        is_starting = is_waiting & ~env.active
        while np.count_nonzero(is_waiting):  # on a few arenas, far quicker than any()
            if np.count_nonzero(is_starting):
                ready = env.ready_arenas()
                ready = ready[is_starting[ready]]
                env.reset(ready, seeds := self.np_random.integers(2**62, size=len(ready)))
                if tracker:
                    tracker.note_starts(ready, seeds)
            due, lost = env.advance()
            is_waiting[due] = False
            if len(lost):  # a start that fails is tried again
                is_lost[lost], is_waiting[lost] = ~is_starting[lost], is_starting[lost]
                if tracker:
                    tracker.note_losses(lost)

        seen = env.observe(arenas)
        if np.count_nonzero(is_lost):
            rows = is_lost[arenas]
            seen.features[rows], seen.reward_terms[rows] = self._features[is_lost], 0
            if tracker:
                tracker.note_observations(arenas[~rows], TimeStep._make(c[~rows] for c in seen))
        elif tracker:
            tracker.note_observations(arenas, seen)
        self._features[arenas] = seen.features
        return seen


class Arena(gymnasium.Env[Floats, np.int64]):
    """One fight: simulated, or in the game at the address `minecraft`."""

    def __init__(
        self,
        experiment: ExperimentSource = "horde",
        varied: bool = True,
        render_mode: None = None,
        minecraft: str | None = None,
    ) -> None:
        games = [minecraft] if minecraft else []
        self.arenas = VectorArena(
            experiment, 1, varied=varied, render_mode=render_mode, minecraft=games
        )
        self.observation_space = self.arenas.single_observation_space
        self.action_space = self.arenas.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        observations, _ = self.arenas.reset(
            seed=int(self.np_random.integers(2**62)), options=options
        )
        return observations[0], {}

    def step(self, action: np.int64) -> tuple[Floats, float, bool, bool, Info]:
        observations, rewards, terminated, truncated, info = self.arenas.step(np.reshape(action, 1))
        ending = {"is_success": bool(info["is_success"][0])} if info["_is_success"][0] else {}
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), ending

    def close(self) -> None:
        self.arenas.close()
