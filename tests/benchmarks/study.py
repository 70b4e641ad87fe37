"""Two learners and random over five seeds, from command to report."""

from statistics import median

from tests.benchmarks.tools import command

STUDY = ["study", "boss-duel", "--agents", "q-learning,sarsa,random", "--seeds", 5]
ROUNDS = 3


def run(scratch):
    seconds = {2: [], 1: []}
    for attempt in range(ROUNDS):
        for workers, times in seconds.items():
            out = scratch / f"{attempt}-{workers}"
            times.append(
                command(*STUDY, "--workers", workers, "--set", "training.threads=1", "--out", out)[
                    0
                ]
            )
    gains = sorted(one / two for one, two in zip(seconds[1], seconds[2], strict=True))
    each = ", ".join(f"{gain:.2f}" for gain in gains)
    yield (
        "Two workers",
        f"{median(seconds[2]):.0f} s, {median(gains):.2f} times as fast as one ({each})",
    )
