"""The toolbar's icons, as pixel art in the colour of the theme's text."""

from PySide6.QtGui import QColor, QIcon, QImage, QPixmap

from app.panels.arena.art import drawings

SIZES = (16, 32, 48)  # pixels, each a whole multiple of an icon's 8


def icon(name: str, colour: str) -> QIcon:
    rows = drawings()["icons"][name].split()
    image = QImage(len(rows), len(rows), QImage.Format.Format_ARGB32)
    for y, row in enumerate(rows):
        for x, pixel in enumerate(row):
            image.setPixelColor(x, y, QColor(colour if pixel == "#" else "transparent"))
    result = QIcon()
    for size in SIZES:
        result.addPixmap(QPixmap.fromImage(image.scaled(size, size)))
    return result
