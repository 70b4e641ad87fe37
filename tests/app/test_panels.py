"""What the panels and the status bar show, and how the window looks."""

import re

import numpy as np
import polars as pl
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QDockWidget, QToolTip

from core.report.palette import CHARTS
from core.storage.curves import XAxis

SHORT = {"training.episodes": 300, "training.arenas": 16}


def test_with_nothing_clicked_it_shows_an_untrained_fight_on_a_calm_screen(open_window):
    user = open_window()
    user.wait_for(lambda: user.viewer.frame > 3 and user.inspector.answer.heatmap)
    shown = {
        dock.objectName() for dock in user.window.findChildren(QDockWidget) if dock.isVisible()
    }
    assert shown == {"reward_now", "damage_now", *CHARTS, "values", "why", "diagnostics"}
    assert not user.window.timeline.isVisible() and not user.docks.history.isVisible()
    assert user.viewer.caption.startswith("The untrained policy")
    assert user.window.status.world.text() == "Simulator"
    assert (
        user.window.minimumSizeHint().width() <= 1366
        and user.window.minimumSizeHint().height() <= 700
    )
    user.wait_for(lambda: "random" in user.docks.curves["score"].lines)


def test_each_preset_fills_every_panel(open_window):
    user = open_window()
    user.set_speed("Maximum")
    for preset, shape in (
        ("boss-duel", (4, 6, 4)),
        ("one-zombie", (1, 6, 13)),
        ("horde", (1, 6, 13)),
    ):
        before = user.monitor.record.folder
        user.pick(user.window.toolbar.experiments, preset)
        user.wait_for(
            lambda preset=preset: (
                user.monitor.record
                and user.monitor.record.experiment.name == preset
                and user.totals.episodes
            )
        )
        user.wait_for(
            lambda: (
                user.inspector.answer.cell and "total" in user.docks.fight_plots["reward_now"].lines
            )
        )
        assert user.inspector.answer.heatmap.values.shape == shape
        assert before.manifest().experiment in ("boss-duel", "one-zombie")
        for name, line in (
            ("damage", "taken"),
            ("run_time", "survived"),
            ("score", "greedy"),
            ("wins", "training"),
        ):
            user.docks.reveal(name)
            user.wait_for(
                lambda name=name, line=line: len(user.docks.curves[name].lines.get(line, [[]])[0])
            )


def test_plots_and_the_heatmap_answer_the_mouse(open_window):
    user = open_window(**SHORT)
    user.finish_training()
    plot, heatmap = user.docks.curves["score"], user.docks.heatmap
    user.wait_for(lambda: plot.lines.get("training", [[0]])[0][-1] == user.totals.decisions)
    user.choose("Plot against episodes")
    user.wait_for(
        lambda: (
            plot.lines["training"][0][-1] == 300
            and np.isfinite(user.inspector.answer.heatmap.values).any()
        )
    )
    viewport, middle = plot.view.viewport(), plot.view.viewport().rect().center()
    user.qtbot.mouseMove(viewport, middle)
    user.wait_for(lambda: "at " in plot.header.text())

    user.qtbot.mousePress(viewport, Qt.LeftButton, pos=middle)
    for pixels in (20, 60):
        user.qtbot.wait(30)
        user.qtbot.mouseMove(viewport, middle - QPoint(pixels, 0))
    user.qtbot.mouseRelease(viewport, Qt.LeftButton, pos=middle - QPoint(60, 0))
    user.wait_for(lambda: plot.lines["training"][0][0] > 10)
    user.click(viewport, button=Qt.RightButton)
    user.wait_for(lambda: plot.lines["training"][0][0] == 1)

    user.choose("Plot against decisions")
    user.wait_for(
        lambda: plot.lines["training"][0][-1] == user.monitor.record.curves.extent(XAxis.DECISIONS)
    )
    user.qtbot.mouseMove(
        heatmap, heatmap.cell_rect(user.inspector.answer.heatmap, 1, 0, 1).center().toPoint()
    )
    user.wait_for(lambda: "&lt; 3; back: Q = " in QToolTip.text() and "visits" in QToolTip.text())


def test_the_look_and_the_layout_are_remembered(open_window):
    user = open_window()
    light = user.window.arena.grab().toImage().pixelColor(2, 2).lightness()
    for choice in ("Dark theme", "Large type", "Saved runs"):
        user.choose(choice)
    user.close()
    again = open_window()
    assert again.window.arena.grab().toImage().pixelColor(2, 2).lightness() < 60 < light
    assert again.window.view_menu.large.isChecked() and again.docks.by_name["runs"].isVisible()
    for choice in ("Reset the layout", "Large type"):
        again.choose(choice)
    assert not again.docks.by_name["runs"].isVisible()


def test_a_change_of_theme_leaves_small_numbers_as_they_are(open_window):
    user = open_window("horde")
    plot = user.docks.fight_plots["reward_now"]
    plot.item.setYRange(-0.4, 0.4)
    user.window.view_menu.dark.trigger()
    assert plot.item.getAxis("left").autoSIPrefixScale == 1


def test_no_time_left_is_given_before_an_episode_has_ended(open_window):
    user, texts = open_window("horde"), []
    user.monitor.changed.connect(lambda: texts.append(user.window.status.figures.text()))
    user.wait_for(lambda: any(text.endswith(" left") for text in texts))
    assert not [text for text in texts if " 0 episodes" in text and text.endswith(" left")]


def test_the_status_bar_banner_and_plots_give_the_same_figures(open_window):
    user = open_window(**SHORT, **{"arena.time_limit": 14, "q_learning.epsilon_decisions": 900})
    user.finish_training()
    user.wait_for_notice("Training has finished")
    record = user.monitor.record
    last = pl.read_csv(record.folder.episodes)["outcome"].tail(16)
    won, died, late = (100 * (last == ending).mean() for ending in ("win", "death", "timeout"))
    assert (
        f"300 episodes  ·  ε 0.00  ·  last 16: {won:.0f}% won, {died:.0f}% died, {late:.0f}% "
        in (user.window.status.figures.text())
    )
    for name, line, share in (("wins", "training", won), ("losses", "time-outs", late)):
        user.docks.reveal(name)
        plot = user.docks.curves[name]
        user.wait_for(lambda p=plot, n=line: p.lines.get(n, [[0]])[0][-1] == user.totals.decisions)
        assert plot.lines[line][1][-1] == share
    best = record.evaluations.filter(decisions=record.policy.about.decisions).row(0, named=True)
    wins, timeouts = round(best["wins"]), round(best["timeouts"])  # per cent of 100
    assert re.search(
        f"had {wins} wins?, .* and {timeouts} time-out", user.window.banner.text.text()
    )
