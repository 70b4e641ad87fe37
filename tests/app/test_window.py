"""Steering a run from the window."""

import errno
import weakref

import numpy as np
from PySide6.QtCore import QPoint, Qt

from core import api
from core.live.messages import SessionState
from core.storage import files as storage
from tests.helpers import EXAMPLES, QUICK_FIGHT, closed_port, read_csv

ENDLESS = {"training.decisions": 10**12, "training.arenas": 16}
SHORT = {"training.episodes": 300, "training.arenas": 16}


def test_pause_step_and_resume(open_window):
    user = open_window(**ENDLESS)
    user.set_speed("Maximum")
    user.wait_for(lambda: user.totals.episodes > 50)
    user.press("Pause")
    user.wait_until(SessionState.PAUSED)
    paused_at = user.totals.decisions
    user.qtbot.wait(300)
    assert (
        user.totals.decisions == user.monitor.record.folder.manifest().totals.decisions == paused_at
    )

    user.press("Step")
    user.wait_for(lambda: user.totals.decisions > paused_at)
    user.qtbot.wait(100)
    assert user.totals.decisions <= paused_at + 16
    assert user.viewer.caption.startswith("Training: episode")
    user.press("Resume")
    user.wait_for(lambda: user.totals.decisions > paused_at + 1000)


def test_however_it_is_steered_a_run_gives_the_episodes_of_the_command_line(open_window, tmp_path):
    user = open_window(**SHORT | {"training.threads": 2})
    user.set_speed("8×")
    user.wait_for(lambda: user.viewer.caption.startswith("Training") and user.viewer.frame > 20)

    user.press("Random baseline")
    user.wait_until(SessionState.BASELINE)
    decisions, measured = user.totals.decisions, len(user.monitor.record.baselines)
    user.set_speed("Maximum")
    user.wait_for(lambda: len(user.monitor.record.baselines) > measured + 1)
    assert user.totals.decisions == decisions
    user.press("Random baseline")
    user.wait_for_notice("Training has finished")

    record, plain = user.monitor.record, api.train(user.monitor.experiment, tmp_path / "plain")
    assert (
        read_csv(record.folder.episodes)
        .drop("seconds")
        .equals(read_csv(plain.folder.episodes).drop("seconds"))
    )
    assert read_csv(record.folder.baselines)["decisions"].max() == decisions
    user.wait_for(lambda: user.viewer.caption.startswith("The best policy"))
    user.press("Continue")
    user.wait_for(lambda: user.totals.episodes == 600)


def test_save_load_and_export(open_window, trained, tmp_path):
    user = open_window(**SHORT)
    user.finish_training()
    best = user.monitor.best_policy
    user.press("Save policy")
    user.answer_with(tmp_path / "mine")
    user.wait_for_notice("Saved the best policy")
    np.testing.assert_equal(api.Policy.load(tmp_path / "mine.npz").arrays, best.arrays)

    (tmp_path / "out").mkdir()
    user.press("Export")
    user.answer_with(tmp_path / "out")
    user.wait_for_notice("Exported figures")
    assert {"report.html", "score.pdf", "q_values.svg", "episodes.csv"} <= {
        file.name for file in (tmp_path / "out").iterdir()
    }

    user.press("Load policy")
    user.answer_with(trained("horde").folder.policy)
    user.wait_for_notice("The policy is for the horde task")
    user.press("Dismiss")
    assert user.monitor.best_policy is best and not user.window.banner.isVisible()

    user.press("Load policy")
    user.answer_with(tmp_path / "mine.npz")
    user.press("Train from here")
    user.wait_for(lambda: user.monitor.record and user.monitor.record.manifest.from_policy)
    np.testing.assert_equal(
        api.Policy.load(user.monitor.record.folder.start_policy).arrays, best.arrays
    )


def test_epsilon_and_learning_rate_change_live_and_are_logged(open_window):
    user = open_window(**ENDLESS)
    user.choose("Epsilon and learning rate")
    for key, text in (("epsilon", "0.25"), ("learning_rate", "0.002")):
        user.type_into(user.docks.tuning.values[key], text)
        user.qtbot.keyClick(user.docks.tuning.values[key], Qt.Key_Return)
    user.wait_for(
        lambda: (
            (user.monitor.progress.epsilon, user.monitor.progress.learning_rate) == (0.25, 0.002)
        )
    )
    plot = user.docks.curves["score"].item
    user.wait_for(
        lambda: "ε = 0.25" in [item.label.format for item in plot.items if hasattr(item, "label")]
    )
    user.click(user.docks.tuning.scheduled["epsilon"], QPoint(8, 10))
    user.wait_for(lambda: user.monitor.progress.epsilon != 0.25)
    folder = user.monitor.record.folder
    user.close()
    assert [change.label for change in folder.manifest().changes] == [
        "ε = 0.25",
        "α = 0.002",
        "ε on schedule",
    ]


def test_an_exception_in_a_users_agent_pauses_the_run_and_shows_the_line(open_window, tmp_path):
    source = (EXAMPLES / "my_agent.py").read_text()
    (tmp_path / "mine.py").write_text(
        source.replace("after = self.values(steps.next_features)", "raise ValueError('<b>oops')")
    )
    user = open_window(
        api.load_experiment("boss-duel").with_agent(f"{tmp_path / 'mine.py'}:MyAgent")
    )
    user.set_speed("Maximum")
    user.wait_for_notice("mine.py, line 28: ValueError: <b>oops")
    assert user.window.banner.text.textFormat() == Qt.PlainText
    assert (user.monitor.progress.state, user.window.toolbar.pause.text()) == (
        SessionState.PAUSED,
        "Resume",
    )


