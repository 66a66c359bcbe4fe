"""Kernel ridge regression with a free intercept, and its leave-group-out values in closed form.

A direction in feature space is fixed by its values T on the training samples. With G = (K + rho I)^-1 and
P = G - G 1 1' G / 1' G 1, the function k(x) P T + 1' G T / 1' G 1 takes those values as rho goes to 0, and T' P T is
then its squared length. Refitted without the rows g, it takes the values T_g - (P_gg)^-1 (P T)_g on them.
"""

import logging
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import cholesky, eigvalsh, lapack

from scmfa.dataset.splits import members

TYPICAL_RIDGE = 0.1


def kernel_variance(gram: np.ndarray) -> float:
    """The mean squared distance from the mean in feature space, which is the unit of every ridge."""
    size = float(np.abs(gram.diagonal()).mean(dtype=np.float64))
    variance = float(gram.diagonal().mean(dtype=np.float64) - gram.mean(dtype=np.float64))
    # Below this the spread is the Gram matrix's own rounding error, as when all samples are equal.
    return max(variance, 1e3 * float(np.finfo(gram.dtype).eps) * size) or 1.0


def deflated(values: np.ndarray, share: float, samples: int) -> np.ndarray:
    """The eigenvalues (r,) of so many centred `samples`, each less `share` of their noise floor.

    In very many dimensions each sample has a part that no other shares. That lifts all eigenvalues alike, as a ridge
    would, and by more than is wanted. The floor is the 5% quantile, below which lie only the directions of duplicates.
    With more samples than dimensions it is zero. Small eigenvalues keep a tenth of their size, and so stay positive.
    """
    floor = np.quantile(np.pad(values, (0, samples))[: max(samples - 1, 1)], 0.05, method="higher")
    return np.maximum(values - share * floor, values / 10)


class Ridge:
    """The smoother of one uncentred Gram matrix (n, n). `precision` is P, of this `dtype`."""

    def __init__(self, gram: np.ndarray, ridge: float, dtype: DTypeLike = np.float64) -> None:
        variance = kernel_variance(gram)
        penalty = ridge * variance
        means = gram.mean(axis=0, dtype=np.float64)
        # The intercept makes the fit blind to centring, which keeps a large common offset out of the factorisation.
        # The constant vector is then an eigenvector. It gets the eigenvalue `variance` here and is taken out below.
        system = np.subtract(gram, means, dtype=dtype)
        system -= (means - means.mean() - variance / len(gram))[:, None]
        system.flat[:: len(gram) + 1] += penalty
        factorise, invert = lapack.get_lapack_funcs(("potrf", "potri"), (system,))
        factor, failed = factorise(system.T)
        if failed:
            extra = -2 * min(eigvalsh(system, subset_by_index=(0, 0))[0], -penalty)
            penalty += extra
            logging.getLogger("scmfa").warning(
                "The kernel is not positive semi-definite, so the ridge is raised to %.3g.", penalty / variance
            )
            factor = cholesky(system + extra * np.eye(len(gram)))
        del system
        precision = invert(factor, overwrite_c=True)[0].T
        precision += np.tril(precision, -1).T
        precision -= 1 / ((variance + penalty) * len(gram))
        self.precision = precision
        self._means = means

    def solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients (n, d) and offset (d,) of the fit to targets (n, d), for uncentred kernel rows."""
        coefficients = self.precision @ targets
        coefficients -= coefficients.mean(axis=0)
        return coefficients, targets.mean(axis=0) - self._means @ coefficients


def held_out_values(precision: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's value (n, d) in the fit that leaves its whole group out; zero if there is no other group."""
    residuals = precision @ targets
    return _left_out(targets, residuals, lambda rows: precision[rows[:, :, None], rows[:, None]], groups, len(groups))


def held_out_from_axes(
    scores: np.ndarray, shrunk: np.ndarray, moments: np.ndarray, targets: np.ndarray, groups: np.ndarray, samples: int
) -> np.ndarray:
    """The same for some whole groups among `samples`, from their `scores` Z (m, r) on the principal axes.

    `shrunk` (r,) is each axis's eigenvalue plus rho, and `moments` (r, d) is Z' T over all samples, for centred T.
    """
    weighted = scores / shrunk.astype(scores.dtype)

    def complement(rows: np.ndarray) -> np.ndarray:
        return np.eye(rows.shape[1]) - weighted[rows] @ scores[rows].swapaxes(1, 2) - 1 / samples

    return _left_out(targets, targets - weighted @ moments.astype(scores.dtype), complement, groups, samples)


def _left_out(
    targets: np.ndarray,
    residuals: np.ndarray,
    complement: Callable[[np.ndarray], np.ndarray],
    groups: np.ndarray,
    samples: int,
) -> np.ndarray:
    """`complement(rows)` (g, s, s) is I less the hat matrix within g groups of s rows, scaled as `residuals`."""
    values, parts = np.zeros(residuals.shape), members(groups)
    for size in {len(part) for part in parts} - {samples}:
        rows = np.array([part for part in parts if len(part) == size])
        values[rows] = targets[rows] - np.linalg.solve(complement(rows), residuals[rows])
    return values


def restrict(precision: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """P of the fit to the rows in the mask `kept` alone, as a Schur complement. At least one row is kept."""
    across = precision[np.ix_(~kept, kept)]
    restricted = precision[np.ix_(kept, kept)]
    restricted -= across.T @ np.linalg.solve(precision[np.ix_(~kept, ~kept)], across)
    return restricted
