"""How far a picture lies from a whole collection, whatever its labels.

The discriminant features cannot say: they keep only what tells known classes apart.
"""

import numpy as np

_NEIGHBOURS = 5
_FOLDS = 5


def fit_strangeness(profiles: np.ndarray) -> dict[str, np.ndarray]:
    """From a collection's profiles (n, d). Its own distances are cross-fitted, or every new work would seem far."""
    folds = np.arange(len(profiles)) % _FOLDS
    parts = [(profiles[folds != fold], profiles[folds == fold]) for fold in np.unique(folds)]
    own = [_distances(_metric(known), left_out) for known, left_out in parts if len(known)]
    return _metric(profiles) | {"distances": np.sort(np.concatenate([np.zeros(0, np.float32), *own]))}


def strangeness(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    """The share (m,) of the collection that is less isolated than each of these profiles."""
    return np.searchsorted(arrays["distances"], _distances(arrays, profiles)) / (len(arrays["distances"]) + 1)


def _metric(profiles: np.ndarray) -> dict[str, np.ndarray]:
    """Whitening, shrunk the more the fewer the works."""
    centred = profiles - profiles.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred / len(profiles))
    whitening = vectors / np.sqrt(values.clip(0) + 3 * values.mean() / len(profiles) + 1e-6)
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