def test_a_full_disk_pauses_the_run_until_there_is_room(open_window, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    user = open_window(**ENDLESS, **{"training.checkpoint_seconds": 0.05})
    with monkeypatch.context() as patch:
        patch.setattr(storage.os, "fsync", full)
        user.set_speed("Maximum")
        user.wait_for_notice("The disk is full")
        user.window.close()
        user.wait_for(
            lambda: (
                len(user.window.notices.current.offers)
                and user.window.notices.current.offers[0].text == "Quit without saving"
            )
        )
    stalled = user.totals.episodes
    user.press("Resume")
    user.wait_for(lambda: user.totals.episodes > stalled + 200)
    folder = user.monitor.record.folder
    user.close()
    logged = read_csv(folder.episodes)["episode"]
    assert len(logged) == logged.n_unique() == folder.manifest().totals.episodes


def test_it_finds_minecraft_and_carries_the_policy_between_worlds(
    open_window, stand_in, monkeypatch
):
    game = stand_in()
    monkeypatch.setenv("ZOMBIE_ARENA_MINECRAFT", game.address)
    user = open_window("one-zombie", None, **QUICK_FIGHT, **SHORT)
    user.wait_for(
        lambda: user.totals.episodes and "ticks/s, delay" in user.window.status.world.text()
    )
    user.press("Train in the simulator first")
    user.wait_for(lambda: user.window.status.world.text() == "Simulator")
    user.finish_training()
    best = user.monitor.best_policy
    user.pick(user.window.toolbar.worlds, "Minecraft")
    user.wait_for(
        lambda: (
            user.monitor.record and user.monitor.record.manifest.minecraft and user.totals.episodes
        )
    )
    np.testing.assert_equal(
        api.Policy.load(user.monitor.record.folder.start_policy).arrays, best.arrays
    )

    user.press("Pause")
    user.wait_for_notice("Holding between episodes")
    user.qtbot.wait(100)
    missions, episodes = len(game.truths), user.totals.episodes
    user.press("Step")
    user.wait_for(
        lambda: (
            user.totals.episodes == episodes + 1
            and user.monitor.progress.state is SessionState.PAUSED
        )
    )
    user.press("Random baseline")
    user.press("Resume", user.window.toolbar)
    user.wait_for(lambda: len(user.monitor.record.baselines) >= 2)
    assert user.totals.episodes == episodes + 1
    assert len(game.truths) >= missions + 2


def test_without_a_game_it_uses_the_simulator_unless_told_to_keep_trying(open_window, monkeypatch):
    with closed_port() as address:
        monkeypatch.setenv("ZOMBIE_ARENA_MINECRAFT", address)
        assert open_window(games=None).monitor.games == []
        user = open_window(games=[address], **{"minecraft.patience": 0.05})
        user.qtbot.wait(400)
        user.wait_for(lambda: "trying again" in user.window.status.world.text())
        assert user.monitor.progress.state is SessionState.TRAINING


def test_mended_code_is_read_again(open_window, tmp_path):
    sound, file = (EXAMPLES / "my_agent.py").read_text(), tmp_path / "mine.py"
    file.write_text(sound.replace("        after = ", "        1 / 0\n        after = "))
    user = open_window(api.load_experiment("boss-duel").with_agent(f"{file}:MyAgent"))
    user.set_speed("Maximum")
    user.wait_for_notice("ZeroDivisionError")
    file.write_text(sound)
    user.press("Reload my code and start again")
    user.wait_for(lambda: user.monitor.record and user.totals.episodes)
    assert (user.monitor.record.folder.path / "mine.py").read_text() == sound


def test_a_run_that_is_left_is_freed(open_window):
    user = open_window("horde")
    user.wait_for(lambda: user.viewer.trajectory)
    left = weakref.ref(user.monitor.session._driver.run.trainer.agent)
    user.choose("Start again")
    user.wait_for(lambda: left() is None)


def test_switching_quickly_never_mixes_one_runs_policy_with_anothers_fight(open_window):
    user, problems = open_window("horde"), []
    notices = user.window.notices
    notices.changed.connect(lambda: notices.current and problems.append(notices.current.text))
    user.docks.reveal("decision")
    for count in range(6):
        preset = ("one-zombie", "horde")[count % 2]
        before = user.monitor.run_token
        user.monitor.switch_experiment(api.load_experiment(preset))
        user.wait_for(lambda before=before: user.monitor.run_token is not before)
        user.wait_for(lambda: user.viewer.trajectory)
        assert len(user.viewer.trajectory.actions) == (3, 27)[count % 2]
    assert problems == []


def test_runs_started_in_the_same_second_get_a_folder_each(open_window):
    user = open_window("horde")
    for _ in range(3):
        user.monitor.start_again()
    user.wait_for(lambda: len(list(user.monitor.runs_folder.glob("*/run.json"))) == 4)
    user.wait_until(SessionState.TRAINING)
