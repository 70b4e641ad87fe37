"""`watch`: the window beside runs that something else writes."""

import pytest

from core import api
from core.gym import Recorder, VectorArena
from core.live.following import RunFollower
from core.live.messages import SessionState
from core.live.watch import Watch
from core.storage.folder import RunFolder
from core.studies.runner import Study
from tests.helpers import read_csv, snapshot_of


def test_it_waits_for_a_recorded_run_follows_it_and_writes_nothing(open_window, tmp_path):
    user = open_window(watch=[tmp_path / "run"])
    user.wait_for_notice("Waiting for a run")
    with Recorder(VectorArena("horde", 8), tmp_path / "run", "my PPO") as env:
        env.reset()
        for _ in range(2):
            ended = user.totals.episodes if user.monitor.record else 0
            for _ in range(100):
                ended += env.step(env.action_space.sample())[2].sum()
            user.wait_for(lambda n=ended: user.monitor.record and user.totals.episodes == n)
        user.wait_for(lambda: user.viewer.position > 2)
        assert user.viewer.caption.startswith("Training: episode")
        assert user.window.windowTitle().startswith("horde, my PPO")
        assert user.window.status.figures.text().startswith("Watching")
        user.wait_for(lambda: {"training", "random"} <= user.docks.curves["score"].lines.keys())
    files = snapshot_of(tmp_path / "run")
    user.wait_for_notice("run has finished")
    user.choose("Continue training")
    user.wait_for_notice("no policy to play, continue or repeat")
    assert snapshot_of(tmp_path / "run") == files


def test_a_studys_runs_are_seen_while_they_train_and_can_be_picked(open_window, tmp_path):
    experiment = api.load_experiment("one-zombie", {"training.decisions": 20_000})
    results = Study(experiment, tmp_path / "study", ["q-learning", "random"], 2, {}).run(workers=1)
    watch, train, seen = Watch([tmp_path / "study"]), api.train, []

    def look(trainer):
        if not trainer.rollout.decisions:
            seen.extend(watch.poll() for _ in range(2))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "train", lambda *args, **more: train(*args, should_stop=look, **more))
        assert not any(result.error for result in results)
    seen = [each for each in seen if each.progress.state is SessionState.WATCHING]
    names = [f"{agent}, seed {seed}" for agent in ("q-learning", "random") for seed in (0, 1)]
    assert list(dict.fromkeys(each.shown for each in seen)) == names

    user = open_window(watch=[tmp_path / "study"])
    user.wait_for(lambda: user.window.toolbar.watched.count() == 5)
    user.pick(user.window.toolbar.watched, names[1])
    user.wait_for(lambda: user.monitor.record.manifest.name == names[1])
    user.wait_for(lambda: list(user.docks.curves["wins"].lines)[-1:] == [names[2]])
    user.wait_for(lambda: user.inspector.answer.heatmap)


def test_a_follower_is_ahead_of_the_checkpoint_and_goes_back_with_a_resumed_run(tmp_path):
    folder = RunFolder(tmp_path / "run")
    experiment = api.load_experiment("boss-duel", {"training.episodes": 50, "training.arenas": 4})
    api.train(experiment, folder.path, should_stop=lambda trainer: trainer.rollout.ended >= 10)
    follower, kept = RunFollower(folder), folder.episodes.read_bytes()
    before = follower.poll()
    assert follower.poll() is before
    count, last = before.record.curves.episodes, kept.splitlines(keepends=True)[-1]
    for added, episodes in ((last + last[:30], count + 1), (last[30:], count + 2)):
        with folder.episodes.open("ab") as file:
            file.write(added)
        assert follower.poll().record.manifest.totals.episodes == episodes
    api.train(
        experiment,
        folder.path,
        resume=True,
        should_stop=lambda trainer: trainer.rollout.ended >= 30,
    )
    curves, logged = follower.poll().record.curves, read_csv(folder.episodes)
    assert curves.episodes == len(logged)
    assert not folder.latest_fight.exists()
