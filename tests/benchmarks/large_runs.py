"""Stored runs of the usual size and far beyond. Needs a display."""

import shutil

from core import api
from tests.benchmarks.driver import in_window, smoothness
from tests.benchmarks.tools import command

CASES = {
    "A million episodes": (
        "boss-duel",
        {"training.episodes": 10**6, "arena.time_limit": 0.6, "training.arenas": 2048},
    ),
    "50 zombies": ("horde", {"training.episodes": 2000, "mobs.count": 50}),
}


def run(scratch):
    for index, (name, (preset, settings)) in enumerate(CASES.items()):
        folder = api.train(api.load_experiment(preset, settings), scratch / str(index)).folder
        for count in range(500 * (index == 0)):
            (scratch / "runs" / str(count)).mkdir(parents=True)
            shutil.copy(folder.manifest_file, scratch / "runs" / str(count))
        seen = in_window("explore", folder.path)
        yield f"{name}: open", f"{seen['open']:.2f} s"
        yield f"{name}: pan and zoom", smoothness(seen["zooming"])
        yield (
            f"{name}: open a replay, redraw a probe",
            f"{1000 * seen['replay']:.0f} ms, {1000 * seen['probe']:.0f} ms",
        )
        yield (
            f"{name}: export",
            f"{command('export', folder.path, '--out', scratch / f'report-{index}')[0]:.1f} s",
        )
    yield f"List {seen['runs']} runs", f"{seen['list']:.2f} s"
