"""Slow work is kept from the window's thread, and is not done more often than it must be."""

import os
import shutil
import threading

from app.dialogs.editor.dialog import Editor
from app.models import inspector
from app.panels.runs import run_list
from core.storage import library
from core.storage.folder import RunFolder
from core.worlds import starts


def threads_that_call(module, name, monkeypatch):
    threads, original = [], getattr(module, name)

    def noted(*arguments):
        threads.append(threading.current_thread())
        return original(*arguments)

    monkeypatch.setattr(module, name, noted)
    return threads


def test_the_scene_on_show_is_rebuilt_on_another_thread(open_window, monkeypatch):
    threads = threads_that_call(inspector, "scene_at", monkeypatch)
    user = open_window()
    user.wait_for(lambda: user.inspector.answer.cell)
    assert threads and threading.main_thread() not in threads


def test_mobs_are_first_placed_on_another_thread(open_window, monkeypatch):
    user = open_window("mixed-mobs")
    threads = threads_that_call(starts, "draw_start", monkeypatch)
    user.choose("Edit this experiment…")
    user.dialog(Editor)
    assert threads[0] is not threading.main_thread() and threading.main_thread() in threads


def test_many_requests_at_once_share_their_readings_of_the_runs(open_window, monkeypatch):
    user = open_window()
    user.press("Pause")
    panel = user.docks.runs
    threads = threads_that_call(run_list, "differences_of", monkeypatch)
    user.docks.reveal("runs")
    for _ in range(10):
        panel.reload()
    user.wait_for(lambda: panel.tree.topLevelItemCount() and not user.window.notices._jobs)
    assert 0 < len(threads) < 5 and threading.main_thread() not in threads


def test_a_launch_reads_only_the_last_run_that_is_whole(trained, tmp_path, monkeypatch):
    for age, name in enumerate(("damaged", "last", "earlier")):
        (tmp_path / name).mkdir()
        file = shutil.copy(trained("one-zombie").folder.manifest_file, tmp_path / name)
        os.truncate(file, 100) if name == "damaged" else None
        os.utime(file, (0, 1000 - age))
    readers = threads_that_call(RunFolder, "manifest", monkeypatch)
    assert library.last_saved_run(tmp_path)[0].path.name == "last" and len(readers) == 2
