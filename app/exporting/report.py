"""The report of the runs on show."""

import asyncio
import tempfile
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from app.models.command import Subcommand, code_options
from app.models.comparison import Comparison
from app.models.monitor import Monitor
from app.models.notices import Offer
from core.errors import InputError
from core.inspection.table_view import TableView
from core.storage.library import unused_path


async def export_report(
    monitor: Monitor, comparison: Comparison, view: TableView | None, parent: Path
) -> None:
    """Into `parent` if that is empty, and else into a new folder within it."""
    if monitor.record is None:
        raise InputError("There is no run to export yet.")
    runs = dict.fromkeys([monitor.record.folder.path, *comparison.overlays])
    out = unused_path(parent, "report") if any(parent.glob("*")) else parent
    monitor.notices.tell("Exporting…")
    if monitor.session:
        await asyncio.wrap_future(monitor.session.save())
    written: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as scratch:
        # `export` finds each run's agent and task among these by name and digest.
        code = code_options("--agent", monitor.trusted, Path(scratch))
        options = [f"--out={out}", f"--x-axis={comparison.axis}", *code]
        options += [f"--heatmap={view}"] if view else []
        await Subcommand(["export", *runs, *options], written.update).wait()
    report = QUrl.fromLocalFile(written["report"])
    monitor.notices.tell(
        f"Exported figures and tables to {out}.",
        Offer("Open report", lambda: QDesktopServices.openUrl(report)),
    )
