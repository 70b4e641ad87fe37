"""A stored run of a million episodes. Needs a display."""

from core import api
from tests.benchmarks.driver import in_window, smoothness
from tests.benchmarks.tools import command

SETTINGS = {"training.episodes": 10**6, "arena.time_limit": 0.6, "training.arenas": 2048}


def run(scratch):
    run = api.train(api.load_experiment("boss-duel", SETTINGS), scratch / "run").folder.path
    seen = in_window("explore", run)
    yield "Open", f"{seen['open']:.2f} s"
    yield "Pan and zoom", smoothness(seen["zooming"])
    yield "Export", f"{command('export', run, '--out', scratch / 'report')[0]:.1f} s"
