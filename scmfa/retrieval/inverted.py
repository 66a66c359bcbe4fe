"""Exact tf-idf search through an inverted index (Sivic and Zisserman 2003)."""

from typing import Any, Self

import numpy as np

from scmfa.errors import UserError
from scmfa.features.simd import kernel
from scmfa.retrieval.ranking import best

LEAST_IDF = 1e-3  # ln(N / n) is zero for a word in every work, which in a one-image index is every word


@kernel
def _accumulate(
    starts: np.ndarray,
    works: np.ndarray,
    counts: np.ndarray,
    query: np.ndarray,
    idf: np.ndarray,
    scales: np.ndarray,
    minimum: bool,
    sums: np.ndarray,
) -> None:
    """Over the query's words, add the product or the minimum of its weight and each listed work's to sums (n,)."""
    for word in range(len(query)):
        if query[word] > 0:
            listed, times = works[starts[word] : starts[word + 1]], counts[starts[word] : starts[word + 1]]
            weight, rarity = query[word], idf[word]
            if minimum:
                for p in range(len(listed)):
                    sums[listed[p]] += min(weight, np.float32(times[p]) * rarity * scales[listed[p]])
            else:
                for p in range(len(listed)):
                    sums[listed[p]] += np.float32(times[p]) * (rarity * weight)


class InvertedIndex:
    """For each word, the works that have it and how often."""

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays
        starts, works, size = arrays["starts"], arrays["works"], arrays["scales"].shape[1]
        # The kernel trusts these, and they may come from a file.
        fits = len(starts) == len(arrays["idf"]) + 1 and len(works) == len(arrays["counts"])
        if not fits or works.dtype != np.uint32 or (len(works) and works.max() >= size):
            raise ValueError("the lists of works disagree with the index's size")
        self.frequencies = np.diff(starts) / max(size, 1)

    @classmethod
    def build(cls, rows: Any) -> Self:
        """From word counts (n, words), dense or sparse."""
        from scipy.sparse import csc_array

        lists = csc_array(rows)
        idf = np.maximum(np.log(max(rows.shape[0], 1) / np.maximum(np.diff(lists.indptr), 1)), LEAST_IDF)
        norms = np.zeros((2, rows.shape[0]))
        for start in range(0, len(idf), 256):
            part, rarity = lists[:, start : start + 256].astype(np.float64), idf[start : start + 256]
            norms += [part.power(2) @ rarity**2, part @ rarity]
        norms[0] **= 0.5
        return cls(
            {
                "starts": lists.indptr.astype(np.int64),
                "works": lists.indices.astype(np.uint32),
                "counts": np.minimum(lists.data, np.uint16(65535)).astype(np.uint16),
                "idf": idf.astype(np.float32),
                "scales": (1 / np.maximum(norms, LEAST_IDF)).astype(np.float32),
            }
        )

    def rows(self) -> Any:
        from scipy.sparse import csc_array

        counts, works, starts = (self.arrays[name] for name in ("counts", "works", "starts"))
        shape = self.arrays["scales"].shape[1], len(starts) - 1
        return csc_array((counts, works.view(np.int32), starts), shape).tocsr()

    def search(
        self,
        queries: np.ndarray,
        weights: np.ndarray,
        allowed: np.ndarray,
        top: int,
        *,
        metric: str = "cosine",
        word_frequency: tuple[float, float] = (0.0, 1.0),
        match_threshold: float = 0.0,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `top` rows among the `allowed` (n,) by their weighted similarities to word counts (q, words).

        `metric` is "cosine", or "l1" for 1 - L1 / 2. A query keeps only the words found in a share of the works within
        `word_frequency`. A result has at least the share `match_threshold` of the words of one liked query.
        """
        low, high = word_frequency
        if metric not in ("cosine", "l1"):
            raise UserError(f'metric must be "cosine" or "l1", not {metric!r}')
        if not (0 <= low <= high <= 1 and 0 <= match_threshold <= 1):
            raise UserError("word_frequency must be (low, high), and those and match_threshold shares from 0 to 1")
        queries = (queries * self.arrays["idf"] * ((low <= self.frequencies) & (self.frequencies <= high))).astype("f4")
        minimum = metric == "l1"
        scales = self.arrays["scales"][int(minimum)]
        scores = np.zeros(len(scales), np.float32)
        matched = np.full(len(scales), match_threshold <= 0)
        for query, weight in zip(queries, weights, strict=True):
            unit = query / max(float(np.linalg.norm(query, 1 if minimum else 2)), LEAST_IDF)
            scores += weight * self._sums(unit, scales, minimum) * (1 if minimum else scales)
            if weight > 0 and match_threshold > 0:
                # With every work's weight scaled past 1, each shared word adds exactly 1.
                shared = self._sums(np.sign(query), np.full_like(scales, 2 / LEAST_IDF), True)
                matched |= shared >= max(match_threshold * np.count_nonzero(query), 1)
        return best(scores, allowed & matched, top)

    def _sums(self, query: np.ndarray, scales: np.ndarray, minimum: bool) -> np.ndarray:
        sums = np.zeros(len(scales), np.float32)
        starts, works, counts, idf = (self.arrays[name] for name in ("starts", "works", "counts", "idf"))
        _accumulate(starts, works, counts, query, idf, scales, minimum, sums)
        return sums
