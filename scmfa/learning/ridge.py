"""Kernel ridge regression with a free intercept, and its leave-group-out values in closed form.

A direction in feature space is fixed by its values T on the training samples. With G = (K + rho I)^-1 and
P = G - G 1 1' G / 1' G 1, the function k(x) P T + 1' G T / 1' G 1 takes those values as rho goes to 0, and T' P T is
then its squared length. Refitted without the rows g, it takes the values T_g - (P_gg)^-1 (P T)_g on them.
"""

import logging

import numpy as np
from scipy.linalg import cholesky, eigh, eigvalsh, lapack

from scmfa.dataset.splits import members


def kernel_variance(gram: np.ndarray) -> float:
    """The mean squared distance from the mean in feature space, which is the unit of every ridge."""
    size = float(np.abs(gram.diagonal()).mean(dtype=np.float64))
    variance = float(gram.diagonal().mean(dtype=np.float64) - gram.mean(dtype=np.float64))
    # Below this the spread is the Gram matrix's own rounding error, as when all samples are equal.
    return max(variance, 1e3 * float(np.finfo(gram.dtype).eps) * size) or 1.0


def deflated(gram: np.ndarray, share: float) -> np.ndarray:
    """The Gram matrix (n, n) with `share` of its noise floor taken off every eigenvalue.

    In very many dimensions each sample has a part that no other shares. That lifts all eigenvalues alike, as a ridge
    would, and by more than is wanted. The floor is the 5% quantile, below which lie only the directions of duplicates.
    With more samples than dimensions it is zero, and nothing changes.
    """
    if not share:
        return gram
    values, vectors = eigh(gram, driver="evd")
    floor = share * max(np.quantile(values, 0.05, method="higher"), 0)
    low = np.flatnonzero(0.9 * values < floor)
    # Small eigenvalues keep a tenth of their size, so that the result stays positive semi-definite.
    result = gram + (vectors[:, low] * (floor - 0.9 * values[low].clip(0))) @ vectors[:, low].T
    result.flat[:: len(gram) + 1] -= floor
    return result


class Ridge:
    """The smoother of one uncentred Gram matrix (n, n). `precision` is P."""

    def __init__(self, gram: np.ndarray, ridge: float) -> None:
        variance = kernel_variance(gram)
        penalty = ridge * variance
        means = gram.mean(axis=0, dtype=np.float64)
        # The intercept makes the fit blind to centring, which keeps a large common offset out of the factorisation.
        # The constant vector is then an eigenvector. It gets the eigenvalue `variance` here and is taken out below.
        system = gram - means
        system -= (means - means.mean() - variance / len(gram))[:, None]
        system.flat[:: len(gram) + 1] += penalty
        factor, failed = lapack.dpotrf(system.T)
        if failed:
            extra = -2 * min(eigvalsh(system, subset_by_index=(0, 0))[0], -penalty)
            penalty += extra
            logging.getLogger("scmfa").warning(
                "The kernel is not positive semi-definite, so the ridge is raised to %.3g.", penalty / variance
            )
            factor = cholesky(system + extra * np.eye(len(gram)))
        del system
        precision = lapack.dpotri(factor, overwrite_c=True)[0].T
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
    coefficients = precision @ targets
    values = np.zeros_like(coefficients)
    parts = members(groups)
    for size in {len(part) for part in parts} - {len(groups)}:
        rows = np.array([part for part in parts if len(part) == size])
        values[rows] = targets[rows] - np.linalg.solve(precision[rows[:, :, None], rows[:, None]], coefficients[rows])
    return values


def restrict(precision: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """P of the fit to the rows in the mask `kept` alone, as a Schur complement. At least one row is kept."""
    across = precision[np.ix_(~kept, kept)]
    restricted = precision[np.ix_(kept, kept)]
    restricted -= across.T @ np.linalg.solve(precision[np.ix_(~kept, ~kept)], across)
    return restricted
