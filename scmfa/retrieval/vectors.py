"""Search by cosine. A large index scans a compressed copy of every vector, then scores a shortlist exactly.

Under a filter the shortlist grows until enough of it passes, so recall stays as it is.
"""

from typing import Self

import numpy as np

from scmfa.encoders.fusion import unit_rows
from scmfa.neighbors import compress, scanner
from scmfa.retrieval.ranking import best

LEARNED_SHARE = 0.7  # of a cosine; the rest is appearance, which keeps one painter's works from tying
LABEL_PULL = 2.0  # the weight of a labelled work's class against its own held-out vector
COMPRESS_FROM = 10_000  # fewer vectors are scored exactly in under a millisecond
COMPRESS_WIDTH = 48  # so are narrower ones, whose neighbours lie closer together than their codes can tell
SHORTLIST = 1000


def joined(learned: list[np.ndarray], appearance: np.ndarray) -> np.ndarray:
    """Unit rows whose cosine is a weighted mean of those of each task's unit rows (n, e) and of `appearance` (n, d)."""
    weight = np.sqrt(LEARNED_SHARE / (1 - LEARNED_SHARE) / max(len(learned), 1))
    return unit_rows(np.hstack([*(weight * part for part in learned), unit_rows(appearance)], dtype=np.float32))


def appearance_alone(row: np.ndarray, width: int) -> np.ndarray:
    """A `joined` row whose product with another is the cosine of their last `width` columns, the appearance."""
    appearance = row[-width:]
    return np.pad(appearance / max(appearance @ appearance, 1e-12), (len(row) - width, 0))


def towards_classes(vectors: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Unit rows (n, e) moved towards the means of their classes (n,), so that a work is found by its known label."""
    sums = np.zeros((labels.max() + 1, vectors.shape[1]), np.float32)
    np.add.at(sums, labels, vectors)
    return unit_rows(vectors + LABEL_PULL * unit_rows(sums)[labels])


class CosineIndex:
    """Unit vectors (n, d), one a work."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        # An index without codes, small or from an earlier release, is scored exactly.
        self._scan = scanner(arrays["codebook"], arrays["codes"], self.rows().shape) if "codes" in arrays else None

    @classmethod
    def build(cls, rows: np.ndarray) -> Self:
        vectors = np.ascontiguousarray(rows, np.float32)
        large = len(vectors) >= COMPRESS_FROM and vectors.shape[1] >= COMPRESS_WIDTH
        return cls({"vectors": vectors} | (compress(vectors) if large else {}))

    def rows(self) -> np.ndarray:
        return self.arrays["vectors"]

    def search(
        self, queries: np.ndarray, weights: np.ndarray, allowed: np.ndarray, top: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` rows among the `allowed` (n,) by the weighted sum of their cosines with queries (q, d)."""
        query = (weights @ queries).astype(np.float32)
        rows = self._shortlist(query, allowed, SHORTLIST + 4 * top)
        if 4 * len(rows) > len(allowed):  # gathering so many rows is slower than scoring them all
            return best(self.rows() @ query, allowed, top)
        found, scores = best(self.rows()[rows] @ query, allowed[rows], top)
        return rows[found], scores

    def _shortlist(self, query: np.ndarray, allowed: np.ndarray, wanted: int) -> np.ndarray:
        """About `wanted` allowed rows that the scan ranks highest, in order of row, or else all the allowed."""
        # faiss filters inside this kind of scan only in its latest releases, so the filter comes after it.
        count = wanted * len(allowed) // max(int(np.count_nonzero(allowed)), 1)
        while self._scan and 4 * count <= len(allowed):
            rows = self._scan(query, count)
            if 2 * len(rows := rows[allowed[rows]]) >= wanted:
                return np.sort(rows)
            count *= 4
        return np.flatnonzero(allowed)
