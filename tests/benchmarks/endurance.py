"""Half an hour in the window at maximum speed. Needs a display."""

from tests.benchmarks.driver import in_window, smoothness


def run(scratch):
    for index, spell in enumerate(in_window("train", "boss-duel", 300, 6)["spells"]):
        yield (
            f"Minutes {5 * index} to {5 * index + 5}",
            f"{spell['speed']:,.0f} decisions/s; {smoothness(spell)}; {spell['megabytes']:.0f} MB",
        )
