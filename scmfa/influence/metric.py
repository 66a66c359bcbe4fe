"""Resemblance in what tells painters apart, and not in what varies within each painter's work, such as the subject.

With W and B the covariances within and between classes, the discriminant axes solve B v = λ W v, with v' W v = 1.
Means are compared by their cosine on those axes, each weighted by the fourth root of its λ. With no weights, the means
of a few works are mostly noise; with larger ones, little counts but the period.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from scmfa.encoders.fusion import unit_rows

# The numbers of works and of classes at which a collection's own covariances weigh as much as the prior.
_PRIOR_WORKS = 500
_PRIOR_CLASSES = 50
_TINY = 1e-9


class Scatter(NamedTuple):
    """Covariances (d, d) of works about their class's mean, and of those means."""

    within: np.ndarray
    between: np.ndarray


def scatter(deviations: np.ndarray, means: np.ndarray, prior: Scatter | None = None) -> Scatter:
    """The covariances of works' `deviations` (n, d) from their centred `means` (C, d), shrunk towards `prior`.

    Without one they are shrunk towards spheres, under which resemblance is the plain cosine.
    """

    def shrunk(rows: np.ndarray, count: int, target: np.ndarray | None, weight: float) -> np.ndarray:
        total = (rows.T @ rows).astype(np.float64)
        if target is None:
            target = np.eye(len(total)) * (np.trace(total) / len(total) / max(count, 1) + _TINY)
        return (total + weight * target) / (count + weight)

    within, between = prior or (None, None)
    return Scatter(
        shrunk(deviations, len(deviations) - len(means), within, _PRIOR_WORKS),
        # Axes fitted to a few means follow their noise, and push those very classes apart. So the prior grows.
        shrunk(means, len(means), between, _PRIOR_CLASSES**2 / len(means)),
    )


def resemblances(means: np.ndarray, covariances: Scatter) -> np.ndarray:
    """The cosines (C, C) of centred `means` (C, d) under the metric."""
    spreads, axes = eigh(covariances.between, covariances.within)
    points = unit_rows(means @ axes * np.maximum(spreads, 0) ** 0.25).astype(np.float32)
    return np.clip(points @ points.T, -1, 1)
