"""What may have to wait for the compiler is kept from the window's thread."""

import threading

from app.dialogs.editor.dialog import Editor
from app.models import inspector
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
