"""Every feature through every interface, at the usual size and with one thing ten times that.

The fight is `mixed-mobs`, on a seed that no setting was tuned to. Needs a display.
"""

import shutil
import sys
from typing import NamedTuple

from core import api
from core.report.export import export
from core.storage.folder import RunFolder
from core.storage.record import RunRecord
from tests.benchmarks.driver import in_window
from tests.benchmarks.simulator import gymnasium_steps_per_second
from tests.benchmarks.tools import command, timed

PRESET = "mixed-mobs"
USUAL = {"training.decisions": 50_000, "training.seed": 4242, "arena.time_limit": 15}
USUAL |= {"mobs.count": 4}
EVALUATED, LISTED, SEEDS = 500, 50, 2


class Size(NamedTuple):
    settings: dict
    episodes: int = 1
    runs: int = 1


SIZES = {
    "Usual": Size({}),
    "Mobs": Size({"mobs.count": 40}),
    "Arena": Size({"arena.width": 240, "arena.depth": 240}),
    "Episodes": Size({"training.decisions": 10 * USUAL["training.decisions"]}, episodes=10),
    "Runs": Size({}, runs=10),
    "Replay length": Size({"mobs.health": 200, "mobs.damage": 0.3, "arena.time_limit": 150}),
}


def through_python(size, runs, scratch):
    experiment = api.load_experiment(PRESET, USUAL | size.settings)
    yield "train", sum(timed(api.train, experiment, run)[0] for run in runs)
    seconds, records = timed(lambda: [RunRecord.read(RunFolder(run)) for run in runs])
    yield "read a run", seconds
    episodes = EVALUATED * size.episodes
    yield "evaluate", sum(timed(api.evaluate, experiment, r.policy, episodes)[0] for r in records)
    yield "export", timed(export, runs, scratch / "from-python")[0]
    yield "100,000 steps in Gymnasium", 1e5 / gymnasium_steps_per_second(experiment, 64)


def through_commands(size, runs, scratch):
    source, episodes = runs[0] / "experiment.toml", EVALUATED * size.episodes
    yield "check", command("check", source)[0]
    yield "train", command("train", source, "--out", scratch / "again")[0]
    yield "evaluate", command("evaluate", source, "--episodes", episodes, "--policy", *runs)[0]
    yield "export", command("export", *runs, "--out", scratch / "from-command")[0]
    yield "clip", command("clip", runs[0], "--out", scratch / "clip.mp4")[0]
    yield "repeat", command("repeat", *runs)[0]
    yield "fidelity", command("fidelity", runs[0])[0]
    yield "study", command("study", source, "--seeds", SEEDS * size.runs, "--out", scratch / "s")[0]


def through_the_window(size, runs, scratch):
    listed = scratch.parent / "runs"
    shutil.rmtree(listed, ignore_errors=True)
    (scratch.parent / "window.ini").unlink(missing_ok=True)  # or the list would be open already
    for count in range(LISTED * size.runs):
        (listed / str(count)).mkdir(parents=True)
        shutil.copy(runs[0] / "run.json", listed / str(count))
    seen = in_window("explore", *runs)
    yield "open and overlay", seen["open"]
    yield "99% of frames while zooming", seen["zooming"]["p99"] / 1000
    yield "open a replay", seen["replay"]
    yield "save a clip", seen["clip"]
    yield "redraw a probe", seen["probe"]
    yield "list the runs", seen["list"]
    yield "watch", in_window("watch", *runs)
    edited = in_window("edit", runs[0] / "experiment.toml")
    yield "open the editor", edited["open"]
    yield "drag a wall", edited["move"]
    yield "let it go", edited["end"]
    trained = in_window("train_to_the_end", runs[0] / "experiment.toml")
    yield "train", trained["seconds"]
    yield "99% of frames while training", trained["frames"]["p99"] / 1000
    yield "export", trained["export"]


def run(scratch):
    interfaces = {
        "Python": through_python,
        "Command": through_commands,
        "Window": through_the_window,
    }
    api.evaluate(warm := api.load_experiment(PRESET, USUAL), api.train(warm, scratch / "w").policy)
    command("fidelity", scratch / "w")  # so that no cell holds a first compile
    in_window("edit", PRESET)
    rows = {}
    for index, (name, size) in enumerate(SIZES.items()):
        folder = scratch / str(index)
        runs = [folder / f"run-{count}" for count in range(size.runs)]
        for interface, measure in interfaces.items():
            for feature, seconds in measure(size, runs, folder):
                print(f"{name}, {interface}: {feature} {seconds:.3f} s", file=sys.stderr)
                rows.setdefault(f"{interface}: {feature}", []).append(seconds)
    yield "Ten times the", " | ".join(SIZES)
    for name, (usual, *larger) in rows.items():
        time = f"{usual:.1f} s" if usual > 1 else f"{1000 * usual:.0f} ms"
        yield name, " | ".join([time, *(f"{seconds / usual:.1f}×" for seconds in larger)])
