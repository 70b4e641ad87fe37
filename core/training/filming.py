"""Films a simulated episode by playing it again.

An episode depends on its seed and its actions alone, so recording is only noting the decisions.
"""

import numpy as np

from core.compiled import kernel
from core.records import Floats, Indices, Table, table
from core.runs.film import ACTION, TICK, Film
from core.tasks import Scene, Task
from core.tasks.reflex import Reflex, react
from core.worlds.contract import Controls, Snapshots, Status
from core.worlds.simulator.state import State
from core.worlds.simulator.tick import tick_each
from core.worlds.simulator.world import Simulator


@kernel
def _film(
    reflex: Reflex,
    scene: Scene,
    controls: Table[Controls],
    state: State,
    arenas: Indices,
    actions: Indices,
    frames: Snapshots,
    answers: Table[Controls],
) -> None:
    for frame, action in enumerate(actions):
        if scene.now.players[0].status == Status.FIGHTING:
            scene.stances[0].action = action
            react(reflex, scene, controls, 0)
        frames.players[frame], answers[frame] = scene.now.players[0], controls[0]
        for index in range(len(scene.now.mobs[0])):
            frames.mobs[frame][index] = scene.now.mobs[0][index]
        tick_each(state, scene.now, controls, arenas)


def film_again(task: Task, seed: int, episode: int, trace: Floats) -> Film:
    """Replay a training episode in the simulator."""
    experiment, arenas = task.experiment, np.zeros(1, np.int64)
    world = Simulator(experiment.fight, experiment.settings, 1, varied=True)
    world.begin(arenas, np.array([seed + episode]))
    ticks = trace[:, TICK].astype(np.int64)
    actions = np.repeat(trace[:, ACTION].astype(np.int64), np.diff(ticks, append=ticks[-1] + 1))
    frames = Snapshots.blank(len(actions), len(experiment.fight.mobs))
    answers = table(Controls, len(actions))
    scene = Scene.around(world.snapshots)
    _film(task.reflex, scene, world.controls, world.state, arenas, actions, frames, answers)
    return Film(episode, experiment.agent_name, task.spec.action_names, *frames, answers, trace)
