"""k-means, and the nearest-centre search that quantises descriptors.

In a few dimensions that search is a kernel of our own, which benchmarks/kernel_speed.py times beside faiss.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from scmfa import neighbors
from scmfa.features.simd import at_least, kernel, load, lowest_bit, maximum, minimum, peak, store, zeros

BOXED_DIMENSIONS = 8  # above this, a box around some centres is too loose to rule them out
RUN = 64  # centres in a box
_BOXES = 16  # that are measured at once
_BOXED_FROM = 512  # centres. faiss clusters into fewer as quickly
_SCORES_AT_ONCE = 1 << 18  # which stay in the processor's cache


@kernel
def _score_run(points: np.ndarray, p: int, runs: np.ndarray, run: int, scores: np.ndarray) -> float:
    width, own = points.shape[1], zeros(RUN)
    for d in range(width):
        gap = load(runs, (run * width + d) * RUN, RUN) - points[p, d]
        own = own - gap * gap
    store(scores, run * RUN, own)
    return peak(own)


@kernel
def _search_boxes(
    points: np.ndarray, runs: np.ndarray, boxes: np.ndarray, bounds: np.ndarray, scores: np.ndarray, nearest: np.ndarray
) -> None:
    """Score the runs (r, d, RUN) of centres whose boxes (r / _BOXES, d, 2, _BOXES) are nearer than the best so far.

    A score is minus a squared distance, and a box's bound is the highest score that a centre in it could have.
    """
    width, last = points.shape[1], len(runs) - 1
    for p in range(len(points)):
        highest = zeros(_BOXES) - np.inf
        for group in range(len(boxes)):
            bound = zeros(_BOXES)
            for d in range(width):
                low = 2 * _BOXES * (group * width + d)
                inside = minimum(maximum(load(boxes, low, _BOXES), points[p, d]), load(boxes, low + _BOXES, _BOXES))
                gap = inside - points[p, d]
                bound = bound - gap * gap
            store(bounds, group * _BOXES, bound)
            highest = maximum(highest, bound)
        closest, home = peak(highest), 0
        for start in range(0, len(bounds), 64):
            found = at_least(load(bounds, start, 64), closest)
            home = min(start + lowest_bit(found), last) if found else home
        best, bounds[home] = _score_run(points, p, runs, home, scores), -np.inf
        for start in range(0, len(bounds), 64):
            found = at_least(load(bounds, start, 64), best)
            while found:
                run, found = min(start + lowest_bit(found), last), found & (found - 1)
                score = _score_run(points, p, runs, run, scores)
                best, home = max(best, score), run if score > best else home
        # The last bit stands in for a point that is not a number, and so reaches no score.
        nearest[p] = home * RUN + lowest_bit(at_least(load(scores, home * RUN, RUN), best) | 1 << RUN - 1)


def _compact_runs(centres: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`rows` in the order of a k-d tree whose leaves are runs."""
    if len(rows) <= RUN:
        return rows
    own = centres.take(rows, axis=0).T.copy()
    rows = rows[np.argsort(own[own.var(axis=1).argmax()], kind="stable")]
    half = -(-len(rows) // RUN) // 2 * RUN
    return np.concatenate([_compact_runs(centres, rows[:half]), _compact_runs(centres, rows[half:])])


def _boxed_search(centres: np.ndarray, order: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """`nearest_centre`, which is quick if centres that are close in `order` are close in space."""
    order, width = np.pad(order, (0, -len(order) % RUN), mode="edge"), centres.shape[1]
    runs = np.ascontiguousarray(centres[order].reshape(-1, RUN, width).transpose(0, 2, 1))
    boxes = np.full((-(-len(runs) // _BOXES) * _BOXES, width, 2), np.inf, np.float32)
    boxes[: len(runs), :, 0], boxes[: len(runs), :, 1] = runs.min(axis=2), runs.max(axis=2)
    boxes = np.ascontiguousarray(boxes.reshape(-1, _BOXES, width, 2).transpose(0, 2, 3, 1))

    def search(points: np.ndarray) -> np.ndarray:
        nearest, bounds = np.empty(len(points), np.int64), np.full(-(-len(runs) // 64) * 64, -np.inf, np.float32)
        points = np.require(points, np.float32, ["C", "W"])
        _search_boxes(points, runs, boxes, bounds, np.empty(len(order), np.float32), nearest)
        return order[nearest]

    return search


def nearest_centre(centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """An exact search of centres (k, d): a function from points (n, d) to each one's nearest centre (n,)."""
    centres = np.asarray(centres, np.float32)
    count, width = centres.shape
    if width <= BOXED_DIMENSIONS:
        return _boxed_search(centres, _compact_runs(centres, np.arange(count)))

    # The nearest centre has the highest x . c - |c|^2 / 2.
    weights = np.vstack([centres.T, -np.sum(centres**2, axis=1) / 2])

    def search(points: np.ndarray) -> np.ndarray:
        points = np.hstack([points.reshape(-1, width), np.ones((len(points), 1))], dtype=np.float32)
        parts = np.array_split(points, 1 + len(points) * count // _SCORES_AT_ONCE)
        return np.concatenate([(part @ weights).argmax(axis=1) for part in parts])

    return search


def random_start(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` distinct rows of points (n, d), or as many as there are."""
    rows = np.ascontiguousarray(points).view(f"V{points.shape[1] * points.itemsize}").ravel()
    order = rng.permutation(len(rows))
    for looked_at in (2 * count, len(rows)):  # sorting them all is slow, and seldom needed
        if len(firsts := np.unique(rows[order[:looked_at]], return_index=True)[1]) >= count:
            break
    return points[order[np.sort(firsts)[:count]]]


def kmeans(points: np.ndarray, *starts: np.ndarray, iterations: int = 10, jobs: int = 1) -> np.ndarray:
    """Centres (k, d) of points (n, d) in float32, by Lloyd's algorithm from the best of the starts (k, d), k <= n.

    Many centres in a few dimensions are found on `jobs` threads. The result does not depend on them.
    """
    boxed = points.shape[1] <= BOXED_DIMENSIONS and len(starts[0]) >= _BOXED_FROM
    lloyd = partial(_lloyd_in_boxes, jobs=jobs) if boxed else _lloyd
    return min((lloyd(points, start.astype(np.float32), iterations) for start in starts), key=lambda run: run[0])[1]


def _lloyd(points: np.ndarray, centres: np.ndarray, iterations: int) -> tuple[float, np.ndarray]:
    """The sum of the squared distances to the centres, and those."""
    with neighbors.serial_faiss() as faiss:
        # These bounds stop faiss from warning of few points and from sampling among many.
        bounds = {"min_points_per_centroid": 1, "max_points_per_centroid": len(points)}
        model = faiss.Kmeans(points.shape[1], len(centres), niter=iterations, **bounds)
        return model.train(points, init_centroids=centres), model.centroids


def _lloyd_in_boxes(points: np.ndarray, centres: np.ndarray, iterations: int, jobs: int) -> tuple[float, np.ndarray]:
    """As `_lloyd`. Centres move little, so each stays in its first run. One that loses all its points stays put."""
    order, columns = _compact_runs(centres, np.arange(len(centres))), np.array(points.T, np.float64, order="C")
    with ThreadPoolExecutor(jobs) as pool:
        for _ in range(iterations):
            nearest = np.concatenate(list(pool.map(_boxed_search(centres, order), np.array_split(points, jobs))))
            counts = np.bincount(nearest, minlength=len(centres))[:, None]
            sums = np.column_stack([np.bincount(nearest, column, len(centres)) for column in columns])
            np.divide(sums, counts, out=centres, where=counts > 0)
    return float(np.sum((points - centres[nearest]) ** 2)), centres
