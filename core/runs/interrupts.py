"""Lets Ctrl-C wait briefly for the end of a step, after which the run can be saved."""

import _thread
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_SECONDS = 0.3  # of the second within which a command must have ended


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C sets the event. KeyboardInterrupt follows when the block ends, or patience does."""
    pressed = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    usual = signal.default_int_handler
    names = (signal.SIGINT, signal.SIGTERM)
    taken = [name for name in names if is_main and signal.getsignal(name) is usual]
    timer = threading.Timer(PATIENCE_SECONDS, _signal_main_thread, taken[:1])
    is_inside = True

    def on_signal(*_: object) -> None:
        if not pressed.is_set():
            pressed.set()
            timer.start()
        elif is_inside:
            raise KeyboardInterrupt

    for name in taken:
        signal.signal(name, on_signal)
    try:
        yield pressed
    finally:
        is_inside = False
        timer.cancel()
        if timer.is_alive():
            timer.join()
        for name in taken:
            signal.signal(name, usual)
    if pressed.is_set():
        raise KeyboardInterrupt


def _signal_main_thread(name: signal.Signals) -> None:
    if hasattr(signal, "pthread_kill"):  # unlike the other, it also ends a sleep
        signal.pthread_kill(threading.main_thread().ident or 0, name)
    else:
        _thread.interrupt_main(name)
