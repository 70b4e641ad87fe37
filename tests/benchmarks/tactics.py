"""Finds the scripted fighters' weights by a cross-entropy search, and prints them.

It begins from the weights in `core/tasks`, so running it again goes on where it stopped. Each
candidate plays the same episodes, under the varied conditions of training, and on seeds that no
reported result uses. `ZOMBIE_ARENA_TACTICS=archery` searches for one preset alone.
"""

import os
from unittest.mock import patch

import numpy as np

from core import api
from core.rng import Stream
from core.tasks import Combat, Horde
from core.training.evaluation import Evaluation

GENERATIONS, CANDIDATES, ELITE, EPISODES = 20, 32, 6, 96
FIRST_SEED = 1000
SEARCHES = {  # by preset: its settings, and the parts of the tactics that it uses
    "horde": ({"mobs.count": [10, 30]}, None),
    "mixed-mobs": ({}, ("weapon", "melee")),
    "lava-pit": ({}, ("fists", "shoving")),
    "archery": ({}, ("archery",)),
}


def with_weights(tactics, parts, weights):
    if parts is None:
        return type(tactics)(*weights)
    for part in parts:
        kind = type(getattr(tactics, part))
        own, weights = weights[: len(kind._fields)], weights[len(kind._fields) :]
        tactics = tactics._replace(**{part: kind(*own)})
    return tactics


def merit(experiment, task, tactics, episodes):
    """Wins, and while there are few, the preset's own return."""
    with patch.object(task, "tactics", tactics):
        summary = api.summarise(Evaluation(experiment, None, episodes, Stream.SELECTION).play())
    return summary["win_rate"] + 0.02 * summary["mean_return"]


def search(preset, settings, parts):
    task, rng = Horde if parts is None else Combat, np.random.default_rng(0)
    start = task.tactics
    mean = np.hstack([start] if parts is None else [getattr(start, part) for part in parts])
    deviation = 0.25 * np.minimum(np.abs(mean), 2) + 0.1
    for generation in range(GENERATIONS):
        chosen = settings | {"agent": "scripted", "training.seed": FIRST_SEED + generation}
        experiment = api.load_experiment(preset, chosen)
        candidates = np.abs(rng.normal(mean, deviation, (CANDIDATES, len(mean))))
        merits = [
            merit(experiment, task, with_weights(start, parts, weights.tolist()), EPISODES)
            for weights in candidates
        ]
        elite = candidates[np.argsort(merits)[-ELITE:]]
        # The deviation shrinks slowly, as so few episodes rank the candidates only roughly.
        mean, deviation = elite.mean(axis=0), 0.7 * deviation + 0.3 * elite.std(axis=0)
    return with_weights(start, parts, mean.round(2).tolist()), float(np.mean(merits))


def run(scratch):
    for preset in os.environ.get("ZOMBIE_ARENA_TACTICS", ",".join(SEARCHES)).split(","):
        settings, parts = SEARCHES[preset]
        best, last_merit = search(preset, settings, parts)
        shown = best if parts is None else {part: getattr(best, part) for part in parts}
        yield f"{preset}, merit {last_merit:.2f}", shown
