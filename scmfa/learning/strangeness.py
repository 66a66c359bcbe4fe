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
    """The share (m,) of the collection that lies nearer to its own neighbours than each of these does."""
    return np.searchsorted(arrays["distances"], _distances(arrays, profiles)) / (len(arrays["distances"]) + 1)


def _metric(profiles: np.ndarray) -> dict[str, np.ndarray]:
    """Whitening, shrunk the more the fewer the works."""
    centred = profiles - profiles.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred / len(profiles))
    whitening = vectors / np.sqrt(values.clip(0) + 3 * values.mean() / len(profiles) + 1e-6)
    return {"whitening": whitening, "known": profiles @ whitening}


def _distances(arrays: dict[str, np.ndarray], profiles: np.ndarray) -> np.ndarray:
    squares = [((arrays["known"] - point) ** 2).sum(axis=1) for point in profiles @ arrays["whitening"]]
    return np.sort(squares, axis=1)[:, :_NEIGHBOURS].mean(axis=1)
