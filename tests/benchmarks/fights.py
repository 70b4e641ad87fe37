"""The presets of the combat task, over four seeds, each on 1,000 held-out episodes."""

import numpy as np

from core.rng import Stream
from core.training.evaluation import Evaluation
from tests.benchmarks.learning import baselines, trained, wins, wins_by_delay
from tests.benchmarks.tools import spread

SECONDS = {"mixed-mobs": 120, "lava-pit": 120, "archery": 60}


def share_of_hits(experiment, policy):
    """Of the arrows let go in 200 episodes, from their replays."""
    rollout, replays = Evaluation(experiment, policy, 200, Stream.HELD_OUT).rollout, []
    rollout.keep_traces()
    rollout._on_finished = lambda arenas, _: replays.extend(rollout.capture(a)[0] for a in arenas)
    while rollout.ended < rollout.limit:
        rollout.step()
    shots = hits = 0
    for replay in (load() for load in replays):
        draws = replay.controls["use"]
        shots += np.count_nonzero(draws[:-1] & ~draws[1:])
        hits += np.count_nonzero(np.diff(replay.players["damage_dealt"]))
    return hits / shots


def run(scratch):
    for preset, seconds in SECONDS.items():
        runs = trained(preset, scratch / preset, 4, {"training.seconds": seconds})
        yield (
            f"{preset}, {seconds} s, at delays of 1 to 4",
            f"{wins_by_delay(runs)}; {baselines(preset)}",
        )
        if preset == "archery":
            yield "Its arrows that hit", spread([share_of_hits(*run) for run in runs])
        if preset == "mixed-mobs":
            for kind in runs[0][0].settings.mobs.kinds:
                yield f"Against one {kind}", wins(runs, {"mobs.count": 1, "mobs.kinds": kind})
            twelve = {"mobs.count": 12}
            yield "Against twelve", f"{wins(runs, twelve)}; {baselines(preset, twelve)}"
