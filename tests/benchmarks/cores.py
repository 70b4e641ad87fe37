"""A preset's whole run on one thread and on every core, with its logs and evaluations.

The two processes take turns of half a second, so a drift in the machine's speed meets both.
"""

import multiprocessing
import time

import psutil

from core import api
from tests.helpers import read_csv

TURN_SECONDS = 0.5


def train(preset, settings, out, has_begun):
    def never(trainer):
        if not trainer.rollout.decisions:
            has_begun.set()
        return False

    api.train(api.load_experiment(preset, settings), out, should_stop=never)


def seconds_in_turns(preset, variants, folders):
    context, workers = multiprocessing.get_context("spawn"), []
    for settings, out in zip(variants, folders, strict=True):
        has_begun = context.Event()
        workers.append(context.Process(target=train, args=(preset, settings, out, has_begun)))
        workers[-1].start()
        has_begun.wait()
        psutil.Process(workers[-1].pid).suspend()
    seconds = [0.0] * len(workers)
    while any(worker.is_alive() for worker in workers):
        for index, worker in enumerate(workers):
            if worker.is_alive():
                process, began = psutil.Process(worker.pid), time.perf_counter()
                process.resume()
                worker.join(TURN_SECONDS)
                seconds[index] += time.perf_counter() - began
                if worker.is_alive():
                    process.suspend()
    return seconds


def run(scratch):
    for preset in ("horde", "mixed-mobs", "boss-duel"):
        folders = [scratch / preset / name for name in ("one", "all")]
        variants = [{"training.seed": 1000, "training.threads": count} for count in (1, None)]
        one, every = seconds_in_turns(preset, variants, folders)
        first, second = (read_csv(out / "episodes.csv").drop("seconds") for out in folders)
        same = "the same" if first.equals(second) else "DIFFERENT"
        yield (
            preset,
            f"{one:.1f} s and {every:.1f} s: {one / every:.2f} times; {same} {len(first):,} episodes",
        )
