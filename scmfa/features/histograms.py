"""Orientation histograms pooled onto a coarse grid, the common ground of SIFT, Weber-SIFT and DAISY.

Each pixel votes with a weight for one row of a table, which spreads the vote over 8 bins. A histogram is then exactly
one SIMD vector, and a separable filter is evaluated only at the grid nodes that descriptors read.
"""

import math

import numpy as np

from scmfa.features.simd import kernel, load, store, zeros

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
def _pool_row(
    field: np.ndarray, rows: np.ndarray, columns: np.ndarray, taps: np.ndarray, stride: int, line: np.ndarray,
    out: np.ndarray,
) -> None:  # fmt: skip
    # Down the columns, eight pixels at a time, and then along the one line that results, four nodes at a time.
    pitch, reach = field.shape[1] * BINS, len(taps) // 2
    for i in range(0, pitch, 64):
        wide = zeros(64)
        for t in range(len(taps)):
            wide += load(field, rows[t] * pitch + i, 64) * taps[t]
        store(line, reach * BINS + i, wide)
    for x in range(len(columns)):
        if columns[x] != x - reach:
            store(line, x * BINS, load(line, (columns[x] + reach) * BINS, 8))
    hop = stride * BINS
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
    choices: np.ndarray, weights: np.ndarray, table: np.ndarray, ring: np.ndarray, rows: np.ndarray, slots: np.ndarray,
    columns: np.ndarray, taps: np.ndarray, stride: int, line: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    # Only the rows under the filter exist as histograms, in a ring that stays in the cache.
    ready = 0
    for y in range(len(out)):
        for t in range(y * stride, y * stride + len(taps)):
            while ready <= rows[t]:
                choice, weight, slot = choices[ready], weights[ready], ring[ready % len(ring)]
                for x in range(len(choice)):
                    store(slot, x * BINS, load(table, choice[x] * BINS, 8) * weight[x])
                ready += 1
        _pool_row(ring, slots[y * stride :], columns, taps, stride, line, out[y])


@kernel
def _pool_field(
    field: np.ndarray, rows: np.ndarray, columns: np.ndarray, taps: np.ndarray, stride: int, line: np.ndarray,
    out: np.ndarray,
) -> None:  # fmt: skip
    for y in range(len(out)):
        _pool_row(field, rows[y * stride :], columns, taps, stride, line, out[y])


def aligned(*shape: int) -> np.ndarray:
    """An empty float32 array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    block = np.empty(size + 16, _f)
    start = -block.ctypes.data // 4 % 16
    return block[start : start + size].reshape(shape)


def padded(array: np.ndarray, width: int) -> np.ndarray:
    """An `aligned` copy whose last axis is filled with zeros up to ``width``."""
    out = aligned(*array.shape[:-1], width)
    out[..., : array.shape[-1]], out[..., array.shape[-1] :] = array, 0
    return out


def grid_shape(shape: tuple[int, ...], stride: int) -> tuple[int, ...]:
    """The nodes, ``stride`` apart, that cover ``shape`` with one to spare for interpolation."""
    return tuple((length - 1) // stride + 2 for length in shape)


def _plan(shape: tuple[int, ...], taps: np.ndarray, stride: int, reflect: bool) -> tuple[np.ndarray, ...]:
    """The source row and column of each padded position, a line of scratch and the output grid."""
    height, width = grid_shape(shape, stride)
    width += -width % 8
    sources = []
    for length, nodes in zip(shape, (height, width), strict=True):
        index = np.arange((nodes - 1) * stride + len(taps)) - len(taps) // 2
        if reflect:
            index = np.minimum(np.maximum(index, -1 - index), 2 * length - 1 - index)
        sources.append(np.minimum(np.maximum(index, 0), length - 1))
    return *sources, aligned(len(sources[1]) + 8, BINS), aligned(height, width, BINS)


def pool_votes(
    choices: np.ndarray, weights: np.ndarray, table: np.ndarray, taps: np.ndarray, stride: int, *, reflect: bool
) -> np.ndarray:
    """Filter the histograms ``weights * table[choices]`` with ``taps`` both ways, at every ``stride``-th pixel.

    The border is reflected or else repeated. The result has `grid_shape`, with rows padded to a multiple of 8 nodes.
    """
    rows, columns, line, out = _plan(weights.shape, taps, stride, reflect)
    ring = aligned(len(taps) + 2 * stride, -(-weights.shape[1] // 8) * 8, BINS)
    ring[:, weights.shape[1] :] = 0
    _pool_votes(choices, weights, table, ring, rows, rows % len(ring), columns, taps, stride, line, out)
    return out


def pool_again(field: np.ndarray, shape: tuple[int, ...], taps: np.ndarray, stride: int) -> np.ndarray:
    """Filter and thin once more the ``shape`` nodes of a pooled grid, reflecting its border."""
    rows, columns, line, out = _plan(shape, taps, stride, True)
    _pool_field(field, rows, columns, taps, stride, line, out)
    return out
