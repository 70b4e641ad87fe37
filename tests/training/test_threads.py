"""Threads change how long a run takes, and nothing else."""

import os
import threading
import weakref
from contextlib import closing

import pytest
from joblib import Parallel, delayed

from core import api
from core.envs import fused
from core.errors import InputError
from core.studies.workers import local_workers
from core.threads import Job, Threads, free_cores
from core.training.evaluator import PeriodicEvaluator
from tests.helpers import read_csv, rewrite_npz, write_class

SMALL = {
    "training.decisions": 12_000,
    "training.arenas": 16,
    "training.evaluation_episodes": 8,
    "training.evaluate_every": 400,
    "arena.time_limit": 6,
    "mobs.count": 2,
    "mobs.health": 4,
    "arena.width": 9,
    "arena.depth": 9,
    "arena.start_distance": 2,
}
LEARNERS = {
    "ppo": {"ppo.overlap": True, "ppo.decisions_per_update": 512, "ppo.epochs": 2},
    "dqn": {
        "agent": "dqn",
        "dqn.overlap": True,
        "dqn.memory": 2000,
        "dqn.decisions_per_update": 32,
    },
}


pytestmark = pytest.mark.usefixtures("short_evaluations")


def experiment_on(threads, learner):
    return api.load_experiment("horde", SMALL | LEARNERS[learner] | {"training.threads": threads})


def assert_same_results(one, other):
    for table in ("episodes", "evaluations", "metrics"):
        first, second = (read_csv(getattr(each.folder, table)) for each in (one, other))
        assert first.drop("seconds", strict=False).equals(second.drop("seconds", strict=False))
    assert one.history.keys() == other.history.keys()
    assert one.policy.has_arrays_of(other.policy)


def behind(trainer):
    """Stops the run while an update and several evaluations are unfinished."""
    return trainer.rollout.decisions > 1500 and len(trainer.evaluator.waiting) > 2


@pytest.fixture
def slow_evaluations(monkeypatch):
    """No evaluation ends until the event is set."""
    play, may_end = PeriodicEvaluator._play, threading.Event()

    def play_late(*arguments):
        while not may_end.wait(0.005):
            yield
        return (yield from play(*arguments))

    monkeypatch.setattr(PeriodicEvaluator, "_play", play_late)
    return may_end


@pytest.mark.parametrize("learner", LEARNERS)
def test_any_number_of_threads_gives_the_same_run(learner, tmp_path, monkeypatch):
    monkeypatch.setattr(fused, "MOB_TICKS_A_THREAD", 16)
    one, *others = (api.train(experiment_on(n, learner), tmp_path / str(n)) for n in (1, 2, 4))
    assert len(one.evaluations) > 5 and one.evaluations["return"].n_unique() > 2
    for other in others:
        assert_same_results(one, other)


@pytest.mark.parametrize("learner", LEARNERS)
def test_unfinished_jobs_are_done_after_resuming(learner, tmp_path, slow_evaluations):
    stopped = api.train(experiment_on(3, learner), tmp_path / "run", should_stop=behind)
    assert stopped.evaluations.is_empty() and not stopped.manifest.finished
    slow_evaluations.set()
    resumed = api.train(experiment_on(1, learner), tmp_path / "run", resume=True)
    assert_same_results(resumed, api.train(experiment_on(1, learner), tmp_path / "unbroken"))


@pytest.mark.parametrize(
    ("learner", "key", "field", "value"),
    [
        ("ppo", "agent.update.steps", "action", 27),
        ("ppo", "agent.update.steps", "arena", -1),
        ("dqn", "agent.round.stored", None, 10**9),
        ("dqn", "agent.round.updates", None, 10**9),
        ("dqn", "evaluator.waiting", "kind", 5),
    ],
)
def test_unfinished_jobs_are_checked(learner, key, field, value, tmp_path, slow_evaluations):
    def spoil(about, arrays):
        (arrays[key][field] if field else arrays[key])[...] = value

    experiment = experiment_on(3, learner).with_settings(
        {"dqn.memory": 50_000} if learner == "dqn" else {}
    )
    rewrite_npz(
        api.train(experiment, tmp_path / "run", should_stop=behind).folder.checkpoint, spoil
    )
    with pytest.raises(InputError, match=key):
        api.train(experiment, tmp_path / "run", resume=True)


