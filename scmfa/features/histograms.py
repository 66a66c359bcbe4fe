"""Orientation histograms pooled onto a coarse grid, the common ground of SIFT, Weber-SIFT and DAISY.

Each pixel votes with a weight for one row of a table, which spreads the vote over 8 bins. A histogram is then exactly
one SIMD vector, and a separable filter is evaluated only at the grid nodes that descriptors read.
"""

import math
from functools import lru_cache

import numpy as np

from scmfa.features.buffers import aligned
from scmfa.features.simd import kernel, load, no_unrolling, store, weighted_rows, zeros

BINS = 8
ANGLES = 256  # Steps in a full turn: rounding moves at most 1/64 of a vote to the next bin.
BIN_OFFSETS = np.arange(ANGLES)[:, None] * (BINS / ANGLES) - np.arange(BINS)  # (ANGLES, BINS), in bins

_f = np.float32


@kernel
def _polar(image: np.ndarray, behind: int, dx: np.ndarray, angles: np.ndarray, magnitudes: np.ndarray) -> None:
    height, width = image.shape
    for y in range(height):
        up, down = max(y - behind, 0), min(y + 1, height - 1)
        above, below, row, angle, magnitude = image[up], image[down], image[y], angles[y], magnitudes[y]
        ahead, inner, across, along = row[1 + behind :], dx[behind:], _f(1 / (1 + behind)), _f(1 / max(down - up, 1))
        dx[0], dx[width - 1] = row[1] - row[0], (row[width - 1] - row[width - 2]) * behind
        for x in range(len(ahead)):
            inner[x] = (ahead[x] - row[x]) * across
        for x in range(width):
            gx, gy = dx[x], (below[x] - above[x]) * along
            # An odd cubic gives the arctangent within a quadrant to a third of a degree.
            r = (abs(gx) - abs(gy)) / (abs(gx) + abs(gy) + _f(1e-30))
            turn = _f(ANGLES / 8) + r * (r * r * _f(0.1821 * ANGLES / math.tau) - _f(0.9675 * ANGLES / math.tau))
            turn = _f(ANGLES / 2) - turn if gx < 0 else turn
            turn = _f(ANGLES) - turn if gy < 0 else turn
            angle[x] = np.int32(turn + _f(0.5)) & (ANGLES - 1)
            magnitude[x] = math.sqrt(gx * gx + gy * gy)


