"""Values as colours."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QImage

from core.records import Array
from core.report import palette

_COLOURS = pg.colormap.get(palette.HEAT).getLookupTable(nPts=256, alpha=True)


def heat_share(values: Array, low: float, high: float) -> Array:
    share: Array = np.clip((values - low) / max(high - low, 1e-9), 0, 1)
    return share


def heat_image(values: Array, low: float, high: float) -> QImage:
    """A pixel for each value of a matrix. NaN is transparent."""
    pixels = _COLOURS[(255 * np.nan_to_num(heat_share(values, low, high))).astype(np.intp)]
    pixels[np.isnan(values)] = 0
    rows, columns = values.shape
    return QImage(pixels.tobytes(), columns, rows, QImage.Format.Format_RGBA8888).copy()
