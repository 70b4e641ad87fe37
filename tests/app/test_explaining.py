"""Replays, learning over time, the probe, and playing by keyboard."""

import numpy as np
import pytest
from PIL import Image
from pyqtgraph import InfiniteLine
from PySide6.QtCore import QLineF, QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent

from app.models.viewer import Mode
from core.inspection.probe import PLAYER, fighter
from core.inspection.scenes import appraise, scene_at
from core.live.messages import SessionState
from core.storage.trajectory import STATE_VALUE, VALUES
from tests.helpers import read_csv

SHORT = {"training.episodes": 200, "training.arenas": 16}


def test_a_click_on_a_curve_replays_that_episode(open_window, tmp_path):
    user = open_window(**SHORT)
    user.finish_training()
    plot, viewer, timeline = user.docks.curves["score"], user.viewer, user.window.timeline
    user.wait_for(lambda: plot.lines.get("training", [[0]])[0][-1] == user.totals.decisions)
    replays = user.monitor.record.replays
    wanted, foot = sorted(replays)[len(replays) // 2], plot.item.vb.viewRange()[1][0]
    user.click(
        plot.view.viewport(),
        plot.view.mapFromScene(
            plot.item.vb.mapViewToScene(QPointF(replays[wanted].end_decisions, foot))
        ),
    )
    user.wait_for(lambda: viewer.mode is Mode.REPLAY and viewer.frame > 1)
    trajectory = viewer.trajectory
    assert (trajectory.episode, timeline.isVisible()) == (wanted, True)

    user.press("Stop")
    user.click(timeline.scrubber, QPoint(1, 13))
    assert viewer.frame == 0
    user.press("Step ›")
    user.qtbot.keyClick(user.window.arena, Qt.Key_Right)
    user.press("‹ Step")
    assert viewer.frame == 4
    user.press("Hit »")
    user.qtbot.keyClick(user.window.arena, Qt.Key_Right, Qt.ShiftModifier)
    user.press("« Hit")
    assert viewer.frame == trajectory.hits()[0]

    row, decision = trajectory.decision_at(viewer.frame), user.docks.decision
    user.wait_for(lambda: decision.summary.text().startswith(f"Decision {row + 1} ("))
    assert np.array_equal(decision.bars.values, trajectory.trace[row, VALUES:])
    assert decision.reward.text().startswith("Reward that followed: ")
    user.click(timeline.scrubber)
    assert viewer.frame == pytest.approx(len(trajectory.players) / 2, abs=5)

    user.press("Clip…")
    user.answer_with(tmp_path / "clip.gif")
    user.wait_for_notice("Saved the clip")
    with Image.open(tmp_path / "clip.gif") as clip:
        assert clip.n_frames > len(trajectory.players) / 3
    user.press("Run")
    assert viewer.rolling
    user.press("Live")
    assert (viewer.mode, timeline.isVisible()) == (Mode.LIVE, False)


def test_a_row_of_the_episode_table_replays_it(open_window):
    user = open_window(**SHORT)
    user.finish_training()
    user.choose("Episodes and replays")
    panel = user.docks.episodes
    user.wait_for(lambda: panel.rows.rowCount() == len(user.monitor.record.replays))
    user.click(panel.table.viewport(), panel.table.visualRect(panel.rows.index(1, 2)).center())
    user.wait_for(lambda: user.viewer.mode is Mode.REPLAY)
    assert user.viewer.trajectory.players[-1].tick == panel.rows.frame["ticks"][1]
    user.click(panel.only_replays, QPoint(8, panel.only_replays.height() // 2))
    user.wait_for(lambda: panel.rows.rowCount() == 200)
    assert (panel.rows.frame["replay"] != "").sum() == len(user.monitor.record.replays)


def test_the_slider_goes_back_to_the_untrained_table(open_window):
    user = open_window(**SHORT)
    user.finish_training()
    user.choose("Learning over time")
    history = user.docks.history
    assert "(1 − α) Q + α (r + γ max Q′)" in history.last_update.text()
    user.qtbot.keyClick(history.slider, Qt.Key_Home)
    user.wait_for(lambda: np.isnan(user.inspector.answer.heatmap.values).all())
    assert history.when.text() == "After 0 decisions"
    user.qtbot.keyClick(history.slider, Qt.Key_End)
    user.wait_for(lambda: np.isfinite(user.inspector.answer.heatmap.values).any())


def test_dragging_in_the_probe_changes_the_choice_and_not_the_run(open_window):
    user = open_window("one-zombie", **{"training.decisions": 100_000})
    user.finish_training()
    user.wait_for(lambda: user.viewer.caption.startswith("The best policy"))
    user.choose("Probe")
    user.wait_for(lambda: user.inspector.answer.reading)
    user.wait_until(SessionState.PAUSED)
    arena, totals, policy = user.window.arena, user.totals, user.monitor.progress.latest.arrays

    def drag(who, x, z, button=Qt.LeftButton):
        body, where = fighter(user.inspector.probe, who), arena.geometry_now().point
        user.qtbot.mousePress(arena, button, pos=where(body.x, body.z).toPoint())
        user.qtbot.mouseMove(arena, where(x, z).toPoint())
        user.qtbot.mouseRelease(arena, button, pos=where(x, z).toPoint())

    drag(0, 9, 9)
    drag(PLAYER, 0, 0)
    drag(PLAYER, 0, 5, Qt.RightButton)
    assert fighter(user.inspector.probe, PLAYER).yaw == pytest.approx(0, abs=2)
    for x, choice in ((-4, "turn right"), (4, "turn left")):
        drag(0, x, 0)
        user.wait_for(
            lambda choice=choice: (
                user.docks.decision.summary.text() == f"Probe: it would choose {choice}"
            )
        )
    assert {0, 1} <= set(user.inspector.answer.reading.best_actions)
    assert user.totals == totals
    np.testing.assert_equal(user.monitor.progress.latest.arrays, policy)
    user.press("Resume")
    assert user.inspector.probe is None


def test_a_probed_scene_gives_the_values_that_the_agent_had(open_window):
    user = open_window("horde", **{"training.episodes": 20, "training.arenas": 4})
    user.finish_training()
    user.wait_for(
        lambda: user.viewer.caption.startswith("The best policy") and user.viewer.frame > 8
    )
    trajectory, agent = (
        user.viewer.trajectory,
        user.monitor.best_policy.agent_for(user.monitor.experiment),
    )
    assert appraise(agent, scene_at(trajectory, 7)).values[0] == pytest.approx(
        trajectory.trace[3, VALUES:], abs=1e-5
    )


def test_ones_own_fight_follows_the_keys_and_forms_a_series(open_window):
    user = open_window("horde", **{"arena.time_limit": 1.5, "mobs.count": 1})
    user.choose("Play yourself")
    user.wait_for(lambda: user.viewer.caption.startswith("Your fight. W S walk"))

    user.qtbot.wait(300)
    assert user.viewer.trajectory.players[-1].tick == 0  # it waits for the first key

    def held():
        return user.viewer.trajectory.controls[-1].item()[:3]

    user.qtbot.keyPress(user.window.arena, Qt.Key_W)
    user.qtbot.keyPress(user.window.arena, Qt.Key_Left)
    user.wait_for(lambda: held() == (1, 0, -1))
    user.qtbot.keyRelease(user.window.arena, Qt.Key_Left)
    user.wait_for(lambda: held() == (1, 0, 0))
    user.wait_for(lambda: "human" in user.docks.curves["score"].lines)
    (own,) = read_csv(user.monitor.record.folder.baselines).filter(agent="human").to_dicts()
    assert own["ticks"] == 30
    user.wait_for_notice(f"You ran out of time, with a score of {own['return']:.3g}. Random: ")
    user.qtbot.keyClick(user.window.arena, Qt.Key_Escape)
    assert user.viewer.mode is Mode.LIVE


def test_a_zoomed_probe_keeps_the_player_in_view(open_window):
    user = open_window("horde")
    user.wait_for(lambda: user.viewer.frame)
    arena = user.window.arena
    centre = QPointF(arena.rect().center())
    turn = (QPoint(), QPoint(0, 1200), Qt.NoButton, Qt.NoModifier, Qt.NoScrollPhase, False)
    arena.wheelEvent(QWheelEvent(centre, centre, *turn))
    user.choose("Probe")
    player = user.inspector.probe.now.players[0]
    assert arena.geometry_now().scale > 100
    assert QLineF(arena.geometry_now().point(player.x, player.z), centre).length() < 250


def test_a_stage_is_replayed_and_probed_in_its_own_arena_with_ppos_names(open_window):
    stage = {"set": {"arena.width": 8, "mobs.health": 1}, "until_wins": 0.1, "over_episodes": 4}
    settings = {"mobs.count": 1, "training.episodes": 30, "training.arenas": 2}
    user = open_window("horde", curriculum=[stage], **settings)
    user.finish_training()
    manifest, decision = user.monitor.record.manifest, user.docks.decision
    plot = user.docks.curves["score"]

    def marks():
        lines = (item for item in plot.item.items if isinstance(item, InfiniteLine))
        return [(line.label.format, line.value()) for line in lines if hasattr(line, "label")]

    stages = [("stage 1", 0), ("full fight", manifest.stage_ends[0].decisions)]
    user.wait_for(lambda: marks() == stages)
    user.wait_for(lambda: user.docks.by_name["values"].windowTitle() == "State values")
    for episode, width in ((max(user.monitor.record.replays), 20), (1, 8)):
        user.monitor.notices.run(user.viewer.replay(episode))
        user.wait_for(lambda episode=episode: user.viewer.caption == f"Replay of episode {episode}")
        assert user.viewer.experiment.fight.arena.size == (width, 20)

    user.press("Stop")
    row = user.viewer.trajectory.trace[user.viewer.trajectory.decision_at(user.viewer.frame)]
    user.wait_for(lambda: np.array_equal(decision.bars.values, row[VALUES:]))
    assert (
        decision.meaning.text() == f"Probabilities. The state's value V is {row[STATE_VALUE]:.2f}."
    )
    assert decision.bars.are_probabilities and decision.bars.values.sum() == pytest.approx(1)
    user.choose("Probe")
    user.wait_for(lambda: decision.summary.text().startswith("Probe"))
    reading = user.inspector.answer.reading
    assert (
        np.ptp(reading.spots[:, 0]) < 8 and f"{reading.state_value:.2f}" in decision.meaning.text()
    )
