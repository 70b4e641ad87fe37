"""Keeps a process that we started from outliving us."""

import os
import threading
import time
from contextlib import suppress

import psutil

POLL_SECONDS = 0.2


def end_with(parent: int) -> None:
    """Make this process exit when that one does, even if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            # A process that has ended stays listed until its own parent has asked for its status.
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
