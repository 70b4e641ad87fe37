import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import qasync
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLineEdit, QMenu

from app.launch import SWITCH_SECONDS
from app.theme import Theme
from app.window import FIRST_SIZE, Window
from core.api import load_experiment
from core.live.messages import SessionState
from core.live.pacing import PACES
from core.live.watch import Watch
from core.worlds.minecraft.address import Address

PATIENCE_SECONDS = 90  # the first test of all may have to compile


class User:
    """Works the real window with the mouse and the keyboard."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.monitor = window.monitor
        self.viewer = window.viewer
        self.inspector = window.inspector
        self.docks = window.docks

    @property
    def totals(self):
        return self.monitor.record.manifest.totals

    def wait_for(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=1000 * PATIENCE_SECONDS)

    def wait_until(self, state):
        self.wait_for(lambda: self.monitor.progress.state is state)

    def wait_for_notice(self, words):
        self.wait_for(
            lambda: self.window.banner.isVisible() and words in self.window.banner.text.text()
        )

    def click(self, widget, at=None, button=Qt.LeftButton):
        self.qtbot.mouseClick(widget, button, pos=at or widget.rect().center())

    def press(self, text, within=None):
        def buttons():
            found = (within or self.window).findChildren(QAbstractButton)
            return [b for b in found if b.text() == text and b.isVisible() and b.isEnabled()]

        self.wait_for(buttons)
        self.click(buttons()[0])

    def choose(self, text, within=None):
        """From whichever menu has it."""
        menus = (within or self.window).findChildren(QMenu)
        menu, action = next((m, a) for m in menus for a in m.actions() if a.text() == text)
        menu.popup(self.window.pos())
        self.click(menu, menu.actionGeometry(action).center())

    def pick(self, box, text):
        while box.currentText() != text:
            self.qtbot.keyClick(
                box, Qt.Key_Down if box.findText(text) > box.currentIndex() else Qt.Key_Up
            )

    def set_speed(self, label):
        slider, wanted = self.window.toolbar.speed, [pace.label for pace in PACES].index(label)
        while slider.value() != wanted:
            self.qtbot.keyClick(slider, Qt.Key_Right if wanted > slider.value() else Qt.Key_Left)

    def type_into(self, editor, text):
        editor.selectAll()
        self.qtbot.keyClick(editor, Qt.Key_Delete)
        self.qtbot.keyClicks(editor, text) if text.isascii() else editor.insert(text)

    def dialog(self, kind):
        self.wait_for(lambda: any(dialog.isVisible() for dialog in self.window.findChildren(kind)))
        return next(dialog for dialog in self.window.findChildren(kind) if dialog.isVisible())

    def answer_with(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def finish_training(self):
        self.set_speed("Maximum")
        self.wait_until(SessionState.FINISHED)

    def close(self):
        self.window.close()
        self.wait_for(self.window.closed.is_set)


@pytest.fixture(scope="session")
def qt_loop(qapp):
    qapp.setAttribute(Qt.AA_DontUseNativeDialogs)
    loop = qasync.QEventLoop(qapp, already_running=True)
    with ThreadPoolExecutor() as executor:
        loop.set_default_executor(executor)
        yield loop


@pytest.fixture
def open_window(qtbot, qapp, qt_loop, stand_in, monkeypatch):
    """Opens a window, and returns its User once the run has begun. `games=None` looks for one."""
    users, interval, font = [], sys.getswitchinterval(), qapp.font()
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # as in the app, or each new run would search all that the compiler has left
    gc.disable()  # as in the app, no worker may collect the window's objects
    asyncio.events._set_running_loop(qt_loop)

    def open_one(experiment="boss-duel", games=(), watch=(), **settings):
        experiment = (
            load_experiment(experiment, settings) if isinstance(experiment, str) else experiment
        )
        window = Window(experiment, Theme(qapp))
        users.append(User(qtbot, window))
        window.resize(*FIRST_SIZE)  # whatever the size of the offscreen display
        window.show()
        games = games and [Address.parse(game) for game in games]
        window.notices.run(
            window.watcher.begin(Watch(watch)) if watch else window.guide.welcome(games)
        )
        users[-1].wait_for(lambda: window.monitor.progress.state is not SessionState.PREPARING)
        return users[-1]

    yield open_one
    for user in users:
        user.close()
        user.window.deleteLater()
    qtbot.wait(1)
    qapp.setFont(font)  # or one test's large type would be the next one's usual
    asyncio.events._set_running_loop(None)
    sys.setswitchinterval(interval)
    gc.collect()
    gc.enable()
