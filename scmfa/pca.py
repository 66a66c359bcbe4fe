"""Principal component analysis, from a covariance matrix or from a Gram matrix.

scikit-learn's estimators take samples, which here are seldom in memory at once, and give no eigenvalues of zero.
"""

from typing import NamedTuple

import numpy as np

_RANK_TOLERANCE = 1e-6  # of the largest eigenvalue: below it, a float32 matrix holds only rounding


class Spectrum(NamedTuple):
    """Eigenvalues (r,), the largest first and none negative, and their eigenvectors as columns (d, r)."""

    values: np.ndarray
    vectors: np.ndarray

    def leading(self, count: int | None = None) -> "Spectrum":
        """Up to `count` eigenpairs, and none that is only rounding error."""
        rank = np.count_nonzero(self.values[:count] > _RANK_TOLERANCE * self.values[0])
        return Spectrum(self.values[:rank], self.vectors[:, :rank])

    def whitening(self, floor: float) -> np.ndarray:
        """The map (d, r) to unit variance along each axis, with `floor` added to every variance."""
        return self.vectors / np.sqrt(self.values + floor)


def spectrum(symmetric: np.ndarray) -> Spectrum:
    from scipy.linalg import eigh  # unlike numpy's, it works in float32; prediction never imports it

    values, vectors = eigh(symmetric, driver="evd")
    return Spectrum(values[::-1].clip(0), vectors[:, ::-1])


def kernel_spectrum(gram: np.ndarray) -> Spectrum:
    """Of an uncentred Gram matrix (n, n), once it is centred. The samples' coordinates are `vectors * sqrt(values)`."""
    centred = gram - gram.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return spectrum(centred)
