"""What the learning curves are drawn with: their x-axis, and other runs laid over them."""

import asyncio

from PySide6.QtCore import QObject, Signal

from core.report import palette
from core.storage.curves import XAxis
from core.storage.folder import RunFolder
from core.storage.record import RunRecord

OVERLAY_COLOURS = (palette.ORANGE, palette.PURPLE, palette.YELLOW, palette.SKY)


class Comparison(QObject):
    changed = Signal()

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

    def remove(self, folder: RunFolder) -> None:
        if self.overlays.pop(folder, None):
            self.changed.emit()
