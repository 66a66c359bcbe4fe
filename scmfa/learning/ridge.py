"""Kernel ridge regression with a free intercept, and its leave-group-out values in closed form.

A direction in feature space is fixed by its values T on the training samples. With G = (K + rho I)^-1 and
P = G - G 1 1' G / 1' G 1, the function k(x) P T + 1' G T / 1' G 1 takes those values as rho goes to 0, and T' P T is
then its squared length. Refitted without the rows g, it takes the values T_g - (P_gg)^-1 (P T)_g on them.
"""

import numpy as np
from scipy.linalg import lapack

from scmfa.errors import UserError
from scmfa.learning.graphs import members


def kernel_variance(gram: np.ndarray) -> float:
    """The mean squared distance from the mean in feature space, which is the unit of every ridge."""
    size = float(np.abs(gram.diagonal()).mean(dtype=np.float64))
    variance = float(gram.diagonal().mean(dtype=np.float64) - gram.mean(dtype=np.float64))
    # Below this the spread is the Gram matrix's own rounding error, as when all samples are equal.
    return max(variance, 1e3 * float(np.finfo(gram.dtype).eps) * size) or 1.0


class Ridge:
    """The smoother of one uncentred Gram matrix (n, n). `precision` is P, and `penalty` is rho."""

    def __init__(self, gram: np.ndarray, ridge: float) -> None:
        self.penalty = ridge * kernel_variance(gram)
        means = gram.mean(axis=0, dtype=np.float64)
        # The intercept makes the fit blind to centring, which keeps a large common offset out of the factorisation.
        system = gram - means
        system -= (means - means.mean())[:, None]
        system.flat[:: len(gram) + 1] += self.penalty
        factor, failed = lapack.dpotrf(system.T, overwrite_a=True)
        if failed:
            raise UserError(f"The kernel is not positive semi-definite at ridge={ridge}: mend it or raise the ridge.")
        precision = lapack.dpotri(factor, overwrite_c=True)[0].T
        precision += np.tril(precision, -1).T
        # Once centred, the constant vector is an eigenvector of G, with the eigenvalue 1 / rho.
        precision -= 1 / (self.penalty * len(gram))
        self.precision = precision
        self._means = means

    def solve(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coefficients (n, d) and offset (d,) of the fit to targets (n, d), for uncentred kernel rows."""
        coefficients = self.precision @ targets
        coefficients -= coefficients.mean(axis=0)
        return coefficients, targets.mean(axis=0) - self._means @ coefficients

    def held_out(self, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each row's value (n, d) in the fit that leaves its whole group out; zero if no other group exists."""
        coefficients = self.precision @ targets
        values = np.zeros_like(coefficients)
        for rows in members(groups):
            if len(rows) < len(groups):
                values[rows] = targets[rows] - np.linalg.solve(self.precision[np.ix_(rows, rows)], coefficients[rows])
        return values
