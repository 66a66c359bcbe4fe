"""The whole supervised chain on a Gram matrix."""

from dataclasses import dataclass

import numpy as np

from scmfa.learning.classifier import fit_head
from scmfa.learning.head import Head
from scmfa.learning.ridge import Ridge
from scmfa.learning.settings import Settings


@dataclass(frozen=True)
class Fit:
    """A fitted chain. The embedding is `inputs @ coefficients + offset`, for kernel rows or for vectors."""

    coefficients: np.ndarray
    offset: np.ndarray
    head: Head
    held_out: np.ndarray
    held_out_probabilities: np.ndarray


def fit_kernel(gram: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings, seed: int) -> Fit:
    """Fit on an uncentred Gram matrix (n, n), classes y (n,) in 0..C-1, and groups (n,) that are left out whole."""
    ridge = Ridge(gram, settings.ridge)
    targets = np.eye(y.max() + 1)[y]
    targets -= targets.mean(axis=0)
    held_out = ridge.held_out(targets, groups)
    scale = 1 / max(held_out.std(), 1e-9)
    head, probabilities = fit_head(held_out * scale, targets * scale, y, groups, settings, seed)
    coefficients, offset = ridge.solve(targets * scale)
    return Fit(coefficients, offset, head, held_out * scale, probabilities)
