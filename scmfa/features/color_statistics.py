"""Local colour statistics (Clinchant et al. 2007): a channel's mean and deviation in a square of cells."""

import math

import numpy as np

from scmfa.features.grid import checked_channel, window_centres
from scmfa.features.simd import kernel, no_unrolling

_f = np.float32


@kernel
def _moments(channel: np.ndarray, size: int, stride: int, sums: np.ndarray, out: np.ndarray) -> None:
    first, second = sums[0], sums[1]
    for y in range(out.shape[0]):
        for x in range(len(first)):
            first[x] = second[x] = 0
        for dy in range(size):
            row = channel[y * stride + dy]
            for x in range(len(row)):
                value = np.float64(row[x])
                first[x] += value
                second[x] += value * value
        for x in range(out.shape[1]):
            mean = square = 0.0
            for dx in range(size):
                mean += first[np.uintp(x * stride + dx)]
                square += second[np.uintp(x * stride + dx)]
            mean, square = mean / size**2, square / size**2
            out[y, x, 0], out[y, x, 1] = mean, math.sqrt(math.sqrt(max(square - mean * mean, 0.0))) / 2


@kernel
def _gather(statistics: np.ndarray, hop: int, gap: int, out: np.ndarray) -> None:
    no_unrolling()
    for y in range(out.shape[0]):
        for i in range(out.shape[2]):
            row = statistics[y * hop + i * gap]
            for j in range(out.shape[3]):
                for x in range(out.shape[1]):
                    source = np.uintp(x * hop + j * gap)
                    out[y, x, i, j, 0], out[y, x, i, j, 1] = row[source, 0], row[source, 1]


def color_statistics(
    channel: np.ndarray, *, step: int = 4, bin_size: int = 4, cells: int = 4
) -> tuple[np.ndarray, np.ndarray]:
    """Centres (n, 2), as x, y, and descriptors (n, 2 cells²) of squares ``step`` apart in one (h, w) channel.

    A square is ``cells`` x ``cells`` cells of ``bin_size`` pixels. Each gives its mean and half the square root of its
    standard deviation: the root spreads out the many small deviations, which suits a Gaussian mixture.
    """
    channel = checked_channel(channel, step=step, bin_size=bin_size, cells=cells)
    centres = window_centres(channel.shape, cells * bin_size, step)
    out = np.empty((*centres.shape[:2], cells, cells, 2), _f)
    if out.size:
        stride = math.gcd(step, bin_size)
        statistics = np.empty([(length - bin_size) // stride + 1 for length in channel.shape] + [2], _f)
        _moments(channel, int(bin_size), stride, np.empty((2, channel.shape[1])), statistics)
        _gather(statistics, int(step // stride), int(bin_size // stride), out)
    return centres.reshape(-1, 2), out.reshape(-1, 2 * cells * cells)
