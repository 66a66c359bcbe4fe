"""Projecting many descriptors onto a few axes. BLAS first copies the descriptors, which doubles its time."""

import numpy as np

from scmfa.features.buffers import aligned, padded
from scmfa.features.simd import kernel, load, no_unrolling, prefetch, store

_ROWS, _LANES = 6, 16  # Their sums fill twelve AVX2 registers.


def projected(descriptors: np.ndarray, axes: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """``descriptors @ axes - origin`` in float32, for shapes (n, D), (D, d) and (d,)."""
    count, width = len(descriptors), max(len(origin), _LANES)
    if descriptors.shape[1] != len(axes):
        raise ValueError(f"descriptors of {descriptors.shape[1]} numbers cannot be projected on axes of {len(axes)}")
    if count < _ROWS:
        descriptors = np.pad(descriptors, ((0, _ROWS - count), (0, 0)))
    out = aligned(len(descriptors), width)
    _project(np.require(descriptors, np.float32, ["C", "W"]), padded(axes, width), padded(-origin, width), out)
    return np.ascontiguousarray(out[:count, : len(origin)])


@kernel
def _project(x: np.ndarray, axes: np.ndarray, offset: np.ndarray, out: np.ndarray) -> None:
    no_unrolling()
    width = out.shape[1]
    for down in range(0, len(x), _ROWS):
        # The last tile of each direction overlaps the one before it.
        n = min(down, len(x) - _ROWS)
        rows = x[n:]
        for along in range(0, width, _LANES):
            d = min(along, width - _LANES)
            s0 = s1 = s2 = s3 = s4 = s5 = load(offset, d, 16)
            for t in range(len(axes)):
                prefetch(x, (n + _ROWS) * len(axes) + t * _ROWS)
                axis = load(axes, t * width + d, 16)
                s0 += axis * rows[0, t]
                s1 += axis * rows[1, t]
                s2 += axis * rows[2, t]
                s3 += axis * rows[3, t]
                s4 += axis * rows[4, t]
                s5 += axis * rows[5, t]
            for row, sums in enumerate((s0, s1, s2, s3, s4, s5)):
                store(out, (n + row) * width + d, sums)
