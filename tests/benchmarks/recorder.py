"""What recording costs Stable-Baselines3's PPO, and how soon `watch` has the run.

Needs the `sb3` extra.
"""

import subprocess
import sys
import time
from statistics import median

import torch
from stable_baselines3 import PPO

from core.gym import Arena, Recorder
from core.gym.sb3 import LogScalars, make_vec_arena
from core.live.watch import Watch
from tests.benchmarks.tools import spread
from tests.helpers import EXAMPLES

PAIRS = 7


def seconds_of(env, steps, callback=None, **options):
    """With making the Recorder left out, and closing it counted."""
    model = PPO("MlpPolicy", env, seed=0, device="cpu", **options)
    began = time.perf_counter()
    model.learn(steps, callback)
    env.close()
    return time.perf_counter() - began


def one_arena(folder):
    env = Recorder(Arena("horde"), folder) if folder else Arena("horde")
    return seconds_of(env, 8192, folder and LogScalars())


def many_arenas(folder):
    options = {"n_steps": 128, "batch_size": 512, "learning_rate": 3e-3, "n_epochs": 4}
    env = make_vec_arena("horde", 32, record=folder)
    return seconds_of(env, 200_000, folder and LogScalars(), **options)


def until_watched(scratch):
    """From the run's folder appearing, to the run and to its first episodes."""
    watch, times = Watch([scratch / "runs" / "sb3"]), []
    with subprocess.Popen([sys.executable, EXAMPLES / "sb3_train.py"], cwd=scratch) as script:
        while not (scratch / "runs" / "sb3").exists():
            time.sleep(0.005)
        began = time.perf_counter()
        for wanted in (lambda seen: seen.record, lambda seen: seen.record.curves.episodes):
            while not ((progress := watch.poll().progress) and wanted(progress)):
                time.sleep(0.25)  # as the window does
            times.append(time.perf_counter() - began)
        script.kill()
    return times


def run(scratch):
    torch.set_num_threads(1)
    for name, train in (("One arena, its defaults", one_arena), ("32 arenas", many_arenas)):
        train(scratch / f"{name} warm")
        shares = [train(None) / train(scratch / f"{name} {pair}") for pair in range(PAIRS)]
        yield f"{name}: speed kept while recorded", spread(shares)
    waits = []
    for trial in range(3):
        (scratch / str(trial)).mkdir()
        waits.append(until_watched(scratch / str(trial)))
    shown, drawn = map(median, zip(*waits, strict=True))
    yield "Until `watch` has the run, and its first episodes", f"{shown:.1f} s and {drawn:.1f} s"
