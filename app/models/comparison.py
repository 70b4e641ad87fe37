"""What the learning curves are drawn with: their x-axis, and other runs laid over them."""

import asyncio
from collections.abc import Sequence

from PySide6.QtCore import QObject, Signal

from core.report import palette
from core.storage.curves import XAxis
from core.storage.folder import RunFolder
from core.storage.record import RunRecord

OVERLAY_COLOURS = (palette.ORANGE, palette.PURPLE, palette.YELLOW, palette.SKY)


class Comparison(QObject):
    changed = Signal()  # the axis, or which runs are overlaid

    def __init__(self) -> None:
        super().__init__()
        self.axis = XAxis.DECISIONS
        self.overlays: dict[RunFolder, RunRecord] = {}

    def set_axis(self, axis: XAxis) -> None:
        self.axis = axis
        self.changed.emit()

    async def overlay(self, folder: RunFolder) -> None:
        self.overlays[folder] = await asyncio.to_thread(RunRecord.read, folder)
        self.changed.emit()

    def exchange(self, old: Sequence[RunRecord], new: Sequence[RunRecord]) -> None:
        """Overlay runs as they are now, in place of others or of their earlier selves."""
        gone = {record.folder for record in old} - {record.folder for record in new}
        before = self.overlays
        self.overlays = {folder: run for folder, run in before.items() if folder not in gone}
        self.overlays |= {record.folder: record for record in new}
        if self.overlays.keys() != before.keys():
            self.changed.emit()

    def remove(self, folder: RunFolder) -> None:
        if self.overlays.pop(folder, None):
            self.changed.emit()
