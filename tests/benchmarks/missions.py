"""Other people's combat missions: 20 s of training against random play, on 300 unseen episodes."""

from core import api
from core.errors import InputError
from tests.helpers import SHARED

EPISODES = 300
NOT_COMBAT = ("26-", "27-", "28-")


def experiment_for(path):
    """As it is, or with a zombie where its script would have summoned the mobs."""
    experiment = api.load_experiment(path, {"training.seconds": 20})
    is_empty = not (experiment.fight.opponents or experiment.fight.spawners)
    return experiment.with_settings({"mobs.count": 1}) if is_empty else experiment


def run(scratch):
    paths = [*sorted(SHARED.glob("missions/*.xml")), *sorted(SHARED.glob("census/*.xml"))]
    for path in (path for path in paths if not path.name.startswith(NOT_COMBAT)):
        try:
            experiment = experiment_for(path)
            policy = api.train(experiment, scratch / path.stem).policy
        except InputError as error:
            yield path.stem, f"refused: {str(error).partition(': ')[2] or error}"
            continue
        learned = api.summarise(api.evaluate(experiment, policy, EPISODES))
        random = api.summarise(api.evaluate(experiment.with_agent("random"), None, EPISODES))
        yield (
            path.stem + " (with mobs.count)" * bool(experiment.settings.mobs.count),
            f"{experiment.fight.goal.name}: wins {learned['win_rate']:.0%} against {random['win_rate']:.0%}, "
            f"return {learned['mean_return']:.2f} against {random['mean_return']:.2f}, "
            f"ticks {learned['mean_ticks']:.0f} against {random['mean_ticks']:.0f}",
        )