def gradients(channel: np.ndarray, *, central: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's gradient angle, uint16 in steps of a turn / ANGLES, and its magnitude, for h and w of 2 or more.

    Central differences turn one-sided at the border, as in VLFeat. Forward ones end in zero, as in scikit-image.
    """
    angles, magnitudes = np.empty(channel.shape, np.uint16), np.empty_like(channel)
    _polar(channel, int(central), np.empty(channel.shape[1], _f), angles, magnitudes)
    return angles, magnitudes


@kernel
def _pool_along(line: np.ndarray, columns: np.ndarray, taps: np.ndarray, stride: int, out: np.ndarray) -> None:
    """Fill the borders of a line that was filtered down the columns, and filter along it, four nodes at a time."""
    no_unrolling()
    reach, hop = len(taps) // 2, stride * BINS
    for border in range(len(columns)):
        store(line, columns[border, 0] * BINS, load(line, (columns[border, 1] + reach) * BINS, 8))
    for x in range(0, len(out), 4):
        a = b = c = d = zeros(8)
        for t in range(len(taps)):
            i = x * hop + t * BINS
            a += load(line, i, 8) * taps[t]
            b += load(line, i + hop, 8) * taps[t]
            c += load(line, i + 2 * hop, 8) * taps[t]
            d += load(line, i + 3 * hop, 8) * taps[t]
        store(out, x * BINS, a)
        store(out, x * BINS + 8, b)
        store(out, x * BINS + 16, c)
        store(out, x * BINS + 24, d)


@kernel
def _pool_votes(
    choices: np.ndarray, weights: np.ndarray, table: np.ndarray, rows: np.ndarray, columns: np.ndarray,
    taps: np.ndarray, shifted: np.ndarray, stride: int, lines: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    # Histograms are looked up again for each two rows of nodes, which is faster than keeping them outside the cache.
    no_unrolling()
    width, reach = weights.shape[1], len(taps) // 2
    for y in range(0, len(out), 2):
        for start in range(0, width, 4):
            x = min(start, width - 4)
            upper = lower = zeros(32)
            for t in range(len(taps) + stride):
                votes = weighted_rows(table, choices, weights, rows[np.uintp(y * stride + t)] * width + x)
                upper += votes * shifted[0, t]
                lower += votes * shifted[1, t]
            store(lines, (reach + x) * BINS, upper)
            store(lines, (lines.shape[1] + reach + x) * BINS, lower)
        for row in range(min(2, len(out) - y)):
            _pool_along(lines[row], columns, taps, stride, out[y + row])


@kernel
def _pool_field(
    field: np.ndarray, rows: np.ndarray, columns: np.ndarray, taps: np.ndarray, stride: int, line: np.ndarray,
    out: np.ndarray,
) -> None:  # fmt: skip
    no_unrolling()
    pitch, reach = field.shape[1] * BINS, len(taps) // 2
    for y in range(len(out)):
        for i in range(0, pitch, 64):
            wide = zeros(64)
            for t in range(len(taps)):
                wide += load(field, rows[np.uintp(y * stride + t)] * pitch + i, 64) * taps[t]
            store(line, reach * BINS + i, wide)
        _pool_along(line, columns, taps, stride, out[y])


def grid_shape(shape: tuple[int, ...], stride: int) -> tuple[int, ...]:
    """The nodes, ``stride`` apart, that cover ``shape`` with one to spare for interpolation."""
    return tuple((length - 1) // stride + 2 for length in shape)


@lru_cache(maxsize=4096)
def _sources(length: int, nodes: int, taps: int, stride: int, reflect: bool) -> tuple[np.ndarray, np.ndarray]:
    """The source of each padded position along one axis, and (position, source) of those beyond its ends."""
    index = np.arange((nodes - 1) * stride + taps) - taps // 2
    beyond = np.flatnonzero((index < 0) | (index >= length))
    if reflect:
        index = np.minimum(np.maximum(index, -1 - index), 2 * length - 1 - index)
    index = index.clip(0, length - 1)
    return index, np.column_stack([beyond, index[beyond]])


def _plan(shape: tuple[int, ...], taps: np.ndarray, stride: int, reflect: bool) -> tuple[np.ndarray, ...]:
    """The sources of all rows and of the border's columns, two lines of scratch and the output grid."""
    height, width = grid_shape(shape, stride)
    width += -width % 8
    rows, _ = _sources(shape[0], height + 1, len(taps), stride, reflect)
    columns, border = _sources(shape[1], width, len(taps), stride, reflect)
    return rows, border, aligned(2, len(columns) + 8, BINS), aligned(height, width, BINS)


def pool_votes(
    choices: np.ndarray, weights: np.ndarray, table: np.ndarray, taps: np.ndarray, stride: int, *, reflect: bool
) -> np.ndarray:
    """Filter the histograms ``weights * table[choices]`` with ``taps`` both ways, at every ``stride``-th pixel.

    The border is reflected or else repeated. The result has `grid_shape`, with rows padded to a multiple of 8 nodes.
    """
    rows, columns, lines, out = _plan(weights.shape, taps, stride, reflect)
    if weights.shape[1] < 4:
        choices, weights = (np.pad(each, ((0, 0), (0, 4 - each.shape[1]))) for each in (choices, weights))
    shifted = np.zeros((2, len(taps) + stride), _f)
    shifted[0, :-stride] = shifted[1, stride:] = taps
    _pool_votes(choices, weights, table, rows, columns, taps, shifted, stride, lines, out)
    return out


def pool_again(field: np.ndarray, shape: tuple[int, ...], taps: np.ndarray, stride: int) -> np.ndarray:
    """Filter and thin once more the ``shape`` nodes of a pooled grid, reflecting its border."""
    rows, columns, lines, out = _plan(shape, taps, stride, True)
    _pool_field(field, rows, columns, taps, stride, lines[0], out)
    return out
