"""The simulator with the reflex, and the Python interfaces to it."""

import time

import numpy as np

from core import api
from core.envs import make_env
from core.gym import Arena, VectorArena
from core.tasks import make_task
from tests.benchmarks.tools import timed
from tests.helpers import cuboid, experiment_of

ARENAS = 256


def among_pillars(mobs, half=12):
    """A dark hall with a 2 x 2 pillar every 12 blocks, and four kinds of mob, the skeletons with bows."""
    corners, inside, outside = range(5 - half, half, 12), (-half, half - 1), (-half - 1, half)
    hall = cuboid("stone", outside, (-1, 4), outside) + cuboid("air", inside, (0, 3), inside)
    hall += "".join(
        cuboid("stone", (x, x + 1), (0, 3), (z, z + 1)) for x in corners for z in corners
    )
    kinds = {"mobs.kinds": "Zombie, Skeleton, Spider, Creeper", "mobs.count": mobs}
    return ticks_per_second(experiment_of(hall, kinds | {"arena.random_start": True}))


def zombies(**settings):
    """They are harmless, so that they all crowd the player."""
    return ticks_per_second(
        api.load_experiment("horde", {"mobs.damage": 0, "arena.time_limit": 20} | settings)
    )


def ticks_per_second(experiment):
    """Under random actions."""
    env = make_env(make_task(experiment.adapted({"training.arenas": ARENAS})))
    rng, seconds, ticks = np.random.default_rng(1), 0.0, 0
    for _ in range(201):
        idle = env.ready_arenas()
        env.reset(idle, rng.integers(2**60, size=len(idle)))
        before, began = env.scene.now.players["tick"].sum(), time.perf_counter()
        due = env.advance()[0]
        env.act(due, rng.integers(len(env.task.actions), size=len(due)))
        seconds += (time.perf_counter() - began) * (ticks > 0)
        ticks += env.scene.now.players["tick"].sum() - before
    return ticks / seconds


def gymnasium_steps_per_second(experiment, arenas):
    env = VectorArena(experiment, arenas)
    env.reset(seed=0)
    env.step(actions := env.action_space.sample())
    return 500 * arenas / timed(lambda: [env.step(actions) for _ in range(500)])[0]


def cost_of_recording(preset, decisions, scratch):
    """The median of many short pairs of runs, as a machine's speed drifts by more than the cost."""
    costs = []
    for attempt in range(15):
        seconds = []
        for megabytes in (0, 50):
            settings = {"training.decisions": decisions, "training.replay_megabytes": megabytes}
            out = scratch / f"{preset}-{attempt}-{megabytes}"
            record = api.train(api.load_experiment(preset, settings), out)
            seconds.append(record.manifest.totals.seconds)
        costs.append(seconds[1] / seconds[0] - 1)
    return np.median(costs)


def run(scratch):
    rates = {
        count: max(zombies(**{"mobs.count": count}) for _ in range(3))
        for count in (1, 10, 100, 200)
    }
    for count, rate in rates.items():
        yield f"{count} zombies", f"{rate:,.0f} ticks/s, {rate / 20:,.0f} times real time"
    yield "Cost of a tick, 100 zombies against 10", f"{rates[10] / rates[100]:.1f} times"
    large = zombies(**{"mobs.count": 10, "arena.width": 200, "arena.depth": 200})
    yield "10 zombies in 200 x 200, against 20 x 20", f"{large / rates[10]:.2f} times the speed"
    mixed = max(among_pillars(10) for _ in range(3))
    yield "10 mixed mobs among pillars", f"{mixed:,.0f} ticks/s, {mixed / 20:,.0f} times real time"
    yield "Cost of a tick there, 100 mobs against 10", f"{mixed / among_pillars(100):.1f} times"
    yield "The same, 72 x 72 against 24 x 24", f"{mixed / among_pillars(10, 36):.2f} times"

    for count in (64, 640):
        yield (
            f"Gymnasium, {count} arenas",
            f"{gymnasium_steps_per_second('horde', count):,.0f} steps/s",
        )
    env = Arena("horde")
    env.reset(seed=0)
    yield (
        "Gymnasium, one arena",
        f"{2000 / timed(lambda: [env.step(0)[1] for _ in range(2000)])[0]:,.0f} steps/s",
    )

    for preset, decisions in {"boss-duel": 10**6, "one-zombie": 10**6, "horde": 150_000}.items():
        yield (
            f"Cost of recording replays, {preset}",
            f"{cost_of_recording(preset, decisions, scratch):.1%}",
        )
