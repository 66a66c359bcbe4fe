"""Dominant colours: a picture's own, and its shares of a palette that a whole collection has in common."""

import numpy as np
from PIL import Image


def picture_palette(rgb: np.ndarray, count: int = 6) -> tuple[np.ndarray, np.ndarray]:
    """A picture's own k <= `count` dominant colours, uint8 (k, 3), and their shares of its area (k,), largest first."""
    # Pixels are picked, not averaged, since a blend of two colours is in the picture nowhere.
    pixels = Image.fromarray(rgb).resize((28, 28), Image.Resampling.NEAREST)
    quantised = pixels.quantize(count, Image.Quantize.MAXCOVERAGE, kmeans=8)
    areas = np.bincount(np.asarray(quantised).ravel())
    order = np.argsort(-areas, kind="stable")[: np.count_nonzero(areas)]
    return np.array(quantised.getpalette(), np.uint8).reshape(-1, 3)[order], areas[order] / areas.sum()
