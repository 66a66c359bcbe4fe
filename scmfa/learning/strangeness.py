"""How far a picture lies from a whole collection, whatever its labels.

The discriminant features cannot say: they keep only what tells known classes apart.
"""

import numpy as np

_NEIGHBOURS = 5
_FOLDS = 5
_PRIOR_WORKS = 50  # that the covariance of paintings at large counts for


def fit_strangeness(profiles: np.ndarray, prior: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """From a collection's profiles (n, d), and the covariance (d, d) of paintings at large if that is known.

    Its own distances are cross-fitted, or every new work would seem far.
    """
    from scmfa.learning.calibration import predictive_quantiles  # prediction imports no scipy

    folds = np.arange(len(profiles)) % _FOLDS
    parts = [(profiles[folds != fold], profiles[folds == fold]) for fold in np.unique(folds)]
    own = [_distances(_metric(known, prior), left_out) for known, left_out in parts if len(known)]
    logs = predictive_quantiles(np.log(np.concatenate(own) + 1e-6), len(profiles)) if own else np.zeros(0)
    return _metric(profiles, prior) | {"distances": np.exp(logs.clip(max=50))}


def strangeness(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """The share (m,) of the collection that is less isolated than each of these profiles."""
    return np.searchsorted(arrays["distances"], _distances(arrays, profiles)) / (len(arrays["distances"]) + 1)


def _metric(profiles: np.ndarray, prior: np.ndarray | None) -> dict[str, np.ndarray]:
    """Whitening, shrunk the more the fewer the works."""
    centred = profiles - profiles.mean(axis=0)
    scatter, count = centred.T @ centred, len(profiles)
    if prior is not None:
        scatter, count = scatter + _PRIOR_WORKS * prior, count + _PRIOR_WORKS
    values, vectors = np.linalg.eigh(scatter / count)
    whitening = vectors / np.sqrt(values.clip(0) + (3 / count if prior is None else 0.005) * values.mean() + 1e-6)
    known = profiles @ whitening
    spacing = np.sort(_squares(known, known), axis=1)[:, : _NEIGHBOURS + 1].mean(axis=1)
    return {"whitening": whitening, "known": known, "spacing": spacing + 0.01 * spacing.mean() + 1e-6}


def _distances(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """Relative to the neighbours' own spacing, or a few sparse abstract painters would set the scale for all."""
    squares = _squares(profiles @ arrays["whitening"], arrays["known"])
    nearest = np.argsort(squares, axis=1)[:, :_NEIGHBOURS]
    return np.take_along_axis(squares, nearest, axis=1).mean(axis=1) / arrays["spacing"][nearest].mean(axis=1)


def _squares(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.stack([((known - point) ** 2).sum(axis=1) for point in points])
