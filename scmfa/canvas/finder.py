"""Finding the canvas in a photograph."""

import numpy as np

from scmfa.canvas.crop import Corners

FINDER_SIZE = 300
FINDER_VERSION = 0


def find_canvas(pixels: np.ndarray) -> Corners | None:
    """The corners of a painting on a plain card, or None."""
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    if rim.std(axis=0).max() > 2:
        return None
    differs = np.abs(pixels - rim.mean(axis=0)).max(axis=2) > 16
    rows, columns = (np.flatnonzero(differs.any(axis=axis)) for axis in (1, 0))
    if len(rows) * len(columns) < 0.1 * differs.size or differs.sum() < 0.97 * len(rows) * len(columns):
        return None
    (left, right), (top, bottom) = columns[[0, -1]] / differs.shape[1], rows[[0, -1]] / differs.shape[0]
    return np.round([[left, top], [right, top], [right, bottom], [left, bottom]], 4).tolist()
