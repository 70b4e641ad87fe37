"""Two learners and random over five seeds, from command to report."""

from tests.benchmarks.tools import command


def run(scratch):
    arguments = ["study", "boss-duel", "--agents", "q-learning,sarsa,random", "--seeds", 5]
    two, one = (
        command(*arguments, "--workers", count, "--out", scratch / str(count))[0]
        for count in (2, 1)
    )
    yield "Two workers", f"{two:.0f} s, {one / two:.2f} times as fast as one"
