"""Each preset's policy from the simulator, played through stand-ins at 10 ms a tick."""

from joblib import Parallel, delayed

from core import api
from core.experiment.files import PRESETS
from tests.helpers import stand_in_processes

EPISODES, GAMES = 100, 5


def policy_of(preset, out):
    return api.train(api.load_experiment(preset), out / preset).policy


def run(scratch):
    policies = Parallel(2)(delayed(policy_of)(preset, scratch) for preset in PRESETS)
    for preset, policy in zip(PRESETS, policies, strict=True):
        experiment = api.load_experiment(preset, {"minecraft.ms_per_tick": 10})
        with stand_in_processes(GAMES) as games:
            linked = api.summarise(api.evaluate(experiment, policy, EPISODES, games))
        simulated = api.summarise(api.evaluate(experiment, policy))
        yield (
            preset,
            f"{linked['win_rate']:.1%} of {EPISODES} episodes; {simulated['win_rate']:.1%} in the simulator",
        )
