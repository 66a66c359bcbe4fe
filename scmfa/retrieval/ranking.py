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
    rows = rows[np.argsort(-scores[rows].astype(np.float32), kind="stable")[:top]]
    return rows, scores[rows]
