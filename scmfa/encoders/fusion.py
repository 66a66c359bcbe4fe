"""Fusing blocks: normalising each, and storing them compactly."""

import numpy as np

_VARIANCE_FLOOR = 0.05  # of the mean variance: keeps a dimension that hardly moved in training from exploding later
_PRIOR_WORKS = 20  # with fewer works than this, a dimension's variance is mostly taken to be the mean one


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length one. A row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


def normalisation(vectors: np.ndarray, standardize: bool) -> tuple[np.ndarray, np.ndarray]:
    """A mean (D,) and a scale, (D,) or (1,), with which `(vectors - mean) * scale` has a total variance of one.

    With `standardize`, every dimension has about the same share of it. `vectors` (n, D) is overwritten.
    """
    mean = vectors.mean(axis=0)
    vectors -= mean
    variances = np.einsum("ij,ij->j", vectors, vectors) / len(vectors)
    if variances.sum() <= 1e-10 * (mean @ mean):
        return mean, np.ones(1, np.float32)
    floor = (_VARIANCE_FLOOR + _PRIOR_WORKS / len(vectors)) * variances.mean()
    scale = 1 / np.sqrt(variances + floor) if standardize else np.ones(1, np.float32)
    return mean, (scale / np.sqrt((variances * scale**2).sum())).astype(np.float32)


def quantise(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """int8 codes, and a float32 step for each column, with `codes * steps` close to `values` (D,) or (D, d)."""
    steps = np.maximum(np.abs(values).max(axis=0, keepdims=True) / 127, np.float32(1e-30)).astype(np.float32)
    return np.rint(values / steps).astype(np.int8), steps
