"""Makes a simulated episode's trajectory by playing it again from its seed and its actions."""

import numpy as np

from core.compiled import kernel
from core.records import Floats, Indices, Table, table
from core.storage.trajectory import ACTION, TICK, Trajectory
from core.tasks import Task
from core.tasks.reflex import Reflex, react
from core.tasks.scene import Scene
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.simulator.state import SimulatorState
from core.worlds.simulator.tick import tick
from core.worlds.simulator.world import Simulator


@kernel
def _play(
    reflex: Reflex,
    scene: Scene,
    controls: Table[Controls],
    state: SimulatorState,
    actions: Indices,
    frames: Snapshots,
    answers: Table[Controls],
) -> None:
    for frame, action in enumerate(actions):
        if scene.now.players[0].status == Status.FIGHTING:
            scene.action_states[0].action = action
            react(reflex, scene, controls, 0)
        frames.players[frame], answers[frame] = scene.now.players[0], controls[0]
        for index in range(len(scene.now.mobs[0])):
            frames.mobs[frame][index] = scene.now.mobs[0][index]
        tick(state, scene.now, controls, 0)


def play_again(task: Task, varied: bool, episode: int, seed: int, trace: Floats) -> Trajectory:
    experiment = task.experiment
    world = Simulator(experiment.fight, experiment.settings, 1, varied)
    world.begin(np.zeros(1, np.int64), np.array([seed]))
    ticks = trace[:, TICK].astype(np.int64)
    actions = np.repeat(trace[:, ACTION].astype(np.int64), np.diff(ticks, append=ticks[-1] + 1))
    frames = Snapshots.blank(len(actions), experiment.fight.columns)
    answers = table(Controls, len(actions))
    scene = Scene.around(world.snapshots)
    _play(task.reflex, scene, world.controls, world.state, actions, frames, answers)
    return Trajectory(
        episode, experiment.agent_name, task.spec.action_names, *frames, answers, trace
    )
