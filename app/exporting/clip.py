"""A replay as an animated GIF."""

import asyncio
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PySide6.QtGui import QImage, QPainter
lazy from PIL import Image

from app.models.viewer import Viewer
from app.panels.arena.view import ArenaView
from core import rules
from core.storage.files import replacing

CLIP_WIDTH = 480  # pixels
CLIP_FRAME_TICKS = 2
MOST_CLIP_FRAMES = 300  # a longer fight is sped up
LAST_FRAME_MS = 1200
PALETTE_SAMPLES = 12  # frames


async def export_clip(viewer: Viewer, arena: ArenaView, path: Path) -> None:
    trajectory = viewer.trajectory
    if trajectory is None:
        return
    last = len(trajectory.players) - 1
    step = max(CLIP_FRAME_TICKS, math.ceil(last / MOST_CLIP_FRAMES))
    pictures = []
    for frame in [*range(0, last, step), last]:
        scale = CLIP_WIDTH / arena.width()
        image = QImage(arena.size() * scale, QImage.Format.Format_RGB888)
        with QPainter(image) as painter:
            painter.scale(scale, scale)
            arena.paint(painter, trajectory, frame)
        pictures.append(image)
        await asyncio.sleep(0.002)  # lets the window draw
    await asyncio.to_thread(write_gif, pictures, CLIP_FRAME_TICKS * rules.MS_PER_TICK, path)
    viewer.monitor.notices.tell(f"Saved the clip as {path}.")


def write_gif(images: Sequence[QImage], milliseconds: int, path: Path) -> None:
    """Of RGB888 images."""

    def converted(image: QImage) -> Image.Image:
        size, pixels = (image.width(), image.height()), bytes(image.constBits())
        return Image.frombytes("RGB", size, pixels, "raw", "RGB", image.bytesPerLine())

    # One palette for all: finding one for each frame takes most of the time, and flickers.
    samples = images[:: math.ceil(len(images) / PALETTE_SAMPLES)]
    strip = Image.fromarray(np.vstack([np.asarray(converted(image)) for image in samples]))
    # The first method gets the large areas exactly, and the second keeps the rare colours.
    methods = {Image.Quantize.MEDIANCUT: 64, Image.Quantize.MAXCOVERAGE: 192}
    parts = (strip.quantize(count, method).getpalette() or [] for method, count in methods.items())
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for part in parts for channel in part])
    first, *rest = (
        converted(image).quantize(palette=palette, dither=Image.Dither.NONE) for image in images
    )
    durations = [milliseconds] * len(rest) + [LAST_FRAME_MS]
    with replacing(path) as file:
        options = {"duration": durations, "loop": 0, "optimize": False}
        first.save(file, "GIF", save_all=True, append_images=rest, **options)
