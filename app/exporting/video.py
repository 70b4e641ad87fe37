"""Draws fights into an MP4 or a GIF file. It needs no window."""

import itertools
import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from app.models.playback import Playback
from app.panels.arena.scene import paint_row
from app.theme import Colours
from core import rules
from core.records import Array

FRAME_RATES = {".mp4": 30, ".gif": 20}
MOST_GIF_PIXELS = 400 * 2**20  # of all frames, which are held in memory; a longer fight is sped up
END_SECONDS = 1.2
DRAWN_HEIGHT = 540  # the layout is that of this many pixels, at any size
ALONE, TOGETHER = 1.0, 16 / 9  # a picture's width for its height


def write_clip(row: list[Playback], colours: Colours, height: int, path: Path) -> None:
    """Of these fights side by side, until all have ended."""
    width, rate = (
        2 * round(height * (TOGETHER if row[1:] else ALONE) / 2),
        FRAME_RATES[path.suffix.lower()],
    )
    seconds = max(playback.last for playback in row) / rules.TICKS_PER_SECOND + END_SECONDS
    count, is_gif = math.ceil(seconds * rate), path.suffix.lower() == ".gif"
    count = min(count, MOST_GIF_PIXELS // (width * height)) if is_gif else count

    def picture(second: float) -> QImage:
        for playback in row:
            playback.ticks = second * rules.TICKS_PER_SECOND
        return _picture(row, colours, width, height)

    if is_gif:
        samples, pictures = (
            map(pixels_of, map(picture, np.linspace(0, seconds, each))) for each in (12, count)
        )
        write_gif(pictures, list(samples), 1000 // rate, path)
    else:
        _write_mp4(map(picture, np.arange(count) / rate), rate, path)


def pixels_of(image: QImage) -> Array:
    """A copy, as RGB by row and column."""
    image = image.convertToFormat(QImage.Format.Format_RGB888)
    rows = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1)
    return rows[:, : 3 * image.width()].reshape(image.height(), -1, 3).copy()


def _picture(row: list[Playback], colours: Colours, width: int, height: int) -> QImage:
    image, ratio = QImage(width, height, QImage.Format.Format_RGB32), height / DRAWN_HEIGHT
    image.setDevicePixelRatio(ratio)
    image.fill(QColor(colours.panel))
    with QPainter(image) as painter:
        font = painter.font()
        font.setPixelSize(14)
        painter.setFont(font)
        area = QRectF(0, 0, width / ratio, DRAWN_HEIGHT).adjusted(14, 10, -14, -12)
        paint_row(painter, colours, area, row)
    return image


def _write_mp4(pictures: Iterator[QImage], rate: int, path: Path) -> None:
    first = next(pictures)
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", rate, {"crf": "18", "preset": "superfast"})
        codec = stream.cctx
        codec.height, codec.width, codec.pix_fmt = first.height(), first.width(), "yuv420p"
        for image in itertools.chain([first], pictures):
            pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(pixels, "bgra")))
        container.mux(stream.encode())


def write_gif(
    pictures: Iterable[Array], samples: list[Array], milliseconds: int, path: Path
) -> None:
    """With one palette, from the `samples`: one for each frame is slow to find, and flickers."""
    strip = Image.fromarray(np.vstack(samples))
    # The first method gets the large areas exactly, and the second keeps the rare colours.
    methods = {Image.Quantize.MEDIANCUT: 96, Image.Quantize.MAXCOVERAGE: 160}
    parts = (strip.quantize(count, method).getpalette() or [] for method, count in methods.items())
    palette = Image.new("P", (1, 1))
    palette.putpalette([channel for part in parts for channel in part])
    first, *rest = (
        Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE)
        for each in pictures
    )
    first.save(
        path, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=False
    )
