"""Evaluations and the pace follow the learning; and the causes of damage are judged rightly."""

from collections import Counter

import numpy as np
import pytest

from core.inspection.fights import play_fights
from core.inspection.losses import damage_by_cause
from core.live import pacing
from core.storage.episodes import Episodes
from core.storage.policy import Policy
from core.training.recent_wins import RecentWins
from core.worlds.contract import Status
from tests.helpers import creature, cuboid, experiment_of, random_agent, read_csv, room


def test_the_rise_is_evaluated_densely_but_the_best_is_chosen_among_full_evaluations(trained):
    record = trained("horde")
    wins = record.evaluations["wins"].to_numpy()
    assert np.argmax(wins >= 0.97 * wins.max()) >= 5 and len(wins) >= 10
    assert record.manifest.best_outcomes.episodes == 200
    assert record.policy.about.decisions >= 4000 * 64


def test_late_losses_are_among_the_replays(trained):
    record = trained("one-zombie")
    episodes = read_csv(record.folder.episodes)
    lost = episodes.filter(outcome="death").sort("end_decisions").tail(200)["episode"]
    assert len({*lost} & {*record.replays}) >= 5


def test_the_pace_gives_the_rise_most_of_a_minute_however_quick_it_is(monkeypatch):
    now, recent, reached = [0.0], RecentWins(40), {}
    monkeypatch.setattr(pacing.time, "perf_counter", lambda: now[0])
    pacer, finished = pacing.LearningPacer(0, 0), Episodes.blank(1)
    for step in range(1, 4001):  # all of the rise is in a twentieth of the budget
        finished.rows["outcome"] = Status.WIN if step > 1000 else Status.DEATH
        recent.note(finished)
        now[0] += pacer.wait(step / 4000, recent.risen)
        reached.setdefault(int(10 * recent.share), now[0])
    assert reached[9] - reached[1] > 28 and now[0] == pytest.approx(57, abs=1)


@pytest.mark.parametrize(
    ("drawing", "causes"),
    [
        (creature("Zombie", 0.5, 3.5), {"zombie"}),
        (creature("Skeleton", 0.5, 4.5), {"arrow"}),
        (creature("Creeper", 0.5, 3.5), {"creeper"}),
        (creature("CaveSpider", 0.5, 3.5), {"cave spider", "poison"}),
        (cuboid("lava", (-4, 4), -1, (1, 4)) + creature("Pig", 0.5, -3.5), {"lava", "burning"}),
    ],
)
def test_each_cause_of_damage_is_recognised(drawing, causes):
    settings = {"mobs.bows": True, "task.reflexes": [], "task.actions": ["move 1", "turn 1"]}
    experiment = experiment_of(room(4) + drawing, settings).with_agent("random")
    found = Counter()
    for fight in play_fights(experiment, Policy.of(random_agent(experiment), 0, 0), 20):
        found.update(damage_by_cause(experiment.fight, fight.load()))
    assert sum(found[cause] for cause in causes) > 0.98 * found.total() > 0
