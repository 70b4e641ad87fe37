"""2,000 episodes of `mixed-mobs` against overclocked stand-ins, with a fault in one of ten."""

import json
import math
import threading
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import psutil

from core import api
from tests.helpers import read_csv, stand_in_processes

RUNS, EPISODES = 4, 500  # side by side, and in each


def has_true_result(row, truth):
    if row["outcome"] == "timeout":  # the stand-in played on until the quit arrived
        return truth["mobs_left"] > 0 and row["damage_taken"] <= truth["damage_taken"] + 1e-3
    outcome = "death" if truth["died"] else "undecided" if truth["mobs_left"] else "win"
    return row["outcome"] == outcome and abs(row["damage_taken"] - truth["damage_taken"]) < 1e-3


def has_true_credit(row, truth):
    is_same = math.isclose(row["damage_dealt"], truth["damage_dealt"], abs_tol=1e-3)
    return row["outcome"] == "timeout" or (is_same and row["kills"] == truth["kills"])


def soak(folder, seed):
    """Each logged episode beside the stand-in's account, the faults, and what the process held."""
    settings = {"agent": "scripted", "training.episodes": EPISODES, "training.seed": seed}
    settings |= {"minecraft.ms_per_tick": 2, "minecraft.silence_timeout": 1}
    process, usage, log = psutil.Process(), {}, []

    def measure(trainer):
        ended = trainer.rollout.ended
        if ended % 100 == 99 and trainer.env.statuses[0].doing == "fighting" and ended not in usage:
            usage[ended] = (
                f"{process.memory_info().rss / 1e6:.0f} MB, {threading.active_count()} threads, {len(process.net_connections())} sockets"
            )

    with stand_in_processes(1, "--fault", "all", "--fault-rate", "0.1", log=log) as games:
        experiment = api.load_experiment("mixed-mobs", settings)
        record = api.train(experiment, folder, games, should_stop=measure)
    truths = [json.loads(line) for line in log]
    # Each episode that was begun is one mission, but for those that found the game away.
    events = [json.loads(line) for line in record.folder.events.read_text().splitlines()]
    causes = [event["cause"] for event in events if event["event"] == "fault"]
    dropped = [event["episode"] for event in events if event["event"] == "episode dropped"]
    unplayed = [n for n, cause in zip(dropped, causes, strict=True) if "cannot connect" in cause]
    pairs = [
        (row, truths[row["episode"] - 1 - sum(n < row["episode"] for n in unplayed)])
        for row in read_csv(record.folder.episodes).rows(named=True)
    ]
    return pairs, sum(bool(truth["fault"]) for truth in truths), causes, usage


def run(scratch):
    with ProcessPoolExecutor(RUNS) as pool:
        results = pool.map(soak, [scratch / str(n) for n in range(RUNS)], range(RUNS))
        pairs, injected, causes, usage = zip(*results, strict=True)
    pairs, causes = [p for each in pairs for p in each], [c for each in causes for c in each]
    false = [pair for pair in pairs if not has_true_result(*pair)]
    miscredited = [pair for pair in pairs if not has_true_credit(*pair)]
    yield "Logged", dict(Counter(row["outcome"] for row, _ in pairs))
    yield "With a false outcome or damage taken", len(false)
    yield "With kills or damage dealt credited wrongly", len(miscredited)
    yield "Faults injected", sum(injected)
    yield "Episodes dropped", dict(Counter(cause[:50] for cause in causes))
    for episode, text in usage[0].items():
        yield f"One run at episode {episode}", text
    for row, truth in false + miscredited:
        yield f"Episode {row['episode']}", f"logged {row}, but was {truth}"
