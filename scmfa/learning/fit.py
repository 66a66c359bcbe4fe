"""The whole supervised chain on a Gram matrix."""

from dataclasses import dataclass

import numpy as np

from scmfa.dataset.splits import assign_folds
from scmfa.learning.classifier import fit_head
from scmfa.learning.head import Head
from scmfa.learning.mfa import class_codes, principal_coordinates
from scmfa.learning.ridge import Ridge, deflated, held_out_values, restrict
from scmfa.learning.settings import Settings
from scmfa.learning.shrinkage import debiased

_FOLDS = 5
# A principal coordinate is kept only if there are this many works to estimate it from.
_WORKS_PER_COMPONENT = 4


@dataclass(frozen=True)
class Fit:
    """A fitted chain. The embedding is `inputs @ coefficients + offset`, for kernel rows or for vectors.

    `held_out` (n, d) embeds each training work as the regression without its group does. The head has seen those rows,
    so a training work's answer is its row of `held_out_probabilities` (n, C), for which the head is cross-fitted too.
    """

    coefficients: np.ndarray
    offset: np.ndarray
    head: Head
    held_out: np.ndarray
    held_out_probabilities: np.ndarray


def base_targets(
    gram: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The class codes (C, k), and the training values (n, k + m) of the base coordinates."""
    codes = class_codes(y, settings.irregular_dimensions)
    count = min(settings.principal_components, max(len(np.unique(groups)) // _WORKS_PER_COMPONENT, 1))
    return codes, np.hstack([codes[y], principal_coordinates(gram, count)])


def fit_kernel(gram: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings, seed: int) -> Fit:
    """Fit on an uncentred Gram matrix (n, n), classes y (n,) in 0..C-1, and groups (n,) that are left out whole."""
    codes, targets = base_targets(gram, y, groups, settings)
    ridge = Ridge(deflated(gram, settings.deflation), settings.ridge)
    base = debiased(held_out_values(ridge.precision, targets, groups), codes, y, groups)

    def refitted(kept: np.ndarray) -> np.ndarray:
        values = held_out_values(restrict(ridge.precision, kept), targets[kept], groups[kept])
        return debiased(values, codes, y[kept], groups[kept])

    folds = assign_folds(y, groups, _FOLDS, seed)
    mapping, head, probabilities = fit_head(base, refitted, codes, y, groups, folds, settings, seed)
    coefficients, offset = ridge.solve(targets @ mapping)
    return Fit(coefficients, offset, head, base @ mapping, probabilities)
