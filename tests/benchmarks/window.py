"""The window at maximum speed, beside `train`. Needs a display, such as xvfb-run's."""

import os

from tests.benchmarks.driver import in_window, smoothness
from tests.benchmarks.tools import command_json, spread
from tests.helpers import EXAMPLES

SECONDS, ROUNDS = 8, 3


def rate(totals):
    return totals["decisions"] / totals["seconds"]


def run(scratch):
    cold = in_window(
        "train", "boss-duel", 3, env=os.environ | {"XDG_CACHE_HOME": str(scratch / "cache")}
    )
    yield (
        "First launch, compiling",
        f"training after {cold['training']:.1f} s; meanwhile {smoothness(cold['preparing'])}; {cold['spells'][0]['megabytes']:.0f} MB",
    )
    for preset in ("boss-duel", "one-zombie", "horde"):
        shares = []
        for attempt in range(ROUNDS):
            out = scratch / f"{preset}-{attempt}"
            _, alone = command_json(
                "train", preset, "--seconds", SECONDS, "--seed", 71, "--out", out
            )
            shown = in_window("train", preset, SECONDS)
            shares.append(rate(shown) / rate(alone))
        frames = shown["spells"][0]
        yield (
            preset,
            f"appears in {shown['appeared']:.1f} s; {smoothness(frames)}; {spread(shares)} of train's speed; {frames['megabytes']:.0f} MB",
        )

    slow = (
        (EXAMPLES / "my_agent.py")
        .read_text()
        .replace(
            "        after = ", "        sum(n * n for n in range(2_000_000))\n        after = "
        )
    )
    (scratch / "slow.py").write_text(slow)
    shown = in_window("train", "boss-duel", 8, 1, f"{scratch / 'slow.py'}:MyAgent")
    yield (
        "A slow pure-Python learner",
        f"{smoothness(shown['spells'][0])}; pauses in {shown['pause']:.2f} s",
    )
