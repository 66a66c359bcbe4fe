"""How alike the classes of a collection are: the correlation of their mean vectors F_p (section 5.5)."""

import numpy as np
from scipy import sparse

from scmfa.encoders.fusion import unit_rows

RESAMPLINGS = 200
PAIRS_OF_WORKS = 3  # that are shown for a link
# With few works the noise in a mean is itself a noisy estimate, so it may explain at most this share of its length.
_MOST_NOISE = 0.5
_SHORTLIST = 16


class ClassMeans:
    """The mean vectors of labelled works, about the mean of those means, so that no large class sets the origin.

    vectors (n, d); labels int (n,) in 0..C-1, each used, or -1 for none; groups int (n,), equal for copies.
    Copies count once, and a picture filed under two classes counts for neither, unless a class has nothing else.
    With a `prior`, zero is an average painting, and the origin is drawn towards it: see `_origin`.
    """

    def __init__(self, vectors: np.ndarray, labels: np.ndarray, groups: np.ndarray, prior: float = 0) -> None:
        self._works = _independent_works(labels, groups)
        self._labels, self._groups = labels[self._works], groups[self._works]
        self._starts = np.concatenate([[0], np.cumsum(np.bincount(self._labels))])
        self._vectors = np.array(vectors[self._works], np.float32)
        self._ones = np.ones(len(self._works), np.float32)
        self._vectors -= _origin(self._means(self._ones), prior)
        self._squares = np.einsum("ij,ij->i", self._vectors, self._vectors)
        self._lengths = np.sqrt(np.maximum(self._squares, 1e-30))
        self.means = self._means(self._ones)

    def deviations(self) -> np.ndarray:
        """The works that count (m, d), each about its class's mean."""
        return self._vectors - self.means[self._labels]

    def correlations(self) -> np.ndarray:
        """The correlation matrix (C, C), free of the shrinkage that sampling noise in a mean causes."""
        means = self._scaled_means(self._ones)
        correlations = np.clip(means @ means.T, -1, 1)
        np.fill_diagonal(correlations, 1)
        return correlations

    def resampled(self, pairs: np.ndarray, seed: int = 0) -> np.ndarray:
        """Correlations (E, RESAMPLINGS) of class pairs (E, 2) in bootstrap samples of the works.

        A class that a sample misses gives -inf, so a link that rests on one work cannot look certain.
        """
        random, count = np.random.default_rng(seed), len(self._works)
        samples = np.empty((len(pairs), RESAMPLINGS), np.float32)
        for sample in samples.T if len(pairs) else ():
            draws = np.bincount(random.integers(count, size=count), minlength=count).astype(np.float32)
            drawn = (self._totals(draws) > 0)[pairs].all(axis=1)
            sample[:] = np.where(drawn, np.clip(_products(self._scaled_means(draws), pairs), -1, 1), -np.inf)
        return samples

    def typical_works(self, label: int, count: int) -> list[int]:
        """Up to `count` works of a class, the nearest in direction to its mean first."""
        return self._works[self._leaning(label, self.means[label])[:count]].tolist()

    def closest_works(
        self, first: int, second: int, count: int, years: tuple[np.ndarray, np.ndarray] | None = None
    ) -> list[tuple[int, int]]:
        """Up to `count` pairs of works, one of each class, that show their resemblance, the closest first.

        Only works that lean towards what the two means share compete: the closest pair of all is often two
        strays, such as two photographs of frames. No work comes twice, and no pair is one picture.
        With the earliest and the latest `years` (n,) of each work, the first of a pair is never the later.
        """
        shared = unit_rows(self.means[[first, second]]).sum(axis=0)
        rows, columns = self._leaning(first, shared), self._leaning(second, shared)
        if years:
            earliest, latest = years
            rows = rows[earliest[self._works[rows]] <= latest[self._works[columns]].max()][:_SHORTLIST]
            columns = columns[latest[self._works[columns]] >= earliest[self._works[rows]].min(initial=np.inf)]
        rows, columns = rows[:_SHORTLIST], columns[:_SHORTLIST]
        cosines = self._vectors[rows] @ self._vectors[columns].T / np.outer(self._lengths[rows], self._lengths[columns])
        cosines[self._groups[rows, None] == self._groups[columns]] = -np.inf
        if years:
            cosines[earliest[self._works[rows], None] > latest[self._works[columns]]] = -np.inf
        pairs: list[tuple[int, int]] = []
        while len(pairs) < count and cosines.max(initial=-np.inf) > -np.inf:
            row, column = divmod(int(cosines.argmax()), len(columns))
            pairs.append((int(self._works[rows[row]]), int(self._works[columns[column]])))
            cosines[row] = cosines[:, column] = -np.inf
        return pairs

    def _leaning(self, label: int, direction: np.ndarray) -> np.ndarray:
        own = slice(self._starts[label], self._starts[label + 1])
        return own.start + np.argsort(-(self._vectors[own] @ direction) / self._lengths[own], kind="stable")

    def _totals(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._labels, values)

    def _means(self, weights: np.ndarray) -> np.ndarray:
        shares = (weights / np.maximum(self._totals(weights), 1)[self._labels]).astype(np.float32)
        return sparse.csr_array((shares, np.arange(len(shares)), self._starts)) @ self._vectors

    def _scaled_means(self, weights: np.ndarray) -> np.ndarray:
        # Noise is independent between classes, so it inflates only the squared lengths. The mean product of
        # *different* works of a class estimates those without it.
        means = self._means(weights)
        plain = np.einsum("ij,ij->i", means, means, dtype=np.float64)
        all_products = self._totals(weights) ** 2
        different = all_products - self._totals(weights**2)
        unbiased = (all_products * plain - self._totals(weights**2 * self._squares)) / np.maximum(different, 1)
        squares = np.where(different > 0, np.maximum(unbiased, (1 - _MOST_NOISE) * plain), plain)
        means /= np.sqrt(np.maximum(squares, 1e-30))[:, None]
        return means


def _origin(means: np.ndarray, prior: float) -> np.ndarray:
    """The mean of `means` (C, d), shrunk towards zero by as much of it as the luck of the draw explains (James-Stein).

    At the least it is shrunk as if `prior` more classes lay at zero, or two classes would always be opposites.
    """
    count, centre = len(means), means.mean(axis=0)
    if not prior:
        return centre
    luck = np.square(means - centre).sum() / max(count - 1, 1) / count
    return centre * float(np.clip(1 - luck / max(centre @ centre, 1e-30), 0, count / (count + prior)))


def _products(rows: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The inner products of some pairs (E, 2) of rows. For many, the whole matrix is the quicker way."""
    if len(pairs) > len(rows) ** 2 / 100:
        return (rows @ rows.T)[pairs[:, 0], pairs[:, 1]]
    return np.einsum("ij,ij->i", rows[pairs[:, 0]], rows[pairs[:, 1]])


def _independent_works(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The works that count, sorted by class."""
    works = np.flatnonzero(labels >= 0)
    works = works[np.unique(np.column_stack([labels[works], groups[works]]), axis=0, return_index=True)[1]]
    _, group, classes_of_group = np.unique(groups[works], return_inverse=True, return_counts=True)
    undisputed = classes_of_group[group] == 1
    return works[undisputed | ~np.isin(labels[works], labels[works[undisputed]])]
