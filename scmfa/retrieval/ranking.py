"""From scores to a ranking, and from liked and disliked works to one query."""

import numpy as np

DISLIKE = 0.5  # less than a like, or the best match would be the work least like the disliked one, whatever it shows


def taste_weights(liked: int, disliked: int) -> np.ndarray:
    """Rocchio's weights (liked + disliked,): a work scores its mean similarity to the liked, less some to the rest."""
    return np.array([1 / liked] * liked + [-DISLIKE / max(disliked, 1)] * disliked, np.float32)


def best(scores: np.ndarray, allowed: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the `top` highest scores (n,) among the `allowed` (n,), and those scores. Ties go to the first."""
    width = 4 * top + 256
    if len(scores) > 2 * width:
        # Laid out in columns, `top` columns reach the top-th highest column maximum, so no lower score is wanted.
        scores = scores.copy()
        scores[~allowed] = scores.min()
        maxima = scores[: len(scores) // width * width].reshape(-1, width).max(axis=0)
        allowed = allowed & (scores >= np.partition(maxima, -top)[-top])
    rows = np.flatnonzero(allowed)
    # A float's size sorts as its bits do. With the row in the low half of a key, no slow stable sort is needed.
    bits = scores[rows].astype(np.float32).view(np.int32).astype(np.int64)
    rows = np.sort(np.where(bits < 0, bits & 0x7FFFFFFF, -bits) << 32 | rows)[:top] & 0xFFFFFFFF
    return rows, scores[rows]