def test_arenas_that_threads_share_play_the_same_episodes():
    """Among pillars, where each thread needs scratch space of its own to find paths."""
    settings = {"agent": "random", "mobs.count": 30, "arena.time_limit": 5}
    one, several = (
        api.evaluate(
            api.load_experiment("mixed-mobs", settings | {"training.threads": n}), None, 200
        )
        for n in (1, 4)
    )
    assert one.equals(several)


def test_a_users_code_runs_on_one_thread(tmp_path):
    body = """
    def custom_reward(self, scene, arenas):
        import threading
        assert threading.current_thread() is threading.main_thread()
    """
    experiment = experiment_on(4, "ppo").with_task(write_class(tmp_path, "Horde", body))
    assert len(api.train(experiment, tmp_path / "run").evaluations) > 5


def test_each_worker_of_a_study_has_its_share_of_the_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = free_cores()
    with local_workers(max(2, cores)):
        assert Parallel()([delayed(free_cores)()]) == [1]
    assert (Threads(None).count, Threads(5).count) == (cores, 5)


def test_a_reserved_core_is_left_free_unless_it_is_the_only_one(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(Threads, "reserved_cores", 1)
    for cores, threads in ((1, 1), (2, 1), (8, 7)):
        monkeypatch.setattr(os, "process_cpu_count", lambda cores=cores: cores)
        assert (Threads(None).count, Threads(2).count) == (threads, 2)


def where_it_runs():
    yield
    return threading.current_thread().name


def test_a_job_goes_to_a_helper_unless_it_is_needed_first():
    release = threading.Event()
    with closing(Threads(2)) as threads:
        threads.submit(release.wait)
        needed, later = Job(where_it_runs, threads), Job(where_it_runs, threads)
        assert needed.result() == threading.current_thread().name
        release.set()
        threads.submit(lambda: None).result()
        assert later.result().startswith("helper")


@pytest.mark.parametrize("count", [1, 2])
def test_an_error_in_a_job_reaches_the_caller_and_the_job_begins_again(count):
    divisors = iter([0, 4])

    def divide():
        yield
        return 8 / next(divisors)

    with closing(Threads(count)) as threads:
        job = Job(divide, threads)
        with pytest.raises(ZeroDivisionError):
            job.result()
        assert job.result() == 2


def test_closing_leaves_an_endless_job():
    has_begun = threading.Event()

    def endless():
        while True:
            yield has_begun.set()

    with closing(Threads(2)) as threads:
        job = Job(endless, threads)
        has_begun.wait()
    assert job.needs_caller and not job.done


def test_a_job_that_its_caller_has_done_is_freed_while_the_helpers_are_busy():
    release = threading.Event()
    with closing(Threads(2)) as threads:
        threads.submit(release.wait)
        job = weakref.ref(held := Job(where_it_runs, threads))
        held.result()
        del held
        is_freed = job() is None
        release.set()
    assert is_freed


def test_time_that_runs_out_in_a_short_evaluation_still_ends_with_a_full_one(tmp_path):
    evaluators = set()

    def run_out(trainer):
        evaluators.add(trainer.evaluator)
        if trainer.evaluator.waiting and trainer.rollout.decisions:
            trainer.seconds += 1000

    experiment = api.load_experiment("boss-duel", {"training.seconds": 1000, "training.threads": 1})
    record = api.train(experiment, tmp_path, should_stop=run_out)
    results = evaluators.pop().results
    assert results["is_short"].tolist() == [0, 1, 0]
    assert results["decisions"][-1] == record.manifest.totals.decisions
