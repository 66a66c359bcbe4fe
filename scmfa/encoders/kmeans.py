"""k-means, and the nearest-centre search that quantises descriptors.

In a few dimensions that search is a kernel of our own, which benchmarks/kernel_speed.py times beside faiss.
"""

from collections.abc import Callable

import numpy as np

from scmfa import neighbors
from scmfa.features.simd import kernel

BOXED_DIMENSIONS = 8  # above this, a box around some centres is too loose to rule them out
RUN = 64  # centres in a box
_FAR = 2**31 - 1


@kernel
def _search_boxes(
    points: np.ndarray, runs: np.ndarray, boxes: np.ndarray, gaps: np.ndarray, scores: np.ndarray, nearest: np.ndarray
) -> None:
    """Score the runs (r, d, RUN) of centres whose boxes (2, d, r) are nearer than the best centre so far.

    Non-negative floats sort as their bits do, and an integer minimum vectorises. A box's or a centre's number rides
    in the low bits of its distance, so that one minimum finds both.
    """
    gap_bits, score_bits, zero = gaps.view(np.int32), scores.view(np.int32), np.float32(0)
    for p in range(len(points)):
        for r in range(len(gaps)):
            gaps[r] = 0
        for d in range(points.shape[1]):
            value, low, high = points[p, d], boxes[0, d], boxes[1, d]
            for r in range(len(gaps)):
                gap = max(max(low[r] - value, value - high[r]), zero)
                gaps[r] += gap * gap
        for r in range(len(gaps)):
            gap_bits[r] = gap_bits[r] & -4096 | r
        best = np.int32(_FAR)
        while True:
            closest = np.int32(_FAR)
            for r in range(len(gaps)):
                closest = min(closest, gap_bits[r])
            run = closest & 4095
            if closest - run >= best or closest == _FAR:
                break
            gap_bits[run] = _FAR
            for c in range(RUN):
                scores[c] = 0
            for d in range(points.shape[1]):
                value, row = points[p, d], runs[run, d]
                for c in range(len(row)):
                    scores[c] += (row[c] - value) * (row[c] - value)
            least = np.int32(_FAR)
            for c in range(len(scores)):
                least = min(least, np.int32(score_bits[c] & -RUN | c))
            if least < best:
                best, nearest[p] = least, run * RUN + (least & RUN - 1)


def _compact_runs(centres: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` in the order of a k-d tree whose leaves are runs."""
    if len(rows) <= RUN:
        return rows
    own = centres[rows]
    rows = rows[np.argsort(own[:, own.var(axis=0).argmax()], kind="stable")]
    half = -(-len(rows) // RUN) // 2 * RUN
    return np.concatenate([_compact_runs(centres, rows[:half]), _compact_runs(centres, rows[half:])])


def nearest_centre(centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """An exact search of centres (k, d): a function from points (n, d) to each one's nearest centre (n,)."""
    centres = np.asarray(centres, np.float32)
    count, width = centres.shape
    if width <= BOXED_DIMENSIONS and count <= 4096 * RUN:
        order = np.pad(_compact_runs(centres, np.arange(count)), (0, -count % RUN), mode="edge")
        runs = np.ascontiguousarray(centres[order].reshape(-1, RUN, width).transpose(0, 2, 1))
        boxes = np.ascontiguousarray(np.stack([runs.min(axis=2).T, runs.max(axis=2).T]))

        def search(points: np.ndarray) -> np.ndarray:
            nearest, gaps = np.zeros(len(points), np.int64), np.empty(len(runs), np.float32)
            _search_boxes(
                np.array(points, np.float32, order="C"), runs, boxes, gaps, np.empty(RUN, np.float32), nearest
            )
            return order[nearest]

        return search

    def search_on_faiss(points: np.ndarray) -> np.ndarray:
        with neighbors.serial_faiss():
            return neighbors.nearest(centres, points.reshape(-1, width), 1, exact=True)[:, 0]

    return search_on_faiss


def random_start(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` distinct rows of points (n, d), or as many as there are."""
    rows = np.ascontiguousarray(points).view(f"V{points.shape[1] * points.itemsize}").ravel()
    return points[rng.permutation(np.unique(rows, return_index=True)[1])[:count]]


def kmeans(points: np.ndarray, *starts: np.ndarray, iterations: int = 10) -> np.ndarray:
    """Centres (k, d) of points (n, d) in float32, by Lloyd's algorithm from the best of the starts (k, d), k <= n."""
    runs = []
    with neighbors.serial_faiss() as faiss:
        # These bounds stop faiss from warning of few points and from sampling among many.
        bounds = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
        for start in starts:
            model = faiss.Kmeans(points.shape[1], len(start), niter=iterations, **bounds)
            runs.append((model.train(points, init_centroids=start.astype(np.float32)), model.centroids))
    return min(runs, key=lambda run: run[0])[1]
