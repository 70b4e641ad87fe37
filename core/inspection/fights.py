"""Whole fights that a policy plays to be looked at, and a run's early policy."""

from collections.abc import Callable
from typing import NamedTuple

from core.envs import make_env
from core.experiment.experiment import Experiment
from core.records import Indices
from core.rng import Stream, stream_seed
from core.storage.episodes import Episodes
from core.storage.policy import Policy
from core.storage.record import RunRecord
from core.storage.trajectory import Trajectory
from core.training.evaluation import playing_agent
from core.training.rollout import Rollout
from core.user_code import blaming
from core.worlds.contract import Status

EARLY_SHARE = 0.05  # of the training behind the later policy


class PlayedFight(NamedTuple):
    outcome: Status
    load: Callable[[], Trajectory]


def play_fights(
    experiment: Experiment, policy: Policy, count: int, first: int = 0
) -> list[PlayedFight]:
    """Greedily, on the held-out episodes from number `first` on. So all policies start alike."""
    fights: dict[int, PlayedFight] = {}

    def keep(arenas: Indices, finished: Episodes) -> None:
        for arena, row in zip(arenas.tolist(), finished.rows, strict=True):
            if row.steps < rollout.longest_trace:
                fights[row.episode] = PlayedFight(Status(row.outcome), rollout.capture(arena)[0])

    with blaming(*experiment.user_code):
        agent = playing_agent(experiment, policy, min(count, 64))
        seed = stream_seed(experiment.settings.training.seed, Stream.HELD_OUT) + first
        rollout = Rollout(make_env(agent.task), agent, seed, keep)
        rollout.limit = count
        rollout.keep_traces()
        while rollout.ended < count:
            rollout.step()
    return [fights[episode] for episode in sorted(fights)]


def early_policy(record: RunRecord, late: Policy) -> Policy:
    """The last one kept in the first twentieth of training, before it won half as often as now."""
    wins = dict(record.evaluations["decisions", "wins"].rows())
    is_learned = [
        at for at, share in wins.items() if share > wins.get(late.about.decisions, 100) / 2
    ]
    limit = min([late.about.decisions * EARLY_SHARE, *(at - 1 for at in is_learned)])
    trained = sorted(filter(None, record.history))
    earlier = [at for at in trained if at <= limit] or trained[:1]
    return record.history[earlier[-1]]() if earlier else late
