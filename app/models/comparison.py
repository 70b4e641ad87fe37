"""What the learning curves are drawn with: x-axis, smoothing, and the series laid over them."""

import asyncio
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from core.report import palette
from core.storage.curves import XAxis
from core.storage.folder import RunFolder
from core.storage.labels import labels_of, numbered
from core.storage.record import RunRecord
from core.studies.plan import STUDY_FILE, Plan

SMOOTHINGS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)  # times the usual window


class Overlay(NamedTuple):
    """A run, or a study's arm with a run for each seed."""

    label: str  # empty for a run, until it is named beside the others
    records: tuple[RunRecord, ...]
    colour: str = ""


def read_overlays(source: Path) -> tuple[Overlay, ...]:
    if not (source / STUDY_FILE).exists():
        return (Overlay("", (RunRecord.read(RunFolder(source)),)),)
    arms = (
        (arm.label, [RunFolder(source / run) for run in arm.runs if (source / run).exists()])
        for arm in Plan.read(source).arms
    )
    return tuple(Overlay(label, tuple(map(RunRecord.read, runs))) for label, runs in arms if runs)


class Comparison(QObject):
    changed = Signal()  # the axis, the smoothing, or what is overlaid

    def __init__(self) -> None:
        super().__init__()
        self.axis, self.smoothing = XAxis.DECISIONS, 1.0
        self.overlays: dict[Path, tuple[Overlay, ...]] = {}  # by the folder of a run or study

    def view(self) -> object:
        """All of it that a plot depends on."""
        return self.axis, self.smoothing, tuple(self.overlays.values())

    def series(self, shown: RunRecord | None) -> list[Overlay]:
        """The run on show first, with the names and colours that an export gives them."""
        own = {shown.folder.path: (Overlay("", (shown,)),)} if shown else {}
        found = [each for overlay in (own | self.overlays | own).values() for each in overlay]
        names = iter(labels_of([each.records[0].manifest for each in found if not each.label]))
        labels = numbered([each.label or next(names) for each in found])
        looks = zip(found, labels, itertools.cycle(palette.SERIES), strict=False)
        return [Overlay(label, each.records, colour) for each, label, colour in looks]

    def set_axis(self, axis: XAxis) -> None:
        self.axis = axis
        self.changed.emit()

    def set_smoothing(self, smoothing: float) -> None:
        self.smoothing = smoothing
        self.changed.emit()

    async def overlay(self, source: Path) -> None:
        self.overlays[source] = await asyncio.to_thread(read_overlays, source)
        self.changed.emit()

    def exchange(self, old: Sequence[RunRecord], new: Sequence[RunRecord]) -> None:
        """Overlay runs as they are now, in place of others or of their earlier selves."""
        fresh = {record.folder.path: (Overlay("", (record,)),) for record in new}
        gone, before = {record.folder.path for record in old} - fresh.keys(), self.overlays
        self.overlays = {path: each for path, each in before.items() if path not in gone} | fresh
        if self.overlays.keys() != before.keys():
            self.changed.emit()

    def remove(self, source: Path) -> None:
        if self.overlays.pop(source, None):
            self.changed.emit()
