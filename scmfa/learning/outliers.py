"""The out-of-distribution score: how far a picture lies from a whole collection, whatever its labels.

The discriminant features cannot say: they keep only what tells known classes apart.
"""

import numpy as np

from scmfa.features.profile import TONES, is_monochrome
from scmfa.neighbors import nearest
from scmfa.pca import spectrum

_NEIGHBOURS = 5
_FOLDS = 5
_PRIOR_WORKS = 50  # that the covariance of paintings at large counts for


def fit_picture_outliers(profiles: np.ndarray, prior: np.ndarray) -> dict[str, np.ndarray]:
    """`fit_outliers` on whole profiles, and under `tones/` on their luma alone."""
    tones = fit_outliers(profiles[:, TONES], prior[np.ix_(TONES, TONES)])
    return fit_outliers(profiles, prior) | {f"tones/{name}": array for name, array in tones.items()}


def picture_outlier_score(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """`outlier_score`, but a monochrome print is not held to be an outlier for the colour that it lacks."""
    scores, monochrome = outlier_score(arrays, profiles), is_monochrome(profiles)
    tones = {name.removeprefix("tones/"): array for name, array in arrays.items() if name.startswith("tones/")}
    if tones and monochrome.any():
        scores[monochrome] = np.minimum(scores[monochrome], outlier_score(tones, profiles[monochrome][:, TONES]))
    return scores


def fit_outliers(profiles: np.ndarray, prior: np.ndarray | None = None) -> dict[str, np.ndarray]:
    """From a collection's profiles (n, d), and the covariance (d, d) of paintings at large if that is known.

    Its own distances are cross-fitted, or every new work would seem far.
    """
    from scmfa.learning.calibration import predictive_quantiles  # prediction imports no scipy

    folds = np.arange(len(profiles)) % _FOLDS
    parts = [(profiles[folds != fold], profiles[folds == fold]) for fold in np.unique(folds)]
    own = [_distances(_metric(known, prior), left_out) for known, left_out in parts if len(known)]
    logs = predictive_quantiles(np.log(np.concatenate(own) + 1e-6), len(profiles)) if own else np.zeros(0)
    return _metric(profiles, prior) | {"distances": np.exp(logs.clip(max=50))}


def outlier_score(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """The share (m,) of the collection that is less isolated than each of these profiles."""
    return np.searchsorted(arrays["distances"], _distances(arrays, profiles)) / (len(arrays["distances"]) + 1)


def _metric(profiles: np.ndarray, prior: np.ndarray | None) -> dict[str, np.ndarray]:
    """Whitening, shrunk the more the fewer the works."""
    centred = profiles - profiles.mean(axis=0)
    scatter, count = centred.T @ centred, len(profiles)
    if prior is not None:
        scatter, count = scatter + _PRIOR_WORKS * prior, count + _PRIOR_WORKS
    axes = spectrum(scatter / count)
    whitening = axes.whitening((3 / count if prior is None else 0.005) * axes.values.mean() + 1e-6)
    known = profiles @ whitening
    spacing = _neighbours(known, known, _NEIGHBOURS + 1)[1]
    return {"whitening": whitening, "known": known, "spacing": spacing + 0.01 * spacing.mean() + 1e-6}


def _distances(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """Relative to the neighbours' own spacing, or a few sparse abstract painters would set the scale for all."""
    rows, squares = _neighbours(arrays["known"], profiles @ arrays["whitening"], _NEIGHBOURS)
    return squares / arrays["spacing"][rows].mean(axis=1)


def _neighbours(known: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows (m, count) of `known` nearest to each point, and their mean squared distance (m,)."""
    rows = nearest(known, points, min(count, len(known)), exact=True)
    return rows, ((known[rows] - points[:, None]) ** 2).sum(axis=2).mean(axis=1)
