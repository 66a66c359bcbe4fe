"""What kernel ridge regression does to a class with few works, in a model with one parameter.

A new work of a class with n works comes the share n / (n + b) of the way to the class's code: its *reach*.
Classes of any size can then be compared fairly, with means that a handful of works could never estimate.
"""

import numpy as np

_LARGEST_HALF_REACH = 20  # times the number of works. It stands in where they show no signal


def class_sizes(y: np.ndarray, groups: np.ndarray, classes: int) -> np.ndarray:
    """The number (C,) of distinct works in each class."""
    return np.bincount(np.unique(np.column_stack([y, groups]), axis=0)[:, 0], minlength=classes)


def reach(sizes: np.ndarray, half: float | np.ndarray) -> np.ndarray:
    return sizes / (sizes + half)


def half_reach(scores: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> float:
    """The least-squares b, from held-out scores (n, k), each row's class code (n, k) and its classmates' count (n,)."""
    halves = np.geomspace(0.1, _LARGEST_HALF_REACH * len(sizes), 61)
    expected = reach(sizes, halves[:, None])
    misfit = expected**2 @ (codes**2).sum(axis=1) - 2 * expected @ (scores * codes).sum(axis=1)
    return float(halves[misfit.argmin()])


def recentred(base: np.ndarray, own: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Leave-group-out values (n, k + m), measured from the mean of the codes `own` (n, k) of the works that stay."""
    _, group, rows = np.unique(groups, return_inverse=True, return_counts=True)
    result, left_out = base.copy(), np.zeros((len(rows), own.shape[1]))
    np.add.at(left_out, group, own)
    result[:, : own.shape[1]] -= (own.sum(axis=0) - left_out[group]) / np.maximum(len(own) - rows[group], 1)[:, None]
    return result


def debiased(base: np.ndarray, codes: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Leave-group-out values (n, k + m) without the two handicaps that leaving a work out gives its own class.

    Neither correction favours that class: with labels that mean nothing, it comes first as often as any other.
    """
    # 1. The intercept moves away from the class.
    result = recentred(base, own := codes[y], groups)
    scores = result[:, : codes.shape[1]]

    # 2. With one work fewer, the class's score varies less than its rivals' do, by the root of its reach.
    sizes = class_sizes(y, groups, len(codes))[y]
    half = half_reach(scores, own, sizes - 1)
    gain = np.sqrt(reach(sizes, half) / reach(np.maximum(sizes - 1, 1), half))
    corners = (codes - codes.mean(axis=0))[y]
    scores += ((gain - 1) * (scores * corners).sum(axis=1) / (corners**2).sum(axis=1))[:, None] * corners
    return result
