"""Lloyd's k-means and the nearest-centre search under it, which is also all that quantising a query needs."""

from collections.abc import Callable

import numpy as np
from numba import njit

SWEEP_DIMENSIONS = 8  # above this, one axis says too little about a distance to rule centres out
RUN = 64  # centres scored together by the sweep
CHUNK = 1 << 18  # scores held at once by the matrix product, so that they stay in cache


@njit(cache=True, nogil=True, fastmath=True)
def _sweep(points, starts, runs, axis, nearest):  # type: ignore[no-untyped-def]
    """Score runs (r, d, RUN) of centres sorted along `axis`, outwards, until that axis alone is too far."""
    distances = np.empty(RUN, np.float32)
    bits = distances.view(np.int32)  # non-negative floats sort as their bits do, and an integer minimum vectorises
    for p in range(len(points)):
        best = np.float32(1e38)
        for direction in range(-1, 2, 2):
            run = starts[p] + (direction > 0)
            while 0 <= run < len(runs):
                gap = direction * (runs[run, axis, 0 if direction > 0 else RUN - 1] - points[p, axis])
                if gap > 0 and gap * gap >= best:
                    break
                for c in range(RUN):
                    distances[c] = 0
                for d in range(points.shape[1]):
                    value, row = points[p, d], runs[run, d]
                    for c in range(len(row)):
                        distances[c] += (row[c] - value) * (row[c] - value)
                least = bits[0]
                for c in range(len(bits)):
                    least = min(least, bits[c])
                if np.int32(least).view(np.float32) < best:
                    c = 0
                    while bits[c] != least:
                        c += 1
                    best, nearest[p] = distances[c], run * RUN + c
                run += direction


def nearest_centre(centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """An exact search of centres (k, d): a function from points (n, d) to each one's nearest centre (n,)."""
    centres = np.asarray(centres, np.float32)
    count, width = centres.shape
    if width <= SWEEP_DIMENSIONS:
        axis = int(centres.var(axis=0).argmax())
        order = np.pad(np.argsort(centres[:, axis], kind="stable"), (0, -count % RUN), mode="edge")
        runs = np.ascontiguousarray(centres[order].reshape(-1, RUN, width).transpose(0, 2, 1))

        def sweep(points: np.ndarray) -> np.ndarray:
            points = np.array(points, np.float32, order="C")
            nearest = np.zeros(len(points), np.int64)
            _sweep(points, np.searchsorted(runs[1:, axis, 0], points[:, axis]), runs, axis, nearest)
            return order[nearest]

        return sweep

    # |x - c|² is least where [x, 1] . [c, -|c|² / 2] is greatest.
    weights = np.vstack([centres.T, -0.5 * np.einsum("kd,kd->k", centres, centres)])
    rows = max(64, CHUNK // count)

    def product(points: np.ndarray) -> np.ndarray:
        points = np.hstack([points, np.ones((len(points), 1))], dtype=np.float32)
        nearest = np.zeros(len(points), np.int64)
        for start in range(0, len(points), rows):
            nearest[start : start + rows] = (points[start : start + rows] @ weights).argmax(axis=1)
        return nearest

    return product


def kmeans(points: np.ndarray, count: int, rng: np.random.Generator, iterations: int = 10) -> np.ndarray:
    """Centres (k, d) of points (n, d), started on random ones; k < `count` only if too few points are distinct."""
    rows = np.ascontiguousarray(points).view(f"V{points.shape[1] * points.itemsize}").ravel()
    distinct = np.unique(rows, return_index=True)[1]
    centres = points[rng.permutation(distinct)[:count]].astype(np.float32)
    columns = np.ascontiguousarray(points.T)
    for _ in range(iterations):
        nearest = nearest_centre(centres)(points)
        sizes = np.bincount(nearest, minlength=len(centres))
        sums = np.stack([np.bincount(nearest, column, len(centres)) for column in columns], axis=1)
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres
