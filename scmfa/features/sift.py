"""Dense SIFT, as VLFeat's fast mode defines it."""

import math
from functools import cache

import numpy as np

from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.histograms import BIN_OFFSETS, BINS, aligned, gradients, pool_votes
from scmfa.features.simd import kernel, load, minimum, sqrt, store, total, zeros

# A vote is shared between the two nearest of the 8 orientations, around the circle.
LINEAR_VOTES = np.maximum(np.abs(np.abs(BIN_OFFSETS) - BINS / 2) - (BINS / 2 - 1), 0).astype(np.float32)

_f = np.float32


def dense_sift(
    channel: np.ndarray, *, step: int = 4, bin_size: int = 4, root: bool = False, floor: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """SIFT descriptors on a regular grid of one (h, w) channel.

    Parameters
    ----------
    channel : ndarray (h, w)
        Floats from 0 to 1.
    step : int
        Pixels between descriptors.
    bin_size : int
        Pixels between the centres of a descriptor's 4 x 4 cells.
    root : bool
        Give RootSIFT, the square root of the L1-normalised descriptor.
    floor : float
        A mean gradient, in channel units a pixel, around which descriptors fade towards zero instead of being
        stretched to unit length, so that faint texture stays distinct from strong texture.

    Returns
    -------
    positions : float32 (n, 2)
        The centres as x, y, row by row. A channel smaller than a descriptor gives n = 0.
    descriptors : float32 (n, 128)
        Indexed by cell row, cell column and orientation, of unit length after clipping at 0.2. VLFeat's wrappers
        multiply these by 512.

    Examples
    --------
    >>> import numpy as np
    >>> from scmfa import dense_sift
    >>> positions, descriptors = dense_sift(np.random.default_rng(0).random((64, 64)), step=8)
    >>> positions.shape, descriptors.shape
    ((49, 2), (49, 128))
    """
    channel = checked_channel(channel, step=step, bin_size=bin_size)
    if min(channel.shape) <= 3 * bin_size:
        return np.empty((0, 2), _f), np.empty((0, 16 * BINS), _f)
    return sift_of_votes(*gradients(channel, central=True), LINEAR_VOTES, step, bin_size, root, floor)


def sift_of_votes(
    choices: np.ndarray, weights: np.ndarray, table: np.ndarray, step: int, bin_size: int, root: bool, floor: float
) -> tuple[np.ndarray, np.ndarray]:
    """`dense_sift` from its second stage on, where each pixel's histogram is ``weights * table[choices]``."""
    centres = window_centres(weights.shape, 3 * bin_size + 1, step)
    stride = math.gcd(step, bin_size)
    taps, window = _filters(bin_size)
    cells = pool_votes(choices, weights, table, taps, stride, reflect=False)
    out = aligned(*centres.shape[:2], 16 * BINS)
    _assemble(cells, window, int(step // stride), int(bin_size // stride), bool(root), float(floor), out)
    return centres.reshape(-1, 2), out.reshape(-1, 16 * BINS)


@cache
def _filters(bin_size: int) -> tuple[np.ndarray, np.ndarray]:
    """A cell's triangular filter, and the Gaussian window averaged over each of the 4 x 4 cells."""
    offsets = np.arange(1 - bin_size, bin_size) / bin_size
    window = np.exp(-((offsets - np.arange(-1.5, 2)[:, None]) ** 2) / 8).mean(axis=1)
    window /= window.sum()
    return ((1 - np.abs(offsets)) / bin_size).astype(_f), np.outer(window, window).astype(_f).ravel()


@kernel
def _assemble(
    cells: np.ndarray, window: np.ndarray, hop: int, gap: int, root: bool, floor: float, out: np.ndarray
) -> None:
    pitch = cells.shape[1] * BINS
    for y in range(out.shape[0]):
        row = out[y]
        # Each normalisation is its own pass along the row, so that one descriptor's root and division overlap the next.
        for x in range(len(row)):
            for cell in range(16):
                source = (y * hop + (cell >> 2) * gap) * pitch + (x * hop + (cell & 3) * gap) * BINS
                store(row, x * 128 + cell * BINS, load(cells, source, 8) * window[cell])
        for x in range(len(row)):
            mass = squares = clipped = zeros(32)
            for i in range(x * 128, x * 128 + 128, 32):
                mass += load(row, i, 32)
                squares += load(row, i, 32) * load(row, i, 32)
            contrast, length = total(mass), math.sqrt(total(squares))
            for i in range(x * 128, x * 128 + 128, 32):
                part = minimum(load(row, i, 32), _f(0.2) * length)
                clipped += part if root else part * part
                store(row, i, part)
            # The constant keeps rounding noise in a flat region from being stretched into a descriptor.
            norm = total(clipped) if root else math.sqrt(total(clipped))
            scale = contrast / ((contrast + _f(floor) + _f(1e-8)) * norm + _f(1e-30))
            for i in range(x * 128, x * 128 + 128, 32):
                part = load(row, i, 32) * scale
                store(row, i, sqrt(part) if root else part)
