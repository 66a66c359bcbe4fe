"""A feature group's PCA, in the dual."""

from typing import NamedTuple

import numpy as np

from scmfa.pca import kernel_spectrum


class Reduction(NamedTuple):
    """Kernel rows against the fitted works become `(rows - means) @ basis`, of variance one.

    `values` are the eigenvalues that are kept, and `rest` is the mean of the others.
    """

    means: np.ndarray
    basis: np.ndarray
    values: np.ndarray
    rest: float

    @classmethod
    def fit(cls, gram: np.ndarray, dimensions: int) -> "Reduction":
        axes = kernel_spectrum(gram)
        values, vectors = axes.leading(dimensions)
        rest = float(axes.values[len(values) :].sum()) / max(len(gram) - 1 - len(values), 1)
        return cls(gram.mean(axis=0), vectors * np.sqrt(len(gram) / (values.sum() * values)), values, rest)

    def transform(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - self.means
        return (centred - centred.mean(axis=1, keepdims=True)) @ self.basis

    def gram(self) -> np.ndarray:
        """The fitted works' Gram matrix (n, n), with what is discarded as noise (probabilistic PCA).

        With eigenvalues of zero, the discarded directions would rule the held-out values, though they have no say in
        a new work's. Along the components, a regression with a given penalty is the same either way.
        """
        scores = self.basis * np.sqrt(self.values * (self.values - self.rest).clip(0))
        gram = scores @ scores.T
        gram.flat[:: len(gram) + 1] += self.rest * len(gram) / (self.values.sum() or 1)
        return gram
