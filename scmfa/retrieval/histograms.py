"""Exact search by the recommender paper's Equation 1: a weighted mean of two L1 distances between histograms."""

from typing import Self

import numpy as np

from scmfa.errors import UserError
from scmfa.features.simd import kernel
from scmfa.retrieval.ranking import best


@kernel
def _intersect(bins: np.ndarray, scales: np.ndarray, query: np.ndarray, overlap: np.ndarray) -> None:
    """Add sum over b of min(query[b], bins[b, i] * scales[i]) to overlap[i], reading only the query's own bins."""
    for b in range(len(bins)):
        share, row = query[b], bins[b]
        if share > 0:
            for i in range(len(row)):
                overlap[i] += min(share, np.float32(row[i]) * scales[i])


class Histograms:
    """Two histograms a work, side by side in a uint8 row: visual words, then its last `colors` bins."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        if not (*arrays["words"].shape[1:], *arrays["colors"].shape[1:]) == (arrays["scales"].shape[1],) * 2:
            raise ValueError("the histograms disagree on the number of works")

    @classmethod
    def build(cls, rows: np.ndarray, colors: int) -> Self:
        words, shades = (np.ascontiguousarray(part.T, np.uint8) for part in np.hsplit(rows, [-colors]))
        totals = np.maximum([words.sum(axis=0), shades.sum(axis=0)], 1)
        return cls({"words": words, "colors": shades, "scales": (1 / totals).astype(np.float32)})

    def rows(self) -> np.ndarray:
        return np.vstack([self.arrays["words"], self.arrays["colors"]]).T

    def search(
        self, queries: np.ndarray, weights: np.ndarray, allowed: np.ndarray, top: int, *, color_weight: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` rows among the `allowed` (n,) by the weighted sum of 1 - D / 2 over queries (q, bins).

        Between histograms that sum to one, 1 - L1 / 2 is the sum of the bins' minima.
        """
        if not 0 <= color_weight <= 1:
            raise UserError(f"The colour weight must be from 0 to 1, not {color_weight}.")
        scores = np.zeros(len(allowed), np.float32)
        parts = np.hsplit(queries.astype(np.float32), [len(self.arrays["words"])])
        mix = {"words": 1 - color_weight, "colors": color_weight}
        for (name, share), part, scales in zip(mix.items(), parts, self.arrays["scales"], strict=True):
            bins = self.arrays[name]
            for query, weight in zip(part.reshape(len(weights), len(bins)), weights, strict=True):
                overlap = np.zeros(len(scales), np.float32)
                _intersect(bins, scales, query / max(query.sum(), 1), overlap)
                scores += share * weight * overlap
        return best(scores, allowed, top)
