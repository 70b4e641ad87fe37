"""Policies from the simulator, played through stand-ins at 10 ms a tick."""

from core import api
from tests.helpers import stand_in_processes

CASES = (
    ("boss-duel", {}, 100),
    ("one-zombie", {}, 100),
    ("horde", {"mobs.count": 10, "training.seconds": 30}, 100),
)


def run(scratch):
    for preset, settings, episodes in CASES:
        experiment = api.load_experiment(preset, settings | {"minecraft.ms_per_tick": 10})
        policy = api.train(experiment, scratch / preset).policy
        with stand_in_processes(4) as games:
            linked = api.summarise(api.evaluate(experiment, policy, episodes, games))
        simulated = api.summarise(api.evaluate(experiment, policy))
        yield (
            preset,
            f"{linked['win_rate']:.0%} of {episodes} episodes; {simulated['win_rate']:.1%} in the simulator",
        )
