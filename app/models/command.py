"""Runs one of our own commands in a process of its own, where it cannot slow the window."""

import asyncio
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QProcess

from core.errors import RunError
from core.experiment.experiment import Experiment

PACKAGE_ROOT = Path(__file__).parents[2]


def code_options(experiment: Experiment, with_agent: bool = True) -> list[str]:
    """The options that name the user's code again."""
    named = {
        "--agent": experiment.user_agent if with_agent else None,
        "--task": experiment.user_task,
    }
    return [f"{option}={code.path}:{code.name}" for option, code in named.items() if code]


class Command:
    def __init__(
        self, arguments: Sequence[str | Path], on_result: Callable[[dict[str, Any]], None]
    ) -> None:
        self._on_result = on_result
        self._ended = asyncio.Event()
        self._cancelled = False
        process = self._process = QProcess()
        process.setWorkingDirectory(str(PACKAGE_ROOT))
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(lambda: self._ended.set())
        process.errorOccurred.connect(lambda: self._ended.set())
        process.start(sys.executable, ["-X", "utf8", "-m", "app", *map(str, arguments), "--json"])

    def cancel(self) -> None:
        self._cancelled = True
        self._process.kill()

    async def wait(self) -> None:
        """Raises the command's own error."""
        await self._ended.wait()
        process = self._process
        process.waitForFinished()
        failed = process.exitCode() or process.error() != QProcess.ProcessError.UnknownError
        if failed and not self._cancelled:
            remarks = bytes(process.readAllStandardError().data()).decode(errors="replace")
            raise RunError(remarks.partition("Error: ")[2].strip() or process.errorString())

    def _read(self) -> None:
        while self._process.canReadLine():
            line = bytes(self._process.readLine().data())
            if line.startswith(b'{"'):  # a user's agent may print, too
                self._on_result(json.loads(line))
