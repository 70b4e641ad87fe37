"""The two small presets over ten seeds, each on 1,000 held-out episodes."""

from joblib import Parallel, delayed

from core import api
from tests.benchmarks.tools import spread
from tests.helpers import EXAMPLES

DELAYS = (1, 2, 3, 4)


def trained(preset, out, seeds, settings=None):
    """Each seed's experiment and saved policy. Two train at once, each on a core."""

    def train(seed):
        experiment = api.load_experiment(preset, {"training.seed": seed} | (settings or {}))
        return experiment, api.train(experiment, out / str(seed)).policy

    return Parallel(2)(delayed(train)(seed) for seed in range(seeds))


def results(runs, settings=None, delay=None):
    def play(experiment, policy):
        changed = experiment.with_settings(settings or {})
        return api.summarise(api.evaluate(changed, policy, delay=delay))

    return Parallel(2)(delayed(play)(*run) for run in runs)


def wins(runs, settings=None, delay=None):
    return spread([one["win_rate"] for one in results(runs, settings, delay)])


def wins_by_delay(runs):
    return "; ".join(wins(runs, delay=delay) for delay in DELAYS)


def baseline(preset, agent, settings=None):
    experiment = api.load_experiment(preset, {"agent": agent} | (settings or {}))
    return api.summarise(api.evaluate(experiment))


def baselines(preset, settings=None):
    rates = {
        agent: baseline(preset, agent, settings)["win_rate"] for agent in ("scripted", "random")
    }
    return ", ".join(f"{agent} {rate:.1%}" for agent, rate in rates.items())


def run(scratch):
    for preset in ("boss-duel", "one-zombie"):
        runs = trained(preset, scratch / preset, 10)
        yield f"{preset}, at delays of 1 to 4", f"{wins_by_delay(runs)}; {baselines(preset)}"
    learned, random = results(runs), baseline("one-zombie", "random")
    for name in ("mean_ticks", "mean_damage_taken"):
        yield (
            f"one-zombie: {name} against random's",
            spread([one[name] / random[name] for one in learned]),
        )

    for preset in ("boss-duel", "one-zombie", "horde"):
        runs = trained(preset, scratch / f"{preset}-200", 10, {"training.episodes": 200})
        yield f"{preset}, 200 episodes", wins(runs)

    runs = trained(EXAMPLES / "three-zombies.toml", scratch / "three", 5)
    yield "Tabular Q-learning against three zombies", wins(runs)

    few = {"training.arenas": 1, "training.episodes": 40}
    for name, settings in (("best evaluated", few), ("last", few | {"training.evaluate_every": 0})):
        runs = trained("boss-duel", scratch / name, 10, settings)
        yield f"boss-duel, one arena, 40 episodes, {name} table", wins(runs)
