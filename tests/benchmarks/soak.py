"""3,000 episodes against an overclocked stand-in, with a fault in one mission of ten."""

import json
import math
import threading

import psutil

from core import api
from tests.helpers import QUICK_FIGHT, read_csv, stand_in_processes

EPISODES = 3000
MEASURED_AT = (*range(500, EPISODES, 500), EPISODES - 1)


def agrees(row, truth):
    if row["outcome"] == "timeout":  # the stand-in played on until the quit arrived
        return row["kills"] == 0 and row["damage_taken"] <= truth["damage_taken"]
    same_damage = all(
        math.isclose(row[key], truth[key], abs_tol=1e-3) for key in ("damage_dealt", "damage_taken")
    )
    return same_damage and (row["outcome"] == "death", row["kills"]) == (
        truth["died"],
        truth["kills"],
    )


def run(scratch):
    settings = QUICK_FIGHT | {
        "training.episodes": EPISODES,
        "mobs.damage": 10,
        "arena.width": 7,
        "arena.start_distance": 3,
    }
    process, usage, log = psutil.Process(), {}, []

    def measure(trainer):
        if (
            trainer.rollout.ended in MEASURED_AT
            and trainer.rollout.ended not in usage
            and trainer.env.statuses[0].doing == "fighting"
        ):
            usage[trainer.rollout.ended] = (
                f"{process.memory_info().rss / 1e6:.0f} MB, {threading.active_count()} threads, {len(process.net_connections())} sockets"
            )

    with stand_in_processes(1, "--fault", "all", "--fault-rate", "0.1", log=log) as games:
        record = api.train(
            api.load_experiment("one-zombie", settings), scratch / "run", games, should_stop=measure
        )
    rows = read_csv(record.folder.episodes).rows(named=True)
    truths = [json.loads(line) for line in log]
    # Each episode that was begun is one mission, but for those that found the game away.
    events = [json.loads(line) for line in record.folder.events.read_text().splitlines()]
    causes = [event["cause"] for event in events if event["event"] == "fault"]
    dropped = [event["episode"] for event in events if event["event"] == "episode dropped"]
    unplayed = [
        number for number, cause in zip(dropped, causes, strict=True) if "cannot connect" in cause
    ]
    pairs = [
        (row, truths[row["episode"] - 1 - sum(n < row["episode"] for n in unplayed)])
        for row in rows
    ]
    false = [pair for pair in pairs if not agrees(*pair)]
    outcomes = read_csv(record.folder.episodes)["outcome"].value_counts(sort=True).rows()
    yield (
        "Logged",
        f"{len(rows)} episodes {outcomes}, of which {len(false)} differ from the stand-in's own account",
    )
    yield (
        "Faults",
        f"{sum(bool(truth['fault']) for truth in truths)} injected, {len(dropped)} episodes dropped",
    )
    for episode, text in usage.items():
        yield f"At episode {episode}", text
    for row, truth in false:
        yield f"Episode {row['episode']}", f"logged {row}, but was {truth}"
