"""Fit a Head on held-out embeddings."""

import numpy as np

from scmfa.learning.calibration import conformal_threshold, evidence_weights
from scmfa.learning.dictionary import learn_dictionary
from scmfa.learning.head import Head, evidence, lift, softmax
from scmfa.learning.settings import Settings


def fit_head(
    held_out: np.ndarray, targets: np.ndarray, y: np.ndarray, groups: np.ndarray, settings: Settings, seed: int
) -> tuple[Head, np.ndarray]:
    """The head, and cross-fitted probabilities (n, C)."""
    classes = np.eye(y.max() + 1)[y]
    readout = np.linalg.lstsq(targets, classes, rcond=1e-6)[0]

    def fit(rows: np.ndarray) -> dict[str, np.ndarray]:
        means = classes[rows].T @ held_out[rows] / np.maximum(classes[rows].sum(axis=0), 1)[:, None]
        whitening = np.eye(held_out.shape[1])
        atoms = learn_dictionary(lift(held_out[rows]), y[rows], lift(means), settings).atoms
        return {
            "readout": readout,
            "shares": classes.mean(axis=0),
            "whitening": whitening,
            "means": means,
            "atoms": atoms,
            "first_atoms": np.arange(len(means)),
            "sparsity": np.array([settings.sparsity]),
        }

    arrays = fit(np.arange(len(y)))
    crossed = evidence(arrays, held_out)
    folds = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % 5
    for fold in np.unique(folds):
        crossed[:, folds == fold] = evidence(fit(np.flatnonzero(folds != fold)), held_out[folds == fold])
    arrays["weights"] = evidence_weights(crossed, y)
    logits = np.tensordot(arrays["weights"], crossed, 1)
    arrays["threshold"] = np.array([conformal_threshold(softmax(logits), y, settings.coverage)])
    arrays["familiarity"] = np.sort(logits.max(axis=1))
    return Head({name: np.ascontiguousarray(array) for name, array in arrays.items()}), softmax(logits)
