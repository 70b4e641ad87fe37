"""Hordes of several sizes, over four seeds, each on 1,000 held-out episodes."""

from tests.benchmarks.learning import baselines, trained, wins, wins_by_delay
from tests.helpers import SHARED


def run(scratch):
    for count, seconds in ((40, 120), (20, 60), (10, 15)):
        fight = {"mobs.count": count}
        runs = trained("horde", scratch / str(count), 4, fight | {"training.seconds": seconds})
        what = f"{count} zombies, {seconds} s, at delays of 1 to 4"
        yield what, f"{wins_by_delay(runs)}; {baselines('horde', fight)}"
    for public in SHARED.glob("missions/13-*.xml"):
        runs = trained(public, scratch / "public", 4, {"training.seconds": 5})
        yield "Three zombies in the public 37 x 37 arena, 5 s", wins(runs)
