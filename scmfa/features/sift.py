"""Dense SIFT, as VLFeat's fast mode defines it."""

import math
from functools import cache

import numpy as np

from scmfa.features.buffers import aligned
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.histograms import BIN_OFFSETS, BINS, gradients, pool_votes
from scmfa.features.simd import kernel, load, minimum, no_unrolling, sqrt, store, total, zeros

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
    _assemble(
        cells,
        window,
        int(step // stride),
        int(bin_size // stride),
        bool(root),
        float(floor),
        np.empty((16, 2), _f),
        out,
    )
    return centres.reshape(-1, 2), out.reshape(-1, 16 * BINS)


@cache
def _filters(bin_size: int) -> tuple[np.ndarray, np.ndarray]:
    """A cell's triangular filter, and the Gaussian window averaged over each of the 4 x 4 cells."""
    offsets = np.arange(1 - bin_size, bin_size) / bin_size
    window = np.exp(-((offsets - np.arange(-1.5, 2)[:, None]) ** 2) / 8).mean(axis=1)
    window /= window.sum()
    return ((1 - np.abs(offsets)) / bin_size).astype(_f), np.outer(window, window).astype(_f)


@kernel
def _assemble(
    cells: np.ndarray, window: np.ndarray, hop: int, gap: int, root: bool, floor: float, sizes: np.ndarray,
    out: np.ndarray,
) -> None:  # fmt: skip
    no_unrolling()
    pitch, down, along = cells.shape[1] * BINS, gap * cells.shape[1] * BINS, gap * BINS
    for y in range(out.shape[0]):
        for start in range(0, out.shape[1], len(sizes)):
            # Each step is its own pass over a few descriptors, so that one's root and division overlap the next.
            first, count = (y * out.shape[1] + start) * 128, min(len(sizes), out.shape[1] - start)
            for x in range(count):
                mass = squares = zeros(8)
                for i in range(4):
                    source, to = y * hop * pitch + (start + x) * hop * BINS + i * down, first + x * 128 + i * 32
                    a, b = load(cells, source, 8) * window[i, 0], load(cells, source + along, 8) * window[i, 1]
                    c, d = (
                        load(cells, source + 2 * along, 8) * window[i, 2],
                        load(cells, source + 3 * along, 8) * window[i, 3],
                    )
                    mass += (a + b) + (c + d)
                    squares += (a * a + b * b) + (c * c + d * d)
                    store(out, to, a)
                    store(out, to + 8, b)
                    store(out, to + 16, c)
                    store(out, to + 24, d)
                sizes[x, 0], sizes[x, 1] = total(mass), _f(0.2) * math.sqrt(total(squares))
            for x in range(count):
                clipped = minimum(load(out, first + x * 128, 128), sizes[x, 1])
                # The constant keeps rounding noise in a flat region from being stretched into a descriptor.
                contrast, norm = sizes[x, 0], total(clipped) if root else math.sqrt(total(clipped * clipped))
                sizes[x, 0] = contrast / ((contrast + _f(floor) + _f(1e-8)) * norm + _f(1e-30))
            for x in range(count):
                for i in range(first + x * 128, first + x * 128 + 128, 64):
                    part = minimum(load(out, i, 64), sizes[x, 1]) * sizes[x, 0]
                    store(out, i, sqrt(part) if root else part)
