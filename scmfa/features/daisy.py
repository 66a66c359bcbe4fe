"""Dense DAISY, as scikit-image defines it."""

import math
from functools import cache

import numpy as np

from scmfa.features.buffers import aligned
from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.histograms import BIN_OFFSETS, BINS, gradients, grid_shape, pool_again, pool_votes
from scmfa.features.simd import kernel, load, sqrt, store, total, zeros

RINGS, PETALS = 3, 8
WIDTH = (1 + RINGS * PETALS) * BINS

_f = np.float32
# A circular normal distribution about each orientation, of which the first points left.
_VOTES = np.exp(-BINS / np.pi * np.cos(BIN_OFFSETS * (2 * np.pi / BINS))).astype(_f)


def daisy(channel: np.ndarray, *, step: int = 4, radius: int = 15, root: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """DAISY descriptors on a regular grid of one (h, w) channel.

    Where scikit-image smooths every pixel for every ring, each ring here is smoothed from the one before, on a grid
    about as coarse as its Gaussian is wide, and is read by bilinear interpolation.

    Parameters
    ----------
    channel : ndarray (h, w)
        Floats from 0 to 1.
    step : int
        Pixels between descriptors.
    radius : int
        Pixels from the centre to the outermost of three rings of eight histograms.
    root : bool
        Take the square root of the result.

    Returns
    -------
    positions : float32 (n, 2)
        The centres as x, y, row by row. A channel smaller than a descriptor gives n = 0.
    descriptors : float32 (n, 200)
        The centre's histogram and then each ring's, summing to 1.

    Examples
    --------
    >>> import numpy as np
    >>> from scmfa import daisy
    >>> positions, descriptors = daisy(np.random.default_rng(0).random((64, 64)), step=8)
    >>> positions.shape, descriptors.shape
    ((25, 2), (25, 200))
    """
    channel = checked_channel(channel, step=step, radius=radius)
    centres = window_centres(channel.shape, 2 * radius + 1, step)
    out = aligned(*centres.shape[:2], WIDTH)
    if out.size:
        strides, taps, petals = _geometry(radius)
        fields = [pool_votes(*gradients(channel, central=False), _VOTES, taps[0], strides[0], reflect=True)]
        shape = grid_shape(channel.shape, strides[0])
        for ring in range(1, RINGS):
            thinning = strides[ring] // strides[ring - 1]
            fields.append(pool_again(fields[-1], shape, taps[ring], thinning))
            shape = grid_shape(shape, thinning)
        _assemble(tuple(fields), petals, int(step), bool(root), out)
    return centres.reshape(-1, 2), out.reshape(-1, WIDTH)


@cache
def _geometry(radius: int) -> tuple[list[int], list[np.ndarray], np.ndarray]:
    """Each ring's grid stride and filter, and each histogram's ring, log2 stride, y and x in the first descriptor."""
    strides, taps, petals = [], [], []
    stride, variance = 1, 0.0
    for ring in range(RINGS):
        distance = radius * (ring + 1) / RINGS
        sigma = math.sqrt((distance / 2) ** 2 - variance) / stride
        reach = math.ceil(3 * sigma)
        gaussian = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
        taps.append((gaussian / gaussian.sum()).astype(_f))
        shift = max(int(math.log2(distance / 2.4)), 0)
        stride, variance = 1 << shift, (distance / 2) ** 2
        strides.append(stride)
        if ring == 0:
            petals.append((ring, shift, radius, radius))
        for angle in np.arange(PETALS) * math.tau / PETALS:
            dy, dx = round(distance * math.sin(angle)), round(distance * math.cos(angle))
            petals.append((ring, shift, radius + dy, radius + dx))
    return strides, taps, np.array(petals)


@kernel
def _assemble(fields: tuple[np.ndarray, ...], petals: np.ndarray, step: int, root: bool, out: np.ndarray) -> None:
    for y in range(out.shape[0]):
        row = out[y]
        for p in range(len(petals)):
            field, shift, top = fields[petals[p, 0]], petals[p, 1], petals[p, 2] + y * step
            pitch, unit, mask = field.shape[1] * BINS, _f(1 / (1 << shift)), (1 << shift) - 1
            down, left = _f(top & mask) * unit, petals[p, 3]
            for x in range(len(row)):
                i = (top >> shift) * pitch + (left >> shift) * BINS
                near, far = load(field, i, 8), load(field, i + BINS, 8)
                near += (load(field, i + pitch, 8) - near) * down
                far += (load(field, i + pitch + BINS, 8) - far) * down
                # The constant makes a flat region's descriptor uniform.
                store(row, x * WIDTH + p * BINS, near + (far - near) * (_f(left & mask) * unit) + _f(1e-10))
                left += step
        for x in range(len(row)):
            mass = zeros(8)
            for i in range(x * WIDTH, (x + 1) * WIDTH, BINS):
                mass += load(row, i, 8)
            scale = _f(1) / total(mass)
            for i in range(x * WIDTH, (x + 1) * WIDTH, BINS):
                part = load(row, i, 8) * scale
                store(row, i, sqrt(part) if root else part)
