"""Styles grouped by k-means and placed on their first two principal components (section 5.6)."""

from dataclasses import dataclass

import numpy as np

from scmfa.encoders.kmeans import kmeans, nearest_centre, random_start
from scmfa.pca import kernel_spectrum

_RESTARTS = 200


@dataclass(frozen=True)
class StylePlane:
    """`names` (S,), their `cluster` (S,) from 0, the largest first, `points` (S, 2), and each axis's variance share."""

    names: list[str]
    cluster: np.ndarray
    points: np.ndarray
    explained: np.ndarray

    @property
    def clusters(self) -> list[list[str]]:
        return [[self.names[i] for i in np.flatnonzero(self.cluster == c)] for c in range(self.cluster.max() + 1)]


def style_plane(names: list[str], means: np.ndarray, clusters: int) -> StylePlane:
    """Cluster mean vectors (S, d), S >= 2, into `clusters` groups, or as many as there are distinct means."""
    centred = means.astype(np.float64) - means.mean(axis=0)
    rng = np.random.default_rng(0)
    centres = kmeans(centred, *(random_start(centred, clusters, rng) for _ in range(_RESTARTS)))
    found = nearest_centre(centres)(centred)
    _, first, found, sizes = np.unique(found, return_index=True, return_inverse=True, return_counts=True)
    cluster = np.argsort(np.lexsort((first, -sizes)))[found]

    values, vectors = kernel_spectrum(centred @ centred.T)
    points = vectors[:, :2] * np.sqrt(values[:2])
    points *= np.where(points[0] > 0, -1, 1)  # An axis has no sign of its own: fix one, so that plots repeat.
    return StylePlane(names, cluster, points, values[:2] / max(values.sum(), 1e-30))
