"""The vector environment: a world and a task joined, for the rollout and for Gymnasium."""

from collections.abc import Sequence

from core.envs.fused import FusedEnv
from core.envs.vector import TimeStep, VectorEnv
from core.tasks import Task
from core.threads import ONE_THREAD, Threads
from core.worlds.minecraft.address import Address
lazy from core.envs.real_time import MinecraftEnv

__all__ = ["TimeStep", "VectorEnv", "make_env"]


def make_env(
    task: Task, games: Sequence[Address] = (), varied: bool = False, threads: Threads = ONE_THREAD
) -> VectorEnv:
    """An arena for each game, or else `task.arenas` simulated ones.

    With `varied`, the simulator's delay, noise and doubtful rules differ from episode to episode.
    """
    return MinecraftEnv(task, games) if games else FusedEnv(task, varied, threads)
