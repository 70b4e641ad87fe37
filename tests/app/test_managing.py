"""New experiments, saved runs and studies, from the window."""

import time
from types import SimpleNamespace

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QTextDocumentFragment
from PySide6.QtWidgets import QInputDialog, QLineEdit

from app.dialogs.study import StudyDialog
from app.models import guide
from core import api
from core.storage.library import data_folder
from core.storage.locks import locked
from tests.helpers import HOSTILE_NAMES, mission_with, read_csv


def test_a_mission_that_the_simulator_cannot_play_says_why(open_window, tmp_path):
    user = open_window()
    user.choose("Open experiment…")
    user.answer_with(mission_with(tmp_path, ("Zombie", "Ghast")))
    user.wait_for_notice("Its Ghast flies")


def test_a_long_run_that_was_cut_short_is_offered_at_the_next_start(open_window):
    def cut_short(trainer):
        trainer.seconds += 1
        return trainer.rollout.ended > 30

    experiment = api.load_experiment("boss-duel", {"training.episodes": 80, "training.arenas": 8})
    old = api.train(experiment, data_folder() / "runs" / "overnight", should_stop=cut_short).folder
    before = read_csv(old.episodes)
    with locked(old.path):  # as while another window trains it
        other = open_window()
        assert other.window.notices.current is None
        other.close()
    old.manifest_file.touch()  # as when it is continued after a later run was begun
    user = open_window("horde")
    user.wait_for_notice("Your last run, overnight, stopped unfinished")
    user.press("Continue it")
    user.wait_for(lambda: user.monitor.is_showing(old) and user.monitor.session)
    user.finish_training()
    after = read_csv(old.episodes)
    assert len(after) == 80 and set(before.rows()) < set(after.rows())


def test_a_window_that_is_closed_while_it_starts_leaves_no_run_going(open_window, monkeypatch):
    user = open_window()
    monkeypatch.setattr(guide, "last_saved_run", lambda folder: time.sleep(0.5))
    user.window.notices.run(user.window.guide.welcome([]))
    user.close()
    assert user.monitor.session is None


def test_saved_runs_are_renamed_overlaid_opened_continued_and_trashed(
    open_window, tmp_path, monkeypatch
):
    experiment = api.load_experiment("boss-duel", {"training.episodes": 80, "training.arenas": 8})
    old = api.train(
        experiment,
        data_folder() / "runs" / "old",
        should_stop=lambda trainer: trainer.rollout.ended > 30,
    ).folder
    user = open_window()
    user.choose("Saved runs")
    panel, tree, plot = user.docks.runs, user.docks.runs.tree, user.docks.curves["score"]

    def select(name, at=None):
        user.wait_for(lambda: tree.findItems(name, Qt.MatchExactly))
        area = tree.visualItemRect(tree.findItems(name, Qt.MatchExactly)[0])
        user.click(tree.viewport(), QPoint(at or 80, area.center().y()))

    first = user.monitor.record
    for name, new_name in (("old", HOSTILE_NAMES[0]), ("boss-duel", HOSTILE_NAMES[1])):
        select(name)
        user.press("Rename…")
        dialog = user.dialog(QInputDialog)
        user.type_into(dialog.findChild(QLineEdit), new_name)
        user.qtbot.keyClick(dialog, Qt.Key_Return)
        select(new_name)
    assert (old.manifest().name, first.folder.manifest().name) == HOSTILE_NAMES

    select(HOSTILE_NAMES[0], at=10)
    user.wait_for(
        lambda: HOSTILE_NAMES[0] in QTextDocumentFragment.fromHtml(plot.header.text()).toPlainText()
    )
    select(HOSTILE_NAMES[0])
    user.press("Open", panel)
    user.press("Continue")
    user.finish_training()
    user.wait_for(lambda: user.totals.episodes == 80)
    unbroken = api.train(experiment, tmp_path / "unbroken").folder
    assert (
        read_csv(old.episodes).drop("seconds").equals(read_csv(unbroken.episodes).drop("seconds"))
    )

    def in_test_trash(path):
        return SimpleNamespace(moveToTrash=lambda: path.rename(tmp_path / "trash"))

    monkeypatch.setattr("app.panels.runs.run_list.QFile", in_test_trash)
    user.press("Refresh", panel)
    user.qtbot.wait(100)
    select(HOSTILE_NAMES[1])
    user.press("Move to trash")
    user.wait_for(lambda: tree.topLevelItemCount() == 1)
    assert (tmp_path / "trash" / "run.json").exists() and not first.folder.path.exists()


def test_a_study_is_started_and_watched(open_window, tmp_path):
    user = open_window(**{"training.episodes": 30, "arena.time_limit": 10})
    user.press("Pause")
    user.choose("New study…")
    dialog = user.dialog(StudyDialog)
    user.type_into(dialog.seeds, "1")
    user.type_into(dialog.folder, str(tmp_path / "study"))
    user.press("Start", dialog)
    user.wait_for(lambda: dialog.message.text() not in ("", "Training…"))
    assert dialog.message.text() == "Finished."
    assert sorted(dialog.results.item(row).text().split(":")[0] for row in range(2)) == [
        "q-learning, seed 0",
        "random, seed 0",
    ]
    assert (tmp_path / "study" / "report" / "report.html").exists()
