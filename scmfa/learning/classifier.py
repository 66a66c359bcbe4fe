"""Fit the dictionary and the classifier on held-out embeddings, and calibrate them by cross-fitting."""

from collections.abc import Callable

import numpy as np

from scmfa.collection.splits import members
from scmfa.learning.calibration import conformal_threshold, evidence_weights
from scmfa.learning.dictionary import class_atoms, learn_dictionary
from scmfa.learning.graphs import balanced_sample
from scmfa.learning.head import Head, evidence, familiarity, lift, softmax
from scmfa.learning.mfa import discriminants
from scmfa.learning.settings import Settings

# A class mean is drawn to its null-space point as if this many more works lay there.
_PRIOR_WORKS = 10
# The share of the within-class covariance that is replaced by a sphere.
_SHRINKAGE = 0.5
# The features have about unit variance, and no class counts as tighter than this.
_LEAST_VARIANCE = 1e-3
# The class sizes b that `_reach` tries.
_HALF_REACHES = np.geomspace(0.1, 1000, 17)
_CALIBRATION_LIMIT = 6000
_FAMILIARITY_LEVELS = 1000


def fit_head(
    base: np.ndarray,
    refitted: Callable[[np.ndarray], np.ndarray],
    codes: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
    settings: Settings,
    seed: int,
) -> tuple[np.ndarray, Head, np.ndarray]:
    """The map (k + m, d) from base coordinates to the embedding, the head, and cross-fitted probabilities (n, C).

    `base` (n, k + m) holds held-out base coordinates, and `refitted(mask)` gives those of some rows as if no other
    rows existed. Each fold is answered by stages fitted on the other folds.
    """

    def fit_stages(values: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        mapping, points = discriminants(values, codes, y[kept], groups[kept], settings)
        return mapping, _class_models(values @ mapping, points, y[kept], groups[kept], settings)

    final = fit_stages(base, np.arange(len(y)))
    parts = members(folds)
    others = [folds != folds[rows[0]] for rows in parts]
    stages = [fit_stages(refitted(kept), kept) if kept.any() else final for kept in others]

    # A work that is alone in its class cannot be recognised once it is left out, so it says nothing of reliability.
    usable = np.flatnonzero(_works(y, groups, len(codes))[y] > 1)
    judged = np.random.default_rng(seed).permutation(usable if len(usable) else len(y))[:_CALIBRATION_LIMIT]
    chosen = [np.intersect1d(rows, judged) for rows in parts]
    crossed = [evidence(arrays, base[rows] @ mapping) for rows, (mapping, arrays) in zip(chosen, stages, strict=True)]
    weights = evidence_weights(np.concatenate(crossed, axis=1), y[np.concatenate(chosen)])

    probabilities, familiar = np.empty((len(y), len(codes)), np.float32), np.empty(len(y))
    for rows, (mapping, arrays) in zip(parts, stages, strict=True):
        embedding = base[rows] @ mapping
        logits = Head(arrays | {"weights": weights}).logits(embedding)
        probabilities[rows], familiar[rows] = softmax(logits), familiarity(arrays, embedding, logits)

    mapping, arrays = final
    arrays["weights"] = weights
    arrays["threshold"] = np.array([conformal_threshold(probabilities[judged], y[judged], settings.coverage)])
    arrays["familiarity"] = np.sort(familiar[judged][:_FAMILIARITY_LEVELS])
    return mapping, Head({name: np.ascontiguousarray(array) for name, array in arrays.items()}), probabilities


def _works(y: np.ndarray, groups: np.ndarray, classes: int) -> np.ndarray:
    """The number (C,) of distinct works in each class."""
    return np.bincount(np.unique(np.column_stack([y, groups]), axis=0)[:, 0], minlength=classes)


def _reach(means: np.ndarray, points: np.ndarray, works: np.ndarray) -> np.ndarray:
    """The share (C,) of the way to its point that a new work of each class comes.

    It grows with a class's n works as a n / (n + b), and the held-out means, with n - 1 each, decide a and b.
    """
    others = np.maximum(works - 1, 0)
    observed = (means * points).sum(axis=1) / np.maximum((points**2).sum(axis=1), 1e-24)
    curves = others / (others + _HALF_REACHES[:, None])
    heights = (curves @ observed).clip(0) / np.maximum((curves**2).sum(axis=1), 1e-24)
    best = ((heights[:, None] * curves - observed) ** 2).sum(axis=1).argmin()
    return heights[best] * works / (works + _HALF_REACHES[best])


def _class_models(
    embedding: np.ndarray, points: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings
) -> dict[str, np.ndarray]:
    """What `evidence` reads, from held-out features (n, d). A class with under two works here rests on its point."""
    classes = len(points)
    works = _works(y, groups, classes)
    arrays = {"points": points, "log_sizes": np.log1p(works) - np.log1p(works).mean()}
    usable = works[y] > 1

    # 1. Class means, drawn to where the null space alone would put them.
    means = np.zeros_like(points)
    np.add.at(means, y[usable], embedding[usable] / np.bincount(y)[y[usable], None])
    residuals = embedding - means[y]
    trust = np.where(works > 1, works / (works + _PRIOR_WORKS), 0)[:, None]
    means = trust * means + (1 - trust) * _reach(means, points, works)[:, None] * points

    # 2. The metric in which classes are round.
    values, vectors = np.linalg.eigh(residuals.T @ residuals / len(y))
    whitening = vectors / np.sqrt((1 - _SHRINKAGE) * values + _SHRINKAGE * values.mean() + _LEAST_VARIANCE)
    arrays |= {"whitening": whitening, "means": means @ whitening}
    if not settings.atoms_per_class:
        return arrays

    # 3. The dictionary. Each mean joins its class's samples, so that no class lacks an atom.
    rows = np.flatnonzero(usable)
    rows = rows[balanced_sample(y[rows])]
    centers = lift(arrays["means"])
    samples = np.vstack([lift(embedding[rows] @ whitening), centers])
    labels = np.concatenate([y[rows], np.arange(classes)])
    subclasses, owners = class_atoms(samples, labels, settings.atoms_per_class)
    sources = np.concatenate([groups[rows], np.full(classes, groups.max() + 1)])
    atoms = learn_dictionary(samples, labels, sources, subclasses + centers[owners], settings).atoms
    firsts = np.searchsorted(owners, np.arange(classes))
    return arrays | {"atoms": atoms, "first_atoms": firsts, "sparsity": np.array([settings.sparsity])}
