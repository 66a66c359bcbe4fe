"""A picture's profile: a few dozen numbers on its tones and its roughness, to tell what kind of picture it is."""

import numpy as np
from PIL import Image

# No finer than half the usual working size, where a JPEG's blur and a scan's sharpness would tell more than the paint.
_SIDES = (144, 72, 36)
_CELLS = 18
_QUANTILES = np.array([0.05, 0.3, 0.7, 0.97])
TONES = np.r_[0:4, 12:16, 24:28, 36:40]  # the places in a profile that describe luma alone
_COARSEST_EDGES = [27, 31, 35]  # those of the strongest edges of Y, Cb and Cr at the coarsest scale
_FAINT = 10


def profile(rgb: np.ndarray) -> np.ndarray:
    """float32 (52,): quantiles of local gradient energy, by scale and YCbCr channel, and of the colours themselves."""
    picture, measures = Image.fromarray(rgb).convert("YCbCr"), []
    for side in _SIDES:
        planes = np.asarray(picture.resize((side + 1, side + 1), Image.Resampling.BILINEAR), np.float32)
        planes = np.ascontiguousarray(planes.transpose(2, 0, 1))
        slopes = np.abs(np.diff(planes, axis=1)[:, :, 1:]) + np.abs(np.diff(planes, axis=2)[:, 1:])
        pool = np.repeat(np.eye(_CELLS, dtype=np.float32), side // _CELLS, axis=1) * (_CELLS / side)
        measures.append(np.log(pool @ slopes @ pool.T + 0.5).reshape(3, -1))
    luma, blue, red = planes.reshape(3, -1) / 30
    colours = np.stack([luma, blue, red, np.hypot(blue - 128 / 30, red - 128 / 30)])
    ordered = np.sort(np.concatenate(measures)), np.sort(colours)
    quantiles = [values[:, (_QUANTILES * values.shape[1]).astype(int)] for values in ordered]
    return np.concatenate(quantiles, axis=None).astype(np.float32)


def is_monochrome(profiles: np.ndarray) -> np.ndarray:
    """Which pictures (m,) are grey or of one tint, as a sepia print is: colour has faint edges beside luma."""
    edges = profiles[:, _COARSEST_EDGES]
    return edges[:, 1:].max(axis=1) < edges[:, 0] - np.log(_FAINT)
