"""What an agent sees in one scene, feature by feature."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from core.tasks import Scene, Task
from core.tasks.choices import catalogued


class Input(NamedTuple):
    name: str
    value: float
    unit: str
    bin: str  # its label, if the task has a table


def inputs_of(task: Task, scene: Scene) -> tuple[Input, ...]:
    is_chosen = task.experiment.task_settings.chooses_features
    listed = catalogued(task.own_spec, task.rescaled_features) if is_chosen else {}
    units = {
        name: each.measure.unit for name, each in listed.items() if each.measure.unit[0].isalpha()
    }
    values = dict(
        zip(task.feature_names, task.observe(scene, np.zeros(1, np.int64))[0], strict=True)
    )
    labels = {
        axis.feature: axis.labels[
            bisect_right(np.array(axis.edges, np.float32), values[axis.feature])
        ]
        for axis in task.axes
    }
    return tuple(
        Input(name, float(value), units.get(name, ""), labels.get(name, ""))
        for name, value in values.items()
    )
