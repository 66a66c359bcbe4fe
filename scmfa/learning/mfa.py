"""Regular and irregular discriminant features (section 4.2), as a linear map of a few base coordinates.

A direction lies in the null space of the intrinsic scatter when it is constant on each class, so the k class codes,
regressed on the kernel, span that space. The m leading principal coordinates span the part of the range space that the
samples determine well. Both are found once, side by side, and every feature is a combination of those k + m columns.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from scmfa.learning.graphs import balanced_sample, intrinsic_graph, laplacian, penalty_graph
from scmfa.learning.settings import Settings

# A regular feature that keeps less of its spread than this, beside the irregular ones, only repeats them.
_LEAST_NEW = 0.2
# Beside irregular features of unit spread, the regular ones count for this much.
_REGULAR_SPREAD = 0.7


class Discriminants(NamedTuple):
    """`mapping` (k + m, d) takes base coordinates to features. `points` (C, d) is where the null space puts a class."""

    mapping: np.ndarray
    points: np.ndarray


def class_codes(y: np.ndarray, dimensions: int) -> np.ndarray:
    """One code (C, k) for each class, centred over the samples y (n,), with k = min(C - 1, dimensions).

    They are the corners of a regular simplex. Where that needs too many dimensions they are a random projection of
    it, which blurs every class a little where the leading directions would lose some classes altogether.
    """
    count = y.max() + 1
    axes = np.random.default_rng(0).normal(size=(count, min(count - 1, dimensions)))
    codes = np.linalg.qr(axes - axes.mean(axis=0))[0]
    codes /= np.linalg.norm(codes, axis=1, keepdims=True)
    return codes - codes[y].mean(axis=0)


def scatter(samples: np.ndarray, graph: sparse.csr_array) -> np.ndarray:
    """X' (D - A) X (d, d) of Equations 3 and 4, for samples X (n, d)."""
    return samples.T @ (laplacian(graph) @ samples)


def marginal_directions(compactness: np.ndarray, separability: np.ndarray, ridge: float) -> np.ndarray:
    """The solutions (m, m) of Equation 8, best first, with `ridge` times its mean eigenvalue added to S_c."""
    unit = compactness.trace() / len(compactness) or 1.0
    return linalg.eigh(separability, compactness + ridge * unit * np.eye(len(compactness)))[1][:, ::-1]


def discriminants(
    base: np.ndarray, codes: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings
) -> Discriminants:
    """The features of Equation 13, irregular ones first, from held-out base coordinates (n, k + m)."""
    scores, principal = np.split(base, [codes.shape[1]], axis=1)
    k, m = scores.shape[1], principal.shape[1]
    rows = balanced_sample(y)
    near = (principal if m else scores)[rows].astype(np.float32)
    gram = near @ near.T
    margins = penalty_graph(gram, y[rows], settings.penalty_pairs)

    # 1. Equations 10 and 11: order the null space by how far it parts the marginal pairs.
    irregular = np.eye(k + m, k) @ np.linalg.eigh(scatter(codes[y[rows]], margins))[1][:, ::-1]
    irregular /= np.sqrt(scores.var(axis=0).mean()) or 1.0
    if settings.features == "irregular" or not m:
        return Discriminants(irregular, codes @ irregular[:k])

    # 2. Equation 8. Unregularised, its best directions fit the few marginal pairs and nothing else.
    compactness = scatter(principal[rows], intrinsic_graph(gram, y[rows], groups[rows], settings.intrinsic_neighbors))
    regular = np.eye(k + m, m, -k) @ marginal_directions(compactness, scatter(principal[rows], margins), ridge=1.0)
    if settings.features == "regular":
        regular = _standardized(regular[:, : k + settings.regular_dimensions], base)
        return Discriminants(regular, np.zeros((len(codes), regular.shape[1])))

    # 3. Keep what the null space does not already say, as the range space is orthogonal to it.
    regular = _standardized(regular[:, : settings.regular_dimensions], base)
    regular[:k] = -np.linalg.lstsq(scores, base @ regular)[0]
    regular = _REGULAR_SPREAD * _standardized(regular[:, (base @ regular).std(axis=0) > _LEAST_NEW], base)
    points = np.pad(codes @ irregular[:k], ((0, 0), (0, regular.shape[1])))
    return Discriminants(np.hstack([irregular, regular]), points)


def _standardized(mapping: np.ndarray, base: np.ndarray) -> np.ndarray:
    spread = (base @ mapping).std(axis=0)
    return mapping / np.where(spread > 0, spread, 1)
