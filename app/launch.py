"""Opens the window, under Qt's and asyncio's shared event loop."""

import ctypes
import gc
import os
import platform
import signal
import sys
from collections.abc import Callable, Coroutine
from importlib import resources
from pathlib import Path
from typing import Any

import app.qt  # noqa: F401

# isort: split
import qasync
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QMessageLogContext, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from app.theme import Theme
from app.window import Window
from core.experiment.experiment import Experiment, UserClass
from core.experiment.files import PRESETS, load_experiment
from core.live.watch import Watch
from core.threads import Threads
from core.worlds.minecraft.address import Address

# How long a worker in pure Python may keep the window waiting for the interpreter. A frame asks
# for it hundreds of times, so the default of 5 ms would bring the window to a crawl.
SWITCH_SECONDS = 5e-5
LARGE_ARRAY = 2**20  # bytes
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
NO_DISPLAY = (
    "Error: No window can be opened here. Use `train` and `export`, which need no display, or "
    "connect one (ssh -X, xvfb-run). With a display on Linux, install libxcb-cursor0."
)


def _exit_without_display(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    if kind == QtMsgType.QtFatalMsg:
        print(NO_DISPLAY, file=sys.stderr, flush=True)
        os._exit(2)  # Qt would abort as soon as this returns


def make_application() -> QApplication:
    qInstallMessageHandler(_exit_without_display)
    application = QApplication(["zombie-arena"])
    qInstallMessageHandler(None)
    application.setApplicationName("Zombie Arena")
    application.setWindowIcon(QIcon(str(resources.files("resources") / "icon.svg")))
    application.setQuitOnLastWindowClosed(False)
    return application


def share_the_interpreter(application: QApplication) -> None:
    """Keep the workers from stalling the window, or destroying its objects."""
    sys.setswitchinterval(SWITCH_SECONDS)
    Threads.reserved_cores = 1  # with every core training, the window drops frames
    _free_large_arrays_at_once()
    gc.freeze()  # a full collection of all that is imported would take several frames
    # Collects on the window's thread only. Qt crashes if a worker frees one of its objects.
    collector = GarbageCollector(interval=0.25)
    application.aboutToQuit.connect(lambda: collector.timer.stop())


def _free_large_arrays_at_once() -> None:
    """glibc would keep them for the thread that made them, and every run has threads of its own."""
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_MMAP_THRESHOLD, LARGE_ARRAY)
        set_option(M_TRIM_THRESHOLD, 4 * LARGE_ARRAY)  # or each step's temporaries would be freed


def open_window(experiment: Experiment, games: list[Address] | None, policy: Path | None) -> None:
    """With `games` None, Minecraft is looked for at its usual address."""
    Address.usual()  # a mistake in its variable is the command's to report
    _run(experiment, lambda window: window.guide.welcome(games, policy))


def open_to_watch(watch: Watch, trusted: list[UserClass]) -> None:
    async def begin(window: Window) -> None:
        window.monitor.trusted = trusted
        await window.watcher.begin(watch)

    _run(load_experiment(PRESETS[0]), begin)  # which stands in until there is a run


def _run(experiment: Experiment, begin: Callable[[Window], Coroutine[Any, Any, None]]) -> None:
    application = make_application()

    async def show() -> None:
        window = Window(experiment, Theme(application))
        # Python runs a handler between the window's frames, on every system.
        for name in (signal.SIGINT, signal.SIGTERM):
            signal.signal(name, lambda *_: QTimer.singleShot(0, window.interrupt))
        window.show()
        share_the_interpreter(application)
        window.notices.run(begin(window))
        await window.closed.wait()

    qasync.run(show())
