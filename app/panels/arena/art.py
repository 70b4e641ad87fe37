"""Turns `resources/art.toml` into sprites and block textures."""

import tomllib
from functools import cache, lru_cache
from importlib import resources
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtGui import QColor, QImage, QPixmap

from core.records import Array

SPRITE_PIXELS = 12  # across, with the outline
TEXTURE_PIXELS = 8
SHADE_PER_DIGIT = 0.07
OUTLINE = "#14161a"


class BlockLook(NamedTuple):
    texture: Array  # RGB, by x and z
    as_wall: Array
    vivid: str  # its name in the legend, if it does something to whoever is there


@cache
def drawings() -> dict[str, Any]:
    return tomllib.loads(resources.files("resources").joinpath("art.toml").read_text("utf-8"))


def rgb(colour: str) -> Array:
    return np.array(QColor(colour).getRgb()[:3], float)  # type: ignore[index]


def image_of(pixels: Array) -> QImage:
    """From RGB or RGBA, by row and column."""
    height, width, channels = pixels.shape
    form = QImage.Format.Format_RGB888 if channels == 3 else QImage.Format.Format_RGBA8888
    data = pixels.clip(0, 255).astype(np.uint8).tobytes()
    # Qt scales these formats three times as fast.
    native = QImage.Format.Format_RGB32 if channels == 3 else QImage.Format.Format_ARGB32
    return QImage(data, width, height, channels * width, form).convertToFormat(native)


@cache
def sprite_pixels(name: str) -> Array:
    """RGBA. `name` is a kind of mob, or Player."""
    sprite = drawings()["sprites"].get(name, drawings()["sprites"]["Other"])
    letters = np.pad([list(row) for row in sprite["pixels"].split()], 1, constant_values=".")
    is_inked = letters != "."
    beside = [np.roll(is_inked, step, axis) for step in (-1, 1) for axis in (0, 1)]
    pixels = np.zeros((*letters.shape, 4))
    pixels[np.any(beside, axis=0)] = *rgb(OUTLINE), 255
    for letter, colour in (drawings()["inks"] | sprite.get("inks", {})).items():
        pixels[letters == letter] = *rgb(colour), 255
    return pixels


@lru_cache(maxsize=256)
def sprite(name: str, zoom: int, ratio: float, is_hurt: bool = False) -> QPixmap:
    """Each of its pixels is `zoom` pixels of the screen, so it stays sharp at any `ratio`."""
    pixels = sprite_pixels(name)
    if is_hurt:
        pixels = pixels * (0.5, 0.35, 0.35, 1) + (128, 0, 0, 0)
    result = QPixmap.fromImage(image_of(pixels.repeat(zoom, 0).repeat(zoom, 1)))
    result.setDevicePixelRatio(ratio)
    return result


@cache
def block_look(name: str, kind: str = "") -> BlockLook:
    rows = drawings()["blocks"]
    named = (
        row for text in (name, kind) for row in rows[:-1] if any(w in text for w in row["words"])
    )
    row = next(named, rows[-1])

    def textured(pattern: str) -> Array:
        digits = np.array([list(line) for line in drawings()["patterns"][pattern].split()], int).T
        texture: Array = rgb(row["colour"]) * (1 + SHADE_PER_DIGIT * (digits[..., None] - 5))
        return texture

    wall = "bricks" if row["pattern"] in ("slab", "grains") else row["pattern"]
    return BlockLook(textured(row["pattern"]), textured(wall), row.get("vivid", ""))
