"""Search by cosine. A large index scans a four-bit sketch of every vector, then scores a shortlist exactly.

The sketch needs no training and skips no work, so a filter leaves its recall as it is.
"""

from typing import Self

import numpy as np

from scmfa.encoders.fusion import unit_rows
from scmfa.features.simd import kernel
from scmfa.retrieval.ranking import best

LEARNED_SHARE = 0.7  # of a cosine; the rest is appearance, which keeps one painter's works from tying
LABEL_PULL = 2.0  # the weight of a labelled work's class against its own held-out vector
SKETCH_FROM = 10_000  # fewer vectors are scored exactly in under a millisecond
SKETCH_WIDTH = 48  # so are narrower ones, whose neighbours lie closer together than four bits can tell
SHORTLIST = 300
STEP = 0.335  # in deviations: the 16 equal steps that suit a normal variable best (Max 1960)
TILE = 256  # works scanned together, few enough that the sketch is read almost in order


def joined(learned: list[np.ndarray], appearance: np.ndarray) -> np.ndarray:
    """Unit rows whose cosine is a weighted mean of those of each task's unit rows (n, e) and of `appearance` (n, d)."""
    weight = np.sqrt(LEARNED_SHARE / (1 - LEARNED_SHARE) / max(len(learned), 1))
    return unit_rows(np.hstack([*(weight * part for part in learned), unit_rows(appearance)], dtype=np.float32))


def towards_classes(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Unit rows (n, e) moved towards the means of their classes (n,), so that a work is found by its known label."""
    sums = np.zeros((labels.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, labels, vectors)
    return unit_rows(vectors + LABEL_PULL * unit_rows(sums)[labels])


@kernel
def _scan(sketch: np.ndarray, query: np.ndarray, sums: np.ndarray) -> None:
    """Add the products of query (r / 2, 4) with sketch's bytes (tiles, r, TILE) and their high halves to sums."""
    for tile in range(len(sketch)):
        total = sums[tile]
        for pair in range(len(query)):
            first, second = sketch[tile, 2 * pair], sketch[tile, 2 * pair + 1]
            a, b, c, d = query[pair]
            for i in range(len(total)):
                total[i] += a * first[i] + b * (first[i] >> 4) + c * second[i] + d * (second[i] >> 4)


def _sketch(vectors: np.ndarray) -> dict[str, np.ndarray]:
    count, width = vectors.shape
    padded = width + -width % 4
    # A random rotation spreads each vector evenly over the axes, so that one step size suits them all.
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((padded, padded)))[0][:width].astype(np.float32)
    mean = vectors.mean(axis=0)
    step = STEP * np.sqrt(max(1 - mean @ mean, 1e-6) / padded)
    sketch = np.zeros((-(-count // TILE), padded // 2, TILE), np.uint8)
    longest = 1.0
    for tile, start in zip(sketch, range(0, count, TILE), strict=True):
        levels = np.clip(np.floor((vectors[start : start + TILE] - mean) @ rotation / step), -8, 7)
        longest = max(longest, np.linalg.norm(levels, axis=1).max())
        halves = (levels + 8).astype(np.uint8).T
        tile[:, : len(levels)] = halves[0::2] | halves[1::2] << 4
    # By Cauchy-Schwarz a rounded unit query at this scale ends each sum within 16 bits, however it wraps on the way.
    return {"sketch": sketch, "rotation": rotation * np.float32(32767 / longest - np.sqrt(padded) / 2)}


class Vectors:
    """Unit vectors (n, d), one a work."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays

    @classmethod
    def build(cls, rows: np.ndarray) -> Self:
        vectors = np.ascontiguousarray(rows, np.float32)
        large = len(vectors) >= SKETCH_FROM and vectors.shape[1] >= SKETCH_WIDTH
        return cls({"vectors": vectors} | (_sketch(vectors) if large else {}))

    def rows(self) -> np.ndarray:
        return self.arrays["vectors"]

    def search(
        self, queries: np.ndarray, weights: np.ndarray, allowed: np.ndarray, top: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` rows among the `allowed` (n,) by the weighted sum of their cosines with queries (q, d)."""
        query = (weights @ queries).astype(np.float32)
        if "sketch" not in self.arrays or top * 20 > len(allowed):
            return best(self.rows() @ query, allowed, top)
        rows = np.sort(best(self._estimate(query)[: len(allowed)], allowed, SHORTLIST + 4 * top)[0])
        found, scores = best(self.rows()[rows] @ query, allowed[rows], top)
        return rows[found], scores

    def _estimate(self, query: np.ndarray) -> np.ndarray:
        sketch = self.arrays["sketch"]
        levels = np.rint(query @ self.arrays["rotation"] / (np.linalg.norm(query) + 1e-12)).astype(np.int16)
        sums = np.full((len(sketch), sketch.shape[2]), np.int64(-8 * levels.sum()).astype(np.int16))
        levels[1::2] -= 16 * levels[0::2]  # a byte is its low half plus 16 times its high half, so none is masked
        _scan(sketch, levels.reshape(sketch.shape[1] // 2, 4), sums)
        return sums.ravel()
