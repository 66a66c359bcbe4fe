"""Fit the dictionary and the classifier on held-out embeddings, and calibrate them by cross-fitting.

Every fitted part has a prior, which it leaves only as works accumulate. With few works the head is kernel ridge
regression, made fair to small classes, at a cautious temperature.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scmfa.dataset.splits import members
from scmfa.learning.blocks import Map
from scmfa.learning.calibration import conformal_threshold, evidence_weights, predictive_quantiles, temperature
from scmfa.learning.dictionary import class_atoms, learn_dictionary
from scmfa.learning.graphs import balanced_sample
from scmfa.learning.head import DISTANCE, Head, HeldOut, evidence, in_class_score, lift, softmax
from scmfa.learning.mfa import discriminants
from scmfa.learning.names import weigh_names
from scmfa.learning.regression import Regression
from scmfa.learning.settings import Settings
from scmfa.learning.shrinkage import class_sizes, half_reach, reach
from scmfa.pca import spectrum

# The numbers of works at which an estimate counts as much as its prior: a class's mean, the within-class covariance,
# its size alone, and the weights of the evidence.
_MEAN_WORKS, _COVARIANCE_WORKS, _VARIANCE_WORKS, _EVIDENCE_WORKS = 16, 100, 4, 150
# The features have about unit variance. This much of it lies within classes, unless the works say otherwise.
_PRIOR_VARIANCE = 0.5
# The share of the within-class covariance that stays with its prior however many works there are.
_SHRINKAGE = 0.5
_LEAST_VARIANCE = 1e-3
# Regular features rest on principal axes, which few works determine poorly. Each takes this many works.
_WORKS_PER_REGULAR_FEATURE = 24
_CALIBRATION_LIMIT = 6000


class FittedHead(NamedTuple):
    mapping: np.ndarray  # (k + m, d) from base coordinates to the embedding
    head: Head
    name_weight: float
    known: HeldOut  # each work without its group
    strangers: HeldOut | None  # each work without its class, whose logit is minus infinity. It takes three classes


def fit_head(
    regression: Regression,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
    seed: int,
    run: Map,
    named: np.ndarray,
    painters: np.ndarray | None,
) -> FittedHead:
    """`named` are the works' centred scores (n, C) for the classes' names, or (n, 0) without any. `painters` (n,)
    are equal for works of one painter, if the classes are not painters.

    Each fold is answered by stages fitted on the other folds.
    """
    codes, base, refitted, folds, _, without = regression
    sizes = class_sizes(y, groups, len(codes))
    if settings.features == "complete":
        regular = min(settings.regular_dimensions, sizes.sum() // _WORKS_PER_REGULAR_FEATURE)
        settings = replace(settings, regular_dimensions=regular) if regular else replace(settings, features="irregular")
    reaches = reach(sizes, half_reach(base[:, : codes.shape[1]], codes[y], (sizes[y] - 0.5) * (sizes[y] > 1)))

    def fit_stages(kept: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        kept = kept | (not kept.any())
        values = base if kept.all() else refitted(kept)
        mapping, points = discriminants(values, codes, y[kept], groups[kept], settings)
        arrays = _class_models(values @ mapping, points, reaches, y[kept], groups[kept], settings)
        return mapping, arrays | {"log_sizes": np.log1p(sizes) - np.log1p(sizes).mean()}

    parts = members(folds)
    masks = [np.ones(len(y), bool), *(folds != folds[rows[0]] for rows in parts)]
    final, *stages = run(fit_stages, masks, "Calibrating")

    # A work that is alone in its class cannot be recognised once it is left out, so it says nothing of reliability.
    usable = np.flatnonzero(sizes[y] > 1)
    judged = np.random.default_rng(seed).permutation(usable if len(usable) else len(y))[:_CALIBRATION_LIMIT]
    chosen = [np.intersect1d(rows, judged) for rows in parts]
    works, order = len(np.unique(groups[judged])), np.concatenate(chosen)

    def crossed(values: np.ndarray) -> np.ndarray:
        pairs = zip(chosen, stages, strict=True)
        return np.concatenate([evidence(arrays, values[rows] @ mapping) for rows, (mapping, arrays) in pairs], axis=1)

    kinds = [crossed(base)] + ([crossed(without(painters))] if without and painters is not None else [])
    weights = _weights(kinds[0], y[order], works)
    logits = np.stack([np.tensordot(weights, each, 1) for each in kinds])
    own, name_weight = weigh_names(logits, named[order], y[order], works)
    weights *= own

    def answered(values: np.ndarray, as_strangers: bool) -> HeldOut:
        logits, in_class = np.empty((len(y), len(codes)), np.float32), np.empty(len(y))
        for rows, (mapping, arrays) in zip(parts, stages, strict=True):
            embedding = np.hstack([values[rows] @ mapping, name_weight * named[rows]])
            logits[rows] = Head(arrays | {"weights": weights}).logits(embedding)
            logits[rows, y[rows]] -= np.inf if as_strangers else 0
            in_class[rows] = in_class_score(arrays, embedding, logits[rows])
        return HeldOut(logits, in_class, exact=not as_strangers or without is not None)

    # With one of two classes left out there is nothing to learn. Only the dual form can leave a class out cheaply, so
    # elsewhere a work's own class is merely struck from its answer.
    cases = [(base, False)] + [(without(y) if without else base, True)] * (len(codes) > 2)
    known, *strangers = run(lambda case: answered(*case), cases, "")

    mapping, arrays = final
    arrays |= {"weights": weights, "coverage": np.array([settings.coverage])}
    arrays["threshold"] = np.array([conformal_threshold(softmax(known.logits[judged]), y[judged], settings.coverage)])
    arrays["in_class_scores"] = predictive_quantiles(known.in_class[judged], works)
    head = Head({name: np.ascontiguousarray(array) for name, array in arrays.items()})
    return FittedHead(mapping, head, name_weight, known, next(iter(strangers), None))


def _trust(works: np.ndarray | int, half: int) -> np.ndarray:
    """The share of an estimate against its prior. The square keeps a handful of works from counting at all."""
    return np.square(works) / (np.square(works) + half**2)


def _weights(crossed: np.ndarray, y: np.ndarray, works: int) -> np.ndarray:
    """Weights (kinds,) for cross-fitted evidence (kinds, n, C): learned ones, drawn to the distance alone."""
    trust = _trust(works, _EVIDENCE_WORKS)
    weights = trust * evidence_weights(crossed, y)
    weights[DISTANCE] += (1 - trust) / temperature(crossed[DISTANCE], y, works)
    return weights


def _class_models(
    embedding: np.ndarray,
    points: np.ndarray,
    reaches: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    settings: Settings,
) -> dict[str, np.ndarray]:
    """What `evidence` reads, from held-out features (n, d). A class with under two works here rests on its point."""
    classes = len(points)
    sizes = class_sizes(y, groups, classes)
    usable = sizes[y] > 1

    # 1. Class means, drawn to where the regression alone would put them.
    means = np.zeros_like(points)
    np.add.at(means, y[usable], embedding[usable] / np.bincount(y)[y[usable], None])
    residuals = (embedding - means[y])[usable]
    trust = _trust(sizes * (sizes > 1), _MEAN_WORKS)[:, None]
    means = trust * means + (1 - trust) * reaches[:, None] * points

    # 2. The metric in which classes are round.
    whitening = _whitening(residuals, sizes, np.sqrt(reaches)[:, None] * points)
    arrays = {"points": points, "whitening": whitening, "means": means @ whitening}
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
    arrays |= {"spams": np.ones(1)} if settings.engine == "reference" else {}
    firsts = np.searchsorted(owners, np.arange(classes))
    return arrays | {"atoms": atoms, "first_atoms": firsts, "sparsity": np.array([settings.sparsity])}


def _whitening(residuals: np.ndarray, sizes: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """The inverse root (d, d) of the within-class covariance of `residuals` (n, d), shrunk towards a prior.

    Under that prior each class's score varies along its row of `spreads` (C, d), and other features are round.
    """
    freedom = np.maximum(sizes - 1, 0).sum()
    covariance = residuals.T @ residuals / max(len(residuals), 1) * sizes[sizes > 1].sum() / max(freedom, 1)
    prior = spreads.T @ spreads
    spanned = prior.diagonal() > 0
    prior = prior / (prior.diagonal()[spanned].mean() if spanned.any() else 1) + np.diag(~spanned)
    variances = (freedom * covariance.diagonal() + _VARIANCE_WORKS * _PRIOR_VARIANCE) / (freedom + _VARIANCE_WORKS)
    scales = np.sqrt([variances[spanned == kind].mean() for kind in spanned])
    own = (1 - _SHRINKAGE) * freedom / (freedom + _COVARIANCE_WORKS)
    return spectrum(own * covariance + (1 - own) * prior * np.outer(scales, scales)).whitening(_LEAST_VARIANCE)
