"""Nuisance attribute projection: learning without the directions along which a poor reproduction moves a vector.

Blur, compression, a grey print or another lamp move the vectors of all painters in much the same few directions. The
learner sees each block with those projected out, so its coefficients are orthogonal to them, and a query needs no
correction.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scmfa.learning.blocks import Blocks, FeatureGroup, Reader
from scmfa.pca import spectrum

Bases = Mapping[int, np.ndarray]  # for some blocks, orthonormal directions (D, r)


def principal_directions(differences: np.ndarray, count: int) -> np.ndarray:
    """The leading axes (D, at most `count`) of uncentred differences (m, D) between views and their originals."""
    values, vectors = spectrum(differences @ differences.T).leading(count)
    return differences.T @ (vectors / np.sqrt(values))


def orthonormal(directions: np.ndarray) -> np.ndarray:
    """Gram-Schmidt on nearly orthogonal columns (D, r), so the first k still span what they did."""
    factor = np.linalg.cholesky((directions.T @ directions).astype(np.float64))
    return directions @ np.linalg.inv(factor).T.astype(directions.dtype)


def projected(data: Blocks, bases: Bases, coordinates: Mapping[int, np.ndarray]) -> Blocks:
    """`data` without its parts along `bases`. Row i of `coordinates[block]` (N, r) is that part for the row named i."""

    def read(block: int, rows: np.ndarray) -> Reader:
        reader = data.read(block, rows)
        if block not in bases:
            return reader
        own = coordinates[block][rows]

        def slab(columns: slice, gain: float) -> np.ndarray:
            vectors = reader(columns, gain)
            vectors -= (gain * own) @ bases[block][columns].T
            return vectors

        return slab

    return replace(data, read=read)


def projected_grams(
    grams: np.ndarray, groups: Sequence[FeatureGroup], coordinates: Mapping[int, np.ndarray]
) -> np.ndarray:
    """The kernels (groups, n, n) of `projected` data, in place, from its kernels and coordinates (n, r) before."""
    for gram, group in zip(grams, groups, strict=True):
        for block in sorted(coordinates.keys() & set(group.blocks)):
            gram -= (group.share(block) * coordinates[block]) @ coordinates[block].T
    return grams
