"""Ridge regression of the class codes in closed form: on the Gram matrix, or on the covariance if that is smaller.

A caller may give centred codes (C, k) of its own, such as the periods that each span of years falls in. They are then
no corners of a simplex, so held-out values are not `debiased`, and the ridge must be a number.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from scmfa.dataset.splits import assign_folds, members
from scmfa.learning.blocks import Blocks
from scmfa.learning.calibration import evidence_weights, log_loss
from scmfa.learning.mfa import class_codes
from scmfa.learning.ridge import TYPICAL_RIDGE, Ridge, deflated, held_out_from_axes, held_out_values, restrict
from scmfa.learning.settings import Settings
from scmfa.learning.shrinkage import debiased, recentred
from scmfa.pca import kernel_spectrum, spectrum

Coefficients = Callable[[int], np.ndarray]  # a block's number, to its rows (D, d) of a projection
_FOLDS = 5
# A principal coordinate is kept only if there are this many works to estimate it from.
_WORKS_PER_COMPONENT = 4
_RIDGES = np.geomspace(1e-3, 1e4, 15)  # that "auto" tries
_RIDGE_SPREAD = 2.0  # of the logarithm of the ridge, under the prior that decides where works are few
_ROWS_AT_ONCE = 3000


class Regression(NamedTuple):
    """The base coordinates of n works: the scores of k class codes, and m principal coordinates."""

    codes: np.ndarray  # (C, k)
    base: np.ndarray  # (n, k + m), each row from a fit without its group
    refitted: Callable[[np.ndarray], np.ndarray]  # the same for the rows in a mask, as if there were no others
    folds: np.ndarray  # (n,) to cross-fit later stages on
    solve: Callable[[np.ndarray], tuple[Coefficients, np.ndarray]]  # a map (k + m, d), to coefficients and an offset
    without: Callable[[np.ndarray], np.ndarray] | None = None  # as `base`, for other groups (n,), such as classes


def dual(
    gram: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings, seed: int, given: np.ndarray | None = None
) -> Regression:
    """On an uncentred Gram matrix (n, n). The coefficients are one block, for rows of the kernel."""
    codes, axes = codes_of(y, settings, given), kernel_spectrum(gram)
    leading = axes.leading(principal_count(settings, groups))
    targets = np.hstack([codes[y], leading.vectors * np.sqrt(leading.values)])
    values = deflated(axes.values, settings.deflation, len(y))
    scores = axes.vectors * np.sqrt(values)
    penalty = choose_ridge(settings, scores, values, scores.T @ codes[y], codes, y, groups, len(y))
    if settings.deflation:
        scores = axes.vectors * np.sqrt(axes.values - values)
        gram = gram - scores @ scores.T
    del axes, leading, scores
    ridge = Ridge(gram, penalty)

    def refitted(kept: np.ndarray) -> np.ndarray:
        precision = ridge.precision if kept.all() else restrict(ridge.precision, kept)
        own = held_out_values(precision, targets[kept], groups[kept])
        return debiased(own, codes, y[kept], groups[kept]) if given is None else own

    def solve(mapping: np.ndarray) -> Any:
        coefficients, offset = ridge.solve(targets @ mapping)
        return lambda block: coefficients, offset

    def without(others: np.ndarray) -> np.ndarray:
        return recentred(held_out_values(ridge.precision, targets, others), codes[y], others)

    folds = assign_folds(y, groups, _FOLDS, seed)
    return Regression(codes, refitted(np.ones(len(y), bool)), refitted, folds, solve, without)


def primal(
    data: Blocks, y: np.ndarray, groups: np.ndarray, settings: Settings, seed: int, given: np.ndarray | None = None
) -> Regression:
    """On the covariance (D, D), in three passes over the vectors.

    A refit without a fold keeps the covariance, which knows no label, and drops that fold's targets.
    """
    codes, parts = codes_of(y, settings, given), members(groups)
    shuffled = np.random.default_rng(seed).permutation(len(parts))
    count = min(-(-len(y) // _ROWS_AT_ONCE), len(parts))
    runs = [np.concatenate([parts[part] for part in some]) for some in np.array_split(shuffled, count)]
    mean: Any = sum(data.map(lambda rows: data[rows].dense().sum(axis=0, dtype=float), runs, "Centring")) / len(y)

    def centred(rows: np.ndarray) -> np.ndarray:
        vectors = data[rows].dense()
        return vectors - mean.astype(vectors.dtype)

    # The targets of the whole fit, and then of the fit without each fold, side by side.
    folds, k = assign_folds(y, groups, _FOLDS, seed), codes.shape[1]
    masks = folds[:, None] != np.arange(-1, _FOLDS)
    shares = masks / np.maximum(masks.mean(axis=0), 1 / len(y))
    centres = shares.T @ codes[y] / len(y)

    def targets(rows: np.ndarray) -> np.ndarray:
        return (shares[rows, :, None] * (codes[y[rows], None] - centres)).reshape(len(rows), -1)

    scatter, products = np.zeros((len(mean), len(mean))), np.zeros((len(mean), centres.size))
    for own, across in data.map(
        lambda rows: ((x := centred(rows)).T @ x, x.T @ targets(rows).astype(x.dtype)), runs, "Covariance"
    ):
        scatter += own
        products += across
    axes = spectrum(scatter.astype(own.dtype))
    vectors, values = np.ascontiguousarray(axes.vectors), deflated(axes.values, settings.deflation, len(y))
    moments, first = vectors.T @ products, runs[0]
    ridge = choose_ridge(
        settings, centred(first) @ vectors, values, moments[:, :k], codes, y[first], groups[first], len(y)
    )
    shrunk = values + ridge * (values.sum() / len(y) or 1)
    kept = len(axes.leading(principal_count(settings, groups)).values)

    def held_out(rows: np.ndarray) -> np.ndarray:
        scores = centred(rows) @ vectors
        own = held_out_from_axes(scores, shrunk, moments, targets(rows), groups[rows], len(y))
        return np.hstack([own, scores[:, :kept]], dtype=scores.dtype)

    found = np.vstack(list(data.map(held_out, runs, "Holding out")))[np.argsort(np.concatenate(runs))]

    def refitted(mask: np.ndarray) -> np.ndarray:
        fit = (masks == mask[:, None]).all(axis=0).argmax()
        own = np.hstack([found[mask, fit * k : (fit + 1) * k] + centres[fit], found[mask, centres.size :]])
        return debiased(own, codes, y[mask], groups[mask]) if given is None else own

    def solve(mapping: np.ndarray) -> Any:
        weights = np.hstack([vectors @ (moments[:, :k] / shrunk[:, None]), vectors[:, :kept]]) @ mapping
        return np.split(weights, np.cumsum(data.widths)[:-1]).__getitem__, -mean @ weights

    return Regression(codes, refitted(masks[:, 0]), refitted, folds, solve)


def codes_of(y: np.ndarray, settings: Settings, given: np.ndarray | None) -> np.ndarray:
    return class_codes(y, settings.irregular_dimensions) if given is None else given


def principal_count(settings: Settings, groups: np.ndarray) -> int:
    return min(settings.principal_components, max(len(np.unique(groups)) // _WORKS_PER_COMPONENT, 1))


def choose_ridge(
    settings: Settings,
    scores: np.ndarray,
    values: np.ndarray,
    moments: np.ndarray,
    codes: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    samples: int,
) -> float:
    """The ridge of `settings` or, for "auto", that of least held-out log loss. See `held_out_from_axes`."""
    if settings.ridge != "auto":
        return settings.ridge
    own, corners = codes[y] - codes[y].mean(axis=0) * (samples == len(y)), codes - codes.mean(axis=0)

    def loss(ridge: float) -> float:
        held_out = held_out_from_axes(
            scores, values + ridge * (values.sum() / samples or 1), moments, own, groups, samples
        )
        logits = debiased(held_out, codes, y, groups) if samples == len(y) else held_out + own / (samples - 1)
        logits = logits @ corners.T / (logits.std() or 1)
        prior = (np.log(ridge / TYPICAL_RIDGE) / _RIDGE_SPREAD) ** 2 / 2
        return len(y) * log_loss(evidence_weights(logits[None], y)[0] * logits, y)[0] + prior

    return float(min(_RIDGES, key=loss))
