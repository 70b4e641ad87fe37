"""Runs one of our own commands in a process of its own, where it cannot slow the window."""

import asyncio
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QProcess, QProcessEnvironment

from app import PARENT_VARIABLE
from core.errors import RunError
from core.experiment.experiment import UserClass

PACKAGE_ROOT = Path(__file__).parents[2]


def code_options(option: str, codes: Iterable[UserClass], scratch: Path) -> list[str]:
    """Options that name copies of the user's code as the window read it, not as it is now."""
    options = []
    for code in codes:
        copy = Path(tempfile.mkdtemp(dir=scratch), code.path.name)
        copy.write_bytes(code.source)
        options.append(f"{option}={copy}:{code.name}")
    return options


class Subcommand:
    def __init__(
        self, arguments: Sequence[str | Path], on_result: Callable[[dict[str, Any]], None]
    ) -> None:
        self._on_result = on_result
        self._ended = asyncio.Event()
        self._cancelled = False
        process = self._process = QProcess()
        process.setWorkingDirectory(str(PACKAGE_ROOT))
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert(PARENT_VARIABLE, str(os.getpid()))
        process.setProcessEnvironment(environment)
        process.readyReadStandardOutput.connect(self._read)
        process.finished.connect(lambda: self._ended.set())
        process.errorOccurred.connect(lambda: self._ended.set())
        process.start(sys.executable, ["-X", "utf8", "-m", "app", *map(str, arguments), "--json"])

    def cancel(self) -> None:
        self._cancelled = True
        self._process.kill()

    async def wait(self) -> None:
        """Raises the command's own error."""
        process = self._process
        try:
            await self._ended.wait()
        except asyncio.CancelledError:
            self.cancel()
            raise
        finally:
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
