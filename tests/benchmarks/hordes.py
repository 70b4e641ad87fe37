"""The DQN against hordes, over five seeds, each on 1,000 held-out episodes."""

from core import api
from tests.benchmarks.learning import baseline, results
from tests.benchmarks.tools import spread
from tests.helpers import SHARED


def run(scratch):
    for public in SHARED.glob("missions/13-*.xml"):
        learned = results(public, scratch / "public", 5, {"training.seconds": 5})
        yield (
            "Three zombies in the public 37 x 37 arena, 5 s",
            spread([one["win_rate"] for _, one in learned]),
        )
    for count, seconds in ((3, 5), (10, 30), (20, 60)):
        fight = {"mobs.count": count}
        records, learned = zip(
            *results("horde", scratch / str(count), 5, fight | {"training.seconds": seconds}),
            strict=True,
        )
        others = ", ".join(
            f"{agent} {baseline('horde', agent, fight)['win_rate']:.1%}"
            for agent in ("scripted", "random")
        )
        yield (
            f"{count} zombies, {seconds} s",
            f"{spread([one['win_rate'] for one in learned])}; {others}",
        )
        if count == 10:
            later = [
                api.evaluate(r.experiment.with_settings({"delay.commands": 3}), r.policy)
                for r in records
            ]
            yield (
                "The same policies, one tick later",
                spread([api.summarise(one)["win_rate"] for one in later]),
            )
