"""The two small presets over ten seeds, each on 1,000 held-out episodes."""

from core import api
from core.experiment.files import PRESETS
from tests.benchmarks.tools import spread


def results(preset, out, seeds, settings=None):
    """Each seed's record, and its saved policy's results."""
    for seed in range(seeds):
        experiment = api.load_experiment(preset, {"training.seed": seed} | (settings or {}))
        record = api.train(experiment, out / str(seed))
        yield record, api.summarise(api.evaluate(experiment, record.policy))


def baseline(preset, agent, settings=None):
    return api.summarise(
        api.evaluate(api.load_experiment(preset, {"agent": agent} | (settings or {})))
    )


def run(scratch):
    for preset in ("boss-duel", "one-zombie"):
        records, learned = zip(*results(preset, scratch / preset, 10), strict=True)
        random = baseline(preset, "random")
        seconds = max(r.manifest.totals.seconds for r in records)
        yield (
            f"{preset}: random, scripted",
            f"{random['win_rate']:.1%}, {baseline(preset, 'scripted')['win_rate']:.1%}",
        )
        yield (
            f"{preset}: learned in at most {seconds:.1f} s",
            spread([one["win_rate"] for one in learned]),
        )
    for name in ("ticks", "damage_taken"):
        yield (
            f"one-zombie: {name} against random's",
            spread([one[f"mean_{name}"] / random[f"mean_{name}"] for one in learned]),
        )

    for preset in PRESETS:
        runs = results(preset, scratch / f"{preset}-200", 10, {"training.episodes": 200})
        yield f"{preset}, 200 episodes", spread([one["win_rate"] for _, one in runs])

    few = {"training.arenas": 1, "training.episodes": 40}
    for name, settings in (("best evaluated", few), ("last", few | {"training.evaluate_every": 0})):
        rates = [one["win_rate"] for _, one in results("boss-duel", scratch / name, 10, settings)]
        yield f"boss-duel, one arena, 40 episodes, {name} table", spread(rates)
